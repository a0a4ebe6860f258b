"""What admission consults: a namespace's quotas and LimitRanges, and the cluster's classes."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from quotaportal.core.documents.manifests import Amounts, Manifest, Node, objects_in, read_nodes
from quotaportal.core.documents.reading import DocumentError
from quotaportal.core.i18n import _
from quotaportal.core.values.keys import KUBEFLOW_QUOTA

from .inert import SHARED_QUOTAS, STATE_KINDS, needs_no_namespace
from .sharing import covers, holds, namespaces_of, read_operator
from .validation import LimitItem, read_limit_range

_COMMAND = "kubectl get quota,limitrange,runtimeclass,priorityclass -A -o yaml"
_FOR_PEOPLE = re.compile(r"^(?:Name:\s+\S|NAME(?:SPACE)?  +[A-Z]|Resource  +Used  +Hard)", re.MULTILINE)
_OTHER_LIMITS = ("Quota", "Queue", "Tenant")  # A kind that ends in one of these may be another controller's limit.
REFERRED_TO = (
    "TrainingRuntime",
    "ClusterTrainingRuntime",
    "ServingRuntime",
    "ClusterServingRuntime",
    "ClusterStorageContainer",
    "FlinkDeployment",
)
_DEFAULT_CLASS = ("storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")


@dataclass(frozen=True)
class Term:
    scope: str
    operator: str = "Exists"
    values: tuple[str, ...] = ()

    def holds(self, value: str) -> bool:
        """For the scopes that compare a class's name. An empty name is no class."""
        return holds(value or None, self.operator, self.values)


@dataclass(frozen=True)
class ScopedQuota:
    name: str
    hard: Amounts
    used: Amounts
    terms: list[Term] = field(default_factory=list)
    home: str | None = None  # Where a quota that several namespaces share lives. "": in none, but in the cluster.


@dataclass
class Classes:
    """The cluster's classes, by name. None: the state does not say."""

    runtime: dict[str, Amounts] | None = None  # Each with its overhead.
    priority: set[str] | None = None
    default_priority: str = ""
    storage: set[str] | None = None
    default_storage: str = ""


@dataclass
class Namespace:
    name: str
    quotas: list[ScopedQuota] = field(default_factory=list)
    limits: list[list[LimitItem]] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    classes: Classes = field(default_factory=Classes)
    claim_templates: dict[str, Manifest] = field(default_factory=dict)
    assumptions: list[str] = field(default_factory=list)
    referred_to: list[Manifest] = field(default_factory=list)  # Runtimes and the like, which workloads name.


class State:
    """Objects that name no namespace are taken to be in `usual` or, without that, in whichever is asked for."""

    def __init__(self, manifests: Iterable[Manifest], usual: str = "") -> None:
        kinds: dict[str, list[Manifest]] = defaultdict(list)
        for manifest in manifests:
            kinds[manifest.kind].append(manifest)
        self.classes = _read_classes(kinds)
        self._quotas: dict[str, dict[str, ScopedQuota]] = defaultdict(dict)
        self._limits: dict[str, list[list[LimitItem]]] = defaultdict(list)
        self._templates: dict[str, dict[str, Manifest]] = defaultdict(dict)
        self._metadata = {each.name: each.body["metadata"] for each in kinds["Namespace"]}
        self._shared = [(each, _read_shared(each)) for kind in SHARED_QUOTAS for each in kinds[kind]]
        self._sharing: dict[str, tuple[list[ScopedQuota], list[str]]] = {}
        message = _("The state's {kind} objects are not consulted, and may hold this back too.")
        others = {kind for kind in kinds if kind.endswith(_OTHER_LIMITS)} - {*STATE_KINDS, *SHARED_QUOTAS}
        self._unread = [message.format(kind=kind) for kind in sorted(others)]
        for each in kinds["ResourceQuota"]:
            self._quotas[each.namespace or usual][each.name] = _read_quota(each)
        for each in filter(_has_own_quota, kinds["Profile"]):
            quotas = self._quotas[each.name]
            quotas.setdefault(KUBEFLOW_QUOTA, _read_profile(each, quotas.values()))
        for each in kinds["ResourceClaimTemplate"]:
            self._templates[each.namespace or usual][each.name] = each
        self._referred_to: dict[str, list[Manifest]] = defaultdict(list)
        for each in (each for kind in REFERRED_TO for each in kinds[kind]):
            self._referred_to["" if each.kind.startswith("Cluster") else each.namespace or usual].append(each)
        for each in kinds["LimitRange"]:
            self._limits[each.namespace or usual].append(read_limit_range(each.body))
        named = {*self._quotas, *self._limits} - {""}
        named = named or {name for each, _quota in self._shared for name in namespaces_of(each, self._metadata)}
        self._unnamed = [usual] if usual else sorted(named) or ["default"]

    def place_of(self, manifest: Manifest) -> Namespace:
        """An object that names no namespace is in the usual one, or else in the only one that the state has."""
        if not manifest.namespace and len(self._unnamed) > 1:
            if needs_no_namespace(manifest):
                return Namespace("")
            raise manifest.body.fault(_("it names no namespace, and the state has several: choose one with -n"))
        return self.namespace(manifest.namespace or self._unnamed[0])

    def namespace(self, name: str) -> Namespace:
        own = self._quotas[""] | self._quotas[name]
        shared, notes = self._shared_with(name)
        for each in shared:  # Quotas are told apart by name, and one from elsewhere may have the same.
            unique = f"{each.name} ({each.home or 'cluster'})" if each.name in own else each.name
            own[unique] = replace(each, name=unique)
        labels = self._metadata.get(name, Node(None))["labels"].texts()
        limits, templates = self._limits[""] + self._limits[name], self._templates[""] | self._templates[name]
        referred_to = self._referred_to[name] + self._referred_to[""]
        return Namespace(name, [*own.values()], limits, labels, self.classes, templates, notes, referred_to)

    def _shared_with(self, name: str) -> tuple[list[ScopedQuota], list[str]]:
        if name not in self._sharing:
            quotas, notes = dict[tuple[str | None, str], ScopedQuota](), list(self._unread)
            for manifest, quota in self._shared:
                if (covered := covers(manifest, name, self._metadata.get(name))) is not False:
                    quotas[quota.home, quota.name] = quota
                if covered is None:
                    message = _("The {kind} {quota} covers {name}. To be sure, add that Namespace to the state.")
                    notes.append(message.format(kind=manifest.kind, quota=manifest.name, name=name))
            self._sharing[name] = list(quotas.values()), notes
        return self._sharing[name]


def read_state(data: bytes, source: str) -> list[Manifest]:
    """A failed kubectl leaves an empty file, which must not pass for a cluster with no quotas. An empty List may."""
    try:
        nodes = read_nodes(data, source)
        manifests = [manifest for node in nodes for manifest in objects_in(node)]
    except DocumentError:
        if _FOR_PEOPLE.search(data.decode(json.detect_encoding(data), "replace")):
            message = _("this is text for people, as “kubectl describe” prints: give the output of “{command}”")
            raise Node(None, source).fault(message.format(command=_COMMAND)) from None
        raise
    known = (*STATE_KINDS, *SHARED_QUOTAS)
    for manifest in manifests:
        manifest.check_kind(known)
    useful = any(
        each.kind in (*known, *REFERRED_TO, "ResourceClaimTemplate") or _has_own_quota(each) for each in manifests
    )
    if not nodes or (manifests and not useful):
        raise Node(None, source).fault(_("this is not a cluster's state, as from “{command}”").format(command=_COMMAND))
    return manifests


def _read_quota(manifest: Manifest, spec_at: str = "spec", status_at: str = "status") -> ScopedQuota:
    """Admission reads the status. A quota that has none yet is taken as it will be."""
    spec, status = manifest.body.at(spec_at), manifest.body.at(status_at)
    hard = status["hard"].amounts() or spec["hard"].amounts()
    return ScopedQuota(manifest.name, hard, status["used"].amounts(), read_terms(spec))


def _read_shared(manifest: Manifest) -> ScopedQuota:
    if manifest.kind == "HierarchicalResourceQuota":
        return replace(_read_quota(manifest), home=manifest.namespace)
    return replace(_read_quota(manifest, "spec.quota", "status.total"), home="")


def _has_own_quota(manifest: Manifest) -> bool:
    return manifest.kind == "Profile" and bool(manifest.body.at("spec.resourceQuotaSpec.hard").value)


def _read_profile(profile: Manifest, others: Iterable[ScopedQuota]) -> ScopedQuota:
    """A Profile reports no use, but another quota of its namespace may, if it has the same scopes."""
    spec = profile.body.at("spec.resourceQuotaSpec")
    hard, terms = spec["hard"].amounts(), read_terms(spec)
    alike = (each.used.items() for each in others if each.terms == terms)
    known = {key.removeprefix("requests."): amount for items in alike for key, amount in items}
    used = {key: known[bare] for key in hard if (bare := key.removeprefix("requests.")) in known}
    return ScopedQuota(KUBEFLOW_QUOTA, hard, used, terms)


def read_terms(spec: Node) -> list[Term]:
    terms = [Term(scope.text()) for scope in spec["scopes"]]
    for term in spec.at("scopeSelector.matchExpressions"):
        values = tuple(value.text() for value in term["values"])
        terms.append(Term(term["scopeName"].text(), read_operator(term), values))
    return terms


def _read_classes(kinds: dict[str, list[Manifest]]) -> Classes:
    runtime, priority, storage = kinds["RuntimeClass"], kinds["PriorityClass"], kinds["StorageClass"]
    defaults = [each for each in priority if each.body["globalDefault"].text() == "true"]
    newest_last = sorted(storage, key=lambda each: each.body.at("metadata.creationTimestamp").text())
    marked = [
        each.name
        for each in newest_last
        if any(each.body.at("metadata.annotations")[key].text() == "true" for key in _DEFAULT_CLASS)
    ]
    return Classes(
        runtime={each.name: each.body.at("overhead.podFixed").amounts() for each in runtime} or None,
        priority={each.name for each in priority} or None,
        default_priority=defaults[0].name if defaults else "",
        storage={each.name for each in storage} or None,
        default_storage=marked[-1] if marked else "",
    )
