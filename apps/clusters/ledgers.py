"""Locks a subject's ledger, and puts the subject in the work queue."""

from functools import partial
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from quotaportal import bulk, celery

from .models import Priority, SubjectLedger

RECONCILE = "reconcile"
BULK_EXPIRES = 10  # Seconds. The sweep keeps sending, so during a long resync its messages would pile up.
# These are on the path of every decision, where building a query in the ORM takes longer than running it.
_LOCK = "WHERE profile_id = ANY(%s) ORDER BY profile_id FOR UPDATE"
_WAKE = f"""
    UPDATE approvals_profileledger SET due_at = least(due_at, %s), priority = greatest(priority, %s), wakes = wakes + 1
    WHERE profile_id IN (SELECT profile_id FROM approvals_profileledger {_LOCK})
"""


def lock(subject_id: int) -> SubjectLedger:
    return SubjectLedger.objects.select_for_update().get(pk=subject_id)


def lock_all(subject_ids: list[int]) -> dict[int, SubjectLedger]:
    """Whoever locks several takes them in this one order, so that none deadlocks."""
    return {each.pk: each for each in bulk.select(SubjectLedger, _LOCK, subject_ids)}


def read_all(subject_ids: list[int]) -> dict[int, SubjectLedger]:
    return {each.pk: each for each in bulk.select(SubjectLedger, "WHERE profile_id = ANY(%s)", subject_ids)}


def decide(
    ledger: SubjectLedger, cluster: str, request_id: UUID | None = None, priority: Priority = Priority.DECISION
) -> None:
    """Count a decision on a locked ledger, and have it carried out."""
    ledger.state.decide(str(request_id) if request_id else None)
    ledger.store()
    wake(cluster, [ledger.pk], priority)


def wake(cluster: str, subject_ids: list[int], priority: Priority) -> None:
    """Store that these subjects need a look and, once that is committed, tell a worker."""
    if not subject_ids:
        return
    with connection.cursor() as cursor:
        cursor.execute(_WAKE, [timezone.now(), priority.value, subject_ids])
    transaction.on_commit(partial(send, cluster, urgent=priority > Priority.RESYNC))


def send(cluster: str, urgent: bool) -> None:
    queue, expires = (celery.URGENT, None) if urgent else (celery.BULK, BULK_EXPIRES)
    celery.wake(RECONCILE, [(cluster, urgent)], queue=queue, expires=expires)
