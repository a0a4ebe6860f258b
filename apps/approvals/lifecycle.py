"""The steps in a request's life that people and the portal share. Callers hold the ledger's lock."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from apps.audit import log
from apps.clusters import mirror
from apps.clusters.models import Profile
from quotaportal.core.ledger import Ledger

from . import ledgers
from .models import LIVE, OPEN, ProfileLedger, Request, Status


def record(action: str, request: Request, actor: object, before: Mapping[str, Any], comment: str = "") -> None:
    profile, after = request.profile, request.snapshot()
    log.record(action, actor=actor, profile=profile, request=request.id, before=before, after=after, comment=comment)


def close(
    request: Request, status: Status, ledger: ProfileLedger, actor: object, comment: str = "", action: str = ""
) -> None:
    before, was_live = request.snapshot(), request.live
    request.status, request.ended_at = status, timezone.now()
    request.version += 1
    request.save()
    record(action or f"request.{status.value}", request, actor, before, comment)
    if was_live:
        ledgers.decide(ledger, request)


def mark_applied(request: Request) -> None:
    before = request.snapshot()
    request.status, request.applied_at = Status.APPLIED, timezone.now()
    request.save(update_fields=["status", "applied_at"])
    record("request.applied", request, log.PORTAL, before)


def due_grants() -> QuerySet[Request]:
    """Grants whose start or end has come."""
    now = timezone.now()
    starting = Q(status=Status.APPROVED, started_at=None, starts_at__lte=now)
    return Request.objects.filter(starting | Q(status__in=LIVE, expires_at__lte=now))


def keep_time(ledger: ProfileLedger) -> None:
    """Start and end the Profile's grants that are due, together, so that a renewal leaves no gap."""
    for grant in due_grants().filter(profile=ledger.pk).order_by("starts_at", "decided_at"):
        if grant.expires_at and grant.expires_at <= timezone.now():
            close(grant, Status.EXPIRED, ledger, log.PORTAL)
        else:
            grant.started_at = grant.starts_at
            grant.save(update_fields=["started_at"])
            record("request.started", grant, log.PORTAL, grant.snapshot())
            ledgers.decide(ledger, grant)


def grants_in_time(locked: dict[int, ProfileLedger]) -> dict[int, list[Request]]:
    """Each Profile's live grants, once those that are due have started or ended."""
    grants = ledgers.live_grants(locked)
    dated = [pk for pk in grants if any(each.temporary or not each.started_at for each in grants[pk])]
    late = set(due_grants().filter(profile__in=dated).values_list("profile", flat=True)) if dated else set()
    for pk in late:
        keep_time(locked[pk])
    return ledgers.live_grants(locked) if late else grants


@transaction.atomic
def forget(profile: Profile) -> None:
    """Close what a deleted Profile left open.

    Its tokens go too: should it turn up again, as when a cluster is restored, it is held and keeps its labels.
    """
    ledger = ledgers.lock(profile.pk)
    log.record("profile.deleted", actor="outside", profile=profile)
    for request in profile.requests.filter(status__in=OPEN):
        status = Status.REVOKED if request.live else Status.WITHDRAWN
        close(
            request,
            status,
            ledger,
            log.PORTAL,
            f"The {profile.target.kind if profile.target_in else 'Profile'} was deleted.",
        )
    ledger.state, ledger.refused = Ledger(), False
    ledger.store()
    mirror.mark_deleted(profile)
