"""The inbox and the decision. The inbox's filters stay in the address, so that “Next” keeps to them."""

from functools import cache
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.approvals import access, actions
from apps.approvals.access import forbid, visible_events
from apps.approvals.models import Request, Status
from apps.approvals.overview import overview_of, with_requests
from apps.approvals.reads.filters import RequestFilter
from apps.approvals.reads.progress import progress_of
from apps.insights.running import activity_of
from apps.web.forms.base import INCOMPLETE
from apps.web.forms.listing import REQUEST_SEARCHES, Listing, resource_choices
from apps.web.forms.requests import BulkDecisionForm, DecisionForm
from apps.web.presenters.decision import Decision
from apps.web.presenters.kinds import part
from apps.web.views.repeats import acts_every_time, once
from quotaportal.core.errors import Conflict, Forbidden, Invalid
from quotaportal.siteconfig import site

from .base import SignedIn, form_page, posted, selection, version_seen

PAST_DECISIONS, REVIEWS = 5, 20


@form_page
def inbox(http: SignedIn) -> HttpResponse:
    if not http.user.is_approver:
        raise Forbidden(_("Only approvers have an inbox."))
    form, results, selected = BulkDecisionForm(posted(http)), [], selection(http, "request")
    if form.is_bound:
        with form.showing_refusal():
            results, selected = _decide_selected(http, selected), []
    failed = sum(bool(result["error"]) for result in results)
    listing = Listing(http, access.inbox(http.user), RequestFilter)
    rows, whose = progress_of(listing.page), [("me", _("Me")), ("none", _("Nobody"))]
    context = {
        "listing": listing,
        "controls": listing.controls({**REQUEST_SEARCHES, "resource": resource_choices(), "assignee": whose}),
        "reviews": list(access.unanswered_reviews(http.user)[:REVIEWS]) if site().review_periods else [],
        "unanswered": access.to_decide(http.user).filter(awaits_answer=True).count(),
        "rows": rows,
        "obstacles": actions.obstacles(rows),
        "circumstances": {row.request.id: actions.circumstances(row.request, row.overview) for row in rows},
        "clusters": {row.cluster.name: row.cluster for row in rows if row.cluster.name}.values(),
        "form": form if failed or form.failed else BulkDecisionForm(),
        "selected": selected,
        "results": sorted(results, key=lambda result: not result["error"]),
        "decided": len(results) - failed,
    }
    return render(http, "web/inbox/page.html", context, status=max(form.status, listing.status))


def _approving(http: SignedIn) -> bool:
    if http.POST.get("verdict") not in ("approve", "deny"):
        raise Invalid({"verdict": _("Choose Approve or Deny.")})
    return http.POST["verdict"] == "approve"


def _decide_selected(http: SignedIn, selected: list[str]) -> list[dict[str, Any]]:
    approving = _approving(http)
    if not selected:
        raise Invalid({"requests": _("Select at least one request.")})
    try:
        seen = [(UUID(request_id), int(version)) for request_id, version in (each.split(":") for each in selected)]
    except ValueError:
        raise Invalid({"requests": str(INCOMPLETE)}) from None
    comment = http.POST.get("comment", "")

    def decide() -> list[tuple[str, str | None]]:
        shown = {request_id: http.POST.get(f"seen:{request_id}") for request_id, _version in seen}
        outcomes = actions.decide_many(seen, actor=http.user, approving=approving, comment=comment, shown=shown)
        return [(str(each.id), each.error.message if each.error else None) for each in outcomes]

    errors = {UUID(request_id): error for request_id, error in once(http, decide)}
    requests = access.visible_requests(http.user).in_bulk(errors)
    return [{"item": requests.get(request_id), "error": error} for request_id, error in errors.items()]


@form_page
def decide(http: SignedIn, request_id: UUID) -> HttpResponse:
    """With htmx, a POST only echoes what has been typed."""
    request = access.get_request(http.user, request_id)
    forbid(access.why_not_decide(http.user, request))
    queue = Listing(http, access.inbox(http.user), RequestFilter).checked()
    if request.status != Status.PENDING and http.method != "POST":
        return redirect("request", request.id)
    decided = request.subject.requests.filter(decided_at__isnull=False).order_by("-decided_at")
    overview, others = with_requests(request.subject, decided.values("id")[:PAST_DECISIONS])
    form = DecisionForm(overview, http.POST.dict(), request)
    if http.method == "POST" and not http.htmx:
        try:
            messages.success(http, _decide(http, form).format(profile=request.subject.title))
            following = _following(queue, request)
            route, args = ("decision", [following.id]) if following else ("inbox", [])
            return redirect(reverse(route, args=args, query=http.GET))
        except (Invalid, Conflict) as error:
            request = access.get_request(http.user, request_id)  # Someone else may just have changed it.
            form = DecisionForm(overview_of(request.subject), http.POST.dict(), request)
            form.refuse(error)
    decision = Decision(form)
    context: dict[str, Any] = {"item": request, "subject": request.subject, "form": form, "decision": decision}
    if http.htmx:
        return render(http, "web/decision/echo.html", context)
    past = [each for each in others if each.decided_at and each != request]
    undoing = Q(action="request.edited", before__has_key="endorsed_by")
    said = visible_events(http.user).filter(
        undoing | Q(action__in=["request.commented", "request.questioned", "request.endorsed"]) & ~Q(comment=""),
        request=request.id,
    )
    context |= {
        "following": _following(queue, request),
        "clusters": [decision.cluster] if decision.cluster else [],
        "named_approvers": _named_approvers(),
        "comments": list(said)[::-1],
        "circumstances": actions.circumstances(request, form.overview),
        "past": sorted(past, key=attrgetter("decided_at"), reverse=True)[:PAST_DECISIONS],
        "activity": cache(lambda: activity_of(request.subject)),
    }
    return render(http, part(request.subject, "decision/page.html"), context, status=form.status)


def _decide(http: SignedIn, form: DecisionForm) -> str:
    request, comment = form.request, http.POST.get("comment", "")
    if http.POST.get("verdict") == "ask":
        actions.ask(request.id, actor=http.user, version=version_seen(http), comment=comment)
        return _("Asked your question about {profile}. The request returns to the inbox with the answer.")
    if not _approving(http):
        actions.deny(request.id, actor=http.user, version=version_seen(http), comment=comment)
        return _("Denied the request for {profile}.")
    if form.errors:
        raise Invalid({})
    if "as_first" in http.POST and not Decision(form).needs_two:
        raise Conflict(_("This needs only one approver now, so yours would be the final approval."))
    terms: dict[str, Any] = form.arguments | {"seen": http.POST.get("seen")}
    if not actions.approve(request.id, actor=http.user, version=version_seen(http), comment=comment, **terms).live:
        return _("Gave the first of two approvals for {profile}.")
    return _("Approved the request for {profile}.")


def _named_approvers() -> list[str]:
    """To suggest. Those who approve through a group can be typed."""
    holders = [site().roles.get("approver"), site().roles.get("admin"), *site().limited_approvers]
    holders += [pool.approvers for pool in site().pools.values()]
    return sorted({email for each in holders if each for email in each.users})


@require_POST
@acts_every_time
def assign(http: SignedIn, request_id: UUID) -> HttpResponse:
    assignee = http.user.email if "take" in http.POST else http.POST.get("assignee", "")
    try:
        assignee = actions.assign(request_id, actor=http.user, assignee=assignee).assignee
        done = _("Assigned to {who}.").format(who=assignee) if assignee else _("It is assigned to nobody.")
        messages.success(http, done)
    except (Invalid, Conflict) as error:
        messages.warning(http, _("Not assigned. {why}").format(why=error.message))
    return redirect(reverse("decision", args=[request_id], query=http.GET))


def _following(queue: QuerySet[Request], request: Request) -> Request | None:
    """The next oldest; after the newest, back to any that were skipped."""
    others = queue.exclude(id=request.id).select_related(None).only("id")
    return others.filter(created_at__gte=request.created_at).first() or others.first()
