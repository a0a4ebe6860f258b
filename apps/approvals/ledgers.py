"""Locks a Profile's ledger, and puts the Profile in the work queue."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from quotaportal import celery

from .models import LIVE, Priority, ProfileLedger, Request

RECONCILE = "reconcile"

# These are on the path of every decision, where building a query in the ORM takes longer than running it.
_LOCK = "SELECT * FROM approvals_profileledger WHERE profile_id = ANY(%s) ORDER BY profile_id FOR UPDATE"
_LOCK_FOR_REQUEST = """
    SELECT FROM approvals_profileledger
    WHERE profile_id = (SELECT profile_id FROM approvals_request WHERE id = %s) FOR UPDATE
"""
_WAKE = f"""
    UPDATE approvals_profileledger SET due_at = least(due_at, %s), priority = greatest(priority, %s), wakes = wakes + 1
    WHERE profile_id IN (SELECT profile_id FROM ({_LOCK}) locked)
"""
_GRANTS = (
    "SELECT * FROM approvals_request WHERE profile_id = ANY(%s) AND status = ANY(%s) ORDER BY started_at, decided_at"
)


def lock(profile_id: int) -> ProfileLedger:
    return ProfileLedger.objects.select_for_update().get(pk=profile_id)


def lock_for_request(request_id: UUID) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_LOCK_FOR_REQUEST, [request_id])


def lock_all(profile_ids: list[int]) -> dict[int, ProfileLedger]:
    """Whoever locks several takes them in this one order, so that none deadlocks."""
    return {each.pk: each for each in ProfileLedger.objects.raw(_LOCK, [profile_ids])}


def decide(ledger: ProfileLedger, request: Request | None = None, priority: Priority = Priority.DECISION) -> None:
    """Count a decision on a locked ledger, and have it carried out."""
    ledger.state.decide(str(request.id) if request else None)
    ledger.store()
    wake((request or ledger).profile.cluster, [ledger.pk], priority)


def wake(cluster: str, profile_ids: list[int], priority: Priority) -> None:
    """Store that these Profiles need a look and, once that is committed, tell a worker."""
    if not profile_ids:
        return
    with connection.cursor() as cursor:
        cursor.execute(_WAKE, [timezone.now(), priority.value, profile_ids])
    transaction.on_commit(partial(send, cluster, urgent=priority > Priority.RESYNC))


def send(cluster: str, urgent: bool) -> None:
    celery.wake(RECONCILE, [(cluster, urgent)], queue=celery.URGENT if urgent else celery.BULK)


def live_grants(profile_ids: Collection[int]) -> dict[int, list[Request]]:
    """Each Profile's grants: those that run, oldest first, and then those that are yet to start."""
    grants = defaultdict(list)
    for grant in Request.objects.raw(_GRANTS, [list(profile_ids), list(LIVE)]) if profile_ids else ():
        grants[grant.profile_id].append(grant)
    return grants
