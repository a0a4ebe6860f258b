"""What runs in a namespace: its pods and claims by top-level owner, and what its missing pods would take."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from quotaportal.core.documents.manifests import Amounts, Manifest
from quotaportal.core.documents.reading import DocumentError
from quotaportal.core.values.quantity import ZERO, Quantity, quantities, share

from .admission import Admission, Charges, Inadmissible, counts, usage_of
from .live import CLAIM, CONTROLLERS, POD, Live, Ref, claim_prefixes
from .objects import MOST_OWNERS, Pod, larger, total

_RANDOM = "-[b-df-hj-np-tv-xz24-9]"
_POD_NAMES = {  # What follows the owner's name.
    "Deployment": f"{_RANDOM}{{6,10}}{_RANDOM}{{5}}",
    "ReplicaSet": f"{_RANDOM}{{5}}",
    "Job": f"(-[0-9]+)?{_RANDOM}{{5}}",
    "CronJob": f"-[0-9]+{_RANDOM}{{5}}",
    "StatefulSet": "-[0-9]+",
    "Notebook": "-0",
}
_LISTED_BY_NAME = {*(kind for _group, kind in (POD, CLAIM, *CONTROLLERS)), "CronJob", "Notebook"}
_OBJECT_COUNT = re.compile(
    r"count/(?!pods$|persistentvolumeclaims$).*|services.*|configmaps|secrets|replicationcontrollers"
)


@dataclass(frozen=True)
class Running:
    """A top-level owner, a bare pod or a claim."""

    group: str
    kind: str
    name: str
    since: datetime
    pods: int = 0
    wanted: int | None = None  # None: its controller is not one that the portal follows.
    resources: dict[str, str] = field(default_factory=dict)
    asks: dict[str, dict[str, str]] = field(default_factory=dict)  # For its missing pods, by quota and key.
    lacking: list[str] = field(default_factory=list)  # Its controllers that lack pods, as their events name them.
    newest: datetime | None = None  # When its last pod was made.
    outside: list[str] = field(default_factory=list)  # The scoped quotas that do not count all its pods.
    jobs: list[str] = field(default_factory=list)  # Its Jobs that want pods.
    images: int = 0  # A Deployment's, as a checksum.

    @property
    def held(self) -> Amounts:
        return quantities(self.resources)

    def makes(self, pod: str) -> bool:
        """Going by the name, as its controller would generate it."""
        ending = _POD_NAMES.get(self.kind) if self.wanted else None
        return bool(ending and pod.startswith(self.name) and re.fullmatch(ending, pod.removeprefix(self.name)))


def what_runs(objects: Mapping[Ref, Live], admission: Admission, keys: Collection[str]) -> list[Running]:
    """Whatever holds or wants quota, with the largest share of any limit first. Amounts are of these `keys`."""
    families: dict[Ref, dict[Ref, Live]] = defaultdict(dict)
    for ref, live in objects.items():
        families[_top(ref, objects)][ref] = live
    claims = [ref.name for ref in objects if ref[:2] == CLAIM]
    found = [_Family(top, members, admission, claims).summed(keys) for top, members in families.items()]
    limits = [pair for quota in admission.namespace.quotas for pair in quota.hard.items()]

    def rank(each: Running) -> tuple[float, str, str]:
        held = each.held
        return -max((share(held.get(key), hard) for key, hard in limits), default=0), each.name, each.kind

    return sorted((each for each in found if each.resources or each.pods or each.wanted), key=rank)


def _top(ref: Ref, objects: Mapping[Ref, Live]) -> Ref:
    for _ in range(MOST_OWNERS):
        ref = (objects[ref].owner if ref in objects else None) or ref
    return ref


class _Family:
    """A top-level owner, and all that belongs to it."""

    def __init__(self, top: Ref, members: dict[Ref, Live], admission: Admission, claims: list[str]) -> None:
        self.top, self.members, self.admission, self.claims = top, members, admission, claims
        self.pods = [live for ref, live in members.items() if ref[:2] == POD]
        self.controllers = {ref: live for ref, live in members.items() if live.wanted is not None}
        self.pods_of: dict[Ref | None, list[Live]] = defaultdict(list)
        for pod in self.pods:
            self.pods_of[pod.owner].append(pod)
        for ref, live in self.controllers.items():
            if ref.kind == "ReplicaSet" and live.owner in self.controllers:
                self.pods_of[live.owner] += self.pods_of[ref]

    def summed(self, keys: Collection[str]) -> Running:
        held = total(usage_of(live.stored) for live in self.members.values() if live.wanted is None)
        lacking = [ref for ref in self.controllers if ref.kind != "Deployment" and self._missing(ref)]
        asks: dict[str, dict[str, str]] = defaultdict(dict)
        for (quota, key), amount in self._asks(lacking).items():
            asks[quota][key] = str(amount)
        scoped = [quota for quota in self.admission.namespace.quotas if quota.terms]
        first = self.members.get(self.top) or min(self.members.values(), key=lambda live: live.since)
        return Running(
            *self.top,
            since=first.since,
            pods=len(self.pods),
            wanted=self._wanted(),
            resources={key: str(amount) for key, amount in held.items() if key in keys and amount},
            asks=dict(asks),
            lacking=[f"{ref.kind} {ref.name}" for ref in lacking],
            newest=max((pod.since for pod in self.pods), default=None),
            outside=[quota.name for quota in scoped if not all(counts(quota, pod.stored) for pod in self.pods)],
            jobs=[ref.name for ref, live in self.controllers.items() if ref.kind == "Job" and live.wanted],
            images=self.controllers[self.top].template.images if self.top in self.controllers else 0,
        )

    def _wanted(self) -> int | None:
        if self.top[:2] == POD and len(self.pods) == 1:
            return 1
        if not self.controllers or any(pod.owner not in self.controllers for pod in self.pods):
            return None
        return sum(live.wanted or 0 for live in self.controllers.values() if live.owner not in self.controllers)

    def _missing(self, ref: Ref) -> int:
        return max((self.controllers[ref].wanted or 0) - len(self.pods_of[ref]), 0)

    def _asks(self, lacking: list[Ref]) -> Charges:
        """The pods that are missing now or, where old pods are being replaced, what the end takes, if that is more."""
        now, end = list[Charges](), list[Charges]()
        for ref in lacking:
            with suppress(Inadmissible, DocumentError):  # No increase would admit these.
                now.append(self._missing_now(ref))
        for top in {self.controllers[ref].owner if ref.kind == "ReplicaSet" else ref for ref in lacking}:
            if top and top in self.controllers and top.kind in ("Deployment", "StatefulSet"):
                with suppress(Inadmissible, DocumentError):
                    end.append(self._to_finish(top))
        return {key: amount for key, amount in larger(total(now), total(end)).items() if amount > ZERO}

    def _missing_now(self, ref: Ref) -> Charges:
        live, siblings = self.controllers[ref], self.pods_of[ref]
        each = total(map(self.admission.charges, live.template.created))
        if siblings and ref.kind != "StatefulSet":  # Their like was admitted, with whatever webhooks added.
            each = larger(each, self.admission.charged(siblings[0].stored))
        asked = [{key: amount * self._missing(ref) for key, amount in each.items()}]
        for prefix, claim in live.template.claims.items():
            absent = (live.wanted or 0) - sum(_is_claim_of(name, [prefix], live.wanted or 0) for name in self.claims)
            asked.append({key: amount * absent for key, amount in self.admission.charges(claim).items()})
        return total(asked)

    def _to_finish(self, ref: Ref) -> Charges:
        sets = [
            each for each, live in self.controllers.items() if live.owner == ref and (live.wanted or self.pods_of[each])
        ]
        if len(sets) == 1:  # A Deployment with one ReplicaSet replaces nothing.
            return {}
        live, held = self.controllers[ref], [self.admission.charged(pod.stored) for pod in self.pods_of[ref]]
        each = total(self.admission.charges(made) for made in live.template.created if isinstance(made, Pod))
        # Where no pod may be missing, the last old one stops only once its successor runs.
        old = [charges for charges in held if charges != each and live.template.stalls][:1]
        end, now = total([{key: amount * (live.wanted or 0) for key, amount in each.items()}, *old]), total(held)
        return {key: amount - now.get(key, ZERO) for key, amount in end.items()}


def _is_claim_of(name: str, prefixes: Collection[str], replicas: int) -> bool:
    """A StatefulSet's claims seldom have an owner. They are named TEMPLATE-SET-ORDINAL."""
    stem, _dash, ordinal = name.rpartition("-")
    return stem in prefixes and bool(re.fullmatch("[0-9]{1,10}", ordinal)) and int(ordinal) < replicas


@dataclass(frozen=True)
class Present:
    """What there is already of a manifest."""

    running: Running | None
    held: Amounts  # With a StatefulSet's claims.

    @classmethod
    def of(cls, manifest: Manifest, replicas: int, runs: Iterable[Running]) -> "Present":
        running, held = None, []
        prefixes = claim_prefixes(manifest)
        for each in runs:
            same_group = each.group == manifest.group or not manifest.body["apiVersion"]
            if (each.kind, each.name) == (manifest.kind, manifest.name) and same_group:
                running = each
                held.append(each.held)
            elif (each.group, each.kind) == CLAIM and _is_claim_of(each.name, prefixes, replicas):
                held.append(each.held)
        return cls(running, total(held))

    @property
    def pods(self) -> int:
        return self.running.pods if self.running else 0

    @property
    def wanted(self) -> int | None:
        return self.running.wanted if self.running else None

    def replaced(self, quota: str, key: str, asked: Quantity) -> Quantity:
        """How much of a quota's use gives way to what the manifest asks."""
        if self.running and key not in self.held and _OBJECT_COUNT.fullmatch(key):
            return asked  # Its Services and the like exist.
        held = ZERO if self.running and quota in self.running.outside else self.held.get(key, ZERO)
        # Claims never shrink, and an owner that is not followed may have pods that its manifest does not show.
        return held if is_of_pods(key) and self.wanted is not None else min(held, asked)


NOTHING = Present(None, {})


def as_applied(manifest: Manifest, runs: Iterable[Running]) -> Manifest:
    """A manifest with no `replicas` leaves their number alone, as it must under an autoscaler."""
    if manifest.kind in ("Deployment", "StatefulSet") and not manifest.body.at("spec.replicas"):
        wanted = Present.of(manifest, 0, runs).wanted
        return manifest.with_replicas(wanted) if wanted else manifest
    return manifest


def is_new(manifest: Manifest, *, runs_known: bool) -> bool:
    """Whether one that was not recognised is new, whatever anyone says. Helm makes its hooks afresh each time."""
    metadata = manifest.body["metadata"]
    listed = manifest.kind in _LISTED_BY_NAME and not metadata["ownerReferences"].value
    return bool(metadata["annotations"]["helm.sh/hook"]) or (runs_known and listed)


def is_of_pods(key: str) -> bool:
    return not (key.endswith(("requests.storage", "persistentvolumeclaims")) or _OBJECT_COUNT.fullmatch(key))
