"""What every plan shares: holding, writing, repairing and offering labels. docs/reconciling.md gives the reasons."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from quotaportal.core.values.catalog import Catalog, ContainerSizes, Resource
from quotaportal.core.values.keys import DEFAULT_QUOTA
from quotaportal.core.values.quantity import Quantity

from . import problems
from .ledger import Change, Desired, Grant, Labels, Ledger, PendingWrite, desired_of, same_value
from .modes import kubeflow
from .observed import Observed, Quota
from .problems import Problem, QuotaWarning
from .quota_write import QuotaWrite

Mode = Literal["observe", "manage", "labels", "kubeflow"]
MAX_REPAIRS = 3


@dataclass(frozen=True)
class Rules:
    """The site's configuration for one cluster."""

    catalog: Catalog
    mode: Mode = "observe"
    quota_name: str = DEFAULT_QUOTA

    @property
    def manages(self) -> bool:
        """Whether the portal sets the quota's values itself."""
        return self.mode in ("manage", "kubeflow")

    @property
    def place(self) -> str:
        return f"{self.mode}:{self.quota_name}"

    def of(self, observed: Observed) -> "Rules":
        """The rules for one subject. A target has no quota, so only its values are written, as labels would be."""
        if observed.target:
            return Rules(ContainerSizes.of(observed.target.keys), "observe" if self.mode == "observe" else "labels")
        return (
            replace(self, catalog=kubeflow.with_defaults(self.catalog, observed)) if self.mode == "kubeflow" else self
        )

    def unlimited(self, observed: Observed) -> set[str]:
        """The resources that have no limit, and are not meant to."""
        return kubeflow.uncapped(self.catalog, observed) if self.mode == "kubeflow" else set()


@dataclass(frozen=True)
class RecordedLimit:
    """One limit of the quota, and where it comes from."""

    hard: str
    source: Literal["default", "label", "grant", "outside"]
    grant: str | None = None
    adopted_by: str | None = None


@dataclass
class Plan:
    """Store `ledger`, `changes` and `applied` in one transaction; then make the write, if any, and plan again."""

    ledger: Ledger
    values: dict[str, Quantity] = field(default_factory=dict)  # What the labels give.
    written: Quota | None = None  # The quota that the portal writes, as it is now,
    wanted: dict[str, Quantity] = field(default_factory=dict)  # and as it should be.
    changes: list[Change] = field(default_factory=list)
    label_write: PendingWrite | None = None
    quota_write: QuotaWrite | None = None
    quota_to_delete: Quota | None = None  # The portal's own, of an earlier name.
    # In mode `kubeflow`: `wanted`, as the Profile spells it.
    profile_hard: dict[str, str] = field(default_factory=dict)
    wait: float = 0  # Seconds until an edit from outside is answered, when those keep coming.
    again_in: float | None = None  # Seconds after which to plan again, even if nothing changes.
    applied: list[str] = field(default_factory=list)
    verifying: bool = False  # A grant is written, and the quota's status has yet to show it.
    desired: dict[str, Desired] = field(default_factory=dict)  # For the resources that the portal has a claim on.
    problems: list[Problem] = field(default_factory=list)
    warnings: list[QuotaWarning] = field(default_factory=list)
    deferred: dict[str, Quantity] = field(default_factory=dict)  # What the site file gives, where that must wait.
    used: dict[str, Quantity] = field(default_factory=dict)  # As quotas count it, or else as a worker did.
    to_count: list[str] = field(default_factory=list)  # Keys whose use a worker must add up, and then plan again.
    limits: dict[str, RecordedLimit] = field(default_factory=dict)  # For the history; known once no write is due.
    idle: bool = False  # Nothing to write, to the cluster or to the database.

    def is_granted_label(self, resource: Resource, labels: Mapping[str, str]) -> bool:
        """Whether a grant gave the label as it stands, even a grant that has since ended."""
        claim, text = self.ledger.claims.get(resource.key), labels.get(resource.label)
        return claim is not None and text not in (None, claim.baseline, claim.undone) and not self.ledger.held

    @property
    def without_grants(self) -> dict[str, Quantity]:
        """What the quota would be set to once every grant has ended."""
        claims = {} if self.ledger.held else self.ledger.claims
        return self.wanted | {key: Quantity.parse(claims[key].baseline_value) for key in claims if key in self.wanted}


class Planner:
    def __init__(self, rules: Rules, observed: Observed, ledger: Ledger, grants: Sequence[Grant]) -> None:
        self.catalog, self.writes = rules.catalog, rules.mode != "observe"
        self.observed, self.labels, self.ledger, self.grants = observed, observed.labels, ledger, grants
        self.granted = {key for grant in grants for key in grant.amounts if key in self.catalog}
        self.plan = Plan(ledger)
        self.undo: Labels = {}  # Labels that the site file no longer reads, each with what it returns to.

    def run(self, now: float, token: str, labels_refused: bool) -> None:
        raise NotImplementedError

    def desired(self, key: str) -> Desired:
        resource = self.catalog[key]
        return desired_of(resource, self.ledger.claims[key], self.ledger.spans(resource, self.grants))

    def hold_if_token_is_unknown(self, now: float) -> None:
        token = self.observed.token
        if token is not None and token not in self.ledger.tokens:
            if not self.ledger.held:
                self.ledger.held_at = now
                self.plan.changes.append(Change("profile.held", after={**self.catalog.quota_labels(self.labels)}))
            self.ledger.held_token = token
        if self.ledger.held:
            self.plan.problems.append(self.held())

    def wrong_labels(self) -> list[str]:
        """The keys whose label is not the desired one. Someone who commits it may spell it their own way."""
        wrong = []
        for key, desired in self.plan.desired.items():
            resource = self.catalog[key]
            text = self.labels.get(resource.label)
            if text != desired.label and (self.writes or not same_value(resource, text, desired.label)):
                wrong.append(key)
        return wrong

    def write_or_offer(self, token: str) -> None:
        if self.writes:
            self.write_labels(token)
        elif offered := {key: self.plan.desired[key].label for key in self.wrong_labels()}:
            for key, text in offered.items():
                claim = self.ledger.claims[key]
                if text is not None and text not in (claim.baseline, *claim.offers):
                    claim.offers.append(text)
            self.plan.problems += self.to_commit(offered)

    def write_labels(self, token: str) -> None:
        ledger, wrong = self.ledger, self.wrong_labels()
        labels = self.undo | {self.catalog[key].label: each.label for key, each in self.plan.desired.items()}
        last = ledger.pending[-1] if ledger.pending else None
        decided = ledger.landed_decision < ledger.decision
        disturbed = wrong or self.undo or last or self.observed.token != ledger.landed_token
        if last and (last.labels, last.decision) == (labels, ledger.decision):
            self.plan.label_write = last  # Another try at a write that is already in the log.
        elif decided or (disturbed and ledger.repairs < MAX_REPAIRS):
            self.plan.label_write = PendingWrite(token, labels, ledger.decision)
            ledger.pending.append(self.plan.label_write)
            ledger.tokens.append(token)
            ledger.repairs += not decided
            self.log_label_write(wrong, decided)
        elif wrong:
            self.plan.problems += self.conflicts(wrong)
            if "conflict" not in ledger.problems:
                self.plan.changes.append(Change("label.conflict", *self.before_and_after(wrong)))

    def log_label_write(self, wrong: list[str], decided: bool) -> None:
        if wrong or self.undo:
            action = "label.written" if decided else "label.repaired"
            causes: Sequence[str | None] = self.ledger.causes if decided and self.ledger.causes else [None]
            self.plan.changes += [Change(action, *self.before_and_after(wrong), cause) for cause in causes]

    def before_and_after(self, keys: list[str]) -> tuple[Labels, Labels]:
        after = self.undo | {self.catalog[key].label: self.plan.desired[key].label for key in keys}
        return {label: self.labels.get(label) for label in after}, after

    def release_claims(self, busy: Collection[str]) -> None:
        for key, claim in list(self.ledger.claims.items()):
            needed = key in busy or self.ledger.pending or claim.offers or claim.committed
            if not needed and self.labels.get(self.catalog[key].label) == claim.baseline:
                del self.ledger.claims[key]

    def held(self) -> Problem:
        return problems.held(self.observed.kind)

    def conflicts(self, keys: list[str]) -> list[Problem]:
        managers = self.observed.managers
        return [problems.conflict(self.catalog[key], managers.get(self.catalog[key].label)) for key in keys]

    def to_commit(self, values: Labels) -> list[Problem]:
        kind = self.observed.kind
        return [problems.to_commit(self.catalog[key].label, text, kind, key) for key, text in values.items()]
