"""What a cluster's nodes can hold, beside what is used, granted and asked for. It informs, and blocks nothing."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import DecimalField, F, Func, QuerySet, Sum, Value
from django.db.models.functions import Greatest

from apps.clusters.kinds import NODES
from apps.clusters.models import Cluster, MirroredObject, Profile
from quotaportal.core.catalog import Resource
from quotaportal.core.fit.objects import total
from quotaportal.core.quantity import ZERO, Quantity, quantities
from quotaportal.siteconfig import site


@dataclass(frozen=True)
class Capacity:
    resource: Resource
    allocatable: Quantity | None  # None: unknown, or not something that nodes have.
    used: Quantity
    granted: Quantity  # The limits added up. One that was lowered below its use still holds that use.
    pending: Quantity  # The increases that wait for a decision.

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
    found = {}
    for resource in site().catalog:
        if stored := cluster.capacity.get(resource.key):
            allocatable = None if stored[0] is None else Quantity(stored[0])
            found[resource.key] = Capacity(resource, allocatable, *map(Quantity, stored[1:]))
    return found


def add_up(cluster: str, pending: Mapping[str, Quantity]) -> dict[str, tuple[Quantity, Quantity]]:
    """Store the cluster's capacity, and return its `sums`."""
    nodes = list(MirroredObject.objects.filter(cluster=cluster, kind=NODES.name).values_list("data", flat=True))
    allocatable = total(quantities(node["allocatable"]) for node in nodes if not node["unschedulable"])
    stored, found = {}, sums(Profile.objects.filter(cluster=cluster, deleted_at=None))
    for key, (used, granted) in found.items():
        name = node_resource(key)
        held = allocatable.get(name, ZERO).milli if name and nodes else None
        stored[key] = [held, used.milli, granted.milli, pending.get(key, ZERO).milli]
    Cluster.objects.filter(name=cluster).exclude(capacity=stored).update(capacity=stored)
    return found


def sums(profiles: QuerySet[Profile]) -> dict[str, tuple[Quantity, Quantity]]:
    """For each resource, what is used and what is granted. One query."""
    keys = list(site().catalog.resources)
    found = profiles.aggregate(
        **{f"used_{index}": Sum(_part(key, 1)) for index, key in enumerate(keys)},
        **{f"granted_{index}": Sum(Greatest(_part(key, 0), _part(key, 1))) for index, key in enumerate(keys)},
    )
    return {
        key: (Quantity(int(found[f"used_{index}"] or 0)), Quantity(int(found[f"granted_{index}"] or 0)))
        for index, key in enumerate(keys)
    }


def _part(key: str, index: int) -> Func:
    """With arrows, which PostgreSQL follows faster than the path that a key transform gives."""
    template = f"(%(expressions)s -> {index})::numeric"
    return Func(F("amounts"), Value(key), template=template, arg_joiner=" -> ", output_field=DecimalField())
