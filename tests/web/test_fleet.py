import csv
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.approvals import actions
from apps.clusters.reads import live_profiles
from apps.enforcement import tasks
from apps.enforcement.models import Heartbeat
from apps.reports import fleet
from apps.reports.models import Tally
from tests.fixtures.mirror import GPU


@pytest.fixture(autouse=True)
def profiles(mirror):
    mirror.profile("brimming", used={GPU: "2"})
    mirror.profile("raised", labels={"gpu": "8"}, used={GPU: "1"})
    mirror.profile("lost", namespace="missing")


def test_totals_add_up_the_profiles_that_match(visit, auditor, outsider):
    assert "GPUs 3 of 10" in visit(auditor, "/fleet/")
    assert "GPUs 3 of 10" not in visit(auditor, "/fleet/?search=raised")
    assert visit(outsider, "/fleet/").status == 403


@pytest.mark.parametrize(
    ("query", "name"), [("near_limit=true", "brimming"), ("overridden=true", "raised"), ("search=LOS", "lost")]
)
def test_filters_find_the_one_profile(visit, auditor, query, name):
    links = visit(auditor, f"/fleet/?{query}").links
    assert [link for link in links if link.startswith("/namespaces/")] == [f"/namespaces/test/{name}/"]


def test_it_says_whether_workers_and_each_cluster_are_well(visit, configure, auditor):
    configure(clusters={"second": {}})
    page = visit(auditor, "/fleet/")
    assert "Silent" in page
    assert "no fresh word from the cluster second" in page
    Heartbeat.objects.create(name="sweep", at=timezone.now())
    assert "Running" in visit(auditor, "/fleet/")


def test_it_shows_capacity_and_pace(visit, gpu_node, idle_grant, auditor):
    fleet.add_up_capacity()
    page = visit(auditor, "/fleet/")
    assert "GPUs 12 3 26 0 25%" in page
    assert "Enforcement – –" in page


def test_each_table_exports_plain_numbers_and_no_formula(visit, configure, mirror, gpu_node, idle_grant, auditor):
    configure(clusters={"test": {"budget": {GPU: "20"}}})
    mirror.profile("odd", members={"=1+1": "owner"}, used={"requests.cpu": "500m"})
    fleet.add_up_capacity()

    def rows(path):
        return list(csv.reader(visit(auditor, f"/fleet/{path}").html.splitlines()))[1:]

    cpu, _limits, memory, *_rest = rows("profiles.csv?search=odd")
    assert (cpu[:7], memory[5]) == (["test", "odd", "'=1+1", "requests.cpu", "0.5", "70", "default"], "368000000000")
    assert "namespace" in rows("profiles.csv?search=lost")[0][-2]
    assert (rows("idle.csv")[0][3:8], rows("idle.csv?search=odd")) == ([GPU, "16", "4", "5", "11"], [])
    assert ["test", GPU, "12", "3", "28", "0", "0"] in rows("capacity.csv")
    assert rows("budgets.csv") == [["test", GPU, "14", "14", "20"]]
    assert rows("pace.csv")[1] == ["enforcement", "0", "", ""]
    assert visit(auditor, "/fleet/profiles.csv?near_limit=maybe").status == 400


def test_each_clusters_labels_can_be_downloaded(visit, mirror, auditor, requester):
    mirror.profile(labels={"gpu": "4"})
    path = "/fleet/test/kustomization.yaml"

    assert {path, "/fleet/test/labels.json"} <= set(visit(auditor, "/fleet/").links)
    assert "quotas.statcan.gc.ca/gpu: '4'" in visit(auditor, path)
    assert (visit(requester, path).status, visit(auditor, "/fleet/lab/labels.json").status) == (403, 404)


def test_a_large_fleet_shows_the_totals_last_added_up_unless_it_is_filtered(visit, auditor, mirror, monkeypatch):
    monkeypatch.setattr("apps.reports.fleet.MOST_ADDED_UP_LIVE", 1)
    assert "GPUs 3 of 10" in visit(auditor, "/fleet/")
    fleet.add_up_capacity()
    mirror.profile("raised", labels={"gpu": "9"}, used={GPU: "1"})
    assert "GPUs 3 of 10" in visit(auditor, "/fleet/")
    assert "GPUs 1 of 9" in visit(auditor, "/fleet/?search=raised")


def test_the_summary_that_workers_keep_is_the_one_added_up_at_once(mirror, ask, approver, monkeypatch):
    monkeypatch.setattr("apps.reports.fleet.MOST_ADDED_UP_LIVE", 1)
    mirror.profile("large", labels={"requests.storage": "9000001T"}, used={"requests.cpu": "1500m"})
    actions.approve(ask({GPU: "8"}, profile="large").id, actor=approver)
    fleet.add_up_capacity()
    live = fleet.summary(live_profiles(), live_profiles().count())
    assert live.pace["decision"].count == 1
    assert fleet.kept_summary() == live
    Tally.objects.update(at=timezone.now() - fleet.TALLY_LASTS)
    assert fleet.kept_summary() is None


@pytest.mark.parametrize(
    ("size", "age", "again"), [(3, 1, True), (20_000, 9, False), (20_000, 11, True), (10**6, 16, True)]
)
def test_a_larger_fleet_is_added_up_less_often_but_before_its_totals_are_too_old(size, age, again, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    tasks.add_up()
    Tally.objects.update(at=timezone.now() - timedelta(seconds=age), data={"profiles": size})
    tasks.add_up()
    assert (Tally.objects.get().at == timezone.now()) is again


def test_a_search_that_finds_nothing_says_how_it_matches(visit, approver):
    assert "Part of a name is enough." in visit(approver, "/fleet/?search=zeb")
    assert "Part of a name is enough." in visit(approver, "/requests/?profile=zeb")
    assert all("whole words" in visit(approver, f"/{page}/?search=zeb") for page in ("requests", "inbox"))
