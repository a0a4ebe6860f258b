"""The steps in a request's life that people and the portal share. Callers hold the ledger's lock."""

from collections.abc import Mapping
from copy import copy
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.models import LIVE, OPEN, Request, Status, Terms
from apps.approvals.overview import live_grants
from apps.approvals.pools import holdings, waiting
from apps.audit import log
from apps.clusters import ledgers, mirror
from apps.clusters.models import Priority, Subject, SubjectLedger
from quotaportal.core.i18n import gettext_noop
from quotaportal.core.reconcile.ledger import Ledger
from quotaportal.core.values.quantity import Quantity
from quotaportal.siteconfig import site

Json = Mapping[str, Any] | None


def record(action: str, request: Request, actor: object, before: Json, comment: str = "", after: Json = None) -> None:
    subject, after = request.subject, after or request.snapshot()
    log.record(action, actor=actor, subject=subject, request=request.id, before=before, after=after, comment=comment)


def submit(request: Request) -> None:
    request.save(force_insert=True)
    record("request.submitted", request, request.requester, {"resources": request.previous}, request.reason)


def endorse(request: Request, terms: Terms, actor: User, comment: str = "", *, in_batch: bool = False) -> None:
    """The first of two approvals. It leaves nothing to enforce. A batch tells approvers of all its requests at once."""
    before = request.offered.described()
    request.version += terms != request.offered
    request.endorsed_by, request.proposal = actor.email, terms.described()
    request.assignee = "" if request.assignee == actor.email else request.assignee
    request.awaits_answer = False
    request.save()
    after = terms.described() | ({"batch": str(request.batch_id)} if in_batch else {})
    record("request.endorsed", request, actor, before, comment, after)


def grant(
    request: Request,
    ledger: SubjectLedger,
    terms: Terms,
    standing: Mapping[str, Quantity],
    by: str,
    comment: str = "",
    *,
    booked: datetime | None = None,
    priority: Priority = Priority.DECISION,
) -> None:
    """Write, audit, and wake a worker. The caller has checked the terms, and `room.reserve` gave it `booked`."""
    before, now = request.snapshot(), timezone.now()
    request.status, request.granted, request.awaits_answer = Status.APPROVED, terms.spelled, False
    request.decided_by, request.decided_at, request.proposal = by, now, None
    request.standing = {key: str(standing[key]) for key in terms.amounts}
    if terms.when_free:
        request.booked_length, request.not_before = terms.lasts, terms.starts_at
        start = request.starts_at = booked
    else:
        request.started_at = None if terms.starts_at and terms.starts_at > now else now
        start, request.starts_at = request.started_at or terms.starts_at, terms.starts_at
    request.expires_at = start and start + terms.lasts if terms.lasts else terms.expires_at
    request.version += 1
    request.save()
    record("request.approved", request, by, before, comment)
    if request.amends_id:  # In the same step, so that neither the limit nor the room in a pool is ever let go.
        _end(Request.objects.get(pk=request.amends_id), Status.EXPIRED, ledger, by, "", "request.ended")
    _carry_out(request, ledger, priority)
    if booked and booked <= timezone.now():
        _start(request, ledger)


def change(
    old: Request,
    new: Request,
    ledger: SubjectLedger,
    actor: object,
    comment: str = "",
    action: str = "request.amended",
    priority: Priority = Priority.DECISION,
) -> None:
    """Store a changed copy of a live grant. With new amounts, it is `applied` again only once they are enforced."""
    if new.granted != old.granted and new.started_at:
        new.status, new.applied_at, new.amended_at = Status.APPROVED, None, timezone.now()
    new.version += 1
    new.close_review()  # Someone has just looked at it.
    new.save()
    record(action, new, actor, old.snapshot(), comment)
    drop_amendments(new, ledger, actor)
    _carry_out(new, ledger, priority)
    if new.waits:  # It may fit sooner, though nothing was freed.
        waiting.move_up(new.subject.cluster)
        new.refresh_from_db(fields=["starts_at", "expires_at"])


def close(
    request: Request,
    status: Status,
    ledger: SubjectLedger,
    actor: object,
    comment: str = "",
    action: str = "",
    priority: Priority = Priority.DECISION,
) -> None:
    was_live = request.live
    _end(request, status, ledger, actor, comment, action)
    if was_live:
        _carry_out(request, ledger, priority)


def _end(request: Request, status: Status, ledger: SubjectLedger, actor: object, comment: str, action: str) -> None:
    before, was_live = request.snapshot(), request.live
    request.status, request.ended_at, request.awaits_answer = status, timezone.now(), False
    request.reclaim_at, request.reclaim_to = None, {}
    request.version += 1
    request.save()
    record(action or f"request.{status.value}", request, actor, before, comment)
    if was_live:
        drop_amendments(request, ledger, actor)


def drop_amendments(grant: Request, ledger: SubjectLedger, actor: object) -> None:
    """Withdraw what waits for a second approver, once the grant is no longer what the first one saw."""
    for amendment in grant.amendments.filter(status=Status.PENDING):
        close(amendment, Status.WITHDRAWN, ledger, actor)


def _carry_out(grant: Request, ledger: SubjectLedger, priority: Priority = Priority.DECISION) -> None:
    subject = grant.subject
    ledgers.decide(ledger, subject.cluster, grant.id, priority)
    if any(place.key in grant.granted for place in holdings.places_in(holdings.pools_of(subject))):
        waiting.update(subject.cluster, [subject.pk])


def mark_applied(request: Request) -> None:
    before = request.snapshot()
    request.status, request.applied_at = Status.APPLIED, timezone.now()
    request.save(update_fields=["status", "applied_at"])
    record("request.applied", request, log.PORTAL, before)


def due_grants() -> QuerySet[Request]:
    """Grants whose start, end or reclaim has come."""
    now = timezone.now()
    starting = Q(status=Status.APPROVED, started_at=None, starts_at__lte=now)
    return Request.objects.filter(starting | Q(status__in=LIVE, expires_at__lte=now) | Q(reclaim_at__lte=now))


def keep_time(ledger: SubjectLedger) -> None:
    """Start, lower and end the Profile's grants that are due, together, so that a renewal leaves no gap."""
    for grant in due_grants().filter(subject=ledger.pk).order_by("starts_at", "decided_at"):
        if grant.expires_at and grant.expires_at <= timezone.now() and not grant.waits:
            close(grant, Status.EXPIRED, ledger, log.PORTAL)
        elif not grant.started_at:
            _start(grant, ledger)
        else:
            lowered = copy(grant)
            lowered.granted, lowered.reclaim_at, lowered.reclaim_to = grant.granted | grant.reclaim_to, None, {}
            change(grant, lowered, ledger, log.PORTAL)


def _start(grant: Request, ledger: SubjectLedger) -> None:
    if grant.waits and not waiting.may_start(grant):
        return
    grant.started_at = grant.starts_at
    grant.save(update_fields=["started_at"])
    record("request.started", grant, log.PORTAL, grant.snapshot())
    _carry_out(grant, ledger)


def grants_in_time(locked: dict[int, SubjectLedger]) -> dict[int, list[Request]]:
    """Each Profile's live grants, once those that are due have started or ended."""
    grants = live_grants(locked)
    dated = [
        pk for pk in grants if any(each.temporary or each.reclaim_at or not each.started_at for each in grants[pk])
    ]
    late = set(due_grants().filter(subject__in=dated).values_list("subject", flat=True)) if dated else set()
    for pk in late:
        keep_time(locked[pk])
    return live_grants(locked) if late else grants


@transaction.atomic
def forget(subject: Subject, successor: str = "") -> None:
    """Close what a deleted Profile left open.

    Its tokens go too: should it turn up again, as when a cluster is restored, it is held and keeps its labels.
    """
    ledger = ledgers.lock(subject.pk)
    why = gettext_noop("A {kind} has taken its place.") if successor else gettext_noop("The {kind} was deleted.")
    why = why.format(kind=successor or subject.noun)
    log.record("profile.deleted", actor="outside", subject=subject, comment=why if successor else "")
    if site().pools_in(subject.cluster):
        waiting.lock(subject.cluster)
    for request in subject.requests.filter(status__in=OPEN).exclude(status=Status.PENDING, amends__isnull=False):
        close(request, Status.REVOKED if request.live else Status.WITHDRAWN, ledger, log.PORTAL, why)
    ledger.state, ledger.refused = Ledger(), False
    ledger.store()
    mirror.mark_deleted(subject)
    waiting.update(subject.cluster, [subject.pk])


@transaction.atomic
def retire(subject: Subject) -> bool:
    """Take a subject that opted out off the lists, unless it has an open request or a label still to be undone.

    Its ledger stays, in case it returns.
    """
    if ledgers.lock(subject.pk).state.claims or subject.requests.filter(status__in=OPEN).exists():
        return False
    mirror.mark_deleted(subject)
    waiting.update(subject.cluster, [subject.pk])
    return True
