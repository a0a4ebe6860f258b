"""The list of requests, one request, and the ways to end it."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db import transaction
from django.db.models import F, Q
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from apps.approvals import access, actions
from apps.approvals.actions.checks import lock_request
from apps.approvals.models import OPEN, Request, Status
from apps.approvals.overview import NO_LIMIT, overview_of, overviews
from apps.approvals.pools import room
from apps.approvals.reads import progress, schedule
from apps.approvals.reads.filters import RequestFilter
from apps.approvals.reads.progress import progress_of
from apps.audit.export import attachment, csv_lines
from apps.web.forms.base import CommentForm, digest
from apps.web.forms.listing import REQUEST_SEARCHES, Listing, resource_choices
from apps.web.presenters.display import in_catalog_order, relative_time
from apps.web.presenters.kinds import part
from apps.web.presenters.progress import badge_of, poll_seconds, stages_of
from quotaportal.core.errors import Conflict, NotFound
from quotaportal.siteconfig import site

from .base import SignedIn, form_page, posted, version_seen

EVENTS, RENEWALS = 100, 5
EXPORTED = (
    *("id", "created_at", "cluster", "profile", "asked_by", "origin", "status", "requested", "granted"),
    *("started_at", "expires_at", "ended_at", "decided_by", "reason"),
)


@require_safe
def index(http: SignedIn) -> HttpResponse:
    listing = Listing(http, access.visible_requests(http.user), RequestFilter)
    controls = listing.controls({**REQUEST_SEARCHES, "status": Status.choices, "resource": resource_choices()})
    context = {"listing": listing, "controls": controls, "overviews": overviews(each.subject for each in listing.page)}
    return render(http, "web/requests.html", context, status=listing.status)


@require_safe
def export(http: SignedIn) -> StreamingHttpResponse:
    """What is filtered, with a column for each of the site's own fields."""
    requests = Listing(http, access.visible_requests(http.user), RequestFilter).checked().select_related(None)
    names = {"cluster": F("subject__cluster"), "profile": F("subject__name"), "asked_by": F("requester__email")}
    own = {f"fields.{name}": name for name in site().request_fields}
    rows = requests.values(*(each for each in EXPORTED if each not in names), "fields", **names).iterator()
    filled = (row | {column: row["fields"].get(name) for column, name in own.items()} for row in rows)
    return attachment(csv_lines([*EXPORTED, *own], filled), "requests", "csv")


@form_page
def show(http: SignedIn, request_id: UUID) -> HttpResponse:
    """A POST adds a comment. The page polls with `seen`, a digest of what it shows, and gets 204 if that is current."""
    try:
        request = access.get_request(http.user, request_id)
    except NotFound:
        if http.htmx:  # Without a reload, the page of a deleted subject's grant would go on saying "Applied".
            return HttpResponse(status=404, headers={"HX-Refresh": "true"})
        raise
    form = CommentForm(posted(http))
    if form.is_bound:
        with form.showing_refusal():
            actions.comment(request.id, actor=http.user, comment=http.POST.get("comment", ""))
            return redirect("request", request.id)
    progress = progress_of([request])[0]
    events = list(access.visible_events(http.user).filter(request=request.id)[:EVENTS])[::-1]
    stages, status = stages_of(progress, events), badge_of(request, progress.overview).title
    moments = [*(event.at for event in events), *(stage.at for stage in stages), progress.dates.start]
    times = [[event.id for event in events], stages, [relative_time(each) for each in moments if each]]
    later = [(key, progress.superseded[key]) for key in in_catalog_order(progress.superseded)]
    not_undone = [(key, request.granted[key]) for key in in_catalog_order(progress.not_undone)]
    notices = (progress.waiting_for, progress.problems, progress.warnings, progress.limited_by, progress.cluster.stale)
    later_ones = Request.objects.filter(Q(renews=request) | Q(amends=request))[:RENEWALS] if request.granted else ()
    renewals, amendments = ([each for each in later_ones if bool(each.amends_id) == kind] for kind in (False, True))
    shortfalls, poll = progress.shortfalls, poll_seconds(progress, renewals)
    short = [(each.resource.key, each.value, each.used) for each in shortfalls]
    renewed_as = [each.status for each in later_ones]
    seen = digest(status, later, not_undone, progress.cluster.error, times, poll, notices, short, renewed_as)
    crowded = room.is_crowded(progress.overview, request)
    seen = digest(seen, crowded)
    if http.htmx and http.GET.get("seen") == seen:
        return HttpResponse(status=204)
    renewed = any(each.status in OPEN for each in renewals)
    context = {
        "item": request,
        "subject": request.subject,
        "progress": progress,
        "clusters": [progress.cluster] if progress.cluster.name else [],
        "status": status,
        "stages": stages,
        "superseded": later,
        "not_undone": not_undone,
        "events": events,
        "more_events": len(events) == EVENTS,
        "poll": poll,
        "shortfalls": shortfalls,
        "renewals": renewals,
        "amendments": amendments,
        "crowded": crowded,
        "reviewed": [request],
        "may_keep": request.review and not access.why_not_keep(http.user, request),
        "role": request.review and access.role_in(http.user, request.subject),
        "may_renew": request.renewable and not renewed and not access.why_not_ask(http.user, request.subject),
        "may_end": request.live and request.temporary and not access.why_not_end(http.user, request),
        "seen": seen,
        "form": form,
        "may_change": not access.why_not_edit(http.user, request),
        "may_withdraw": request.status == Status.PENDING and not access.why_not_withdraw(http.user, request),
        "why_not_decide": access.why_not_decide(http.user, request),
        "may_comment": not access.why_not_comment(http.user, request),
    }
    return render(http, "web/request/page.html", context, status=form.status)


@form_page
def withdraw(http: SignedIn, request_id: UUID) -> HttpResponse:
    request = access.get_request(http.user, request_id)
    access.forbid(access.why_not_withdraw(http.user, request))
    possible = request.status == Status.PENDING
    return _end(http, request, actions.withdraw, possible, "request/withdraw.html", _("The request is withdrawn."))


@form_page
def revoke(http: SignedIn, request_id: UUID) -> HttpResponse:
    request = access.get_request(http.user, request_id)
    access.forbid(access.why_not_decide(http.user, request))
    return _end(http, request, actions.revoke, request.live, "request/revoke.html", _("The grant is revoked."))


@form_page
def end(http: SignedIn, request_id: UUID) -> HttpResponse:
    request = access.get_request(http.user, request_id)
    access.forbid(access.why_not_end(http.user, request))
    possible = request.live and request.temporary
    return _end(http, request, actions.end, possible, "request/end.html", _("The grant has ended."))


def _outcome(request: Request) -> dict[str, Any]:
    """What the limits return to if a grant ends now. `outcome` is a digest of that, without use or present limits."""
    if not request.live:
        return {"outcome": digest([], None, False)}
    overview, renewal = overview_of(request.subject), request.renewals.filter(status__in=OPEN).first()
    without, kept = schedule.values_without(overview, request), list(progress.superseded(request, overview))
    coming = {key: NO_LIMIT if value is None else value for key, value in without.items()}
    shortfalls = schedule.shortfalls(overview, without=request)
    return {
        "overview": overview,
        "kept": kept,
        "renewal": renewal,
        "returns": [(key, overview.allowances[key].shown_hard, then) for key, then in coming.items()],
        "shortfalls": [each for each in shortfalls if each.resource.key in request.granted],
        "outcome": digest([(key, str(then)) for key, then in coming.items()], kept, bool(renewal)),
    }


def _end(
    http: SignedIn, request: Request, action: Callable[..., Request], possible: bool, template: str, done: str
) -> HttpResponse:
    form = CommentForm(posted(http))
    if form.is_bound:
        with form.showing_refusal():
            with transaction.atomic():
                _check_outcome_is_as_shown(http, lock_request(http.user, request.id)[0])
                action(request.id, actor=http.user, comment=http.POST.get("comment", ""), version=version_seen(http))
            messages.success(http, done)
            return redirect("request", request.id)
    elif not possible:
        return redirect("request", request.id)
    context = {"item": request, "form": form, "possible": possible} | _outcome(request)
    return render(http, part(request.subject, template), context, status=form.status)


def _check_outcome_is_as_shown(http: SignedIn, locked: Request) -> None:
    unchanged = locked.version == version_seen(http)  # If not, the action gives the better reason.
    if unchanged and "outcome" in http.POST and http.POST["outcome"] != _outcome(locked)["outcome"]:
        raise Conflict(
            _("Nothing was done, because the outcome has changed since you saw it. Check the new one below.")
        )
