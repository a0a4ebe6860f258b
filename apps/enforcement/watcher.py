"""Keeps one cluster's mirror current. One watcher is active per cluster; any other stands by."""

import logging
import time
from contextlib import suppress
from queue import Empty
from threading import Event, Semaphore

import pglock
from django.db import connection

from apps.clusters import mirror, subjects
from apps.clusters.kube.cache import Cache
from apps.clusters.kube.streams import Streams
from apps.clusters.kube.watches import ADMISSION, ESSENTIAL, WORKLOADS, Update, Watch
from apps.clusters.models import Priority
from quotaportal import database, pulse
from quotaportal.siteconfig import site

from . import intake
from .workloads import WorkloadFollower

logger = logging.getLogger(__name__)

REPORT_SECONDS = 2
RECHECK_SECONDS = 600
MOST_UPDATES = 5000
ECHO_SECONDS = 0.07  # A worker's label write is followed by the quota's and its status. They are taken in together.
BURST, GATHER_SECONDS = 3, 0.25  # In a burst of updates, larger batches cost far less for each.
TURN_SECONDS = 0.1  # A pass waits this long for its turn, and then looks for events again.

# Python runs one thread at a time. If all clusters' passes ran at once, each batch would hold its rows' locks many
# times as long, and repairs would wait for seconds. With two, one computes while the other waits for PostgreSQL.
_passes = Semaphore(2)


def watch(cluster: str, stop: Event) -> None:
    _mark(cluster, ready=False)
    while not stop.is_set():
        try:
            # The lock goes with this thread's session. Once that is lost the next query fails, which ends `_lead`.
            with database.timeout(database.background_seconds()), database.lease():
                if pglock.advisory(f"watch:{cluster}", timeout=0).acquire():
                    logger.info("%s: this watcher is the active one", cluster)
                    with Streams(cluster, [*subjects.watches_for(site().cluster(cluster)), *WORKLOADS]) as streams:
                        _lead(streams, stop)
            _mark(cluster, ready=True)
        except Exception:
            _mark(cluster, ready=False)
            logger.exception("%s: the watcher starts again", cluster)
        connection.close()
        stop.wait(1)


def _lead(streams: Streams, stop: Event) -> None:
    follower, report_at = _Follower(streams), 0.0
    while not stop.is_set():
        _mark(streams.cluster, ready=True)
        arrived, was_current = _next_updates(streams, wait=not follower.busy), follower.current
        if not follower.backlog and any(map(follower.cache.changes_token, arrived)):
            stop.wait(ECHO_SECONDS)
            arrived += _next_updates(streams, wait=False)
        edited = any(map(follower.cache.changes_limits, arrived))
        follower.take(arrived)
        due = time.monotonic() > report_at or (follower.current and not was_current)
        if due and ((error := streams.error) or follower.current):
            mirror.report(streams.cluster, error, streams.gaps)
            report_at = time.monotonic() + REPORT_SECONDS
        if follower.current and not streams.error:
            follower.workloads.store(gap=streams.misses_workloads)
        if sum(update.watch not in WORKLOADS for update in arrived) > BURST and not follower.busy:
            stop.wait(GATHER_SECONDS)
        elif edited and not follower.busy:  # Its status follows, and then any repair. One wake is enough for them.
            stop.wait(ECHO_SECONDS)


class _Follower:
    """A pass over every Profile goes a batch at a time, between events, so that it delays no repair."""

    def __init__(self, streams: Streams) -> None:
        self.streams, self.cluster, self.cache = streams, streams.cluster, Cache()
        self.others: list[Update] = []
        self.backlog: list[str] = []
        self.current = False  # Whether the mirror holds all of the latest lists.
        self.relisted: set[Watch] = set()  # Since the lists last replaced the mirror whole.
        self.recheck_at = 0.0
        self.workloads = WorkloadFollower(self.cluster)

    @property
    def busy(self) -> bool:
        return bool(self.backlog or (self.workloads.backlog and not self.streams.error))

    def take(self, arrived: list[Update]) -> None:
        changed: set[str] = set()
        uses, listed = [], False
        for update in arrived:
            if update.watch in WORKLOADS:
                self.workloads.take(update)
            elif update.watch not in ESSENTIAL:
                self.others.append(update)
            elif update.complete:
                self.cache.apply(update)
                self.relisted.add(update.watch)
                listed, self.current = True, False
            else:
                uses += [update] if self.cache.changes_use(update) else []
                changed |= self.cache.apply(update)
        if not self.cache.complete:
            return
        if listed or (time.monotonic() > self.recheck_at and not self.backlog):
            self._begin_pass()
        if changed:
            intake.take(self.cluster, self.cache, changed, Priority.DRIFT)
            intake.take_use(self.cluster, self.cache, (), uses)
        if self.backlog and _passes.acquire(timeout=TURN_SECONDS):
            try:
                self._take_batch()
            finally:
                _passes.release()
        self.workloads.recheck(
            [*changed, *(key[0] for each in self.others if each.watch in ADMISSION for key in each.objects)]
        )
        self.current = self.current or not self.backlog
        if self.current:  # Until then there may be no Profile for an event to belong to.
            intake.take_others(self.cluster, self.others)
            self.others = []

    def _take_batch(self) -> None:
        batch, self.backlog = self.backlog[: intake.BATCH], self.backlog[intake.BATCH :]
        # One kind's new list says nothing of the others, whose watches may have gone silent. A restore renews them all.
        afresh = not self.current and self.relisted >= self.cache.kinds
        intake.take(self.cluster, self.cache, batch, Priority.RESYNC, listed=afresh)
        if afresh and not self.backlog:
            self.relisted.clear()
        intake.take_use(self.cluster, self.cache, () if self.streams.error else batch, [])
        self.workloads.recheck(batch)

    def _begin_pass(self) -> None:
        self.backlog = sorted(intake.every_name(self.cluster, self.cache))
        self.recheck_at = time.monotonic() + RECHECK_SECONDS
        for namespace in site().cluster(self.cluster).overrides if self.current else ():
            intake.take_targets(self.cluster, namespace)


def _mark(cluster: str, *, ready: bool) -> None:
    """One that stands by is ready, and so is one whose cluster is down: neither may hold up a rollout."""
    pulse.mark(f"watcher-{cluster}", ready=ready)


def _next_updates(streams: Streams, *, wait: bool) -> list[Update]:
    updates: list[Update] = []
    with suppress(Empty):
        while len(updates) < MOST_UPDATES:
            updates.append(streams.updates.get(block=wait and not updates, timeout=0.5))
    return updates
