"""Writes the mirror."""

from collections.abc import Mapping
from dataclasses import replace

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from quotaportal import bulk
from quotaportal.core.reconcile.observed import Observed
from quotaportal.core.text import fold

from .kube.watches import Update
from .models import OBSERVED, STALE_AFTER, Cluster, Membership, MirroredObject, Outage, Role, Subject
from .subjects.kind import Found, Members
from .subjects.with_quota import NOT_LIMITED

MOST_OWNERS_NAMED = 3
_COLUMNS = ["kind", "owner", "data", "overridden", "fullness", "amounts", "deleted_at"]
_LOCK = "ORDER BY id FOR NO KEY UPDATE"


@transaction.atomic(savepoint=False)
def store(cluster: str, found: list[Found], *, listed: bool) -> list[Subject]:
    """Store what the watcher saw, and return the rows.

    A worker may have stored something newer, which an event must not undo. A fresh list (`listed`) always
    wins, because versions start again when a cluster is restored.
    """
    uids = [each.uid for each, _ in found]
    known = {
        row.uid: row for row in bulk.select(Subject, f"WHERE cluster = %s AND uid = ANY(%s) {_LOCK}", cluster, uids)
    }
    rows, changed = [], []
    for observed, members in found:
        row = known.get(observed.uid) or Subject(cluster=cluster, uid=observed.uid, name=observed.name)
        owners = ", ".join(sorted(who for who, role in members.items() if role == Role.OWNER)[:MOST_OWNERS_NAMED])
        if _fill(row, observed if listed or not row.pk else _newest(observed, row.observed), owners) or row.deleted_at:
            row.deleted_at = None
            changed.append(row)
        rows.append(row)
    _save(changed)
    _store_members({row.pk: members for row, (_, members) in zip(rows, found, strict=True)})
    return rows


def note(read: Mapping[int, Observed]) -> dict[int, Subject]:
    """Store what a worker read, so that no page shows an applied request beside the old limit."""
    rows = {row.pk: row for row in bulk.select(Subject, f"WHERE id = ANY(%s) {_LOCK}", list(read))}
    newest = {row: _newest(row.observed, read[pk], names=read[pk]) for pk, row in rows.items()}
    _save([row for row, observed in newest.items() if observed != row.observed and _fill(row, observed, row.owner)])
    return rows


def _save(rows: list[Subject]) -> None:
    bulk.insert(rows, unique=["uid", "cluster"], update=_COLUMNS)


def _newest(base: Observed, other: Observed, names: Observed | None = None) -> Observed:
    """`base`, with the labels and the quotas that `other` knows in a later version. `names` says which quotas exist."""
    if base.namespace != "ok" or other.namespace != "ok":
        return base
    latest = {quota.name: quota for quota in sorted(other.quotas + base.quotas, key=lambda quota: quota.version)}
    quotas = [latest[quota.name] for quota in (names or base).quotas]
    return replace(other if other.version > base.version else base, quotas=quotas)


def _fill(row: Subject, observed: Observed, owners: str) -> bool:
    """Set the row's columns, and say whether any changed. `owners` is for a subject that names no owner itself."""
    before = [getattr(row, column) for column in _COLUMNS]
    row.observed, row.data, row.owner = observed, OBSERVED.dump_python(observed), fold(observed.owner) or owners
    row.kind = observed.kind
    vars(row).update(row.of_kind.columns(observed, row.rules))
    return before != [getattr(row, column) for column in _COLUMNS]


def lacks_limit(key: str) -> Q:
    """The Profiles whose namespace has no quota, or one without this key."""
    return Q(amounts__contains={key: [NOT_LIMITED]})


def _store_members(wanted: Mapping[int, Members]) -> None:
    rows = {(subject, *member) for subject, members in wanted.items() for member in members.items()}
    stored = bulk.select(Membership, "WHERE profile_id = ANY(%s)", list(wanted))
    present = {(row.subject_id, row.identity, row.role): row.pk for row in stored}
    if gone := [pk for row, pk in present.items() if row not in rows]:
        Membership.objects.filter(pk__in=gone).delete()
    new = rows - present.keys()
    bulk.insert(Membership(subject_id=pk, identity=who, role=role) for pk, who, role in new)


def mark_deleted(subject: Subject) -> None:
    subject.deleted_at = timezone.now()
    subject.save(update_fields=["deleted_at"])
    subject.members.all().delete()


@transaction.atomic
def store_objects(cluster: str, update: Update) -> None:
    watch = update.watch
    rows = MirroredObject.objects.filter(cluster=cluster, kind=watch.kind, **watch.within)
    wanted = {(namespace if watch.namespaced else "", name): data for (namespace, name), data in update.objects.items()}
    present = rows if update.complete else rows.filter(name__in=[name for _namespace, name in wanted])
    known = {(row.namespace, row.name): row for row in present}
    gone = [row.pk for key, row in known.items() if wanted.get(key, None if update.complete else row) is None]
    changed = [
        MirroredObject(cluster=cluster, kind=watch.kind, namespace=key[0], name=key[1], data=data)
        for key, data in wanted.items()
        if data is not None and (key not in known or known[key].data != data)
    ]
    rows.filter(pk__in=gone).delete()
    bulk.insert(changed, unique=["cluster", "kind", "namespace", "name"], update=["data"])


def report(cluster: str, error: str, gaps: dict[str, str] | None = None) -> None:
    """Say that the mirror is current, or why it is not."""
    state, now = Cluster.objects.get_or_create(name=cluster)[0], timezone.now()
    if not error:
        if state.synced_at and now - state.synced_at > STALE_AFTER:
            Outage.objects.create(cluster=cluster, since=state.synced_at, until=now)
        state.synced_at, state.metered_since = now, state.metered_since or now
    state.error, state.gaps = error, gaps or {}
    state.save(update_fields=["error", "gaps", *([] if error else ["synced_at", "metered_since"])])
