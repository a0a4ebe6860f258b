"""Whether workloads will fit a quota, and what a pasted refusal means.

The commands print the same JSON, which the core builds, so the answers here only describe it for the schema.
"""

import json
from typing import Any, get_args

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.serializers import BooleanField, CharField, ChoiceField, IntegerField, ListField

from apps.accounts.models import Scope, User
from apps.api.answers import Answer, Quantities
from apps.api.bodies import Body
from apps.api.route import Route, operation
from apps.approvals.access import cluster_with, get_profile, namesakes
from apps.approvals.overview import overview_of
from apps.approvals.reads import suggestions
from apps.clusters.models import Subject
from apps.insights import fitting
from apps.insights.running import activity_of
from apps.insights.turns import turn
from quotaportal.core.fit import report
from quotaportal.core.fit.admission import Stop
from quotaportal.core.fit.refusals import KINDS, find_refusals

from .requests import NamedProfile

_OBJECT = {"type": "object", "additionalProperties": {}}


class QuotaKey(Answer):
    quota = CharField()
    resource = CharField()


class Charge(QuotaKey):
    hard = CharField()
    used = CharField()
    held = CharField(help_text="The part of `used` that is this workload as it runs now, which `asked` replaces.")
    each = CharField(help_text="By one replica.")
    asked = CharField(help_text="By the whole workload.")


class NeedSerializer(Answer):
    resource = CharField()
    hard = CharField()
    needed = CharField(help_text="The smallest hard value that is enough.")


class QuotaNeed(NeedSerializer):
    namespace = CharField()
    quota = CharField()


class RolloutSerializer(Answer):
    extra_replicas = IntegerField()
    extra = Quantities()
    fits = BooleanField()
    needed = QuotaNeed(many=True)
    message = CharField()


class Named(Answer):
    kind = CharField()
    namespace = CharField()
    name = CharField()


class NotCounted(Named):
    reason = CharField()
    may_make_pods = BooleanField(help_text="If so, `fits` is false.")


class WorkloadSerializer(Named):
    replicas = IntegerField()
    running = BooleanField(help_text="A workload of this kind and name is there already, and this replaces it.")
    max_replicas = IntegerField(allow_null=True, help_text="How many of this alone would fit. Null: no bound.")
    stopped_by = ChoiceField(get_args(Stop), allow_null=True)
    blocked_by = QuotaKey(many=True)
    message = CharField()
    charges = Charge(many=True)
    rollout = RolloutSerializer(allow_null=True)


class SuggestionSerializer(Answer):
    resources = Quantities(help_text="Tidy new totals, ready for `POST requests/`.")
    notes = ListField(child=CharField(), help_text="What a request would not cure, and what would.")


class FitInCluster(Answer):
    cluster = CharField()
    fits = BooleanField()
    workloads = WorkloadSerializer(many=True)
    needed = QuotaNeed(many=True)


class Compared(FitInCluster):
    stale = BooleanField(help_text="The cluster is as the portal last saw it.")
    message = CharField()


class Fit(FitInCluster):
    clusters = Compared(many=True, help_text="This one first, then each other in which you see a Profile of this name.")
    fits_until = serializers.DateTimeField(allow_null=True, help_text="When a grant that the fit depends on ends.")
    not_counted = NotCounted(many=True)
    free = Named(many=True, help_text="Objects that start no pods, and that no quota counts.")
    assumptions = ListField(child=CharField())
    warnings = ListField(child=CharField(), help_text="Of overrides that match nothing, or are shadowed.")
    suggestion = SuggestionSerializer()


class QuotaRefusal(Answer):
    kind = ChoiceField(KINDS)
    quota = CharField(allow_null=True)
    needed = NeedSerializer(many=True)
    advice = CharField()


class ProfileSuggestion(SuggestionSerializer):
    cluster = CharField()
    profile = CharField()


class Explanation(Answer):
    refusals = QuotaRefusal(many=True)
    suggestion = ProfileSuggestion(allow_null=True, help_text="Null unless it is clear which Profile is meant.")


@extend_schema_field({"type": "string"})
class Pasted(serializers.Field[Any, Any, Any, Any]):
    """Text that is never stored, so it may be long and hold null characters."""

    default_error_messages = {"invalid": _("Give this as a string.")}

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return data


@extend_schema_field({"oneOf": [{"type": "string"}, _OBJECT, {"type": "array", "items": _OBJECT}]})
class Manifests(Pasted):
    default_error_messages = {
        "invalid": _("Give YAML or JSON text, an object, or a list of objects."),
        "deep": _("This is nested too deeply."),
    }

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, dict | list):
            return super().to_internal_value(data)
        try:
            return json.dumps(data, default=lambda number: number.text, ensure_ascii=False)
        except RecursionError:
            self.fail("deep")


class Workloads(NamedProfile, Body):
    manifest = Manifests(help_text="Every object is taken to be in the Profile's namespace.")
    overrides = Manifests(
        required=False, help_text="Laid over it first: a KnativeServing or KnativeEventing, or its resources list."
    )
    running = BooleanField(
        default=False, help_text="They run already, and their pods restart: the rolling update must fit."
    )


class Paste(Body):
    text = Pasted(help_text="Anything that holds a refusal: kubectl's output, a log, a stack trace, an event.")


@operation("Predict whether workloads fit a Profile's namespace", Scope.READ, request=Workloads, responses=Fit)
def will_it_fit(route: Route) -> Response:
    profile = NamedProfile(data=route.sent)  # Read first, so that a hidden Profile is a 404 whatever else is wrong.
    named = profile.validated_data if profile.is_valid() else route.read(Workloads)
    cluster = named.get("cluster") or cluster_with(route.user, named["profile"])
    subject = get_profile(route.user, cluster, named["profile"])
    with turn(route.user.pk):
        return Response(_fit(route.user, subject, route.read(Workloads)))


def _fit(user: User, subject: Subject, sent: dict[str, Any]) -> dict[str, Any]:
    manifests = fitting.read_workloads(sent["manifest"])
    warnings = fitting.override(manifests, sent.get("overrides", ""))
    others = namesakes(user, subject)
    estimate, places = fitting.compare(subject, others, manifests, running=sent["running"])
    overview = overview_of(subject)
    suggestion = suggestions.for_estimate(overview, estimate, places[0].activity)
    fall = suggestions.first_fall(overview, estimate) if estimate.fits else None
    until = serializers.DateTimeField().to_representation(fall[1].at) if fall else None
    more = {"suggestion": suggestion.as_json(), "warnings": warnings, "clusters": list(map(_compared, places))}
    return report.as_json(estimate) | {"cluster": subject.cluster, "fits_until": until} | more


def _compared(place: fitting.Place) -> dict[str, Any]:
    found = report.as_json(place.estimate) if place.estimate else {"fits": False, "workloads": [], "needed": []}
    told = {"cluster": place.subject.cluster, "stale": place.stale, "message": place.message}
    return told | {field: found[field] for field in ("fits", "workloads", "needed")}


@operation("Find quota refusals in any text", Scope.READ, request=Paste, responses=Explanation)
def explain(route: Route) -> Response:
    text = route.read(Paste)["text"]
    with turn(route.user.pk):
        refusals, suggestion = find_refusals(text), None
        if refusals and (subject := suggestions.profile_meant(route.user, text, refusals)):
            found = suggestions.for_refusals(overview_of(subject), refusals, activity_of(subject), text)
            suggestion = {"cluster": subject.cluster, "profile": subject.name} | found.as_json()
        return Response({"refusals": [refusal.as_json() for refusal in refusals], "suggestion": suggestion})
