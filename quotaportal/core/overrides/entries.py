"""Reads overrides: a KnativeServing or KnativeEventing object, or just its `resources` list."""

from dataclasses import dataclass, field
from itertools import product

from quotaportal.core.documents.manifests import Node, objects_in, read_nodes
from quotaportal.core.fit.validation import allowed_in_container
from quotaportal.core.i18n import _
from quotaportal.core.values.keys import SIDES
from quotaportal.core.values.quantity import ZERO

KNATIVE = ("KnativeServing", "KnativeEventing")
WORKLOAD_LISTS = ("deployments", "workloads")  # In the order in which the operator applies them.
MOST_ENTRIES = 500  # In a file. Each is compared with every container.


@dataclass(frozen=True, eq=False)
class Entry:
    container: str
    values: dict[str, str]  # By side and resource, as in `limits.cpu`.
    path: str


@dataclass
class Overrides:
    general: list[Entry] = field(default_factory=list)  # `spec.resources`.
    by_workload: list[tuple[str, list[Entry]]] = field(default_factory=list)
    bare: bool = False  # Only a list was given.
    replicas: dict[str, int] = field(default_factory=dict)  # By workload.
    high_availability: int | None = None  # The replicas of every other Deployment.

    @property
    def sets_replicas(self) -> bool:
        return bool(self.replicas) or self.high_availability is not None

    def lists_for(self, kind: str, name: str) -> list[list[Entry]]:
        """What is laid over one workload, in order. Any entry of its own switches `spec.resources` off for it."""
        own = [entries for workload, entries in self.by_workload if workload == name and entries]
        return own or ([self.general] if kind == "Deployment" else [])

    @property
    def lists(self) -> list[list[Entry]]:
        return [self.general, *(entries for _name, entries in self.by_workload)]


def first_for(container: str, entries: list[Entry]) -> Entry | None:
    return next((entry for entry in entries if entry.container == container), None)


def read_overrides(data: bytes | str, source: str = "") -> Overrides:
    """Stricter than `read_spec`, which reads a cluster's objects: a file's author is there to correct it."""
    overrides = _read(data, source)
    entries = [entry for listed in overrides.lists for entry in listed]
    if len(entries) > MOST_ENTRIES:
        raise Node(None, source).fault(_("give at most {limit} entries").format(limit=MOST_ENTRIES))
    for entry in entries:
        for key in entry.values:
            if not allowed_in_container(key.partition(".")[2]):
                message = _(
                    "there is no such resource: use cpu, memory, ephemeral-storage, hugepages-SIZE or DOMAIN/NAME"
                )
                raise Node(None, source, f"{entry.path}.{key[:100]}").fault(message)
    return overrides


def _read(data: bytes | str, source: str) -> Overrides:
    nodes = read_nodes(data, source, small=True)
    if not nodes:
        return Overrides()
    value = nodes[0].value
    parts = value if isinstance(value, list) else [value]
    if len(nodes) == 1 and not any(isinstance(each, dict) and "kind" in each for each in parts):
        if isinstance(value, list):
            return Overrides(_entries(nodes[0]), bare=True)
        if isinstance(value, dict) and value.keys() & {"spec", "resources", "high-availability", *WORKLOAD_LISTS}:
            return _with_replicas(nodes[0]["spec"] or nodes[0])
        raise nodes[0].fault(_("give a KnativeServing or KnativeEventing object, or a list of containers"))
    objects = [each for node in nodes for each in objects_in(node)]
    for each in objects:
        each.check_kind(KNATIVE)
    found = [each for each in objects if each.kind in KNATIVE]
    if len(found) != 1:
        message = _("this should hold one KnativeServing or KnativeEventing object, and holds {count}")
        raise Node(None, source).fault(message.format(count=len(found)))
    return _with_replicas(found[0].body["spec"])


def _with_replicas(spec: Node) -> Overrides:
    overrides, general = read_spec(spec), spec["high-availability"]["replicas"]
    named = (each for key in WORKLOAD_LISTS for each in spec[key] if each["replicas"])
    overrides.replicas = {each["name"].text(): each["replicas"].count() for each in named}
    overrides.high_availability = general.count() if general else None
    return overrides


def read_spec(spec: Node) -> Overrides:
    named = [each for key in WORKLOAD_LISTS for each in spec[key]]
    for node, key in product((spec, *named), ("resources", *WORKLOAD_LISTS)):
        if node[key[:-1]]:  # It would pass for one of the many fields that have no bearing here.
            raise node.fault(_("“{text}” should be spelled {right}").format(text=key[:-1], right=key))
    return Overrides(
        _entries(spec["resources"]), [(each["name"].required().text(), _entries(each["resources"])) for each in named]
    )


def _entries(listed: Node) -> list[Entry]:
    entries = []
    for node in listed:
        node.only("container", *SIDES, "claims")  # The operator's schema has claims, and its merge ignores them.
        amounts = {f"{side}.{name}": amount for side in SIDES for name, amount in node[side].items()}
        for amount in amounts.values():
            if amount.required().quantity() < ZERO:
                raise amount.fault(_("this cannot be negative"))
        values = {key: amount.text().strip() for key, amount in amounts.items()}
        entries.append(Entry(node["container"].required().text(), values, node.path))
    return entries
