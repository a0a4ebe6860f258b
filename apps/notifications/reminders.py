"""Notifications that no audit event causes: a request left waiting, a grant about to end, a limit nearly reached."""

from collections.abc import Callable
from datetime import timedelta
from itertools import islice

from django.db.models import Exists, F, OuterRef, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.hosts import link
from apps.accounts.models import User
from apps.approvals.models import DUE_SINCE, LIVE, OPEN, Request, Status
from apps.approvals.overview import NEAR_LIMIT, Overview, overviews
from apps.approvals.reads.progress import Progress, progress_of
from apps.approvals.reads.schedule import ENDING_SOON
from apps.clusters.reads import live_profiles
from quotaportal.siteconfig import site

from . import audiences
from .messages import BATCH, Notification, enqueue, isolated, limits_to_come
from .models import SentReminder, Topic

STUCK_AFTER = timedelta(minutes=15)
HIGH_USE_TYPE = "usage.high"
HIGH_USE = 0.9
QUIET_FOR = timedelta(days=1)


def remind() -> None:
    now = timezone.now()
    since = now - timedelta(hours=site().remind_after_hours)
    waiting = Request.objects.filter(status=Status.PENDING, awaits_answer=False, created_at__lte=since)
    # The first of a batch stands for them all.
    earlier = Request.objects.filter(
        status=Status.PENDING, batch=OuterRef("batch"), created_at__lt=OuterRef("created_at")
    )
    _remind_once("request.waiting", waiting.exclude(Exists(earlier)), _waiting)
    late = Request.objects.alias(due=DUE_SINCE).filter(status=Status.APPROVED, due__lte=now - STUCK_AFTER)
    _remind_once("request.stuck", late, _stuck)
    # Three days ahead, or for a short grant when a quarter of it is left.
    ending = Request.objects.filter(status__in=LIVE, expires_at__lte=now + ENDING_SOON)
    ending = ending.filter(expires_at__lte=now + (F("expires_at") - F("started_at")) / 4)
    # A grant that was extended is reminded of its new end too.
    still_ending = ending.values_list(Cast("pk", TextField()))
    SentReminder.objects.filter(type="request.expiring").exclude(subject__in=still_ending).delete()
    _remind_once("request.expiring", ending.exclude(renewals__status__in=LIVE), _expiring)


def prune() -> None:
    """Forget the reminders of requests that are closed."""
    still_open = Request.objects.filter(status__in=OPEN).values_list(Cast("pk", TextField()))
    SentReminder.objects.filter(type__startswith="request.").exclude(subject__in=still_open).delete()


def _remind_once(kind: str, requests: QuerySet[Request], build: Callable[[str, Progress], Notification]) -> None:
    sent = SentReminder.objects.filter(type=kind, subject=Cast(OuterRef("pk"), TextField()))
    for progress in progress_of(requests.exclude(Exists(sent)).select_related("subject__ledger", "requester")[:BATCH]):
        with isolated(f"{kind} {progress.request}"):
            SentReminder.objects.create(type=kind, subject=str(progress.request.pk))
            enqueue(build, kind, progress)


def _about(kind: str, request: Request, title: str, topic: Topic, to: list[User], *lines: str) -> Notification:
    subject = request.subject
    data = {"cluster": subject.cluster, "profile": subject.name, "request": str(request.id)}
    url = link("decision" if request.status == Status.PENDING else "request", request.id)
    return Notification(kind, title.format(profile=subject.title), url, data, request, list(lines), topic=topic, to=to)


def _waiting(kind: str, progress: Progress) -> Notification:
    request, title = progress.request, _("A request for {profile} is still waiting")
    notification = _about(kind, request, title, Topic.REMINDER, audiences.approvers(request))
    notification.quote = request.reason
    return notification


def _stuck(kind: str, progress: Progress) -> Notification:
    request, title = progress.request, _("A grant for {profile} is not enforced yet")
    why = [progress.waiting_for.message] if progress.waiting_for else []
    return _about(kind, request, title, Topic.ENFORCEMENT, audiences.holder(request), *why)


def _expiring(kind: str, progress: Progress) -> Notification:
    request, lines = progress.request, list(limits_to_come(progress))
    warning = _("{title}: the limit goes to {value}, below the {used} in use.")
    for each in progress.shortfalls:
        show = each.resource.unit.show
        value, used = show(each.value), show(each.used, each.value)
        below = warning.format(title=each.resource.title, value=value, used=used)
        lines.append(f"{below} {each.effect}")
    asked = request.renewals.filter(status=Status.PENDING).exists()
    lines.append(_("Its renewal still waits for a decision.") if asked else _("Renew it if you still need it."))
    title = _("A grant for {profile} ends soon")
    return _about(kind, request, title, Topic.EXPIRY, audiences.holder(request), *lines)


def warn_of_high_use() -> None:
    """Warns owners once for each resource, so that GPUs that are always taken do not hide a disk that fills.

    A warning is repeated only after QUIET_FOR, and only if the use fell below NEAR_LIMIT and rose again.
    """
    sent, near, new = SentReminder.objects.filter(type=HIGH_USE_TYPE), set(), {}
    warned = set(sent.values_list("subject", flat=True))
    for pk, amounts in live_profiles().filter(fullness__gte=NEAR_LIMIT).values_list("pk", "amounts"):
        shares = {key: share for key, (_hard, _used, share) in amounts.items() if share >= NEAR_LIMIT}
        near |= {f"{pk} {key}" for key in shares}
        if keys := [key for key, share in shares.items() if share >= HIGH_USE and f"{pk} {key}" not in warned]:
            new[pk] = keys
    for pk, overview in overviews(live_profiles().filter(pk__in=list(islice(new, BATCH)))).items():
        with isolated(f"{HIGH_USE_TYPE} {overview.subject}"):
            SentReminder.objects.bulk_create(SentReminder(type=HIGH_USE_TYPE, subject=f"{pk} {key}") for key in new[pk])
            enqueue(_high_use, overview, new[pk])
    sent.filter(subject__in=warned - near, at__lt=timezone.now() - QUIET_FOR).delete()


def _high_use(overview: Overview, keys: list[str]) -> Notification:
    subject, line = overview.subject, _("{title}: {used} of {hard}")
    full = [each.tightest for key, each in overview.allowances.items() if key in keys]
    lines = []
    for each in full:
        if each.used:
            show = each.resource.unit.show
            lines.append(line.format(title=each.resource.title, used=show(each.used, each.hard), hard=show(each.hard)))
    data = {"cluster": subject.cluster, "profile": subject.name, "resources": [each.resource.key for each in full]}
    title = _("{profile} is over 90% of a limit").format(profile=subject.name)
    url = link("namespace", subject.cluster, subject.name)
    return Notification(HIGH_USE_TYPE, title, url, data, lines=lines, topic=Topic.USAGE, to=audiences.owner(subject))
