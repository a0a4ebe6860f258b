"""Audit events for people: a sentence for each, and a few short phrases on what it changed."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.translation import gettext, ngettext
from django.utils.translation import gettext_lazy as _

from apps.accounts import times
from apps.approvals.models import RULE
from apps.approvals.policy import fields
from apps.audit.log import PORTAL
from apps.audit.models import Event
from apps.clusters.models import Subject
from apps.clusters.reads import live_subjects
from quotaportal.core.overrides.targets import readable
from quotaportal.siteconfig import site

from . import display
from .kinds import pages_of

Subjects = Mapping[tuple[str | None, str | None], Any]  # By cluster and uid. `live` says whether one still has a page.

_WITH_AMOUNTS = (
    *("submitted", "edited", "endorsed", "ended", "approved", "started", "expired", "revoked", "adopted"),
    *("amended", "reclaimed", "moved"),
)


@dataclass(frozen=True)
class Wording:
    title: Any
    icon: str
    tone: str
    sentence: Any


WORDINGS = {
    "request.submitted": Wording(
        _("Request submitted"), "send", "info", _("{actor} submitted {request} for {profile}.")
    ),
    "request.edited": Wording(_("Request edited"), "pencil", "info", _("{actor} edited {request} for {profile}.")),
    "request.commented": Wording(
        _("Comment"), "message-square", "neutral", _("{actor} commented on {request} for {profile}.")
    ),
    "request.withdrawn": Wording(
        _("Request withdrawn"), "undo-2", "neutral", _("{actor} withdrew {request} for {profile}.")
    ),
    "request.approved": Wording(_("Request approved"), "check", "good", _("{actor} approved {request} for {profile}.")),
    "request.endorsed": Wording(
        _("First approval"), "check", "info", _("{actor} gave the first of two approvals to {request} for {profile}.")
    ),
    "request.ended": Wording(
        _("Grant ended early"), "timer-off", "neutral", _("{actor} ended {grant} for {profile} early.")
    ),
    "request.denied": Wording(_("Request denied"), "x", "bad", _("{actor} denied {request} for {profile}.")),
    "request.started": Wording(_("Grant started"), "play", "good", _("{actor} started {grant} for {profile}.")),
    "request.overtaken": Wording(
        _("Grant overtaken"),
        "arrow-up-to-line",
        "warn",
        _("{actor} kept a limit of {profile} that had risen above {grant}, which would have cut it."),
    ),
    "request.applied": Wording(
        _("Grant enforced"),
        "shield-check",
        "good",
        _("{actor} confirmed that the cluster enforces {grant} for {profile}."),
    ),
    "request.expired": Wording(
        _("Grant expired"), "timer-off", "neutral", _("{actor} ended {grant} for {profile}, as its time was up.")
    ),
    "request.revoked": Wording(_("Grant revoked"), "ban", "bad", _("{actor} revoked {grant} for {profile}.")),
    "request.questioned": Wording(
        _("Question"), "message-square", "warn", _("{actor} asked a question about {request} for {profile}.")
    ),
    "request.assigned": Wording(
        _("Request assigned"), "user", "neutral", _("{actor} assigned {request} for {profile}.")
    ),
    "request.amended": Wording(_("Grant amended"), "pencil", "info", _("{actor} changed {grant} for {profile}.")),
    "request.reclaimed": Wording(
        _("Grant reclaimed"), "calendar-clock", "warn", _("{actor} gave notice to reclaim {grant} for {profile}.")
    ),
    "request.moved": Wording(
        _("Start moved"), "calendar-clock", "info", _("{actor} moved the start of {grant} for {profile}.")
    ),
    "request.delayed": Wording(
        _("Start delayed"),
        "hourglass",
        "warn",
        _("{actor} held back {grant} for {profile}, because other pods still use its room."),
    ),
    "request.review_asked": Wording(
        _("Review asked"), "clock", "info", _("{actor} asked the owner of {profile} whether {grant} is still needed.")
    ),
    "request.review_unanswered": Wording(
        _("Review unanswered"), "clock", "warn", _("{actor} passed the review of {grant} for {profile} to approvers.")
    ),
    "request.kept": Wording(
        _("Grant kept"), "check", "good", _("{actor} said that {grant} for {profile} is still needed.")
    ),
    "batch.granted": Wording(_("Batch granted"), "check", "good", _("{actor} made {batch}.")),
    "batch.amended": Wording(_("Batch amended"), "pencil", "info", _("{actor} moved the end of {batch}.")),
    "batch.revoked": Wording(_("Batch revoked"), "ban", "bad", _("{actor} revoked {batch}.")),
    "overstay.began": Wording(
        _("Overstay"), "hourglass", "warn", _("{actor} found that {profile} uses more of a pool than its limit.")
    ),
    "overstay.stopped": Wording(
        _("Workload stopped"), "ban", "bad", _("{actor} stopped {name} in {profile}, which was over its limit.")
    ),
    "overstay.not_stopped": Wording(
        _("Workload not stopped"),
        "octagon-alert",
        "bad",
        _("{actor} could not stop {name}, which keeps {profile} over its limit."),
    ),
    "overstay.ended": Wording(
        _("Overstay ended"), "check", "good", _("{actor} found that {profile} no longer overstays.")
    ),
    "label.written": Wording(_("Label written"), "tag", "neutral", _("{actor} wrote the labels of {profile}.")),
    "label.repaired": Wording(
        _("Label repaired"), "wrench", "warn", _("{actor} put back a label of {profile} that was changed outside.")
    ),
    "label.set_outside": Wording(_("Label set outside"), "tag", "warn", _("{actor} set a label of {profile}.")),
    "label.committed": Wording(
        _("Label committed"), "git-commit-horizontal", "good", _("{actor} committed an approved label to {profile}.")
    ),
    "label.conflict": Wording(
        _("Label conflict"),
        "triangle-alert",
        "bad",
        _("{actor} stopped repairing a label of {profile} that keeps being changed."),
    ),
    "label.reset": Wording(
        _("Label reset"), "undo-2", "info", _("{actor} reset a label of {profile} that was raised outside the portal.")
    ),
    "override.written": Wording(
        _("Containers resized"), "scaling", "neutral", _("{actor} wrote the container resources of {profile}.")
    ),
    "override.repaired": Wording(
        _("Override repaired"),
        "wrench",
        "warn",
        _("{actor} put back an override of {profile} that was changed outside."),
    ),
    "override.set_outside": Wording(
        _("Override changed outside"), "scaling", "warn", _("{actor} changed an overridden value of {profile}.")
    ),
    "override.committed": Wording(
        _("Override committed"),
        "git-commit-horizontal",
        "good",
        _("{actor} committed an approved override to {profile}."),
    ),
    "override.conflict": Wording(
        _("Override conflict"),
        "triangle-alert",
        "bad",
        _("{actor} stopped repairing an override of {profile} that keeps being changed."),
    ),
    "quota.created": Wording(_("Quota created"), "gauge", "neutral", _("{actor} created the quota of {profile}.")),
    "quota.written": Wording(_("Quota written"), "gauge", "neutral", _("{actor} updated the quota of {profile}.")),
    "quota.repaired": Wording(
        _("Quota repaired"), "wrench", "warn", _("{actor} put back the quota of {profile}, which was changed outside.")
    ),
    "quota.recreated": Wording(
        _("Quota recreated"), "wrench", "warn", _("{actor} made the quota of {profile} again, as it had been deleted.")
    ),
    "quota.deleted": Wording(
        _("Quota deleted"), "gauge", "neutral", _("{actor} deleted the quota of {profile} that had the earlier name.")
    ),
    "drift.conflict": Wording(
        _("Repeated edits"),
        "triangle-alert",
        "bad",
        _("{actor} keeps changing {profile}. Further edits are summed up."),
    ),
    "drift.summary": Wording(_("Edits summed up"), "wrench", "warn", _("{actor} kept changing {profile}.")),
    "write.refused": Wording(
        _("Write refused"), "octagon-alert", "bad", _("{actor} could not write to {profile}: the cluster refused.")
    ),
    "profile.held": Wording(
        _("Put on hold"),
        "lock",
        "warn",
        _("{actor} put {profile} on hold, as it has no record of its last write there."),
    ),
    "profile.adopted": Wording(_("Adopted"), "check", "info", _("{actor} adopted {profile}.")),
    "profile.deleted": Wording(_("Deleted from the cluster"), "trash-2", "bad", _("{actor} deleted {profile}.")),
    "delivery.resent": Wording(_("Sent again"), "send", "neutral", _("{actor} sent failed notifications again.")),
    "delivery.dismissed": Wording(
        _("Deliveries dismissed"), "x", "neutral", _("{actor} dismissed failed notifications.")
    ),
    "token.created": Wording(_("Token created"), "key-round", "neutral", _("{actor} created the API token {name}.")),
    "token.revoked": Wording(_("Token revoked"), "key-round", "neutral", _("{actor} revoked the API token {name}.")),
    "account.created": Wording(_("Account created"), "user", "neutral", _("{actor} created the account {name}.")),
    "account.changed": Wording(_("Account changed"), "user", "neutral", _("{actor} changed the account {name}.")),
}


def wording_of(event: Event) -> Wording:
    """The log outlives versions of the portal, so an action may be unknown."""
    return WORDINGS.get(event.action) or Wording(event.action, "info", "neutral", "{actor}: {action}")


def sentence(event: Event, *, on_its_request: bool = False, subjects: Subjects | None = None) -> str:
    """Without `subjects`, the event's subject is taken to exist."""
    subject = event.after or event.before or {}
    if on_its_request or not event.request:
        request, grant = gettext("this request"), gettext("this grant")
    else:
        url = reverse("request", args=[event.request])
        request, grant = _link(url, gettext("a request")), _link(url, gettext("a grant"))
    title = readable(event.profile or "")
    page = None if on_its_request else _page_of(event, subjects)
    return format_html(
        escape(wording_of(event).sentence),
        actor=format_html("<b>{}</b>", actor_name(event.actor)),
        action=event.action,
        request=request,
        grant=grant,
        batch=_link(reverse("batch", args=[subject["batch"]]), gettext("a batch of grants"))
        if "batch" in subject
        else "",
        profile=_link(page, title) if page else title,
        name=format_html("<b>{}</b>", subject.get("name") or subject.get("email", "")),
    )


def subjects_of(events: Iterable[Event]) -> Subjects:
    """One query."""
    rows = Subject.objects.filter(uid__in={event.profile_uid for event in events})
    live = Exists(live_subjects().filter(pk=OuterRef("pk")))
    return {(row.cluster, row.uid): row for row in rows.only("cluster", "uid", "name", "kind").annotate(live=live)}


def _page_of(event: Event, subjects: Subjects | None) -> str | None:
    """A deleted subject's name leads to its quota at the time, and never to a new subject of that name."""
    if not event.profile or event.action == "profile.deleted" or event.cluster not in site().clusters:
        return None
    subject = (subjects or {}).get((event.cluster, event.profile_uid))
    if subjects is None or (subject and subject.live):
        return reverse("namespace", args=[event.cluster, event.profile])  # A target's address there redirects.
    route = subject and pages_of(subject).past_route
    return route and reverse(route, args=[event.cluster, event.profile], query={"time": event.at.isoformat()})


def actor_name(actor: str) -> str:
    if actor.startswith(RULE):
        return gettext("The rule “{name}”").format(name=actor.removeprefix(RULE))
    if actor == PORTAL:
        return gettext("The portal")
    if actor == "outside":
        return gettext("Someone outside the portal")
    if actor.startswith("outside:"):
        return gettext("{manager} (outside the portal)").format(manager=actor.removeprefix("outside:"))
    return actor


def _link(url: str, text: object) -> str:
    return format_html('<a href="{}">{}</a>', url, text)


def details(event: Event) -> list[str]:
    subject, _dot, verb = event.action.partition(".")
    before, after = event.before or {}, event.after or {}
    if verb in _WITH_AMOUNTS and subject in ("request", "profile"):
        amounts = _amounts(before.get("resources") or {}, after.get("resources") or {}, granted=verb == "approved")
        return [*amounts, *_dates(verb, after, event.at), *_terms(before, after), *_changes(verb, before, after)]
    if verb == "assigned":
        return [after.get("assignee") or gettext("Nobody")]
    if subject == "batch" and (count := after.get("requests")):
        return [ngettext("{count} namespace", "{count} namespaces", count).format(count=count)]
    if subject == "overstay":
        return list(_overstay(after))
    if subject == "quota" or verb == "overtaken":
        return list(_amounts(before, after))
    if subject == "override" or (verb == "held" and not all(site().catalog[key].is_limit for key in after)):
        old, new = ({key: text or "0" for key, text in each.items()} for each in (before, after))
        return list(_amounts(old, new))
    if subject == "label" or verb == "held":
        return [_label(label, before.get(label), text) for label, text in after.items()]
    if subject == "drift":
        return list(_drift(after))
    if subject == "delivery" and (count := after.get("deliveries")):
        return [ngettext("{count} delivery", "{count} deliveries", count).format(count=count)]
    if subject == "token":
        token = after or before
        return [format_html("<code>{}</code>", token.get("prefix", "")), ", ".join(token.get("scopes", []))]
    return list(_account(before, after)) if subject == "account" else []


def _amounts(before: Mapping[str, Any], after: Mapping[str, Any], *, granted: bool = False) -> Iterator[str]:
    for key in display.in_catalog_order({**before, **after}):
        old, new = before.get(key), after.get(key)
        if granted and old not in (None, new):
            yield format_html(
                gettext("{granted} (asked: {asked})"),
                granted=display.change(key, None, new),
                asked=display.amount(key, old),
            )
        else:
            yield display.change(key, old, new)


def _dates(verb: str, after: Mapping[str, Any], at: datetime) -> Iterator[str]:
    """An event holds the dates as they were planned, so leave out or mark those that did not come true."""
    start, end = (after.get(field) and datetime.fromisoformat(after[field]) for field in ("starts_at", "expires_at"))
    if verb in ("ended", "revoked", "expired"):
        if end and end > at:
            yield gettext("was due to end {time}").format(time=times.exact_time(end))
        return
    asking = verb in ("submitted", "edited")
    if start and start > at:
        yield (gettext("asked from {time}") if asking else gettext("from {time}")).format(time=times.exact_time(start))
    if after.get("lasts"):
        length = times.length(timedelta(seconds=after["lasts"]))
        yield (gettext("asked for {length}") if asking else gettext("for {length}")).format(length=length)
    elif end:
        yield (gettext("asked until {time}") if asking else gettext("until {time}")).format(time=times.exact_time(end))


def _terms(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    if before.get("reason") != after.get("reason"):
        yield gettext("Reason: “{before}” → “{after}”").format(before=before.get("reason"), after=after.get("reason"))
    if before.get("endorsed_by"):
        yield gettext("This undid the first approval, by {who}.").format(who=before["endorsed_by"])
    if choice := after.get("quota"):
        yield gettext("The quota's values were kept.") if choice == "keep" else gettext("The change was accepted.")


def _changes(verb: str, before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    if verb in ("amended", "reclaimed") and before.get("expires_at") != after.get("expires_at"):
        if end := before.get("expires_at"):
            yield gettext("was due to end {time}").format(time=times.exact_time(datetime.fromisoformat(end)))
        else:
            yield gettext("had no end")
        if not after.get("expires_at"):
            yield gettext("now has no end")
    if verb == "reclaimed" and (reclaim := after.get("reclaim")):
        at = times.exact_time(datetime.fromisoformat(reclaim["at"]))
        for key, amount in reclaim["resources"].items():
            yield format_html(gettext("{change} from {time}"), change=display.change(key, None, amount), time=at)
    if after.get("when_free") and not after.get("starts_at"):
        yield gettext("as soon as there is room")
    for name, text in after.get("fields", {}).items() if verb in ("submitted", "edited") else ():
        if text != before.get("fields", {}).get(name):
            yield gettext("{title}: {text}").format(title=fields.title_of(name), text=text)


def _overstay(after: Mapping[str, Any]) -> Iterator[str]:
    for key, used in after.get("used", {}).items():
        limit = display.change(key, None, after["limits"][key])
        yield format_html(gettext("{limit} (in use: {used})"), limit=limit, used=display.amount(key, used))
    if stop_at := after.get("stop_at"):
        time = times.exact_time(datetime.fromisoformat(stop_at))
        yield gettext("From {time}, the portal stops workloads itself.").format(time=time)
    if undo := after.get("undo"):
        yield format_html(gettext("To undo it: {command}"), command=format_html("<code>{}</code>", undo))
    if after.get("why") == "no_way":
        yield gettext("There is no way to stop it that can be undone.")


def _label(label: str, old: str | None, new: str | None) -> str:
    old, new = (gettext("not set") if text is None else f'"{text}"' for text in (old, new))
    return format_html("<code>{}: {} → {}</code>", label, old, new)


def _drift(after: Mapping[str, Any]) -> Iterator[str]:
    count = after.get("edits", 0)
    if after.get("of") == "quota":
        yield ngettext("{count} edit of the quota", "{count} edits of the quota", count).format(count=count)
    else:
        yield ngettext("{count} edit of its labels", "{count} edits of its labels", count).format(count=count)
    yield from (format_html('<code>{}: "{}"</code>', label, text) for label, text in after.get("labels", {}).items())


def _account(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[str]:
    if after.get("groups", []) != before.get("groups", []):
        yield gettext("Groups: {groups}").format(groups=", ".join(after.get("groups", [])) or gettext("none"))
    if after.get("active", True) != before.get("active", True):
        yield gettext("Activated") if after.get("active") else gettext("Deactivated")
    if "password" in after:
        yield gettext("Password removed") if after["password"] == "removed" else gettext("New password")
