"""What can be wrong. A problem stops the portal doing its job; after a warning, someone should look."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from quotaportal.core.i18n import _
from quotaportal.core.values.catalog import Catalog, Resource
from quotaportal.core.values.keys import KUBEFLOW_QUOTA
from quotaportal.core.values.quantity import ZERO, Quantity, QuantityError
from quotaportal.core.values.timeline import Span, in_force
from quotaportal.core.values.units import read_amount

from .ledger import Claim, Desired, Grant
from .observed import Observed

ADOPTABLE = {"held", "existing-quota", "site-change"}  # The codes of the problems that adoption ends.


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    resource: str | None = None
    command: str = ""  # One to run, with which the message ends.

    @property
    def adoptable(self) -> bool:
        return self.code in ADOPTABLE

    @property
    def before_command(self) -> str:
        return self.message.removesuffix(self.command)


@dataclass(frozen=True)
class Waiting:
    """What an approved request waits for."""

    code: str
    message: str


def of_namespace(observed: Observed) -> Problem:
    if observed.namespace == "missing":
        message = _("The namespace {name} does not exist or is being deleted, so nothing is enforced.")
        return Problem("namespace-missing", message.format(name=observed.name))
    if observed.namespace == "opted-out":
        message = _(
            "The namespace {name} no longer has the labels by which the site file chooses namespaces. "
            "Its quota and its labels stay as they are, and its grants wait, until it has them again."
        )
        return Problem("opted-out", message.format(name=observed.name))
    message = _(
        "The owner annotation of the namespace {name} does not name this Profile's owner, "
        "so the portal neither shows nor changes it."
    )
    return Problem("owner-mismatch", message.format(name=observed.name))


def of_labels(catalog: Catalog, labels: Mapping[str, str], values: Mapping[str, Quantity]) -> Iterator[Problem]:
    for label, text in sorted(catalog.quota_labels(labels).items()):
        resource = catalog.by_label.get(label)
        if resource is None:
            message = _("The label {label} names no resource that has a quota here, so it has no effect.")
            yield Problem("unknown-label", message.format(label=label))
        elif label == resource.label_in(labels) and resource.read_label(text) is None:
            message = _("The label {label} is “{text}”, which is not a valid amount, so the limit stays at {value}.")
            message = message.format(label=label, text=text, value=resource.unit.show(values[resource.key]))
            yield Problem("unreadable-label", message + _likely_spelling(resource, text), resource.key)


def _likely_spelling(resource: Resource, text: str) -> str:
    try:
        likely = resource.write_label(read_amount(text, resource.unit))
    except QuantityError:
        return ""
    return " " + _("Did you mean “{likely}”?").format(likely=likely)


def held(kind: str) -> Problem:
    message = _(
        "This {kind}'s labels were last written by a portal whose records are not in this database, as happens "
        "after a restore. They stay as they are until an administrator adopts it."
    )
    return Problem("held", message.format(kind=kind))


def existing_quota(name: str, keys: list[str]) -> Problem:
    message = _(
        "The quota “{name}” was here before the portal, and writing it would lower, add or drop {keys}. "
        "It stays as it is until an administrator adopts it."
    )
    return Problem("existing-quota", message.format(name=name, keys=", ".join(keys)))


def site_change(resource: Resource, value: Quantity, used: Quantity) -> Problem:
    message = _(
        "{title}: the site file now gives {value}, below the {used} in use. "
        "The limit stays as it is until use falls that far, or an administrator adopts the change."
    )
    words = {"title": resource.title, "value": resource.show(value), "used": resource.show(used, value)}
    return Problem("site-change", message.format(**words), resource.key)


def scoped_quota(name: str) -> Problem:
    message = _(
        "The quota “{name}” was here before the portal and has scopes, which Kubernetes does not let anyone change. "
        "Delete it, or create it again under another name; the portal then writes its own."
    )
    return Problem("scoped-quota", message.format(name=name))


def conflict(resource: Resource, manager: str | None) -> Problem:
    message = _(
        "{manager} keeps changing the label {label}. After three repairs the portal has stopped writing it "
        "until the next decision."
    )
    who = _("The field manager “{name}”").format(name=manager) if manager else _("Something else")
    return Problem("conflict", message.format(manager=who, label=resource.label), resource.key)


def drift(manager: str, label: str) -> Problem:
    """With no `label`, it is the quota that keeps changing."""
    if label and manager:
        message = _(
            "The field manager “{name}” keeps changing the label {label}. Until it stops, the portal follows late."
        )
    elif label:
        message = _("Something keeps changing the label {label}. Until it stops, the portal follows late.")
    elif manager:
        message = _("The field manager “{name}” keeps changing the quota. Until it stops, the portal repairs it late.")
    else:
        message = _("Something keeps changing or deleting the quota. Until it stops, the portal repairs it late.")
    return Problem("conflict", message.format(name=manager, label=label))


def leftover_quota(namespace: str) -> Problem:
    message = _(
        "The Profile sets no limit any more, but its controller has not deleted the quota, so that is still enforced. "
        "Older Profile controllers never do. Run:"
    )
    command = f"kubectl delete resourcequota {KUBEFLOW_QUOTA} --namespace {namespace}"
    return Problem("leftover-quota", f"{message} {command}", command=command)


def to_commit(label: str, text: str | None, kind: str, key: str | None = None) -> Problem:
    if text is None:
        message = _("The portal only observes this cluster. Commit the removal of the {kind}'s label {label}.")
    else:
        message = _('The portal only observes this cluster. Commit this label to the {kind}: {label}: "{text}"')
    return Problem("commit", message.format(label=label, text=text, kind=kind), key)


@dataclass(frozen=True)
class QuotaWarning:
    code: str
    resource: str
    message: str


def _warning(code: str, resource: Resource, message: str, quota: str = "", **amounts: Quantity) -> QuotaWarning:
    shown = {name: resource.show(amount) for name, amount in amounts.items()}
    return QuotaWarning(code, resource.key, message.format(title=resource.title, quota=quota, **shown))


def of_quotas(
    catalog: Catalog, observed: Observed, ours: str, values: Mapping[str, Quantity]
) -> Iterator[QuotaWarning]:
    quota = observed.quota(ours)
    enforced, used = (quota.hard_values, quota.used_values) if quota else ({}, {})
    for key, hard in {**values, **enforced}.items():
        if key in enforced and used.get(key, hard) > hard:
            message = _("{title}: {used} in use, above the limit of {hard}. More is refused.")
            yield _warning("over-limit", catalog[key], message, used=used[key], hard=hard)
        for limit in observed.tighter_than(key, hard, ours=ours)[:1]:
            message = _("{title}: the quota “{quota}”, which the portal does not manage, allows only {cap} of {hard}.")
            yield _warning("capped", catalog[key], message, limit.quota, cap=limit.hard, hard=hard)


def raised_outside(resource: Resource, claim: Claim, spans: Sequence[Span], holds: bool) -> Iterator[QuotaWarning]:
    granted, value = in_force(ZERO, spans).value, Quantity.parse(claim.baseline_value)
    if value > granted:
        message = _("{title}: a label set outside the portal gives {value}, where {granted} was approved.")
        if not holds:
            message = _(
                "{title}: a label was set to {value} outside the portal. The approved {granted} holds, "
                "but the limit goes to {value} if that grant is revoked."
            )
        yield _warning("raised-outside", resource, message, value=value, granted=granted)


def baseline_changed(resource: Resource, desired: Desired, grants: Sequence[Grant]) -> Iterator[QuotaWarning]:
    promised = (each.standing.get(resource.key, desired.standing) for each in grants if each.temporary)
    if (shown := next((each for each in promised if each != desired.standing), None)) is not None:
        message = _("{title}: when its temporary grant ends, the limit goes to {value}, not to {shown} as approved.")
        yield _warning("baseline-changed", resource, message, value=desired.standing, shown=shown)
