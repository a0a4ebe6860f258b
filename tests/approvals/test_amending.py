"""Amendments, reclaims and giving back."""

from datetime import timedelta

import pytest

from apps.approvals import actions
from apps.approvals.models import GrantedAmount, Request
from apps.approvals.overview import overview_of
from apps.approvals.reads.schedule import steps_of
from apps.audit.models import Event
from apps.clusters.reads import live_profiles
from quotaportal import siteconfig
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU, MEMBERS
from tests.fixtures.people import SITE

WEEK = timedelta(days=7)
GIVE_BACK = "profiles/test/vision/give-back/"


@pytest.fixture
def grant(vision, ask, approver):
    return lambda gpus, lasting=None: actions.approve(ask({GPU: str(gpus)}, expires_at=lasting).id, actor=approver)


@pytest.fixture
def change(api, approver):
    def change(grant, verb="amend", expect=200, **body):
        return api(approver).post(f"requests/{grant.id}/{verb}/", {"comment": "As agreed", **body}, expect=expect)

    return change


def limits():
    return [str(step.value) for step in steps_of(overview_of(live_profiles().get(name="vision")), GPU)]


def test_an_amendment_is_enforced_with_no_dip_and_what_was_asked_stays(portal, cluster, approver):
    name = cluster.create_profile()
    grant = portal.grant(name, {GPU: "6"}, expires_at=WEEK)

    for gpus in ("8", "4"):
        assert actions.amend(grant.id, actor=approver, resources={GPU: gpus}, comment="Changed").status == "approved"
        portal.settle()
        cluster.wait_for_hard(name, GPU, gpus)

    grant.refresh_from_db()
    assert (grant.status, grant.requested, grant.granted) == ("applied", {GPU: "6"}, {GPU: "4"})
    written = Event.objects.filter(profile=name, action="quota.written").order_by("id")
    assert [each.after[GPU] for each in written] == ["6", "8", "4"]
    amended = Event.objects.filter(action="request.amended").order_by("id")
    assert [(each.before["resources"][GPU], each.after["resources"][GPU]) for each in amended] == [
        ("6", "8"),
        ("8", "4"),
    ]
    assert [each.amount for each in GrantedAmount.objects.order_by("during")] == ["6", "8", "4"]
    portal.revoke(grant)
    assert cluster.labels(name) == {}


def test_a_grant_can_become_longer_permanent_and_temporary_again(grant, change):
    given = grant(6, WEEK)
    change(given, days=14)
    assert Request.objects.get().expires_at == given.started_at + 2 * WEEK
    assert (change(given, expires_at=None)["expires_at"], limits()) == (None, ["6"])
    assert (bool(change(given, days=1)["expires_at"]), limits()) == (True, ["6", "2"])


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 400, "changes nothing"),
        ({"resources": {GPU: "1"}}, 400, "Without this grant the limit is 2"),
        ({"resources": {"pods": "200"}}, 400, "not part of the grant"),
        ({"resources": {GPU: "17"}}, 400, "most that this site grants"),
        ({"days": 31}, 400, "at most 30 days"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, 400, "has passed"),
        ({"days": 8, "version": 1}, 409, "changed since"),
    ],
)
def test_an_amendment_is_refused_with_the_cause(grant, change, configure, body, status, words):
    configure(resources={GPU: {"max": "16", "max_days": 30}})
    assert words in str(change(grant(6, WEEK), expect=status, **body))


def test_no_change_to_one_grant_moves_a_limit_that_another_gives(grant, change):
    first, cut = grant(8), grant(4)
    assert "later grant has replaced" in str(change(first, expect=409, resources={GPU: "10"}))
    for each in (first, cut):
        assert "from 4 to 8 at once" in str(change(each, "reclaim", expect=409, at=later(days=1).isoformat()))


def test_an_approver_gives_no_more_to_a_namespace_that_they_belong_to(grant, change, mirror, approver):
    given = grant(6, WEEK)
    mirror.profile(members=MEMBERS | {approver.email: "edit"})
    change(given, expect=403, resources={GPU: "7"})
    change(given, expect=403, days=8)
    change(given, resources={GPU: "5"})


def test_where_two_must_approve_the_grant_holds_until_the_amendment_takes_its_place(
    grant, change, configure, colleague
):
    given = grant(4, WEEK)
    configure(resources={GPU: {"second_approver_above": "4"}}, clusters={"test": {"budget": {GPU: "6"}}})

    stale, proposed = change(given, resources={GPU: "7"}), change(given, resources={GPU: "8"})
    assert (proposed["status"], proposed["endorsed_by"], proposed["amends"]) == (
        "pending",
        "approver@example.org",
        str(given.id),
    )
    assert (limits(), Request.objects.get(pk=stale["id"]).status) == (["4", "2"], "withdrawn")

    new = actions.approve(proposed["id"], actor=colleague)
    assert (limits(), new.expires_at, Request.objects.get(pk=given.pk).status) == (
        ["8", "2"],
        given.expires_at,
        "expired",
    )
    assert change(new, resources={GPU: "7"})["granted"] == {GPU: "7"}


@pytest.mark.parametrize(
    ("today", "why"), [({}, "no longer grants secrets"), ({"secrets": {"default": "10", "max": "15"}}, "grants is 15")]
)
def test_an_amendment_for_two_approvers_is_refused_if_the_site_no_longer_grants_the_rest(
    vision, ask, approver, change, configure, settings, today, why
):
    configure(resources={"secrets": {"default": "10"}})
    given = actions.approve(ask({GPU: "4", "secrets": "20"}).id, actor=approver)
    settings.SITE = siteconfig.build(SITE, {"resources": {GPU: {"second_approver_above": "4"}, **today}})

    refusal = str(change(given, expect=400, resources={GPU: "8"}))
    assert all(words in refusal for words in ("resources.secrets", why))
    assert change(given, resources={GPU: "3"})["granted"] == {GPU: "3", "secrets": "20"}


def test_a_permanent_grant_is_reclaimed_at_its_date(portal, cluster, approver):
    name = cluster.create_profile({"gpu": "3"})
    grant = portal.grant(name, {GPU: "8"})
    actions.reclaim(grant.id, actor=approver, at=later(days=7), comment="For the course")
    portal.settle()
    assert (cluster.spec(name, GPU), portal.overview(name).warnings) == ("8", [])

    portal.let_pass(days=7)
    portal.settle()
    assert (cluster.spec(name, GPU), cluster.labels(name)) == ("3", {"gpu": "3"})


@pytest.mark.parametrize(
    "body", [{"at": -1}, {"at": 8}, {"at": 1, "resources": {GPU: "7"}}, {"at": 1, "resources": {GPU: "1"}}]
)
def test_a_reclaim_only_takes_away_and_only_later(grant, change, body):
    change(grant(6, WEEK), "reclaim", expect=400, **body | {"at": later(days=body["at"]).isoformat()})


def test_an_owner_gives_back_part_and_then_all_of_what_grants_gave(grant, api, requester, editor):
    grant(6), grant(10, WEEK)
    api(editor).post(GIVE_BACK, {"resources": {GPU: "4"}}, expect=403)
    for gpus in ("1", "11", "10"):
        api(requester).post(GIVE_BACK, {"resources": {GPU: gpus}}, expect=400)

    lowered = api(requester).post(GIVE_BACK, {"resources": {GPU: "4"}})["results"]
    assert ([(each["status"], each["granted"][GPU]) for each in lowered], limits()) == (
        [("approved", "4"), ("expired", "10")],
        ["4"],
    )

    api(requester).post(GIVE_BACK, {"resources": {GPU: "2"}})
    assert (set(Request.objects.values_list("status", flat=True)), limits()) == ({"expired"}, ["2"])


@pytest.mark.parametrize("page", ["amend", "give-back"])
def test_a_page_warns_before_a_cut_below_use(enforced_grant, mirror, visit, approver, requester, page):
    mirror.profile(labels={"gpu": "6"}, used={GPU: "5"}, token="")
    who, path = (
        (approver, f"/requests/{enforced_grant.id}") if page == "amend" else (requester, "/namespaces/test/vision")
    )

    warned = visit(who, f"{path}/{page}/").send({GPU: "3"}, comment="Too much")
    assert ("below the 5 in use" in warned, limits()[0]) == (True, "6")

    warned.send()
    assert (limits()[0], Request.objects.get().expires_at) == ("3", enforced_grant.expires_at)


def test_the_reclaim_page_plans_a_lowering_that_the_grant_then_shows(enforced_grant, visit, approver, requester):
    visit(approver, f"/requests/{enforced_grant.id}/reclaim/").send(
        {GPU: "4"}, how="lower", comment="Soon", at=f"{later(days=2):%Y-%m-%dT%H:%M}"
    )
    assert "This grant is lowered at" in visit(requester, f"/requests/{enforced_grant.id}/")
    assert limits() == ["6", "4", "2"]


def test_a_grant_above_a_lowered_ceiling_can_still_be_lowered(grant, change, configure):
    given = grant(10, WEEK)
    configure(resources={GPU: {"max": "4"}})

    change(given, expect=400, resources={GPU: "11"})
    change(given, resources={GPU: "8"})
    change(given, "reclaim", at=later(days=1).isoformat(), resources={GPU: "6"})
    assert limits() == ["8", "6", "2"]


def test_a_planned_lowering_goes_only_when_it_is_cancelled(vision, ask, change, configure, visit, approver):
    given = actions.approve(ask({GPU: "8", "pods": "150"}, expires_at=WEEK).id, actor=approver)
    lowering = {"at": later(days=2).isoformat(), "resources": {GPU: "4"}}
    change(given, "reclaim", **lowering)

    change(given, resources={"pods": "200"})
    change(given, resources={GPU: "7"})
    assert limits() == ["7", "4", "2"]
    assert change(given, resources={GPU: "7"})["reclaim"] is None

    change(given, "reclaim", **lowering)
    visit(approver, f"/requests/{given.id}/amend/").send({GPU: "6"}, comment="Stays", keep_reclaim=None)
    assert limits() == ["6", "2"]

    change(given, "reclaim", **lowering)
    configure(resources={GPU: {"second_approver_above": "4"}})
    assert "cannot keep the lowering" in str(change(given, expect=409, days=9))
    assert change(given, days=1)["id"] == str(given.id)


def test_an_approver_cannot_put_off_a_reclaim_in_a_namespace_that_they_belong_to(grant, change, mirror, approver):
    given = grant(8, WEEK)
    change(given, "reclaim", at=later(days=2).isoformat(), resources={GPU: "4"})
    mirror.profile(members=MEMBERS | {approver.email: "edit"})

    change(given, "reclaim", expect=403, at=later(days=6).isoformat(), resources={GPU: "4"})
    change(given, "reclaim", expect=403, at=later(days=1).isoformat(), resources={GPU: "7"})
    change(given, "reclaim", at=later(days=1).isoformat(), resources={GPU: "3"})


def test_one_approver_cannot_put_off_a_lowering_that_only_two_could_cancel(grant, change, configure):
    given = grant(8, WEEK)
    configure(resources={GPU: {"second_approver_above": "4"}})
    change(given, "reclaim", at=later(days=2).isoformat(), resources={GPU: "4"})

    for days, gpus in ((6, "4"), (1, "7")):
        refusal = change(given, "reclaim", expect=409, at=later(days=days).isoformat(), resources={GPU: gpus})
        assert "needs a second approver" in str(refusal)
    assert limits() == ["8", "4", "2"]
    change(given, "reclaim", at=later(days=1).isoformat(), resources={GPU: "3"})
    assert limits() == ["8", "3", "2"]


def test_a_stale_page_to_withdraw_shows_no_outcome_of_ending_the_grant(vision, ask, visit, requester, approver):
    request = ask({GPU: "4"})
    page = visit(requester, f"/requests/{request.id}/withdraw/")
    actions.approve(request.id, actor=approver)

    refused = page.send()
    assert "Withdraw this request?" in refused
    assert "Limits without this grant" not in refused
    assert limits() == ["4"]

    actions.approve(ask({GPU: "6"}).id, actor=approver)
    assert "Superseded" in page.send()


def test_a_stale_page_gives_back_nothing_that_was_granted_since(grant, visit, requester):
    grant(4, WEEK)
    page = visit(requester, "/namespaces/test/vision/give-back/?data=1&resources=2")
    grant(8, WEEK)

    refused = page.send()
    assert ("a limit has changed since you saw this" in refused, limits()[0]) == (True, "8")
    refused.send()
    assert limits() == ["2"]


@pytest.mark.parametrize("page", ["amend", "reclaim"])
def test_a_stale_form_starts_afresh_and_so_undoes_no_other_change(grant, change, visit, approver, page):
    given = grant(6, WEEK)
    stale = visit(approver, f"/requests/{given.id}/{page}/")
    change(given, resources={GPU: "8"})

    again = stale.send(comment="Mine")
    assert ("changed since you saw it" in again, again.fields[GPU], limits()) == (True, "8", ["8", "2"])


def test_a_grant_that_is_given_back_whole_still_says_what_it_gave(enforced_grant, api, requester):
    [ended] = api(requester).post(GIVE_BACK, {"resources": {GPU: "2"}})["results"]

    assert (ended["status"], ended["granted"], limits()) == ("expired", {GPU: "6"}, ["2"])
    assert not Event.objects.filter(action="request.amended").exists()
