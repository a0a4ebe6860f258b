from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from apps.audit.export import download
from apps.audit.filters import EventFilter
from apps.clusters.access import listed_events
from apps.web.http import SignedIn
from apps.web.listing import Listing
from apps.web.sentences import WORDINGS
from quotaportal.siteconfig import site


@require_safe
def audit(http: SignedIn) -> HttpResponse:
    listing = Listing(http, listed_events(http.user), EventFilter)
    actions = [
        (action, wording.title)
        for action, wording in WORDINGS.items()
        if site().resizes or not action.startswith("override.")
    ]
    controls = listing.controls(
        {"profile": "text", "actor": "text", "action": actions, "since": "date", "until": "date"}
    )
    return render(http, "web/audit.html", {"listing": listing, "controls": controls}, status=listing.status)


@require_safe
def export(http: SignedIn, extension: str) -> StreamingHttpResponse:
    return download(Listing(http, listed_events(http.user), EventFilter).checked(), extension)
