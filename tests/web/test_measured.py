"""Measured use on the pages, and what is held but idle."""

from urllib.parse import unquote

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.approvals import actions
from apps.approvals.models import Request
from apps.insights.models import Measurement, Usage
from apps.reports.held_idle import ranked
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU

VISION = "/namespaces/test/vision/"


@pytest.fixture
def held(vision, mirror, ask, approver, store_measured):
    """Vision has a permanent grant of 6 GPUs, holds 4, and keeps them 3% busy."""
    grant = actions.approve(ask({GPU: "6"}).id, actor=approver)
    mirror.enforce("6", used={GPU: "4"})
    store_measured(vision, GPU, 0.12, 1.5)
    return grant


def test_an_administrator_finds_idle_gpus_in_fleet_and_reclaims_them(held, visit, admin):
    fleet = visit(admin, "/fleet/")
    assert "vision GPUs 4 3% 1.5 4 6 granted" in fleet
    assert {VISION + "workloads/", "/idle/"} <= set(fleet.links)
    [mail] = [unquote(link) for link in fleet.links if link.startswith("mailto:")]
    assert mail.startswith("mailto:requester@example.org?subject=GPUs held and idle in vision&body=")
    [reclaim] = [link for link in fleet.links if "/reclaim/" in link]
    assert "The reclaim is planned." in fleet.open(reclaim).send(comment="Idle").send(comment="Idle")
    assert Request.objects.get(id=held.id).reclaim_to == {GPU: "2"}
    assert "reclaimed in 7 days" in visit(admin, "/idle/")


def test_the_namespace_and_the_decision_show_it_beside_what_is_reserved(held, ask, visit, review, viewer, configure):
    configure(clusters={"test": {"prometheus": {"note": "Made <b>up</b>."}}})
    page = visit(viewer, VISION)
    assert "GPUs 0.12 1.5 4 6 3% The whole week" in page
    assert "Read from Prometheus just now. Made <b>up</b>." in page
    assert "GPUs: holds 4, 3% busy over the whole week, peak 1.5. Read just now." in review(ask())


def test_a_namespace_with_no_data_says_so(held, mirror, visit, admin):
    mirror.profile("speech", used={GPU: "2"})
    assert "That does not mean that it is idle." in visit(admin, "/namespaces/test/speech/")
    assert "speech" not in visit(admin, "/idle/")


@pytest.mark.parametrize(
    ("key", "holds", "mean", "peak", "freed"),
    [
        (GPU, "1", 0.02, 1, 1),
        (GPU, "8", 1.5, 8, 5),
        (GPU, "8", 1.7, 2, None),
        ("requests.cpu", "40", 0.7, 30, 38),
        ("requests.memory", "100G", 1e9, 10e9, 80e9),
        ("requests.memory", "100G", 1e9, 90e9, None),
    ],
)
def test_what_could_be_freed(mirror, store_measured, admin, key, holds, mean, peak, freed):
    store_measured(mirror.profile(used={key: holds}), key, mean, peak)
    assert [each.freed / 1000 for each in ranked(admin)] == ([freed] if freed else [])


def test_a_namespace_that_was_busy_and_has_just_grown_is_not_idle(mirror, store_measured, admin):
    grown = mirror.profile(used={GPU: "8"})
    for day in range(3, 7):
        Usage.objects.create(subject=grown, daily=True, start=later(days=-day), hours=24, peaks={GPU: 1000})
    store_measured(grown, GPU, 0.9)
    assert not ranked(admin)


def test_old_figures_and_stopped_pods_leave_the_list_at_once(held, mirror, admin):
    Measurement.objects.update(at=later(hours=-4))
    assert not ranked(admin)
    Measurement.objects.update(at=later(hours=-1))
    assert ranked(admin)
    mirror.enforce("6")
    assert not ranked(admin)


def test_a_pools_approver_sees_the_pool_ranked_with_gpus_first(pool, mirror, store_measured, lead, visit):
    for name, gpus in (("a", "1"), ("b", "2"), ("elsewhere", "2")):
        subject = mirror.profile(name, used={GPU: gpus, "requests.cpu": "10"})
        store_measured(subject, GPU, 0)
    store_measured(mirror.profile("c", used={"requests.cpu": "10"}), "requests.cpu", 0)
    assert "/idle/" in visit(lead, "/inbox/").links
    names = [link.split("/")[3] for link in visit(lead, "/idle/").links if link.endswith("/workloads/")]
    assert names == ["b", "a", "c"]


def test_only_those_who_may_decide_the_grant_are_led_to_reclaim_it(held, mirror, visit, auditor, approver, requester):
    def offered(user):
        return any("/reclaim/" in link for link in visit(user, "/idle/").links)

    assert (offered(approver), offered(auditor), visit(requester, "/idle/").status) == (True, False, 403)
    mirror.enforce("6", used={GPU: "4"}, members={approver.email: "owner"})
    assert not offered(approver)


def test_a_site_without_prometheus_shows_nothing_of_it(vision, ask, visit, admin):
    for path in ("/fleet/", "/inbox/", VISION, f"/requests/{ask().id}/decide/"):
        page = visit(admin, path)
        assert ("Prometheus" in page, "/idle/" in page.links) == (False, False)
    assert visit(admin, "/idle/").status == 404


def test_prometheus_costs_the_pages_no_query_but_one_for_the_ranking(vision, mirror, ask, client, admin, request):
    def counts():
        for path in paths:
            with CaptureQueriesContext(connection) as queries:
                assert client.get(path).status_code == 200
            yield len(queries)

    paths = ["/", VISION, f"/requests/{ask().id}/decide/", "/fleet/"]
    others = [mirror.profile(f"team-{n}", used={GPU: "2"}) for n in range(4)]
    client.force_login(admin)
    *before, fleet = counts()
    for subject in (vision, *others):
        request.getfixturevalue("store_measured")(subject, GPU, 0)
    assert list(counts()) == [*before, fleet + 1]


def test_a_second_reclaim_shows_the_lowering_that_it_would_replace(held, visit, admin):
    path = f"/requests/{held.id}/reclaim/?{GPU}=5"
    assert "replaces" not in visit(admin, path)
    visit(admin, path).send(comment="Idle")
    page = visit(admin, path)
    assert all(words in page for words in ("This grant is lowered at", "A new lowering replaces that one."))


def test_a_filtered_fleet_says_that_its_idle_lists_and_its_pace_are_filtered_too(held, visit, admin):
    pages = [visit(admin, f"/fleet/?{query}") for query in ("", "problem=true", "problem=x")]
    assert [page.html.count("match the filter") for page in pages] == [0, 3, 3]


def test_a_planned_lowering_lists_its_resources_in_the_usual_order(vision, ask, approver, visit):
    grant = actions.approve(ask({"requests.cpu": "96", "limits.cpu": "96"}).id, actor=approver)
    lower = {"requests.cpu": "80", "limits.cpu": "90"}
    actions.reclaim(grant.id, actor=approver, at=later(days=7), comment="Idle", resources=lower)

    html = visit(approver, f"/requests/{grant.id}/reclaim/").html
    assert html.index('<data value="80"') < html.index('<data value="90"')
