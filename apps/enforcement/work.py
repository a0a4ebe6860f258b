"""The work queue in PostgreSQL: taking a turn at a cluster's due Profiles, backing off, and calling for more turns.

A cluster has two lanes, each with only so many places, which bounds the load on its API server. Any process may take a
lane's first place. The others go only to a worker with processes to spare, and never to work that has failed. So one
cluster's resync uses every worker and leaves room for decisions, and so does a cluster that does not answer.
"""

import logging
import os
import random
import socket
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models.functions import Least
from django.utils import timezone

from apps.audit import log
from apps.clusters import ledgers
from apps.clusters.kube.errors import ClusterError, Refused
from apps.clusters.models import OWN_FAULT, STALE_AFTER, Cluster, Priority, Subject, SubjectLedger
from apps.clusters.reads import cluster_states
from quotaportal import bulk, database

from .reconcile import THREADS, Result, reconcile

logger = logging.getLogger(__name__)

BATCH = {True: THREADS, False: 32}  # By whether the lane is the urgent one.
PLACES = {True: 2, False: 6}  # Turns at once in a cluster's lane, likewise.
KEPT_FREE = {True: 2, False: 3}  # Of each worker's processes, likewise: for other lanes, and for mail.
TURN_SECONDS = 10
LONGEST_PAUSE = {False: 5, True: 30}  # Seconds, by whether the cluster refused.

# In SQL for the sake of its locks. What has failed, or is likely to, goes to the front of the lane that is not urgent.
_DUE = """
    SELECT ledger.profile_id, profile.cluster, ledger.priority, ledger.due_at, sound,
           ledger.priority > 0 AND sound AS urgent
    FROM approvals_profileledger ledger
    JOIN clusters_profile profile ON profile.id = ledger.profile_id
    LEFT JOIN clusters_cluster cluster ON cluster.name = profile.cluster,
    LATERAL (SELECT ledger.failures = 0 AND coalesce(cluster.error, '') = '' AS sound) _
    WHERE ledger.due_at <= %(now)s
"""
_IN_LANE = f"SELECT profile_id FROM ({_DUE}) due WHERE cluster = %(cluster)s AND urgent = %(urgent)s"
# Every turn in a worker shares one lock, so that they can be counted.
_HAS_ROOM = """
    SELECT count(*) <= %(room)s FROM pg_locks
    WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (hashtext(%(worker)s)::oid, 0, 2)
"""
# Takes a place in the lane, then Profiles. Each LIMIT stops at the first locks that it gets.
_TAKE = f"""
    WITH place AS MATERIALIZED (
        SELECT number FROM generate_series(1, %(places)s) number
        WHERE CASE WHEN pg_try_advisory_lock_shared(hashtext(%(worker)s), 0) AND (number = 1 OR ({_HAS_ROOM}))
                   THEN pg_try_advisory_lock(hashtext(%(urgent)s || %(cluster)s::text), number) END LIMIT 1
    ), first AS MATERIALIZED (
        {_IN_LANE} AND EXISTS (SELECT FROM place) AND (sound OR (SELECT number FROM place) = 1)
        ORDER BY priority DESC, due_at LIMIT 64 + %(places)s * %(batch)s
    )
    SELECT profile_id FROM first WHERE pg_try_advisory_lock(profile_id) LIMIT %(batch)s
"""


def take_turn(cluster: str, *, urgent: bool, processes: int = 1) -> None:
    """Work on a batch, unless the lane is full. Whoever did any work calls for the next turn.

    `processes` is how many this worker has. While it has them to spare, a turn goes on from one full batch to the next.
    """
    lane: dict[str, Any] = {"cluster": cluster, "urgent": urgent, "places": PLACES[urgent], "batch": BATCH[urgent]}
    worker: dict[str, Any] = {"worker": _this_worker(), "room": processes - KEPT_FREE[urgent]}
    worked, goes_on, end = False, True, time.monotonic() + TURN_SECONDS
    with database.lease() as check_locks, connection.cursor() as cursor:
        while goes_on:
            try:
                cursor.execute(_TAKE, {**lane, **worker, "now": timezone.now()})
                mine = [pk for (pk,) in cursor.fetchall()]
                work_on(mine, check_locks)
                more = len(mine) == BATCH[urgent] and time.monotonic() < end
                goes_on = more and cursor.execute(_HAS_ROOM, worker).fetchone()[0]
            finally:
                cursor.execute("SELECT pg_advisory_unlock_all()")
            if goes_on and not worked:  # There is work for one more.
                ledgers.send(cluster, urgent)
            worked = worked or bool(mine)
    if worked:
        _call_for_turn(cluster, urgent=True)
    if worked or urgent:  # What was woken as urgent may belong to the other lane.
        _call_for_turn(cluster, urgent=False)


def _this_worker() -> str:
    """The same in all the processes of one Celery worker."""
    return f"{socket.gethostname()} {os.getppid()}"


def _call_for_turn(cluster: str, *, urgent: bool) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"{_IN_LANE} LIMIT 1", {"cluster": cluster, "urgent": urgent, "now": timezone.now()})
        if cursor.fetchone():
            ledgers.send(cluster, urgent)


def lanes_due() -> set[tuple[str, bool]]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT cluster, urgent FROM ({_DUE}) due", {"now": timezone.now()})
        return set(cursor.fetchall())


def work_on(subject_ids: list[int], check_locks: Callable[[], None] = lambda: None) -> None:
    """The caller holds their locks. One that is woken meanwhile stays due."""
    due = {pk: each for pk, each in ledgers.read_all(subject_ids).items() if each.due_at} if subject_ids else {}
    if not due:
        return
    for subject in bulk.select(Subject, "WHERE id = ANY(%s)", list(due)):
        due[subject.pk].subject = subject
    queued = list(due.values())
    outcomes = reconcile([each.subject for each in queued if each.subject.followed], _as_listed(queued), check_locks)
    pauses = {each.pk: _pause_after(outcomes.get(each.pk), each) for each in queued}
    _put_back(pauses, {each.pk: each.wakes for each in queued})


def _as_listed(queued: list[SubjectLedger]) -> set[int]:
    """The Profiles that nothing has happened to since a list showed them for the first time, as far as is known now.

    An event raises the priority, and a decision or a worker's plan fills the ledger.
    """
    new = [each for each in queued if each.priority == Priority.RESYNC and not (each.data or each.failures)]
    states = cluster_states() if new else {}
    return {each.pk for each in new if (state := states.get(each.subject.cluster)) and _is_watched(state, each)}


def _is_watched(cluster: Cluster, ledger: SubjectLedger) -> bool:
    """The mirror counts as stale until the whole list is in it. Meanwhile a recent wake shows a watcher at work."""
    just_listed = ledger.due_at is not None and ledger.due_at > timezone.now() - STALE_AFTER
    return not cluster.error and (just_listed or not cluster.stale)


def _pause_after(outcome: Result, ledger: SubjectLedger) -> float | None:
    if not isinstance(outcome, Exception):
        if ledger.failures:
            _note_outcome(ledger.pk, "", refused=False)
        return outcome
    failure, retry_after = (str(outcome), outcome.retry_after) if isinstance(outcome, ClusterError) else (OWN_FAULT, 0)
    if failure == OWN_FAULT:
        logger.error("Cannot reconcile %s", ledger.subject, exc_info=outcome)
    refused = isinstance(outcome, Refused) or failure == OWN_FAULT
    streak = _note_outcome(ledger.pk, failure, refused=refused)
    return max(min(2 ** min(streak, 10), LONGEST_PAUSE[refused]) * random.uniform(0.5, 1), retry_after)


@transaction.atomic
def _put_back(pauses: dict[int, float | None], wakes: dict[int, int]) -> None:
    by_pause = defaultdict(list)
    for pk, ledger in ledgers.lock_all(list(pauses)).items():
        if ledger.wakes == wakes[pk]:
            by_pause[pauses[pk]].append(pk)
    for pause, ids in by_pause.items():
        rows = SubjectLedger.objects.filter(pk__in=ids)
        if pause is None:
            rows.update(due_at=None, priority=Priority.RESYNC)
        else:
            later = timezone.now() + timedelta(seconds=pause)
            rows.update(due_at=later, priority=Least("priority", Priority.DRIFT.value))


@transaction.atomic
def _note_outcome(subject_id: int, failure: str, *, refused: bool) -> int:
    """Returns how many tries before this one failed in the same way."""
    ledger = ledgers.lock(subject_id)
    if failure and failure != ledger.failure:
        logger.warning("%s: %s", ledger.subject, failure)
    if refused and not ledger.refused and failure != OWN_FAULT:
        cause = next(reversed(ledger.state.causes), None)
        log.record("write.refused", actor=log.PORTAL, subject=ledger.subject, request=cause, comment=failure)
    streak = ledger.failures if refused == ledger.refused else 0  # An API server that is just back refuses all.
    ledger.failures, ledger.failure, ledger.refused = streak + 1 if failure else 0, failure, refused
    ledger.store()
    return streak
