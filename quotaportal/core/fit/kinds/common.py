"""What controllers commonly do to the pod templates that they are given."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import zip_longest
from typing import Any

from quotaportal.core.documents.manifests import Amounts, Manifest, Node
from quotaportal.core.fit.objects import Container, Created, Parts, Pod, Unsizable, Workload, counted, times
from quotaportal.core.i18n import _
from quotaportal.core.values.quantity import Quantity, quantities

Nearby = Callable[[str], list[Manifest]]  # The objects of a kind that a workload can refer to.
Reader = Callable[[Manifest, Nearby], Workload]

MEBIBYTE = 2**20
FEW = 20  # The longest list that is followed where each item means reading the whole object again.
CONFIG_MAP, JOB = counted("ConfigMap"), counted("Job", "batch")
DEPLOYMENT = [counted("Deployment", "apps"), counted("ReplicaSet", "apps")]
ACCOUNT = [counted("ServiceAccount"), *(counted(kind, "rbac.authorization.k8s.io") for kind in ("Role", "RoleBinding"))]


def itself(manifest: Manifest) -> Parts:
    return times(1, [counted(manifest.kind, manifest.group)])


def find(nearby: Nearby, kind: str, name: str) -> Manifest | None:
    return next((each for each in nearby(kind) if each.name == name), None)


def few(items: Node) -> list[Node]:
    if len(listed := list(items)) > FEW:
        raise Unsizable(_("It has more than {limit} items under {path}.").format(limit=FEW, path=items.path))
    return listed


def is_on(switch: Node) -> bool:
    return switch.text().lower() == "true"


def fixed(name: str, requests: dict[str, str], limits: dict[str, str] | None = None) -> Container:
    """A container whose size is written in a controller's source. Its limits are its requests unless given."""
    return Container(name, quantities(requests), quantities(requests if limits is None else limits))


def with_pod(created: Iterable[Created], change: Callable[[Pod], Pod]) -> list[Created]:
    return [change(each) if isinstance(each, Pod) else each for each in created]


def adding(created: Iterable[Created], *containers: Container, init: Iterable[Container] = ()) -> list[Created]:
    return with_pod(
        created, lambda pod: replace(pod, containers=[*pod.containers, *containers], init=[*pod.init, *init])
    )


def resized(created: Iterable[Created], name: str, requests: Amounts, limits: Amounts) -> list[Created]:
    """The amounts are laid over those of the container with this name."""

    def resize(each: Container) -> Container:
        changed = replace(each, requests=each.requests | requests, limits=each.limits | limits)
        return changed if each.name == name else each

    return with_pod(created, lambda pod: replace(pod, containers=list(map(resize, pod.containers))))


def laid_over(below: Node, above: Any, *, by_name: bool = True) -> Node:
    """Maps merge by key, and lists by their items' names or else by position."""
    return replace(below, value=_merged(below.value, above, by_name))


def _merged(below: Any, above: Any, by_name: bool) -> Any:
    if isinstance(below, dict) and isinstance(above, dict):
        return {key: _merged(below.get(key), above.get(key), by_name) for key in below | above}
    if not (isinstance(below, list) and isinstance(above, list)):
        return below if above is None else above
    if by_name and (named := _by_name(below)) is not None and (others := _by_name(above)) is not None:
        return list(_merged(named, others, by_name).values())
    return [_merged(one, other, by_name) for one, other in zip_longest(below, above)]


def _by_name(items: list[Any]) -> dict[str, Any] | None:
    named = {each["name"]: each for each in items if isinstance(each, dict) and isinstance(each.get("name"), str)}
    return named if len(named) == len(items) else None


def settings(node: Node) -> Node:
    """Dotted settings, which may also be written as nested maps."""
    return replace(node, value=dict(_flattened(node)))


def _flattened(node: Node, prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, child in node.items():
        if isinstance(child.value, dict):
            yield from _flattened(child, f"{prefix}{key}.")
        else:
            yield prefix + key, child.value


def mebibytes(number: Fraction | int) -> Quantity:
    return Quantity(math.floor(number) * MEBIBYTE * 1000, binary=True)


def may_grow(manifest: Manifest) -> str:
    message = _("{kind} {name} is counted at the size that it starts with. Under load it may add pods.")
    return message.format(kind=manifest.kind, name=manifest.name)


def runs_apart(manifest: Manifest) -> list[str]:
    """For a kind that starts a run on a schedule."""
    if manifest.body.at("spec.concurrencyPolicy").text("Allow") != "Allow":
        return []
    return [_("The runs of the {kind} {name} do not overlap.").format(kind=manifest.kind, name=manifest.name)]
