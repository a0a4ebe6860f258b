import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.utils import timezone

from apps.approvals import actions
from apps.clusters import mirror as mirrored
from apps.clusters.models import Cluster, Outage, Subject
from apps.insights import metering
from apps.insights.models import UseReading
from apps.reports.models import LimitRecord
from quotaportal.core.reconcile.observed import Quota
from quotaportal.sandbox import objects
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU

START = datetime(2026, 3, 1, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


@pytest.fixture
def record(monkeypatch, configure):
    """Store a limit and a use as the workers and the watcher would have at a past moment."""
    configure(resources={GPU: {"price": "720"}})  # So that an hour costs 1.

    def record(name, at, hard=None, used=None, key=GPU):
        subject = Subject.objects.get(name=name, deleted_at=None)
        if hard is not None:
            LimitRecord.objects.create(subject=subject, at=at, entries={key: {"hard": str(hard), "source": "label"}})
        if used is not None:
            with monkeypatch.context() as patched:
                patched.setattr(timezone, "now", lambda: at)
                metering.note("test", {name: Quota("quotas", 1, {key: "99"}, {key: "99"}, {key: str(used)})})

    return record


def figures(rest, query):
    rows = rest.get(f"showback/?{query}")["results"]
    return {row["name"]: [row[each] for each in ("limit_hours", "used_hours", "cost")] for row in rows}


def between(since, until):
    return f"since={since:%Y-%m-%dT%H:%M:%S.%fZ}&until={until:%Y-%m-%dT%H:%M:%S.%fZ}"


def test_the_sums_equal_a_sum_over_every_minute_also_once_readings_are_thinned(
    record, mirror, api, auditor, configure, monkeypatch
):
    dice, states = random.Random(7), {}
    mirror.profiles(list("abc"))
    configure(pools={"ab": {"members": {"profiles": ["a", "b"]}, "limits": {GPU: "99"}}})
    for name in "abc":
        hard = used = 0
        for minute in range(600):
            changes = {what: dice.randrange(9) for what in ("hard", "used") if dice.random() < 0.12}
            record(name, START + minute * MINUTE, **changes)
            states[name, minute] = hard, used = changes.get("hard", hard), changes.get("used", used)
    Subject.objects.filter(name="b").update(deleted_at=START + 405 * MINUTE)

    def check(first, last):
        minutes = Counter()
        for (name, minute), (hard, used) in states.items():
            for owner in {name, "ab" if name in "ab" else name} if first <= minute < last else ():
                if name != "b" or minute < 405:
                    minutes.update({(owner, 0): hard, (owner, 1): used, (owner, 2): max(hard - 2, 0)})
        query = between(START + first * MINUTE, START + last * MINUTE)
        found = figures(api(auditor), query) | figures(api(auditor), f"{query}&by=pool")
        expected = {owner: [round(Decimal(minutes[owner, n]) / 60, 6) for n in range(3)] for owner, _n in +minutes}
        assert {owner: [*map(Decimal, sums)] for owner, sums in found.items()} == expected

    for period in ((0, 600), (7, 391), (200, 201), (450, 599)):
        check(*period)
    readings = UseReading.objects.count()
    with monkeypatch.context() as patched:
        patched.setattr(timezone, "now", lambda: START + timedelta(days=4))
        metering.prune()
    assert UseReading.objects.count() < readings
    check(45, 570)


def test_overlapping_grants_an_amendment_and_use_are_summed_as_the_cluster_had_them(
    portal, cluster, api, requester, approver
):
    name, moments = cluster.create_profile(), {}

    def rates():
        """The limit and the use that the last little while adds up to."""
        since, until = timezone.now(), later(milliseconds=36)
        while timezone.now() < until:
            portal.settle()
        limit, used, cost = figures(api(requester), f"{between(since, until)}&resource={GPU}&name={name}")[name]
        hours = Decimal((until - since) / timedelta(hours=1))
        return round(Decimal(limit) / hours), round(Decimal(used) / hours), cost

    first = portal.grant(name, {GPU: "8"}, expires_at=later(days=1))
    portal.grant(name, {GPU: "6"}, expires_at=later(days=2))
    objects.create_pod(cluster.api, name, "train", gpus=3)
    cluster.wait_for_use(name, GPU, "3")
    portal.settle()
    moments["both"] = rates()
    actions.amend(first.id, actor=approver, resources={GPU: "4"}, comment="Less")
    portal.settle()
    assert (moments["both"], rates()) == ((8, 3, None), (6, 3, None))


def test_a_month_ends_in_the_readers_zone_and_hours_are_in_the_unit_of_the_price(
    record, vision, api, auditor, configure
):
    configure(resources={"requests.memory": {"price": "3.6", "price_per": "1Gi"}})
    record("vision", START - timedelta(days=9), "1000Gi", "1Gi", "requests.memory")
    assert figures(api(auditor), "month=2026-03")["vision"][:2] == ["744000", "744"]

    auditor.time_zone = "America/Toronto"  # Its clocks go forward in March.
    auditor.save()
    answer = api(auditor).get("showback/?since=2026-03-01&until=2026-03-31")
    assert (answer["since"], answer["results"][0]["used_hours"]) == ("2026-03-01T05:00:00Z", "743")
    assert figures(api(auditor), "month=2026-03")["vision"][2] == "2441.770282"  # (1000Gi - 368G) * 3.6 * 743 / 720


def test_members_see_their_own_and_a_pools_approvers_their_pool(record, pool, mirror, api, lead, requester, outsider):
    mirror.profile("c", members={"someone@example.org": "owner"})
    for name in ("a", "c", "elsewhere"):
        record(name, START, 2)

    def names(user, by="profile"):
        return list(figures(api(user), f"month=2026-03&by={by}"))

    assert (names(requester), names(lead), names(outsider)) == (["a", "elsewhere"], ["a", "c"], [])
    assert (names(requester, "pool"), names(lead, "pool")) == ([], ["north"])


def test_gaps_in_the_record_are_told(vision, api, auditor, visit):
    Cluster.objects.update(metered_since=later(days=-2), synced_at=later(hours=-1))
    mirrored.report("test", "")

    gaps = api(auditor).get(f"showback/?since={later(days=-9):%Y-%m-%d}")["gaps"]

    assert sorted(each["code"] for each in gaps) == ["not-recorded", "not-watched"]
    assert "The portal could not see test from" in visit(auditor, f"/showback/?since={later(days=-9):%Y-%m-%d}")


def test_the_page_says_when_its_total_covers_namespaces_that_it_does_not_list(record, mirror, visit, auditor):
    mirror.profiles(["a", "b"])
    record("a", START, hard=4)
    record("a", START + MINUTE, hard=10, key="pods")
    page, note = "/showback/?since=2026-03-01&until=2026-03-31&resource=pods", "includes namespaces that held none"
    assert note not in visit(auditor, page)

    record("b", START, hard=4)
    assert note in visit(auditor, page)


def test_gaps_are_listed_in_order_of_time(vision, api, auditor):
    Cluster.objects.update(metered_since=START)
    for day in (10, 9):
        since = START.replace(day=day)
        Outage.objects.create(cluster="test", since=since, until=since + MINUTE)

    gaps = api(auditor).get("showback/?month=2026-03")["gaps"]

    assert [each["since"][:10] for each in gaps] == ["2026-03-09", "2026-03-10"]


def test_last_month_is_one_click_and_its_csv_has_the_same_figures(record, vision, visit, auditor, monkeypatch):
    now = timezone.now()
    monkeypatch.setattr(timezone, "now", lambda: now)  # So that no month ends meanwhile.
    record("vision", later(days=-70), 6, 3)
    page = visit(auditor, "/showback/")
    month = page.open("/showback/" + next(link for link in page.links if link.startswith("?since=")))
    hours = 24 * (now.replace(day=1) - timedelta(days=1)).day

    assert f"vision {6 * hours:,}.0 {3 * hours:,}.0 ${4 * hours:,}" in month
    file = month.open(next(link for link in month.links if "showback.csv" in link))
    assert file.response.streaming
    assert file.html.splitlines()[1] == f"vision,test,{GPU},{6 * hours},{3 * hours},{4 * hours}"


@pytest.mark.parametrize("query", ["month=13", "since=2999-01-01", "until=2020-01-01&since=2021-01-01", "by=team"])
def test_a_period_that_makes_no_sense_is_named(api, auditor, query):
    assert list(api(auditor).faults("GET", f"showback/?{query}")) == [query.partition("=")[0]]


def test_the_page_of_one_resource_has_the_cost_of_the_others_and_its_csv_has_them_all(record, vision, visit, auditor):
    entries = {
        key: {"hard": hard, "source": "label"}
        for key, hard in {GPU: "3", "pods": "7", "services.nodeports": "5"}.items()
    }
    LimitRecord.objects.create(subject=vision, at=START, entries=entries)

    page = visit(auditor, "/showback/?since=2026-03-02&until=2026-03-02&resource=pods")

    assert "vision 168.0 0.0" in page
    assert "$24" in page
    assert len(page.open(next(link for link in page.links if "showback.csv" in link)).html.splitlines()) == 1 + 3


def test_the_csv_is_offered_only_for_a_period_with_figures_of_some_resource(record, vision, visit, auditor):
    record("vision", START, 7, key="pods")

    def offered(day):
        return any("showback.csv" in link for link in visit(auditor, f"/showback/?since={day}&until={day}").links)

    assert (offered("2026-02-02"), offered("2026-03-02")) == (False, True)
