from collections.abc import Mapping
from functools import cache
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _
from lucide.templatetags.lucide import lucide

from apps.accounts import times
from apps.accounts.models import User
from apps.approvals.access import inbox, override_namespaces, visible_pools, why_not_decide, why_not_grant_any
from apps.approvals.models import Request
from apps.approvals.overview import AT_LIMIT, NEAR_LIMIT, NO_LIMIT, Overview
from apps.approvals.policy import fields, rules
from apps.approvals.pools.holdings import pools_of
from apps.approvals.pools.room import next_minute
from apps.approvals.reads import dates
from apps.approvals.reads.resizing import containers_of
from apps.audit.models import Event
from apps.notifications import deliveries
from apps.web.forms.grants import returnable_seen
from apps.web.presenters import display, events, kinds, progress, workloads
from apps.web.views import language
from quotaportal.core.fit import report
from quotaportal.core.stored import reworded
from quotaportal.core.values.quantity import Quantity, share
from quotaportal.siteconfig import site

register = template.Library()
register.simple_tag(display.amount)
register.simple_tag(display.amount_of)
register.simple_tag(display.change)
register.simple_tag(display.money)
register.simple_tag(workloads.workload_rows)
register.simple_tag(deliveries.counts, name="delivery_counts")
register.simple_tag(language.switch_on, name="language_switch")
register.filter(reworded)
register.filter(dates.dates_of)
register.filter(dates.other_end_asked)
register.filter(dates.other_start_asked)
register.filter("date_phrases", dates.phrases_of)
register.filter(display.in_catalog_order)
register.filter(display.took)
register.filter(display.when)
register.filter(kinds.page_of)
register.filter(kinds.part)
register.filter(containers_of)
register.filter(returnable_seen)
register.filter(override_namespaces)
register.filter(pools_of)
register.filter(next_minute)
register.filter(why_not_decide)
register.filter(times.day)
register.filter(times.in_days)
register.filter(times.exact_time)
register.filter(times.short_time)
register.filter("length_of_time", times.length)
register.filter(events.actor_name)
register.filter(rules.most_days)
register.filter("field_title", fields.title_of)
register.filter(why_not_grant_any)
register.filter("resource_title", display.title)
register.filter(report.verdict)
register.filter(report.rollout_message)
register.filter("fit_message", report.message)

NOTICE_ICONS = {"success": "circle-check", "info": "info", "warn": "triangle-alert", "bad": "octagon-alert"}


@register.simple_tag
@cache
def icon(name: str) -> str:
    return lucide(name, size=16, aria_hidden="true", **{"class": "icon"})


@register.simple_tag
def notice(tone: str, text: object) -> str:
    tone = "warn" if tone == "warning" else tone  # As Django's messages spell it.
    return format_html('<div class="notice {}">{}<div>{}</div></div>', tone, icon(NOTICE_ICONS.get(tone, "info")), text)


@register.simple_block_tag
def noticeblock(content: str, tone: str) -> str:
    return notice(tone, content)


@register.simple_tag
def badge(tone: str, icon_name: str, text: object) -> str:
    return format_html('<span class="badge {}">{}{}</span>', tone, icon(icon_name), text)


@register.simple_tag
def status(request: Request, overview: Overview | None = None) -> str:
    shown = progress.badge_of(request, overview)
    return badge(shown.tone, shown.icon, shown.title)


@register.inclusion_tag("web/parts/meter.html")
def meter(used: Quantity | None, hard: Quantity) -> dict[str, Any]:
    """Past 100% the bar is full, and a notch marks the limit."""
    part, over = share(used, hard), used is not None and used > hard
    percent = used.milli * 100 // hard.milli if used and hard else 0
    if hard and used is not None:
        text = _("{number}%").format(number="<1" if used and not percent else percent)
    else:
        text = _("over") if over else "–"
    if part >= AT_LIMIT:
        tone, icon_name, state = "bad", "octagon-alert", _("over the limit") if over else _("at the limit")
    elif part >= NEAR_LIMIT:
        tone, icon_name, state = "warn", "triangle-alert", _("near the limit")
    else:
        tone, icon_name, state = "neutral", "", ""
    return {
        "tone": tone,
        "icon_name": icon_name,
        "state": state,
        "text": text,
        "width": 100 if over else max(percent, 1 if used else 0),
        "notch": int(100 / part) if over and hard else None,
    }


@register.filter
def amounts_of(request: Request) -> list[dict[str, Any]]:
    """For each resource, its amounts. `offered` is what approving would grant: a first approver may have changed it."""
    offered, holding = request.offered.spelled, request.amounts
    return [
        {
            "key": key,
            "before": NO_LIMIT if key in request.unlimited else request.previous.get(key),
            "asked": request.requested[key],
            "offered": offered[key],
            "granted": request.granted.get(key),
            "holds": holding[key],
        }
        for key in display.in_catalog_order(request.requested)
    ]


@register.filter
def at(mapping: Mapping[Any, Any], key: Any) -> Any:
    return mapping.get(key)


@register.inclusion_tag("web/parts/event.html")
def event_item(
    event: Event, *, on_its_request: bool = False, exact: bool = False, subjects: events.Subjects | None = None
) -> dict[str, Any]:
    return {
        "event": event,
        "wording": events.wording_of(event),
        "sentence": events.sentence(event, on_its_request=on_its_request, subjects=subjects),
        "details": events.details(event),
        # A request's page shows the reason already.
        "comment": "" if on_its_request and event.action == "request.submitted" else event.comment_in_words,
        "exact": exact,
    }


@register.simple_tag
def inbox_count(user: User) -> int:
    return inbox(user).count()


@register.filter
def sees_a_pool(user: User) -> bool:
    """It takes a query only on a site with pools, and only for those who have no inbox to count."""
    return bool(user.pools or visible_pools(user))


@register.simple_tag
def cluster_note(cluster: str) -> str:
    """The cluster's name, where there is more than one."""
    return cluster if len(site().clusters) > 1 else ""


@register.filter
def as_seen(request: Request) -> str:
    """Names a request in a form, with the version that was shown."""
    return f"{request.id}:{request.version}"
