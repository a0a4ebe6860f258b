"""The objects that a workload creates, reduced to what admission looks at."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

from quotaportal.core.documents.manifests import Amounts, Node
from quotaportal.core.i18n import _
from quotaportal.core.values.keys import SIDES
from quotaportal.core.values.quantity import ZERO, Quantity

Key = TypeVar("Key")
MOST_OWNERS = 10  # In a chain of owners. Only a loop is longer.
_AFFINITY_TERMS = ("requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution")


@dataclass(frozen=True)
class Container:
    name: str
    requests: Amounts = field(default_factory=dict)
    limits: Amounts = field(default_factory=dict)
    keeps_running: bool = False  # An init container that does is a sidecar.


@dataclass(frozen=True)
class Pod:
    containers: list[Container]
    init: list[Container] = field(default_factory=list)
    own: Container | None = None  # Pod-level resources.
    overhead: Amounts = field(default_factory=dict)
    runtime_class: str = ""
    priority_class: str = ""
    terminating: bool = False
    cross_namespace: bool = False
    host_network: bool = False
    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)
    claim_templates: tuple[str, ...] = ()  # The ResourceClaimTemplates that it gets devices from.

    @property
    def all_containers(self) -> list[Container]:
        return self.containers + self.init

    def of_containers(self, side: str) -> Amounts:
        """The larger of the running total and the start-up peak, for each resource apart."""
        sidecars: Amounts = {}
        peak: Amounts = {}
        for container in self.init:
            during = total([sidecars, getattr(container, side)])
            sidecars = during if container.keeps_running else sidecars
            peak = larger(peak, during)
        return larger(total([sidecars, *(getattr(container, side) for container in self.containers)]), peak)

    def of_pod(self, side: str) -> Amounts:
        return self.of_containers(side) | (getattr(self.own, side) if self.own else {})


@dataclass(frozen=True)
class VolumeClaim:
    requests: Amounts
    storage_class: str | None = None  # None takes the default class; "" asks for none.
    attributes_class: str = ""


@dataclass(frozen=True)
class Counted:
    """An object that quota only counts, such as a Service."""

    charges: dict[str, int]


Created = Pod | VolumeClaim | Counted
Parts = list[tuple[int, Created]]  # How many of each.


@dataclass(frozen=True)
class Workload:
    replicas: int
    each: Parts  # What one more replica creates; for a workload of several components, one whole set.
    once: Parts = field(default_factory=list)
    surge: int = 0  # The replicas that a rolling update adds for a while.
    stalls: bool = False  # Whether that update can make no progress without them.
    inert: bool = False
    assumptions: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)  # Why what it creates may be more than this.
    stages: list[Parts] = field(default_factory=list)  # If the pods of `each` take turns, the sets that run together.


class Unsizable(Exception):
    """What a manifest creates cannot be told from it."""


def times(number: int, created: Iterable[Created]) -> Parts:
    return [(number, each) for each in created] if number else []


def pods_at_once(job: Node) -> int:
    parallelism = job["parallelism"].count(1)
    return min(parallelism, job["completions"].count(parallelism))


def share_of(replicas: int, node: Node, default: str) -> Fraction:
    """A rolling update's number of replicas, or percentage of them."""
    text = node.text(default)
    number = Node(text.removesuffix("%"), node.place, node.path).count()
    return Fraction(number * replicas, 100) if text.endswith("%") else Fraction(number)


def total(amounts: Iterable[dict[Key, Quantity]]) -> dict[Key, Quantity]:
    summed: dict[Key, Quantity] = {}
    for each in amounts:
        for key, amount in each.items():
            summed[key] = summed.get(key, ZERO) + amount
    return summed


def larger(one: dict[Key, Quantity], other: dict[Key, Quantity]) -> dict[Key, Quantity]:
    return one | {key: amount for key, amount in other.items() if key not in one or amount > one[key]}


def read_container(node: Node) -> Container:
    requests, limits = (node["resources"].only(*SIDES, "claims")[side].amounts() for side in SIDES)
    return Container(node["name"].text(), requests, limits, node["restartPolicy"].text() == "Always")


def read_pod(template: Node) -> list[Created]:
    """A pod, and the claims of its ephemeral volumes."""
    spec = template["spec"].required()
    containers = [read_container(each) for each in spec["containers"]]
    if not containers:
        raise spec["containers"].fault(_("a pod needs a container"))
    pod = Pod(
        containers=containers,
        init=[read_container(each) for each in spec["initContainers"]],
        own=read_container(spec) if spec["resources"] else None,
        overhead=spec["overhead"].amounts(),
        runtime_class=spec["runtimeClassName"].text(),
        priority_class=spec["priorityClassName"].text(),
        terminating=bool(spec["activeDeadlineSeconds"]),
        cross_namespace=_looks_across_namespaces(spec["affinity"]),
        host_network=spec["hostNetwork"].text() == "true",
        labels=template.at("metadata.labels").texts(),
        annotations=template.at("metadata.annotations").texts(),
        claim_templates=tuple(filter(None, map(_claim_template, spec["resourceClaims"]))),
    )
    claims = (volume.at("ephemeral.volumeClaimTemplate") for volume in spec["volumes"])
    return [pod, *(read_claim(claim) for claim in claims if claim)]


def _claim_template(claim: Node) -> str:
    return (claim["source"] or claim)["resourceClaimTemplateName"].text()  # Before 1.31 it was under `source`.


def _looks_across_namespaces(affinity: Node) -> bool:
    terms = (
        term["podAffinityTerm"] or term
        for kind in ("podAffinity", "podAntiAffinity")
        for strength in _AFFINITY_TERMS
        for term in affinity[kind][strength]
    )
    return any(list(term["namespaces"]) or term["namespaceSelector"] for term in terms)


def read_claim(node: Node) -> VolumeClaim:
    spec = node["spec"]
    named = node.at("metadata.annotations")["volume.beta.kubernetes.io/storage-class"] or spec["storageClassName"]
    requests = {"storage": spec.at("resources.requests.storage").required().quantity()}
    return VolumeClaim(requests, named.text() if named else None, spec["volumeAttributesClassName"].text())


def service(kind: str = "ClusterIP", node_ports: int = 0) -> Counted:
    exposed = {"services.nodeports": node_ports} if kind in ("NodePort", "LoadBalancer") else {}
    balanced = {"services.loadbalancers": 1} if kind == "LoadBalancer" else {}
    return Counted({"services": 1, "count/services": 1} | exposed | balanced)


def read_service(node: Node) -> Counted:
    spec = node["spec"]
    kind, ports = spec["type"].text(), list(spec["ports"])
    if kind == "LoadBalancer" and spec["allocateLoadBalancerNodePorts"].text() == "false":
        ports = [port for port in ports if port["nodePort"].count()]
    return service(kind, len(ports))


def counted(kind: str, group: str = "") -> Counted:
    name = kind.lower()
    plural = name if name == "endpoints" else f"{name}es" if name.endswith("s") else f"{name}s"
    plural = f"{name[:-1]}ies" if re.search("[^aeiou]y$", name) else plural
    short = {plural: 1} if plural in ("configmaps", "secrets", "replicationcontrollers", "resourcequotas") else {}
    return Counted({f"count/{plural}.{group}".rstrip("."): 1} | short)
