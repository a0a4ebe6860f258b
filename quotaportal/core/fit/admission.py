"""What admission does with one object: refuse it outright, or charge it to some quotas."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from quotaportal.core.documents.manifests import Amounts
from quotaportal.core.i18n import _
from quotaportal.core.values.keys import SIDES
from quotaportal.core.values.quantity import ZERO, Quantity
from quotaportal.core.values.units import Unit

from . import validation
from .objects import Container, Counted, Created, Pod, VolumeClaim, total
from .sidecars import Sidecar, inject
from .state import Namespace, ScopedQuota, Term

Stop = Literal["quota", "must-specify", "limit-range", "invalid"]
Charges = dict[tuple[str, str], Quantity]  # By quota name and key.

ONE = Quantity.of(1)
_TOO_LITTLE_MEMORY = Quantity.of(1_000_000)
_COMPUTE = ("cpu", "memory", "ephemeral-storage")
_MUST_SPECIFY = ("cpu", "limits.cpu", "limits.memory", "memory", "requests.cpu", "requests.memory")


class Inadmissible(Exception):
    """A refusal that no increase cures."""

    def __init__(self, stop: Stop, message: str) -> None:
        super().__init__(message)
        self.stop = stop


class Admission:
    def __init__(self, namespace: Namespace, sidecars: Sequence[Sidecar], assume: Callable[[str], None]) -> None:
        self.namespace, self.sidecars, self.assume = namespace, sidecars, assume

    def charges(self, created: Created) -> Charges:
        if isinstance(created, VolumeClaim):
            created = self._admitted_claim(created)
        elif isinstance(created, Pod):
            created = pod = self._admitted(created)
            quotas = (quota for quota in self.namespace.quotas if counts(quota, pod))
            _refuse("must-specify", (fault for quota in quotas for fault in _unspecified(pod, quota)))
        return self.charged(created)

    def charged(self, stored: Created) -> Charges:
        """For an object that was admitted already."""
        usage, quotas = usage_of(stored), (quota for quota in self.namespace.quotas if counts(quota, stored))
        return {(quota.name, key): usage[key] for quota in quotas for key in quota.hard if usage.get(key)}

    def _admitted(self, pod: Pod) -> Pod:
        """The pod as the API server would store it."""
        pod = self._defaulted(pod)
        for sidecar in self.sidecars:
            container = sidecar.container_for(pod, self.namespace.labels)
            if container and all(each.name != container.name for each in pod.all_containers):
                self.assume(_describe_injection(container))
                pod = self._defaulted(inject(pod, container))
        pod = replace(pod, priority_class=self._priority_class(pod), overhead=self._overhead(pod))
        for name, amount in (pair for side in SIDES for pair in pod.of_pod(side).items()):
            if name == "memory" and ZERO < amount < _TOO_LITTLE_MEMORY:
                message = _("A pod's memory is {size} bytes, as written. For mebibytes write Mi: m means thousandths.")
                self.assume(message.format(size=Unit.COUNT.show(amount)))
        _refuse("invalid", validation.faults(pod))
        _refuse("limit-range", validation.pod_faults(pod, self.namespace.limits))
        return pod

    def _defaulted(self, pod: Pod) -> Pod:
        """A limit stands in for a missing request before any LimitRange is asked."""
        pod = _each_container(pod, lambda each: replace(each, requests=each.limits | each.requests))
        pod = replace(pod, own=_pod_level_defaults(pod, pod.own)) if pod.own else pod
        return _each_container(pod, lambda each: validation.with_defaults(each, self.namespace.limits))

    def _priority_class(self, pod: Pod) -> str:
        classes, name = self.namespace.classes, pod.priority_class
        if name and not name.startswith("system-") and classes.priority is not None and name not in classes.priority:
            raise Inadmissible("invalid", f"no PriorityClass with name {name} was found")
        return name or classes.default_priority

    def _overhead(self, pod: Pod) -> Amounts:
        known, name = self.namespace.classes.runtime, pod.runtime_class
        if name and known is None:
            self.assume(_("The RuntimeClass {name} is not in the state, so no overhead is added.").format(name=name))
            return pod.overhead
        known = known or {}
        if name and name not in known:
            raise Inadmissible("invalid", f'RuntimeClass "{name}" not found')
        overhead = known.get(name, {})
        if pod.overhead and pod.overhead != overhead:
            raise Inadmissible("invalid", "the pod's overhead does not match that of its RuntimeClass")
        return overhead

    def _admitted_claim(self, claim: VolumeClaim) -> VolumeClaim:
        asked, classes = claim.requests["storage"], self.namespace.classes
        if asked <= ZERO:
            raise Inadmissible("invalid", "a claim's storage must be greater than zero")
        _refuse("limit-range", validation.claim_faults(claim, self.namespace.limits))
        by_class = any(".storageclass." in key for quota in self.namespace.quotas for key in quota.hard)
        if claim.storage_class is None and classes.storage is None and by_class:
            self.assume(_("The state has no StorageClass, so a claim that names no class is charged to none."))
        return claim if claim.storage_class is not None else replace(claim, storage_class=classes.default_storage)


def counts(quota: ScopedQuota, stored: Created) -> bool:
    """Whether the quota's scopes take in this object."""
    if isinstance(stored, Pod):
        return all(_in_scope(stored, term) for term in quota.terms)
    if isinstance(stored, VolumeClaim):
        return all(
            term.scope == "VolumeAttributesClass" and term.holds(stored.attributes_class) for term in quota.terms
        )
    return not quota.terms


def usage_of(stored: Created) -> Amounts:
    """What an object charges, once admission has filled in its defaults."""
    if isinstance(stored, Counted):
        return {key: Quantity.of(number) for key, number in stored.charges.items()}
    if isinstance(stored, Pod):
        return _pod_usage(stored)
    asked = stored.requests["storage"]
    usage = {"persistentvolumeclaims": ONE, "requests.storage": Quantity(-(-asked.milli // 1000) * 1000, asked.binary)}
    if name := stored.storage_class:
        usage |= {f"{name}.storageclass.storage.k8s.io/{key}": amount for key, amount in usage.items()}
    return usage | {"count/persistentvolumeclaims": ONE}


def _refuse(stop: Stop, faults: Iterable[str]) -> None:
    if found := list(dict.fromkeys(faults)):
        raise Inadmissible(stop, "; ".join(found[:10]))


def _each_container(pod: Pod, change: Callable[[Container], Container]) -> Pod:
    return replace(pod, containers=list(map(change, pod.containers)), init=list(map(change, pod.init)))


def _pod_level_defaults(pod: Pod, own: Container) -> Container:
    if not (own.requests or own.limits):
        return own
    pages = {name: amount for name, amount in pod.of_containers("limits").items() if validation.is_hugepages(name)}
    limits = {name: amount for name, amount in pages.items() if name not in own.requests} | own.limits
    summed = {name: amount for name, amount in pod.of_containers("requests").items() if name in ("cpu", "memory")}
    return replace(own, limits=limits, requests=limits | summed | own.requests if limits else own.requests)


def _pod_usage(pod: Pod) -> Amounts:
    requests, limits = total([pod.of_pod("requests"), pod.overhead]), pod.of_pod("limits")
    limits = total([limits, {name: amount for name, amount in pod.overhead.items() if limits.get(name)}])
    return {
        "pods": ONE,
        "count/pods": ONE,
        **{name: amount for name, amount in requests.items() if name in _COMPUTE or validation.is_hugepages(name)},
        **{f"requests.{name}": amount for name, amount in requests.items() if "kubernetes.io/" not in name},
        **{f"limits.{name}": amount for name, amount in limits.items() if name in _COMPUTE},
    }


def _in_scope(pod: Pod, term: Term) -> bool:
    sized = [pod.own] if pod.own else pod.all_containers
    best_effort = not any(
        getattr(each, side).get(name) for each in sized for side in SIDES for name in ("cpu", "memory")
    )
    return {
        "Terminating": pod.terminating,
        "NotTerminating": not pod.terminating,
        "BestEffort": best_effort,
        "NotBestEffort": not best_effort,
        "CrossNamespacePodAffinity": pod.cross_namespace,
        "PriorityClass": term.holds(pod.priority_class),
    }.get(term.scope, False)


def _unspecified(pod: Pod, quota: ScopedQuota) -> list[str]:
    if pod.own and (pod.own.requests or pod.own.limits):
        return []
    missing = []
    for key in (key for key in _MUST_SPECIFY if key in quota.hard):
        side, _dot, name = key.rpartition(".")
        if lacking := sorted(each.name for each in pod.all_containers if name not in getattr(each, side or "requests")):
            missing.append(f"{key} for: {','.join(lacking)}")
    return [f"failed quota: {quota.name}: must specify {'; '.join(missing)}"] if missing else []


def _describe_injection(container: Container) -> str:
    requests, limits = (
        ", ".join(f"{name} {amount}" for name, amount in getattr(container, side).items()) or _("none")
        for side in SIDES
    )
    message = _("A webhook adds the container {name} to pods (requests: {requests}; limits: {limits}).")
    return message.format(name=container.name, requests=requests, limits=limits)
