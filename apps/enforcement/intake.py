"""Takes what the watcher saw into the mirror, and wakes a worker where the plan calls for one."""

import logging
from collections.abc import Collection, Iterable, Mapping
from datetime import timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.utils import timezone

from apps.approvals.actions import lifecycle
from apps.approvals.overview import Overview, overviews
from apps.approvals.pools import waiting
from apps.clusters import ledgers, mirror, subjects
from apps.clusters.kube.cache import Cache
from apps.clusters.kube.client import client_for
from apps.clusters.kube.streams import list_all
from apps.clusters.kube.watches import ESSENTIAL, EVENTS, QUOTAS, WORKLOADS, Update, Watch
from apps.clusters.models import MirroredObject, Priority, Subject, SubjectLedger
from apps.clusters.subjects import target
from apps.clusters.subjects.kind import Found
from apps.insights import metering, refused, usage
from apps.reports import idle
from quotaportal import bulk
from quotaportal.core.documents.reading import DocumentError
from quotaportal.core.overrides.entries import KNATIVE
from quotaportal.core.overrides.targets import KINDS, row_name
from quotaportal.siteconfig import site

from .workloads import WorkloadFollower

logger = logging.getLogger(__name__)

BATCH = 200
Seen = Mapping[str, Found | None]  # By name. None: there is no such subject.


def look(cluster: str) -> None:
    """Mirror a cluster once, from lists alone."""
    watches = subjects.watches_for(site().cluster(cluster))
    cache, updates = Cache(), [list_all(client_for(cluster), watch)[0] for watch in watches]
    for update in updates[: len(ESSENTIAL)]:
        cache.apply(update)
    take(cluster, cache, every_name(cluster, cache), Priority.RESYNC, listed=True)
    take_use(cluster, cache, cache.names, [])
    take_others(cluster, updates[len(ESSENTIAL) :])
    mirror.report(cluster, "")


def look_at_workloads(cluster: str) -> None:
    """Then sum up what runs in it, likewise."""
    workloads = WorkloadFollower(cluster)
    for watch in WORKLOADS:
        workloads.take(list_all(client_for(cluster), watch)[0])
    workloads.store(gap=False)
    while workloads.backlog:
        workloads.store(gap=False)


def take_use(cluster: str, cache: Cache, names: Collection[str], updates: list[Update]) -> None:
    """Present use in these namespaces, and every state in the updates, so that no spike is lost between two batches."""
    ours = site().cluster(cluster).quota_name
    seen = {name: [quota.as_ours()] for name in names if (quota := cache.get(QUOTAS, name, ours))}
    for update in (update for update in updates if update.watch is QUOTAS):
        for (namespace, name), quota in update.objects.items():
            if name == ours and quota:
                seen.setdefault(namespace, []).append(quota.as_ours())
    usage.note(cluster, seen)
    if metered := {*names, *seen}:
        metering.note(cluster, {name: (quota := cache.get(QUOTAS, name, ours)) and quota.as_ours() for name in metered})
    idle.review(cluster, list(seen))


def take_others(cluster: str, updates: list[Update]) -> None:
    """Updates of the kinds that enforcement can do without."""
    merged: dict[Watch, Update] = {}
    for update in updates:
        if update.complete or update.watch not in merged:
            merged[update.watch] = update
        else:
            merged[update.watch].objects.update(update.objects)
    for watch, update in merged.items():
        try:
            if watch is EVENTS:
                refused.note(cluster, filter(None, update.objects.values()))
            else:
                mirror.store_objects(cluster, update)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.exception("%s: cannot mirror the %s objects", cluster, watch.kind)
    for namespace in {watch.namespace for watch in merged} - {""}:
        take_targets(cluster, namespace, listed=any(each.complete for each in merged.values()))


def take_targets(cluster: str, namespace: str, *, listed: bool = False) -> None:
    """A workload that something else controls is no target: its controller would undo the change."""
    rows = MirroredObject.objects.filter(cluster=cluster, namespace=namespace)
    owner = rows.filter(kind="Namespace").values_list("data__owner", flat=True).first() or ""
    found = list(rows.filter(kind__in=KINDS).values_list("data", flat=True))
    mirrored = Subject.objects.filter(cluster=cluster, target_in=namespace, deleted_at=None)
    seen: dict[str, Found | None] = dict.fromkeys(mirrored.values_list("name", flat=True))
    for raw in (each for each in found if each["kind"] in KNATIVE or not each["controller"]):
        name = row_name(namespace, raw["kind"], raw["metadata"]["name"])
        try:
            seen[name] = target.observe(namespace, raw, found, owner), {}
        except DocumentError as error:
            logger.warning("%s: cannot read %s: %s", cluster, name, error)
            seen.pop(name, None)
    absorb(cluster, seen, listed=listed)


def every_name(cluster: str, cache: Cache) -> set[str]:
    """Of the Profiles that are in the cluster, and those that were."""
    mirrored = Subject.objects.with_quota().filter(cluster=cluster, deleted_at=None).values_list("name", flat=True)
    return cache.names.union(mirrored)


def take(cluster: str, cache: Cache, names: Iterable[str], priority: Priority, *, listed: bool = False) -> None:
    ordered, config = sorted(names), site().cluster(cluster)
    for start in range(0, len(ordered), BATCH):
        batch = ordered[start : start + BATCH]
        try:
            absorb(cluster, {name: subjects.find(cache, name, config) for name in batch}, priority, listed=listed)
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            if len(batch) == 1:
                logger.exception("%s: cannot mirror the Profile %s", cluster, batch[0])
                continue
            for name in batch:  # One bad Profile must not keep the others out.
                take(cluster, cache, [name], priority, listed=listed)


def absorb(cluster: str, seen: Seen, priority: Priority = Priority.DRIFT, *, listed: bool = False) -> None:
    staying = set()
    for row in bulk.select(
        Subject, "WHERE cluster = %s AND name = ANY(%s) AND deleted_at IS NULL", cluster, list(seen)
    ):
        now = seen[row.name]
        if now is None or now[0].uid != row.uid:
            lifecycle.forget(row, now[0].kind if now and now[0].namespace == "ok" and now[0].kind != row.kind else "")
        elif now[0].namespace != "opted-out" or not lifecycle.retire(row):
            staying.add(row.uid)
    found = [each for each in seen.values() if each and (each[0].namespace != "opted-out" or each[0].uid in staying)]
    with transaction.atomic():
        rows = mirror.store(cluster, found, listed=listed)
        known = ledgers.read_all([subject.pk for subject in rows])
        for subject in rows:
            subject.ledger = known.get(subject.pk) or SubjectLedger(subject=subject)
        bulk.insert(subject.ledger for subject in rows if subject.pk not in known)
    found_now = overviews(rows)
    waiting.follow(cluster, found_now.values())
    ledgers.wake(cluster, [pk for pk, each in found_now.items() if _needs_a_worker(each)], priority)


def _needs_a_worker(overview: Overview) -> bool:
    if not overview.ledger.data and not overview.ledger.failures and overview.subject.managed:
        return True  # Spares a first sync a plan for each Profile.
    ledger, plan = overview.ledger, overview.plan
    if plan.idle or ledger.due_at is None:
        return not plan.idle
    if ledger.failures:  # It is backing off.
        return overview.quota_drifted
    to_do = plan.label_write or plan.quota_write or plan.applied or plan.changes
    if plan.wait and not to_do and timedelta(0) < ledger.due_at - timezone.now() < timedelta(seconds=plan.wait + 1):
        return False  # One comes when the pause is over.
    # The echo of a worker's write, which that worker is about to record.
    noticed = (plan.ledger.problems, plan.ledger.warnings) != (ledger.state.problems, ledger.state.warnings)
    return bool(to_do) or not ledger.state.writing_quota or noticed
