"""The next step for one Profile. docs/reconciling.md gives the reason for each rule."""

import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import replace

from . import kubeflow, problems, statcan
from .claims import Target, attribute, meet_grants, start_claim, target_of, with_label
from .ledger import Grant, Ledger
from .observed import Observed, Quota
from .overrides.plan import TargetPlanner
from .planning import MAX_REPAIRS, InForce, Mode, Plan, Planner, Rules
from .quantity import quantities
from .quota_plan import from_labels, plan_quota, surprises

__all__ = ["MAX_REPAIRS", "InForce", "Mode", "Plan", "Rules", "plan"]


def plan(
    rules: Rules,
    observed: Observed,
    ledger: Ledger,
    grants: Sequence[Grant],
    *,
    now: float,
    token: str = "",
    labels_refused: bool = False,
) -> Plan:
    """Plan from the running grants, oldest first. `token` is a fresh random one, for a label write.

    With `labels_refused` the quota is kept right even though a label write is due.
    """
    draft = pickle.loads(pickle.dumps(ledger))  # Several times as fast as deepcopy.
    planner = (TargetPlanner if observed.target else _ProfilePlanner)(rules, observed, draft, grants)
    result = planner.plan
    if observed.namespace == "ok":
        planner.run(now, token, labels_refused)
    else:
        result.problems.append(problems.of_namespace(observed))
    result.ledger.problems = sorted({problem.code for problem in result.problems})
    result.idle = result.ledger == ledger and not (result.label_write or result.quota_write or result.applied)
    return result


class _ProfilePlanner(Planner):
    def __init__(self, rules: Rules, observed: Observed, ledger: Ledger, grants: Sequence[Grant]) -> None:
        super().__init__(rules.of(observed), observed, ledger, grants)
        self.mode, self.manages = rules.mode, rules.mode in ("manage", "kubeflow")
        self.quota = observed.quota(rules.quota_name)
        place = f"{rules.mode}:{rules.quota_name}" if self.manages else ""
        if not place or ledger.quota_place not in ("", place):
            ledger.quota = "unmet"  # Others write it meanwhile, or it is another quota, so it must be met again.
        ledger.quota_place = place
        # By an earlier Profile of this name. The garbage collector should delete it, but may be late or miss it.
        self.left_over = self.mode == "manage" and bool(self.quota and self.quota.owner_uid not in (None, observed.uid))
        # An unreadable label keeps what the portal last set, so that an edit to the quota does not stick.
        ours = ledger.quota == "ours" and observed.token in (None, *ledger.tokens)
        enforced = Quota("", spec=ledger.quota_hard) if ours else None if self.left_over else self.quota
        self.values = self.plan.values = from_labels(self.catalog, self.labels, enforced)
        self.plan.written, self.plan.wanted = self.quota, self.values
        if rules.mode == "kubeflow":
            self.plan.written = kubeflow.as_quota(observed, observed.spec_hard)
            self.plan.wanted = kubeflow.as_quota(observed, kubeflow.wanted(self.catalog, observed)).spec_values

    def run(self, now: float, token: str, labels_refused: bool) -> None:
        self.plan.problems += problems.of_labels(self.catalog, self.labels, self.values)
        self.plan.problems += statcan.misread(self.catalog, self.labels) if self.mode == "labels" else ()
        self.hold_if_token_is_unknown(now)
        if not self.ledger.held:
            self.aim()
            self.write_or_offer(token)
        if self.manages and self.may_write_quota() and (labels_refused or not self.plan.label_write):
            self.write_quota(now)
        if not (self.ledger.held or self.plan.label_write):
            self.finish()
        if not (self.plan.label_write or self.plan.quota_write):
            self.note_limits()

    def aim(self) -> None:
        ledger = self.ledger
        ledger.claims = {key: claim for key, claim in ledger.claims.items() if key in self.catalog}
        for key in sorted(self.granted):
            start_claim(self.catalog[key], ledger, self.labels, self.values[key])
        self.plan.changes += attribute(self.catalog, ledger, self.observed)
        self.plan.changes += meet_grants(self.catalog, ledger, self.labels, self.grants)
        if ledger.quota == "adopting" and ledger.landed_decision == ledger.decision:
            ledger.quota = "ours"
        for key, claim in ledger.claims.items():
            self.plan.targets[key] = self.step_down(key, target_of(self.catalog[key], claim, self.labels, self.grants))

    def step_down(self, key: str, target: Target) -> Target:
        """An unreadable label keeps what is enforced, so the quota must come back down before that label returns."""
        resource = self.catalog[key]
        unreadable = resource.value_in(with_label(self.labels, resource.label, target.label)) is None
        enforced = self.quota.spec_values.get(key) if self.quota else None
        if unreadable and self.manages and self.ledger.quota == "ours" and enforced != target.value:
            return replace(target, label=resource.write_label(target.value))
        return target

    def may_write_quota(self) -> bool:
        quota = self.plan.written
        if self.ledger.quota == "unmet" and quota and (quota.spec or self.mode == "manage"):
            if self.ledger.writing_quota and quota.spec_values == quantities(self.ledger.quota_hard):
                self.ledger.quota = "ours"
            elif quota.scopes:
                self.plan.problems.append(problems.scoped_quota(quota.name))
                return False
            elif self.left_over:
                return True
            elif keys := surprises(quota, self.plan.wanted) or self.surprises_once_grants_end(quota):
                self.plan.problems.append(problems.existing_quota(quota.name, keys))
                return False
        return self.ledger.quota != "adopting"

    def surprises_once_grants_end(self, quota: Quota) -> list[str]:
        """A grant that hides a difference must not stand in for adoption, or its end would cut the quota."""
        return surprises(quota, self.plan.without_grants) if "existing-quota" in self.ledger.problems else []

    def write_quota(self, now: float) -> None:
        write, changes = plan_quota(
            self.ledger, self.plan.written, self.plan.wanted, owner_uid=self.observed.uid, now=now
        )
        self.plan.quota_write = write
        self.plan.changes += changes

    def finish(self) -> None:
        ledger, quota, targets, wrong = self.ledger, self.quota, self.plan.targets, self.wrong_labels()
        usable = quota and (self.mode == "kubeflow" or not quota.scopes)  # There, scopes are the Profile's own.
        spec, hard = (quota.spec_values, quota.hard_values) if quota and usable else ({}, {})
        written = {key for key, target in targets.items() if key not in wrong and spec.get(key) == target.value}
        for grant in self.grants:
            if not grant.applied and written.issuperset(grant.amounts):
                if all(hard.get(key) == targets[key].value for key in grant.amounts):
                    self.plan.applied.append(grant.id)
                else:
                    self.plan.verifying = True
        if not self.plan.quota_write:
            ledger.causes = []
        self.release_claims(busy=self.granted)

    def note_limits(self) -> None:
        for key, hard in (self.quota.spec_values if self.quota else {}).items():
            resource, target = self.catalog[key], self.plan.targets.get(key)
            spelled = resource.unit.spell(hard)
            if hard != self.values.get(key):
                self.plan.limits[key] = InForce(spelled, "outside")
            elif target and target.grant and target.value == hard:
                self.plan.limits[key] = InForce(spelled, "grant", target.grant)
            else:
                self.plan.limits[key] = InForce(
                    spelled, "label" if resource.overrides(self.labels, hard) else "default"
                )
        described = repr(sorted(self.plan.limits.items())).encode()
        self.ledger.recorded = hashlib.sha256(described).hexdigest()[:16] if self.plan.limits else ""
