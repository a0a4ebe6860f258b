"""What an approver weighs beside a request: what a cluster's nodes hold, and what it would cost. It blocks nothing."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet

from apps.clusters.kube.watches import NODES
from apps.clusters.models import Cluster, MirroredObject, Subject
from apps.clusters.subjects.with_quota import NOT_LIMITED
from quotaportal.core.fit.objects import total
from quotaportal.core.values.catalog import Resource
from quotaportal.core.values.quantity import ZERO, Quantity, quantities
from quotaportal.siteconfig import site

_LEFT_OUT = "left out"  # In `Cluster.capacity`, beside the resources' keys.
MONTH = timedelta(days=30)
# This reads each Profile's amounts once. With an aggregate for each resource, as the ORM needs, it takes twice as long.
_SUMS = """
    SELECT cluster, key, coalesce(sum((value -> 1)::numeric), 0),
           coalesce(sum(nullif((value -> 0)::numeric, {none})), 0), count(*) FILTER (WHERE value -> 0 = '{none}')
    FROM ({chosen}) chosen, jsonb_each(amounts) WHERE key = ANY(%s) GROUP BY cluster, key
"""


@dataclass(frozen=True)
class Sums:
    """The statuses of some Profiles' quotas, added up by resource."""

    used: dict[str, Quantity]
    hard: dict[str, Quantity]
    left_out: dict[str, int]  # How many Profiles are in neither sum, because their quota does not limit the resource.


@dataclass(frozen=True)
class Capacity:
    resource: Resource
    allocatable: Quantity | None  # None: unknown, or not something that nodes have.
    used: Quantity
    granted: Quantity  # The enforced limits, added up.
    pending: Quantity  # The increases that wait for a decision.
    left_out: int  # As in Sums.

    @property
    def on_nodes(self) -> bool:
        return node_resource(self.resource.key) is not None

    def left_after(self, limit: Quantity, used_now: Quantity | None) -> Quantity | None:
        """What would be free if one Profile went from its present use to all of `limit`. It may be negative."""
        more = max(limit - (used_now or ZERO), ZERO)
        return None if self.allocatable is None else self.allocatable - self.used - more

    def is_exceeded_by(self, limit: Quantity) -> bool:
        return self.allocatable is not None and limit > self.allocatable


def node_resource(key: str) -> str | None:
    side, _dot, name = key.partition(".")
    return key if key == "pods" else name if side in ("requests", "limits") and name != "storage" else None


def capacities(cluster: Cluster) -> dict[str, Capacity]:
    """As last added up. No query."""
    found, left_out = {}, cluster.capacity.get(_LEFT_OUT, {})
    for resource in site().catalog:
        if stored := cluster.capacity.get(key := resource.key):
            allocatable = None if stored[0] is None else Quantity(stored[0])
            used, granted, pending = map(Quantity, stored[1:])
            found[key] = Capacity(resource, allocatable, used, granted, pending, left_out.get(key, 0))
    return found


def store(cluster: str, found: Sums, pending: Mapping[str, Quantity]) -> None:
    nodes = list(MirroredObject.objects.filter(cluster=cluster, kind=NODES.kind).values_list("data", flat=True))
    allocatable = total(quantities(node["allocatable"]) for node in nodes if not node["unschedulable"])
    stored: dict[str, Any] = {_LEFT_OUT: found.left_out}
    for key, hard in found.hard.items():
        name = node_resource(key)
        held = allocatable.get(name, ZERO).milli if name and nodes else None
        stored[key] = [held, found.used[key].milli, hard.milli, pending.get(key, ZERO).milli]
    Cluster.objects.filter(name=cluster).exclude(capacity=stored).update(capacity=stored)


def sums(profiles: QuerySet[Subject]) -> dict[str, Sums]:
    """For each of the site's clusters. One query."""
    keys = site().catalog.resources
    nothing = dict.fromkeys(keys, ZERO)
    found = {name: Sums(nothing.copy(), nothing.copy(), dict.fromkeys(keys, 0)) for name in site().clusters}
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        chosen, values = profiles.order_by().values("cluster", "amounts").query.sql_with_params()
        cursor.execute(_SUMS.format(chosen=chosen, none=NOT_LIMITED), [*values, list(keys)])
        for cluster, key, used, hard, left_out in cursor.fetchall():
            each = found[cluster]
            each.used[key], each.hard[key], each.left_out[key] = Quantity(int(used)), Quantity(int(hard)), left_out
    return found


@dataclass(frozen=True)
class Cost:
    currency: str
    per_month: Decimal  # Negative for a decrease.
    in_all: Decimal | None  # Over a temporary grant's length.


def cost_of(amounts: Mapping[str, Quantity], standing: Mapping[str, Quantity], length: timedelta | None) -> Cost | None:
    """None if none of these resources has a price."""
    prices = {key: price for key, price in site().prices.items() if key in amounts and key in standing}
    if not prices:
        return None
    monthly = sum((price * (amounts[key] - standing[key]).value for key, price in prices.items()), Fraction())
    months = None if length is None else Fraction(max(int(length.total_seconds()), 0), int(MONTH.total_seconds()))
    return Cost(site().currency, _cents(monthly), None if months is None else _cents(monthly * months))


def _cents(amount: Fraction) -> Decimal:
    return Decimal(round(amount * 100)).scaleb(-2)
