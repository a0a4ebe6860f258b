"""Tells a team that it overstays, and reminds it. A pool's approvers are told once the grace period is over."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.accounts.hosts import link
from apps.accounts.models import User
from apps.accounts.times import exact_time
from apps.approvals.overview import overview_of, overviews
from apps.approvals.pools.overstay import Excess, excesses_of, queues_behind, to_stop
from apps.audit.export import as_row
from apps.audit.models import Event
from apps.clusters.models import Subject
from apps.clusters.reads import cluster_states
from apps.enforcement.models import Overstay
from apps.insights.running import activity_of
from quotaportal.core.fit.stopping import stop_command

from . import audiences
from .messages import Notification, enqueue, isolated
from .models import SentReminder, Topic

REMINDER, OVERDUE = "overstay.reminder", "overstay.overdue"
REMIND_EVERY = timedelta(days=1)
SOONEST_REMINDER = timedelta(minutes=5)
MOST_NAMED = 20
NEVER_MUTED = "stop"  # No Topic, so nobody can turn it off.


def of_event(event: Event) -> Notification:
    subject = Subject.objects.get(cluster=event.cluster, uid=event.profile_uid)
    after, overview = event.after or {}, overview_of(subject)
    people, topic, lines = audiences.team(subject), NEVER_MUTED, []
    if event.action == "overstay.began":
        stop_at = after["stop_at"] and datetime.fromisoformat(after["stop_at"])
        title, topic = _("{profile} uses more of a pool than its limit"), _topic(stop_at)
        lines = _advice(subject, excesses_of(overview), stop_at)
        people = people if lines else []  # It is over already.
    elif event.action == "overstay.stopped":
        title = _("The portal stopped {kind} {name} in {profile}, which was over its limit")
        lines = [_("Once there is room, start it again with: {command}").format(command=after["undo"])]
    elif event.action == "overstay.not_stopped":
        title = _("The portal cannot stop {kind} {name}, which keeps {profile} over its limit")
        lines = [_("The cluster refused.") if event.comment else _("There is no way to stop it that can be undone.")]
        pools = {each.pool for each in excesses_of(overview) if each.stops}
        people += [user for pool in pools for user in audiences.of_pool(pool)]
    else:
        title, people = _("{profile} no longer overstays"), []
    title = title.format(profile=subject.name, kind=after.get("kind"), name=after.get("name"))
    return Notification(
        event.action, title, _url(subject), as_row(event), None, lines, event.comment_in_words, topic, people, event.at
    )


def remind() -> None:
    """The team, halfway through the grace period and then daily."""
    rows = {each.pk: each for each in Overstay.objects.select_related("subject__ledger")}
    if not rows:
        return
    current = [name for name, state in cluster_states().items() if not state.stale]
    sent = set(SentReminder.objects.filter(type__in=[REMINDER, OVERDUE]).values_list("subject", flat=True))
    for pk, overview in overviews(each.subject for each in rows.values() if each.subject.cluster in current).items():
        row, excesses = rows[pk], excesses_of(overview)
        age, pools = timezone.now() - row.since, dict.fromkeys(each.pool for each in excesses)
        halfway = min((pool.grace / 2 for pool in pools), default=timedelta())
        is_due = age >= REMIND_EVERY or age >= halfway >= SOONEST_REMINDER
        if excesses and is_due and (mark := f"{row.announcement} day {age // REMIND_EVERY}") not in sent:
            with isolated(f"{REMINDER} {row.subject}"):
                title = gettext_noop("{profile} still uses more of a pool than its limit")
                _send(REMINDER, mark, title, row, excesses, audiences.team(row.subject))
        for pool in pools:
            if age >= pool.grace and (mark := f"{row.announcement} pool {pool.name}") not in sent:
                with isolated(f"{OVERDUE} {row.subject}"):
                    title = gettext_noop("{profile} overstays, and its grace period is over")
                    theirs = [each for each in excesses if each.pool == pool]
                    _send(OVERDUE, mark, title, row, theirs, audiences.of_pool(pool))


def prune() -> None:
    """Forget the reminders of overstays that have ended."""
    sent = SentReminder.objects.filter(type__in=[REMINDER, OVERDUE])
    marks = dict(sent.values_list("pk", "subject"))
    prefixes = tuple(f"{each} " for each in Overstay.objects.values_list("announcement", flat=True))
    sent.filter(pk__in=[pk for pk, mark in marks.items() if not mark.startswith(prefixes)]).delete()


def _send(kind: str, mark: str, title: str, row: Overstay, excesses: Sequence[Excess], to: list[User]) -> None:
    SentReminder.objects.create(type=kind, subject=mark)
    enqueue(_reminder, kind, title, row, excesses, to)


def _reminder(kind: str, title: str, row: Overstay, excesses: Sequence[Excess], to: list[User]) -> Notification:
    subject, for_approvers = row.subject, kind == OVERDUE
    stop_at = row.stop_at if any(each.stops for each in excesses) else None
    data = {"cluster": subject.cluster, "profile": subject.name, "since": row.since.isoformat(), "limits": row.limits}
    data["pools"] = sorted({each.pool.name for each in excesses})
    lines = _advice(subject, excesses, stop_at, names=for_approvers)
    topic = Topic.REMINDER if for_approvers else _topic(stop_at)
    title = _(title).format(profile=subject.name)
    return Notification(kind, title, _url(subject), data, lines=lines, topic=topic, to=to)


def _advice(
    subject: Subject, excesses: Sequence[Excess], stop_at: datetime | None, *, names: bool = False
) -> list[str]:
    lines = [each.message for each in excesses]
    for queue in queues_behind(subject, excesses):
        lines += [queue.message, *(queue.named[:MOST_NAMED] if names else ())]
    chosen = to_stop(excesses, activity_of(subject).workloads)
    lines += [_("Stopping these would bring it within its limit:")] if chosen else []
    lines += [stop_command(subject.name, each) or f"{each.kind} {each.name}" for each in chosen[:MOST_NAMED]]
    lines += [_("The namespace's page lists the rest.")] if len(chosen) > MOST_NAMED else []
    if stop_at and excesses:
        lines.append(_("From {time}, the portal stops workloads itself.").format(time=exact_time(stop_at)))
    return lines


def _topic(stop_at: datetime | None) -> str:
    return NEVER_MUTED if stop_at else Topic.EXPIRY


def _url(subject: Subject) -> str:
    return link("namespace", subject.cluster, subject.name)
