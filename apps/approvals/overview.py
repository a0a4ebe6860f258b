"""What a Profile has and why, worked out from the mirror with the same plan that workers follow."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from apps.clusters.models import OWN_FAULT, Subject, SubjectLedger
from quotaportal import bulk
from quotaportal.core.reconcile.ledger import Grant, with_label
from quotaportal.core.reconcile.observed import Limit
from quotaportal.core.reconcile.plan import plan
from quotaportal.core.reconcile.planner import Plan, Rules
from quotaportal.core.reconcile.problems import Problem, QuotaWarning
from quotaportal.core.stored import reworded
from quotaportal.core.values.catalog import Resource
from quotaportal.core.values.quantity import ZERO, Quantity, quantities, share
from quotaportal.core.values.timeline import Span, Step, steps
from quotaportal.siteconfig import site

from .models import LIVE, OPEN, Request

NEAR_LIMIT, AT_LIMIT = 0.8, 0.95
NO_LIMIT = "no-limit"  # For pages, in place of an amount.
_GRANTS = "WHERE profile_id = ANY(%s) AND status = ANY(%s) ORDER BY started_at, decided_at"


@dataclass(frozen=True)
class Allowance:
    """One resource of one Profile."""

    resource: Resource
    hard: Quantity  # What admission enforces or, if it enforces nothing, what the labels give.
    used: Quantity | None
    enforced: bool
    baseline: Quantity  # The value without any grant.
    standing: Quantity  # What a request is measured against: the value without temporary grants.
    source: Literal["default", "label", "grant", "outside"]  # Outside: a quota that was there first has this value.
    label: str | None  # The text of the resource's label on the Profile.
    grant: Request | None  # The one that gives the value now.
    decided: Request | None  # The one that is to give it, once the cluster has followed.
    limited_by: list[Limit]
    unlimited: bool = False  # In mode `kubeflow`. `hard` is then only the default that requests are measured against.
    unlimited_without_grants: bool = False
    unlimited_when_standing: bool = False
    adopted_by: str | None = None  # Who kept the label's value by adopting.
    coming: Quantity | None = None  # What was decided, while the cluster still enforces something else.

    @property
    def shown_hard(self) -> Quantity | str:
        return NO_LIMIT if self.unlimited else self.hard

    @property
    def shown_standing(self) -> Quantity | str:
        return NO_LIMIT if self.unlimited_when_standing else self.standing

    @property
    def granted(self) -> Quantity | None:
        return Quantity.parse(self.decided.granted[self.resource.key]) if self.decided else None

    @property
    def share(self) -> float:
        return share(self.used, self.hard)

    @property
    def tightest(self) -> "Allowance":
        """With the limit and the use of whichever quota in the namespace is fullest."""
        others = (replace(self, hard=limit.hard, used=limit.used, unlimited=False) for limit in self.limited_by)
        return max([self, *others], key=lambda each: each.share)


@dataclass
class Overview:
    subject: Subject
    ledger: SubjectLedger
    live: list[Request]  # Grants that run or are yet to start.

    @cached_property
    def rules(self) -> Rules:
        return self.subject.rules

    @property
    def grants(self) -> list[Request]:
        """Running, oldest first."""
        return [each for each in self.live if each.started_at]

    def without(self, grant: Request | None) -> "Overview":
        """As it would be had this grant ended."""
        return replace(self, live=self.live_with(grant, None)) if grant else self

    def live_with(self, old: Request | None, new: Request | None) -> list[Request]:
        """Its live grants with `new` in the place of `old`, or with no `old`."""
        return [grant for each in self.live if (grant := new if each == old else each)]

    def steps(self, key: str, since: datetime, grants: Sequence[Request] | None = None) -> list[Step]:
        """A resource's value in force at `since`, and each change after: with its live grants, or with these."""
        return steps(self.allowances[key].baseline, self.spans(key, grants), since)

    def amended_by(self, request: Request) -> Request | None:
        """The grant whose place a pending amendment would take."""
        return next((each for each in self.live if each.id == request.amends_id), None)

    def spans(self, key: str, grants: Sequence[Request] | None = None) -> list[Span]:
        """What its live grants give of a resource, or what these would. One with no start in sight gives nothing."""
        given = (each for each in (self.live if grants is None else grants) if key in each.granted)
        dated = {str(each.id): each for each in given if each.started_at or each.starts_at}
        spans = self.plan.ledger.spans(self.rules.catalog[key], [each.as_grant() for each in dated.values()])
        return [
            replace(span, lowered=(grant.reclaim_at, Quantity.parse(grant.reclaim_to[key])))
            if (grant := dated[span.grant]).reclaim_at and key in grant.reclaim_to
            else span
            for span in spans
        ]

    @cached_property
    def plan(self) -> Plan:
        return self.plan_with([])

    def plan_with(self, more: list[Grant], *, labels_refused: bool = False) -> Plan:
        subject, grants = self.subject, [each.as_grant() for each in self.grants] + more
        rules = site().rules_for(subject.cluster)
        return plan(rules, subject.observed, self.ledger.state, grants, now=time.time(), labels_refused=labels_refused)

    @cached_property
    def allowances(self) -> dict[str, Allowance]:
        """In the catalog's order. Empty when the namespace is missing or someone else's."""
        catalog = self.rules.catalog if self.subject.observed.namespace == "ok" else ()
        return {each.key: self._allowance(each, self.plan.values.get(each.key, ZERO)) for each in catalog}

    @property
    def standing(self) -> dict[str, Quantity]:
        return {key: each.standing for key, each in self.allowances.items()}

    @cached_property
    def problems(self) -> list[Problem]:
        subject = self.subject
        if problem := subject.of_kind.not_followed(subject.observed, site().cluster(subject.cluster)):
            return [problem]
        problems = [problem for problem in self.plan.problems if self._may_show(problem)]
        if self.ledger.failure == OWN_FAULT:
            problems.append(Problem("refused", _("The portal fails on this, and keeps trying. Its log says why.")))
        elif self.ledger.refused:
            message = _("The cluster refused the portal: {why}")
            problems.append(Problem("refused", message.format(why=reworded(self.ledger.failure))))
        return problems

    @property
    def warnings(self) -> list[QuotaWarning]:
        return self.plan.warnings

    @property
    def quota_drifted(self) -> bool:
        """Whether the quota needs a write that no worker has tried, even if the labels cannot be written."""
        return not self.ledger.state.writing_quota and bool(self.plan_with([], labels_refused=True).quota_write)

    def limited_by(self, amounts: Mapping[str, Quantity]) -> list[Limit]:
        """Other quotas in the namespace that would still cap these amounts."""
        tighter_than, ours = self.subject.observed.tighter_than, self.rules.quota_name
        return [limit for key, amount in amounts.items() for limit in tighter_than(key, amount, ours=ours)]

    def _may_show(self, problem: Problem) -> bool:
        """A value to commit is shown only once a worker has stored it, or the commit would pass for a baseline."""
        keys = [problem.resource] if problem.resource else self.plan.desired
        return problem.code != "commit" or all(map(self.has_offered, keys))

    def has_offered(self, key: str) -> bool:
        claim, label = self.ledger.state.claims.get(key), self.plan.desired[key].label
        return claim is not None and label in (claim.baseline, *claim.offers)

    def _allowance(self, resource: Resource, labelled: Quantity) -> Allowance:
        observed, key, plan = self.subject.observed, resource.key, self.plan
        quota, desired = observed.quota(self.rules.quota_name), plan.desired.get(key)
        enforced = quota.hard_values.get(key) if quota else None
        hard, label = labelled if enforced is None else enforced, resource.label_in(observed.labels)
        decided = next((each for each in self.grants if desired and str(each.id) == desired.grant), None)
        grant = decided if desired and desired.value == labelled and label else None
        # Until a decision reaches the cluster, the label is that of an earlier grant, which may have ended.
        granted = grant or plan.is_granted_label(resource, observed.labels)
        if granted and not grant:
            grant = next((each for each in self.grants if quantities(each.granted).get(key) == labelled), None)
        # Where someone else writes the quota, their default may not be ours.
        baseline = labelled if label or plan.ledger.quota == "ours" or plan.quota_write else hard
        if claim := plan.ledger.claims.get(key):
            baseline = Quantity.parse(claim.baseline_value)
        waits = "existing-quota" in plan.ledger.problems  # For adoption. Until then nothing lowers it.
        floor = hard if waits else ZERO
        source: Literal["label", "default"] = "label" if resource.overrides(observed.labels, hard) else "default"
        return Allowance(
            resource=resource,
            hard=hard,
            used=quota.used_values.get(key) if quota else None,
            enforced=enforced is not None,
            baseline=max(baseline, floor),
            standing=max(desired.standing if desired else baseline, floor),
            source="grant" if granted else "outside" if waits and hard != labelled else source,
            label=observed.labels[label] if label else None,
            grant=grant,
            decided=decided,
            limited_by=self.limited_by({key: hard}),
            unlimited=key in self._unlimited,
            unlimited_without_grants=key in self._unlimited_without_grants,
            unlimited_when_standing=key in self._unlimited_without_grants
            and all(each.temporary for each in self.grants if key in each.granted),
            adopted_by=plan.ledger.adopted_by(key, hard) if label and not granted else None,
            coming=desired.value if desired and desired.value != hard and not waits else None,
        )

    @cached_property
    def _unlimited(self) -> set[str]:
        return self.subject.rules.unlimited(self.subject.observed)

    @cached_property
    def _unlimited_without_grants(self) -> set[str]:
        rules, labels = self.subject.rules, self.subject.observed.labels
        if rules.mode != "kubeflow":
            return set()
        for key, claim in self.plan.ledger.claims.items():
            labels = with_label(labels, rules.catalog[key].label, claim.baseline)
        return rules.unlimited(replace(self.subject.observed, labels=labels, quotas=[]))


def overviews(profiles: Iterable[Subject]) -> dict[int, Overview]:
    """By Profile id, in the order given. One query, if the Profiles came with `select_related("ledger")`."""
    rows = {subject.pk: subject for subject in profiles}
    grants = live_grants(rows)
    return {pk: Overview(row, row.ledger, grants[pk]) for pk, row in rows.items()}


def overview_of(subject: Subject) -> Overview:
    return overviews([subject])[subject.pk]


def with_requests(subject: Subject, ids: QuerySet[Request, Any]) -> tuple[Overview, list[Request]]:
    """One query gives the overview, and the subject's open requests together with those of these `ids`."""
    wanted = subject.requests.filter(Q(status__in=OPEN) | Q(id__in=ids)).select_related("requester")
    requests = list(wanted.order_by("started_at", "decided_at"))
    return Overview(subject, subject.ledger, [each for each in requests if each.live]), requests


def with_open_requests(subject: Subject, ledger: SubjectLedger) -> tuple[Overview, list[Request]]:
    """The same for its open requests alone. A batch calls this for each row, so it builds no query."""
    requests = bulk.select(Request, _GRANTS, [subject.pk], list(OPEN))
    return Overview(subject, ledger, [each for each in requests if each.live]), requests


def live_grants(subject_ids: Collection[int]) -> dict[int, list[Request]]:
    """Each Profile's grants: those that run, oldest first, and then those that are yet to start."""
    grants = defaultdict(list)
    for grant in bulk.select(Request, _GRANTS, list(subject_ids), list(LIVE)) if subject_ids else ():
        grants[grant.subject_id].append(grant)
    return grants
