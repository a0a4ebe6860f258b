"""What a list of manifests creates as a whole, where one object changes what another counts for."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from quotaportal.core.documents.manifests import Manifest, Node
from quotaportal.core.documents.reading import DocumentError
from quotaportal.core.i18n import _

from . import devices
from .kinds import knative
from .objects import MOST_OWNERS, Counted, Parts, Pod, Unsizable, VolumeClaim, Workload, counted, times
from .state import Namespace

_OTHER_HOOKS = {"test", "test-success", "test-failure", "pre-delete", "post-delete", "pre-rollback", "post-rollback"}
# By group and kind, the field with the fewest replicas that an autoscaler keeps.
_HPA = ("autoscaling", "HorizontalPodAutoscaler")
_AUTOSCALERS = {_HPA: "minReplicas", ("keda.sh", "ScaledObject"): "minReplicaCount"}
_SCALED_BY_REPLICAS = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "LeaderWorkerSet")
# What Kubernetes' own kinds create. They can own more, as a Spark driver's pod owns its executors.
_CREATES = {
    "Deployment": ("ReplicaSet",),
    "ReplicaSet": ("Pod",),
    "ReplicationController": ("Pod",),
    "StatefulSet": ("Pod", "PersistentVolumeClaim"),
    "CronJob": ("Job",),
    "Job": ("Pod",),
    "Pod": ("PersistentVolumeClaim", "ResourceClaim"),
    "ScaledObject": ("HorizontalPodAutoscaler",),
}


@dataclass
class Listing:
    workloads: list[tuple[Manifest, Workload]] = field(default_factory=list)
    not_counted: list[tuple[Manifest, str]] = field(default_factory=list)  # Each with the reason.
    assumptions: list[str] = field(default_factory=list)


def read_listing(
    manifests: Sequence[Manifest],
    place_of: Callable[[Manifest], Namespace],
    read: Callable[[Manifest], Workload],
    *,
    upgrade: bool = False,
) -> Listing:
    """Helm hooks, owners, autoscalers and claim templates are settled here. `read` sizes one manifest alone."""
    listing = Listing()
    idle = _OTHER_HOOKS | ({"pre-install", "post-install"} if upgrade else {"pre-upgrade", "post-upgrade"})
    applied = _without_hooks(manifests, idle, listing.assumptions)
    listed = _Listed(applied, place_of, read)
    tops = [each for each in applied if not listed.comes_with_its_owner(each)]
    if len(tops) < len(applied):
        listing.assumptions.append(_("An object whose owner is listed too is counted once, as part of that owner."))
    listed = _Listed(tops, place_of, read)
    scaled = listed.scaled(listing.assumptions)
    for manifest in (scaled.get(id(each), each) for each in tops):
        try:
            workload = listed.read(manifest)
        except Unsizable as reason:
            listing.not_counted.append((manifest, str(reason)))
            continue
        missing = dict[str, None]()
        each, once = (listed.with_devices(manifest, parts, missing) for parts in (workload.each, workload.once))
        listing.workloads.append((manifest, replace(workload, each=each, once=once)))
        listing.not_counted += [(manifest, reason) for reason in workload.left_out]
        message = _("Its pods are counted, but not their devices: give the ResourceClaimTemplate {name} too.")
        listing.not_counted += [(manifest, message.format(name=name)) for name in missing]
    return listing


def _without_hooks(manifests: Sequence[Manifest], idle: set[str], notes: list[str]) -> list[Manifest]:
    """Hooks that are given with nothing else are what the question is about, so they stay."""
    kept, left_out = list[Manifest](), list[Manifest]()
    for manifest in manifests:
        hooks = manifest.body.at("metadata.annotations")["helm.sh/hook"].text().lower().split(",")
        (left_out if {each.strip() for each in hooks} <= idle else kept).append(manifest)
    if not kept:
        return list(manifests)
    message = _("{kind} {name} is not created now: it is a Helm hook for another occasion, such as a test.")
    notes += [message.format(kind=each.kind, name=each.name) for each in left_out]
    return kept


@dataclass
class _Listed:
    manifests: list[Manifest]
    place_of: Callable[[Manifest], Namespace]
    read_alone: Callable[[Manifest], Workload]
    _made: dict[int, Parts] = field(default_factory=dict)

    def read(self, manifest: Manifest) -> Workload:
        if (manifest.group, manifest.kind) in _AUTOSCALERS:
            if not self._target(manifest):
                raise Unsizable(_("It may add replicas to a workload that is not here, or that it cannot be tied to."))
            made = dict.fromkeys([(manifest.group, manifest.kind), _HPA])  # KEDA scales through one of these.
            return Workload(1, times(1, [counted(kind, group) for group, kind in made]), inert=True)
        if manifest.group == knative.GROUP and manifest.kind in knative.KINDS:
            return knative.read_knative(manifest)
        if (manifest.group, manifest.kind) == (devices.GROUP, "ResourceClaim"):
            return Workload(1, times(1, [devices.read_device_claim(manifest.body["spec"])]))
        return self.read_alone(manifest)

    def _namespace(self, manifest: Manifest) -> str:
        try:
            return self.place_of(manifest).name
        except DocumentError:  # It is reported if the object turns out to be counted.
            return ""

    @cached_property
    def _by_name(self) -> dict[tuple[str, str, str], Manifest]:
        """Each is there under KIND and under GROUP/KIND."""
        return {
            (self._namespace(each), kind, each.name): each
            for each in self.manifests
            for kind in (each.kind, f"{each.group}/{each.kind}")
        }

    def _find(self, beside: Manifest, kind: str, name: str) -> Manifest | None:
        return self._by_name.get((self._namespace(beside), kind, name)) if name else None

    def comes_with_its_owner(self, manifest: Manifest) -> bool:
        chain = [manifest]
        while len(chain) <= MOST_OWNERS and (owner := self._owner(chain[-1])):
            chain.append(owner)
        if not 1 < len(chain) <= MOST_OWNERS:
            return False
        if _is_built_in(chain[1]) and manifest.kind in _CREATES.get(chain[1].kind, ()):
            return True
        return any(self._makes(each, manifest) for each in chain[1:] if not _is_built_in(each))

    def _owner(self, manifest: Manifest) -> Manifest | None:
        for reference in manifest.body.at("metadata.ownerReferences"):
            kind, name = reference["kind"].text(), reference["name"].text()
            # An owner that is not the controller only takes the object along when it is deleted.
            controller = reference["controller"]
            if not (controller.text() == "true" if controller else manifest.name.startswith(name[:40])):
                continue
            version = reference["apiVersion"].text()
            if owner := self._find(manifest, f"{version.rpartition('/')[0]}/{kind}" if version else kind, name):
                uids = {reference["uid"].text(), owner.body.at("metadata.uid").text()} - {""}
                if len(uids) < 2:  # Otherwise it belongs to an earlier object of that name.
                    return owner
            elif above := {"ReplicaSet": "Deployment", "Job": "CronJob"}.get(kind):
                # `kubectl get deployments,pods` leaves out the link, which is named after its own owner.
                pod_hash = manifest.body.at("metadata.labels")["pod-template-hash"].text()
                stem, _dash, suffix = name.rpartition("-")
                generated = suffix == pod_hash if kind == "ReplicaSet" else re.fullmatch("[0-9]{8,}", suffix)
                if generated and self._find(manifest, above, stem):
                    link = {"metadata": {"ownerReferences": [{"kind": above, "name": stem, "controller": True}]}}
                    return Manifest("apps", kind, name, manifest.namespace, Node(link))
        return self._stateful_set_of(manifest) if manifest.kind == "PersistentVolumeClaim" else None

    def _stateful_set_of(self, claim: Manifest) -> Manifest | None:
        """A StatefulSet's claims have no owner. They are named TEMPLATE-SET-ORDINAL."""
        *words, ordinal = claim.name[:253].split("-")
        for cut in range(1, len(words)) if re.fullmatch("[0-9]+", ordinal) else ():
            if found := self._find(claim, "StatefulSet", "-".join(words[cut:])):
                spec = found.body["spec"]
                templates = [each.at("metadata.name").text() for each in spec["volumeClaimTemplates"]]
                if "-".join(words[:cut]) in templates and int(ordinal) < spec["replicas"].count(1):
                    return found
        return None

    def _makes(self, owner: Manifest, manifest: Manifest) -> bool:
        """Whether what is counted for a custom kind includes this sort of object."""
        made = [created for _number, created in self._parts(owner)]
        if (manifest.group, manifest.kind) in _AUTOSCALERS:
            return bool(made)
        own = [created for _number, created in self._parts(manifest)]
        for sort in (Pod, VolumeClaim):
            if any(isinstance(each, sort) for each in own):
                return any(isinstance(each, sort) for each in made)
        keys = {key for each in made if isinstance(each, Counted) for key in each.charges}
        return bool(own) and all(isinstance(each, Counted) and each.charges.keys() <= keys for each in own)

    def _parts(self, manifest: Manifest) -> Parts:
        if id(manifest) not in self._made:
            self._made[id(manifest)] = []
            with suppress(Unsizable):
                workload = self.read(manifest)
                self._made[id(manifest)] = workload.each + workload.once
        return self._made[id(manifest)]

    def _target(self, autoscaler: Manifest) -> Manifest | None:
        reference = autoscaler.body.at("spec.scaleTargetRef")
        kind = reference["kind"].text("Deployment")
        return self._find(autoscaler, kind, reference["name"].text()) if kind in _SCALED_BY_REPLICAS else None

    def scaled(self, notes: list[str]) -> dict[int, Manifest]:
        """Copies of the workloads that an autoscaler raises, by the id of the original."""
        scaled: dict[int, Manifest] = {}
        for autoscaler in self.manifests:
            setting = _AUTOSCALERS.get((autoscaler.group, autoscaler.kind))
            if not setting or not (original := self._target(autoscaler)):
                continue
            body = scaled.get(id(original), original).body
            least = autoscaler.body["spec"][setting].count() or 1  # From zero, any work at all starts a pod.
            least = autoscaler.body.at("metadata.annotations")["autoscaling.keda.sh/paused-replicas"].count(least)
            written = body.at("spec.replicas").count(1)
            if not written and autoscaler.group == "autoscaling":  # Zero replicas switch this autoscaler off.
                continue
            replicas = max(written, least)
            scaled[id(original)] = original.with_replicas(replicas)
            message = _("The autoscaler of {kind} {name} keeps it at {replicas}. Under load it may add more.")
            notes.append(message.format(kind=original.kind, name=original.name, replicas=replicas))
        return scaled

    def with_devices(self, manifest: Manifest, parts: Parts, missing: dict[str, None]) -> Parts:
        """Each pod gets a claim of its own from each template that it names."""
        pods = [(number, each) for number, each in parts if isinstance(each, Pod)]
        claims: Parts = [(number, claim) for number, pod in pods for claim in devices.implied_claim(pod)]
        for number, name in ((number, name) for number, pod in pods for name in pod.claim_templates):
            place, given = self.place_of(manifest), self._find(manifest, "ResourceClaimTemplate", name)
            if template := given or place.claim_templates.get(name):
                claims.append((number, devices.read_device_claim(template.body.at("spec.spec"))))
            elif any(devices.is_device_key(key) for quota in place.quotas for key in quota.hard):
                missing[name] = None
        return parts + claims


def _is_built_in(manifest: Manifest) -> bool:
    return manifest.group in ("", "apps", "batch", "keda.sh")
