"""Kinds that a site file describes."""

import json

import pytest
from click.testing import CliRunner
from django.core.exceptions import ImproperlyConfigured

from quotaportal import siteconfig
from quotaportal.cli import main
from tests.core.fit.kinds import CPU, NODE, role, runtime
from tests.fixtures.manifests import manifest, quota, template

SITE = {
    "workload_kinds": {
        "Job.batch.example.org": [
            {"each": "spec.tasks", "template": "template", "replicas": "replicas"},
            {"template": "spec.monitor", "optional": True, "default_replicas": 2},
        ]
    }
}


def own_job(**spec):
    return manifest("Job", spec, api="batch.example.org/v1")


@pytest.mark.parametrize(("monitor", "cpus"), [(None, "7"), (template(), "9")])
def test_a_site_describes_its_own_kinds(fit, monitor, cpus):
    workload = own_job(tasks=[role(), role("2", replicas=3)], monitor=monitor)
    answer = fit([workload], [quota({CPU: "1"})], site_kinds=siteconfig.build(SITE).described)
    assert answer["needed"][0]["needed"] == cpus


@pytest.mark.parametrize(("kind", "plural"), [("Study", "studies"), ("Query", "queries"), ("Survey", "surveys")])
def test_a_kind_that_ends_in_y_is_counted_under_its_plural(fit, kind, plural):
    site = siteconfig.build({"workload_kinds": {f"{kind}.example.org": [{"template": "spec.template"}]}})
    workload, key = manifest(kind, {"template": template()}, api="example.org/v1"), f"count/{plural}.example.org"
    answer = fit([workload], [quota({key: "0"})], site_kinds=site.described)
    assert [line["resource"] for line in answer["needed"]] == [key]


def test_a_description_that_finds_no_pods_does_not_fit(fit):
    answer = fit([own_job(steps=[role()])], [quota({CPU: "9"})], site_kinds=siteconfig.build(SITE).described)
    assert (answer["fits"], len(answer["not_counted"])) == (False, 1)


@pytest.mark.parametrize(
    "kinds", [{"Job": [{"template": "spec"}]}, {"Job.a.b": []}, {"Job.a.b": [{"template": "a[0]"}]}]
)
def test_a_wrong_description_is_refused_with_its_place(kinds):
    with pytest.raises(ImproperlyConfigured, match=r"workload_kinds\.Job"):
        siteconfig.build({"workload_kinds": kinds})


@pytest.mark.parametrize(
    ("site", "state", "code", "words"),
    [
        (SITE | {"webhooks": [{"url": "env:UNSET"}]}, quota({CPU: "9"}), 0, "It fits."),
        ({}, quota({CPU: "9"}), 1, "Not counted"),
        ({"workload_kinds": []}, quota({CPU: "9"}), 2, "workload_kinds"),
        (SITE, runtime(NODE), 2, "no quotas"),
    ],
)
def test_the_command_reads_kinds_from_a_site_file(tmp_path, site, state, code, words):
    arguments = []
    for option, content in {"--file": own_job(tasks=[role()]), "--state": state, "--config": site}.items():
        (tmp_path / option).write_text(json.dumps(content))
        arguments += [option, str(tmp_path / option)]
    result = CliRunner().invoke(main, ["fit", *arguments])
    assert (result.exit_code, words in result.output) == (code, True)
