"""What a cluster says of one subject and its namespace."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from quotaportal.core.fit.state import Term
from quotaportal.core.overrides.targets import Target
from quotaportal.core.values.keys import KUBEFLOW_QUOTA, usual_key
from quotaportal.core.values.quantity import Quantity, QuantityError

NamespaceState = Literal["ok", "missing", "foreign", "opted-out"]
# Nearly every pod that a quota on CPU, memory or GPUs is about falls within these scopes.
_BROAD_SCOPES = {"NotTerminating", "NotBestEffort"}


@dataclass(frozen=True)
class Quota:
    """A ResourceQuota. `spec` is what was written; `hard`, from its status, is what admission reads."""

    name: str
    version: int = 0
    spec: dict[str, str] = field(default_factory=dict)
    hard: dict[str, str] = field(default_factory=dict)
    used: dict[str, str] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)
    owner_uid: str | None = None  # Of the namespace's Profile, if that controls it.
    managers: dict[str, str] = field(default_factory=dict)  # Key to the other field manager that set it.

    @property
    def scopes(self) -> list[str]:
        return [term.scope for term in self.terms]

    @cached_property
    def spec_values(self) -> dict[str, Quantity]:
        return _values(self.spec)

    @cached_property
    def hard_values(self) -> dict[str, Quantity]:
        return _values(self.hard)

    @cached_property
    def used_values(self) -> dict[str, Quantity]:
        return _values(self.used)

    @cached_property
    def in_usual_keys(self) -> "Quota":
        return replace(self, spec=usual_keys(self.spec), hard=usual_keys(self.hard), used=usual_keys(self.used))

    def as_ours(self) -> "Quota":
        """Kubeflow's quota is spelled as each Profile's author spelled it, often with a bare `cpu` and `memory`."""
        return self.in_usual_keys if self.name == KUBEFLOW_QUOTA else self


@dataclass(frozen=True)
class Limit:
    """A cap that another quota puts on a resource. `resource` is that quota's own spelling of the key."""

    quota: str
    resource: str
    hard: Quantity
    used: Quantity | None


@dataclass(frozen=True)
class Observed:
    name: str
    uid: str
    version: int = 0
    owner: str = ""
    owner_is_user: bool = True
    labels: dict[str, str] = field(default_factory=dict)
    token: str | None = None
    managers: dict[str, str] = field(default_factory=dict)  # Quota label to the other field manager that set it.
    namespace: NamespaceState = "ok"
    namespace_labels: dict[str, str] = field(default_factory=dict)
    quotas: list[Quota] = field(default_factory=list)  # Empty unless the namespace is the Profile's own.
    spec_hard: dict[str, str] = field(default_factory=dict)  # The Profile's `spec.resourceQuotaSpec.hard`.
    spec_managers: dict[str, str] = field(default_factory=dict)  # Key to the other field manager that set it there.
    replaced: dict[str, list[str | None]] = field(default_factory=dict)  # There: [earlier, written by the portal].
    replaced_in: list[str] = field(default_factory=list)  # The annotations that say so, of whichever prefix.
    target: Target | None = None  # Of a target of overrides, whose containers' values are its `labels`.
    kind: str = "Profile"
    owner_is_group: bool = False
    owns_quota: bool = True  # The quota names it as its owner, and is deleted with it.
    made_by_profile: bool = False  # Of a namespace.

    def quota(self, name: str) -> Quota | None:
        return next((each.as_ours() for each in self.quotas if each.name == name), None)

    @property
    def used(self) -> dict[str, Quantity]:
        """Of each key that a quota counts over the whole namespace."""
        whole = [each.in_usual_keys.used_values | each.used_values for each in self.quotas if not each.scopes]
        return {key: amount for counted in whole for key, amount in counted.items()}

    @property
    def quotas_version(self) -> int:
        return max((each.version for each in self.quotas), default=0)

    def tighter_than(self, key: str, value: Quantity, *, ours: str) -> list[Limit]:
        """The other quotas that cap `key` below `value`, tightest first."""
        limits = [
            Limit(quota.name, their_key, hard, quota.used_values.get(their_key))
            for quota in self.quotas
            if quota.name != ours and _BROAD_SCOPES.issuperset(quota.scopes)
            for their_key, hard in (quota.spec_values | quota.hard_values).items()
            if key in (usual_key(their_key), their_key.removeprefix("count/")) and hard < value
        ]
        return sorted(limits, key=lambda limit: limit.hard)


def usual_keys(texts: dict[str, str]) -> dict[str, str]:
    """Where two keys mean the same, the tighter one binds."""
    return {usual_key(key): text for key, text in sorted(texts.items(), key=lambda item: _parse(item[1]), reverse=True)}


def _values(texts: dict[str, str]) -> dict[str, Quantity]:
    return {key: _parse(text) for key, text in texts.items()}


def _parse(text: str) -> Quantity:
    try:
        return Quantity.parse(text)
    except QuantityError:  # The server accepted it, so it can only be absurdly large.
        return Quantity.of(10**100)
