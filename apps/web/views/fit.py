"""Will it fit? And what does this error mean? Both only read, and take a POST because their input is long."""

from contextlib import ExitStack
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from apps.approvals.access import namesakes, role_in
from apps.approvals.overview import overview_of
from apps.approvals.reads import suggestions
from apps.clusters.models import Subject
from apps.insights import fitting
from apps.insights.running import activity_of
from apps.insights.turns import turn
from apps.web.forms.fit import FitForm, PasteForm
from apps.web.presenters.offers import Offer, excerpt, pending_in
from apps.web.views.repeats import acts_every_time
from quotaportal.core.fit.refusals import find_refusals

from .base import SignedIn, form_page, posted, profile_at


@acts_every_time
@form_page
def fit(http: SignedIn, cluster: str = "", name: str = "") -> HttpResponse:
    subject = profile_at(http, cluster, name) if name else None
    form = FitForm(posted(http), http.FILES.get("upload"))
    if subject:
        del form.fields["namespace"]
    context = {"form": form, "subject": subject, "has_namespace": subject or form.offer_namespaces(http.user)}
    with ExitStack() as until_rendered:
        if form.is_valid():
            with form.showing_refusal():
                until_rendered.enter_context(turn(http.user.pk))
                context |= _result(http, subject or form.cleaned_data["namespace"], form)
        return render(http, "web/fit/page.html", context, status=form.status)


def _result(http: SignedIn, subject: Subject, form: FitForm) -> dict[str, Any]:
    manifests = form.workloads()
    warnings = [] if form.by_size else fitting.override(manifests, form.cleaned_data["overrides"] or "")
    running = form.cleaned_data["running"] and not form.by_size
    others, unchecked = namesakes(http.user, subject), set[str]()
    estimate, places = fitting.compare(subject, others, manifests, running=running)
    if form.by_size and estimate.answers[0].stopped_by == "must-specify":  # Answer about the amounts that were given.
        unchecked = form.left_blank
        estimate, places = fitting.compare(subject, others, manifests, unchecked=unchecked)
    overview, role, pending = overview_of(subject), role_in(http.user, subject), pending_in([subject.pk])
    offer, roomier = (
        Offer(
            overview,
            suggestions.for_estimate(overview, estimate, places[0].activity, with_rollout=rolling),
            role,
            pending,
        )
        for rolling in (False, True)
    )
    roomier.suggestion.notes = [note for note in roomier.suggestion.notes if note not in offer.suggestion.notes]
    differs = roomier.suggestion.notes or roomier.suggestion.amounts != offer.suggestion.amounts
    return {
        "estimate": estimate,
        "places": places,
        "unchecked": unchecked,
        "warnings": warnings,
        "offer": offer,
        "rollout_offer": roomier if differs else None,
    }


@acts_every_time
@form_page
def explain(http: SignedIn) -> HttpResponse:
    form = PasteForm(posted(http))
    context: dict[str, Any] = {"form": form, "has_namespace": form.offer_namespaces(http.user)}
    if text := http.POST.get("text", ""):
        with form.showing_refusal(), turn(http.user.pk):
            context |= _explanation(http, form, text)
    return render(http, "web/fit/explain.html", context, status=form.status)


def _explanation(http: SignedIn, form: PasteForm, text: str) -> dict[str, Any]:
    refusals = find_refusals(text)
    context: dict[str, Any] = {"refusals": refusals}
    if form.is_valid() and not refusals:
        message = _(
            "There is no quota refusal in this text. One says “exceeded quota”, “failed quota”, "
            "“insufficient quota” or “usage per”. "
            "For a Deployment or a Job, look in the output of “kubectl get events”. "
            "A pod that exists but stays Pending was not refused: it waits for a node."
        )
        form.add_error("text", message)
    if form.is_valid():
        subject = suggestions.profile_meant(http.user, text, refusals, form.cleaned_data["namespace"])
        if subject:
            overview, role = overview_of(subject), role_in(http.user, subject)
            suggestion = suggestions.for_refusals(overview, refusals, activity_of(subject), text)
            context["offer"] = Offer(overview, suggestion, role, pending_in([subject.pk]), excerpt(text, refusals))
    return context
