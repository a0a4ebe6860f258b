"""The filters that pages and routes share. A value that is not understood is an error, never "everything"."""

from collections.abc import Callable
from typing import Any

import django_filters
from django.contrib.postgres.expressions import ArraySubquery
from django.core.exceptions import ValidationError
from django.db.models import BooleanField, F, Func, Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.approvals.models import LIVE, Request, Status, under_review
from apps.approvals.overview import NEAR_LIMIT
from apps.audit.filters import EventFilter, IdentityFilter, NameFilter
from apps.audit.models import COMMENTED, Event, words_in, words_of
from apps.clusters.mirror import lacks_limit
from apps.clusters.models import Subject
from quotaportal.core.text import fold
from quotaportal.siteconfig import site

from .schedule import ENDING_SOON

FEW_NAMES = 200


class WordField(django_filters.fields.ChoiceField):
    """A choice, in any case and with any spaces around it."""

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.strip().lower())

    def validate(self, value: Any) -> None:
        if value and not self.valid_value(value):
            words = ", ".join(str(word) for word, _label in self.choices if word)
            raise ValidationError(_("Use one of: {words}.").format(words=words), "invalid_choice")


class WordFilter(django_filters.ChoiceFilter):
    field_class = WordField


class FlagFilter(WordFilter):
    def __init__(self, condition: Q | Callable[[], Q], **kwargs: Any) -> None:
        super().__init__(choices=[(word, word) for word in ("true", "false", "1", "0")], **kwargs)
        self.condition = condition

    def filter(self, rows: Any, value: str) -> Any:
        condition = self.condition() if callable(self.condition) else self.condition
        return rows.filter(condition if value in ("true", "1") else ~condition) if value else rows


class ClusterFilter(WordFilter):
    def __init__(self, field_name: str = "cluster") -> None:
        super().__init__(field_name, label=_("Cluster"), choices=lambda: [(name, name) for name in site().clusters])


def has_grant_ending_soon() -> Q:
    ending = Request.objects.filter(status__in=LIVE, expires_at__lte=timezone.now() + ENDING_SOON)
    return Q(pk__in=ending.values("subject"))


def awaits_adoption() -> Q:
    """As the workers last found. Adopting takes a Profile out at once."""
    waits = Q(ledger__data__problems__has_any_keys=["existing-quota", "site-change"])
    return waits & ~Q(ledger__data__contains={"quota": "adopting"}) | Q(ledger__data__has_key="held_token")


HAS_WARNING = Q(ledger__data__has_key="warnings")


class ClusterChoice(django_filters.FilterSet):
    """For an answer about one whole cluster. Its values are read, and filter nothing."""

    cluster = ClusterFilter()

    class Meta:
        model = Subject
        fields: list[str] = []


class ExportChoice(ClusterChoice):
    standing = FlagFilter(Q(), label=_("Leave out temporary grants"))


def _by_name_or_owner(profiles: Any, _name: str, text: str) -> Any:
    return profiles.filter(Q(name__contains=fold(text)) | Q(owner__contains=fold(text)))


class ProfileFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(label=_("Name or owner"), method=_by_name_or_owner)
    cluster = ClusterFilter()
    overridden = FlagFilter(Q(overridden=True), label=_("Overridden"))
    near_limit = FlagFilter(Q(fullness__gte=NEAR_LIMIT), label=_("Near a limit"))
    problem = FlagFilter(Q(ledger__troubled=True), label=_("Has a problem"))
    warning = FlagFilter(HAS_WARNING, label=_("Has a warning"))
    expiring = FlagFilter(has_grant_ending_soon, label=_("Has a grant that ends soon"))
    unlimited = django_filters.ChoiceFilter(
        label=_("Has no limit on"),
        choices=lambda: [(each.key, each.title) for each in site().catalog],
        method=lambda profiles, _name, key: profiles.filter(lacks_limit(key)),
    )


class TargetFilter(django_filters.FilterSet):
    search = NameFilter("name", "icontains", label=_("Name or kind"))
    cluster = ClusterFilter()
    namespace = django_filters.CharFilter("target_in", label=_("Namespace"))


class _LoggedNameFilter(NameFilter):
    """No index finds a part of a name in the log, so it is sought among the subjects, whose rows are never deleted.

    A part that many names have is in so many events that reading the log itself soon fills a page.
    """

    def filter(self, rows: Any, name: str) -> Any:
        if name:
            subjects = super().filter(Subject.objects.alias(profile=F("name")), name)
            if len(names := subjects.values_list("name", flat=True)[: FEW_NAMES + 1]) <= FEW_NAMES:
                return rows.filter(profile__in=list(names))
        return super().filter(rows, name)


class LogFilter(EventFilter):
    profile = _LoggedNameFilter(label=_("Profile"))


class _AnyOf(Func):
    """Gathers the matches first. For `IN`, PostgreSQL may go through every request to find a single one."""

    template, arg_joiner, output_field = "%(expressions)s)", " = ANY(", BooleanField()


def _by_words(requests: Any, _name: str, text: str) -> Any:
    words = words_in(text)
    comments = Event.objects.alias(words=words_of("comment")).filter(COMMENTED, words=words)
    reasons = Request.objects.alias(words=words_of("reason")).filter(words=words)
    matches = reasons.order_by().values("id").union(comments.order_by().values("request"))
    return requests.filter(_AnyOf(F("id"), ArraySubquery(matches)))


class AssigneeFilter(IdentityFilter):
    """An address, `me` or `none`."""

    parent: django_filters.FilterSet

    def filter(self, rows: Any, name: str) -> Any:
        words = {"me": self.parent.request.user.email, "none": ""}
        return rows.filter(assignee=words[name.lower()]) if name.lower() in words else super().filter(rows, name)


class RequestFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(label=_("Word in a reason or comment"), method=_by_words)
    status = WordFilter(label=_("Status"), choices=Status.choices)
    profile = NameFilter("subject__name", label=_("Profile"))
    cluster = ClusterFilter("subject__cluster")
    requester = IdentityFilter("requester__email", label=_("Requester"))
    resource = django_filters.CharFilter("requested", "has_key", label=_("Resource"))
    assignee = AssigneeFilter(label=_("Assigned to"))
    awaits_answer = FlagFilter(Q(awaits_answer=True), label=_("Waits for an answer"))
    review = FlagFilter(under_review, label=_("Under review"))
    batch = django_filters.UUIDFilter(label=_("Batch"))
