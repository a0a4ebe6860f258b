"""Totals over many Profiles, and how quickly their requests are dealt with."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db.models import Aggregate, Count, DurationField, F, Q, QuerySet
from django.utils import timezone
from pydantic import TypeAdapter

from apps.approvals.models import DUE_SINCE, RULE, Request, Status
from apps.clusters.models import Subject
from apps.clusters.reads import live_profiles
from apps.insights import capacity
from quotaportal import bulk
from quotaportal.core.fit.objects import total
from quotaportal.core.values.catalog import Resource
from quotaportal.core.values.quantity import ZERO, Quantity, quantities, share
from quotaportal.siteconfig import site

from .models import Tally

MOST_ADDED_UP_LIVE = 200
TALLY_LASTS = timedelta(seconds=30)
REST_PER_PROFILE = timedelta(microseconds=500)
PACE_OVER = timedelta(days=30)


@dataclass(frozen=True)
class Total:
    resource: Resource
    hard: Quantity
    used: Quantity
    left_out: int

    @property
    def share(self) -> float:
        return share(self.used, self.hard)


@dataclass(frozen=True)
class Pace:
    count: int
    median: timedelta | None
    p95: timedelta | None


class _Percentile(Aggregate):
    function = "percentile_cont"
    template = "%(function)s(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)"
    output_field = DurationField()


def paces(profiles: QuerySet[Subject]) -> dict[str, Pace]:
    """Of the last 30 days: from submission to a person's `decision`, and from a start to its `enforcement`."""
    measures = {
        "decision": (F("decided_at") - F("created_at"), ~Q(decided_by__startswith=RULE)),
        "enforcement": (F("applied_at") - DUE_SINCE, Q(applied_at__isnull=False)),
    }
    wanted: dict[str, Any] = {}
    for name, (took, which) in measures.items():
        wanted[f"{name}_count"] = Count("id", filter=which)
        wanted[f"{name}_median"] = _Percentile(took, share=0.5, filter=which)
        wanted[f"{name}_p95"] = _Percentile(took, share=0.95, filter=which)
    found = Request.objects.filter(subject__in=profiles, decided_at__gte=timezone.now() - PACE_OVER).aggregate(**wanted)
    return {name: Pace(*(found[f"{name}_{part}"] for part in ("count", "median", "p95"))) for name in measures}


@dataclass(frozen=True)
class Summary:
    profiles: int
    sums: dict[str, tuple[Quantity, Quantity]]  # What is used, and what is granted.
    pace: dict[str, Pace]
    left_out: dict[str, int] = field(default_factory=dict)  # Release 0.1.0 stores none.

    @classmethod
    def of(cls, parts: Collection[capacity.Sums], profiles: QuerySet[Subject], count: int) -> "Summary":
        used, hard = total(each.used for each in parts), total(each.hard for each in parts)
        left_out = {key: sum(each.left_out[key] for each in parts) for key in hard}
        return cls(count, {key: (used[key], hard[key]) for key in hard}, paces(profiles), left_out)

    @property
    def resources(self) -> dict[str, Total]:
        known = ((each, *self.sums[each.key]) for each in site().catalog if each.key in self.sums)
        return {each.key: Total(each, hard, used, self.left_out.get(each.key, 0)) for each, used, hard in known}


_SUMMARY = TypeAdapter(Summary)


def is_large(profiles: int) -> bool:
    return profiles > MOST_ADDED_UP_LIVE


def kept_summary() -> Summary | None:
    """That of the whole fleet, if it is large and workers are keeping it."""
    fresh = Tally.objects.filter(at__gt=timezone.now() - TALLY_LASTS).first()
    return _SUMMARY.validate_python(fresh.data) if fresh and is_large(fresh.data["profiles"]) else None


def summary(profiles: QuerySet[Subject], count: int) -> Summary:
    return Summary.of(capacity.sums(profiles).values(), profiles, count)


def is_resting() -> bool:
    """A larger fleet is added up less often. Or the work of doing so during a first sync would grow with its square."""
    last = Tally.objects.values_list("at", "data__profiles").first()
    return last is not None and timezone.now() - last[0] < min(last[1] * REST_PER_PROFILE, TALLY_LASTS / 2)


def add_up_capacity() -> None:
    """Of each cluster, and then the summary of them all."""
    sums, increases = capacity.sums(live_profiles()), defaultdict(list)
    pending = Request.objects.filter(status=Status.PENDING).order_by()
    for cluster, requested, previous in pending.values_list("subject__cluster", "requested", "previous"):
        before = quantities(previous)
        increases[cluster].append({key: max(asked - before[key], ZERO) for key, asked in quantities(requested).items()})
    for cluster, found in sums.items():
        capacity.store(cluster, found, total(increases[cluster]))
    data = _SUMMARY.dump_python(Summary.of(sums.values(), live_profiles(), live_profiles().count()), mode="json")
    bulk.insert([Tally(name="fleet", at=timezone.now(), data=data)], unique=["name"], update=["at", "data"])
