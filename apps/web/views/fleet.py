"""The fleet page, and its tables as CSV."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from decimal import Decimal
from operator import attrgetter
from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from apps.accounts.models import User
from apps.approvals.access import forbid, visible_profiles, why_not_grant_any, why_not_see_fleet
from apps.approvals.overview import NEAR_LIMIT, Overview, overviews
from apps.approvals.pools.room import balances, every_share
from apps.approvals.reads.filters import HAS_WARNING, ProfileFilter, awaits_adoption, has_grant_ending_soon
from apps.audit.export import attachment, csv_lines
from apps.clusters.models import Cluster, Subject
from apps.clusters.reads import cluster_states, known_cluster
from apps.enforcement.models import Heartbeat
from apps.insights.capacity import Capacity, capacities
from apps.reports import clusters
from apps.reports.fleet import is_large, kept_summary, paces, summary
from apps.reports.idle import idle_among, largest
from apps.reports.pools import overdrafts
from apps.web.forms.listing import Listing
from quotaportal.core.values.quantity import Quantity

from .base import SignedIn

IDLE_PER_RESOURCE = 5
BATCH = 500
Rows = Iterator[tuple[Any, ...]]


def _listing(http: SignedIn) -> Listing:
    forbid(why_not_see_fleet(http.user))
    return Listing(http, visible_profiles(http.user).order_by("-fullness", "name", "cluster"), ProfileFilter)


@require_safe
def fleet(http: SignedIn) -> HttpResponse:
    listing, states = _listing(http), cluster_states()
    counts = visible_profiles(http.user).aggregate(
        profiles=Count("pk"),
        matching=Count("pk", filter=Q(pk__in=listing.rows) if listing.filtered or listing.faults else None),
        near_limit=Count("pk", filter=Q(fullness__gte=NEAR_LIMIT)),
        with_override=Count("pk", filter=Q(overridden=True)),
        expiring=Count("pk", filter=has_grant_ending_soon()),
        with_problem=Count("pk", filter=Q(ledger__troubled=True)),
        with_warning=Count("pk", filter=HAS_WARNING),
        to_adopt=Count("pk", filter=awaits_adoption()),
    )
    listing.paginator.count = counts["matching"]
    whole = not listing.filtered and is_large(counts["matching"])
    added_up = (kept_summary() if whole else None) or summary(listing.rows, counts["matching"])
    flag = [("true", _("Yes")), ("false", _("No"))]
    context = {
        "listing": listing,
        "controls": listing.controls(
            {"search": "search"} | dict.fromkeys(("near_limit", "overridden", "expiring", "warning", "problem"), flag)
        ),
        "rows": [_row(each, states[each.subject.cluster]) for each in overviews(listing.page).values()],
        "counts": counts,
        "may_grant": not why_not_grant_any(http.user),
        "totals": [each for each in added_up.resources.values() if each.hard or each.used or each.left_out],
        "capacities": {name: list(filter(_in_play, capacities(each).values())) for name, each in states.items()},
        "idle": list(largest(idle_among(listing.rows), IDLE_PER_RESOURCE)),
        "paces": added_up.pace,
        "balances": balances(shares := every_share()),
        "overdrafts": overdrafts(shares),
        "clusters": states.values(),
        "workers": Heartbeat.of_workers(),
    }
    return render(http, "web/fleet/page.html", context, status=listing.status)


def _in_play(capacity: Capacity) -> bool:
    return bool(capacity.granted or capacity.used or capacity.pending or capacity.left_out)


def _row(overview: Overview, cluster: Cluster) -> dict[str, object]:
    allowances = overview.allowances.values()
    waits = overview.plan.quota_write or any(each.coming is not None for each in allowances)
    return {
        "overview": overview,
        "fullest": max((each.tightest for each in allowances), key=attrgetter("share", "enforced"), default=None),
        "overrides": [each for each in allowances if each.source != "default"],
        "unsettled": _("Waits for the cluster") if waits else _("Not current") if cluster.stale else "",
    }


@require_safe
def export(http: SignedIn, table: str) -> StreamingHttpResponse:
    header, rows_of = TABLES[table]
    columns, profiles = header.split(), _listing(http).checked()
    rows = (dict(zip(columns, map(_plain, row), strict=True)) for row in rows_of(http.user, profiles))
    return attachment(csv_lines(columns, rows), f"fleet-{table}", "csv")


@require_safe
def labels(http: SignedIn, cluster: str, file: str) -> HttpResponse:
    return clusters.download(http.user, known_cluster(cluster), file, standing=False)


def _profiles(user: User, profiles: QuerySet[Subject]) -> Rows:
    ids = list(profiles.order_by("name", "cluster").values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH):
        batch = profiles.filter(pk__in=ids[first : first + BATCH]).order_by("name", "cluster")
        for overview in overviews(batch).values():
            who = (overview.subject.cluster, overview.subject.name, overview.subject.owner)
            if not overview.allowances:
                yield *who, *[None] * 5, " ".join(problem.message for problem in overview.problems), None
            for key, each in overview.allowances.items():
                end = each.grant and each.grant.expires_at and each.grant.expires_at.isoformat()
                notices = (
                    " ".join(notice.message for notice in kind if notice.resource in (None, key))
                    for kind in (overview.problems, overview.warnings)
                )
                yield *who, key, each.used, each.hard if each.enforced else None, each.source, end, *notices


def _idle(user: User, profiles: QuerySet[Subject]) -> Rows:
    for each in idle_among(profiles):
        subject, amounts = each.grant.subject, map(Quantity.parse, (each.hard, each.peak, each.enough))
        yield subject.cluster, subject.name, subject.owner, each.key, *amounts, each.freed, each.grant_id


def _capacity(user: User, profiles: QuerySet[Subject]) -> Rows:
    for name, cluster in cluster_states().items():
        for key, each in capacities(cluster).items():
            yield name, key, each.allocatable, each.used, each.granted, each.pending, each.left_out


def _budgets(user: User, profiles: QuerySet[Subject]) -> Rows:
    return ((each.cluster, each.resource.key, each.granted, each.peak, each.budget) for each in balances())


def _pace(user: User, profiles: QuerySet[Subject]) -> Rows:
    return ((name, each.count, each.median, each.p95) for name, each in paces(profiles).items())


TABLES: dict[str, tuple[str, Callable[[User, QuerySet[Subject]], Rows]]] = {
    "profiles": ("cluster profile owner resource used limit source expires_at problems warnings", _profiles),
    "idle": ("cluster profile owner resource limit peak enough freed request", _idle),
    "capacity": ("cluster resource allocatable used granted pending left_out", _capacity),
    "budgets": ("cluster resource granted peak budget", _budgets),
    "pace": ("time_to requests median_seconds p95_seconds", _pace),
}


def _plain(value: Any) -> Any:
    if isinstance(value, Quantity):
        return Decimal(value.milli) / 1000
    return value.total_seconds() if isinstance(value, timedelta) else value
