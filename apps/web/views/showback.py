"""Hours and cost over a period, for one resource at a time, and all of them as CSV."""

from collections import defaultdict
from decimal import Decimal
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_safe

from apps.accounts.models import User
from apps.approvals.access import accountable_pools
from apps.audit.filters import MomentField
from apps.insights.metering import TICK
from apps.reports import showback
from apps.reports.showback import Period, Row, Showback
from apps.web.forms.base import Form
from apps.web.forms.listing import PAGE_SIZE, resource_choices
from quotaportal.core.errors import Invalid
from quotaportal.core.values.quantity import Quantity
from quotaportal.siteconfig import GPU, site

from .base import SignedIn


class ShowbackForm(Form):
    since = MomentField(label=_("From"), widget=forms.TextInput({"type": "date"}))
    until = MomentField(label=_("To the end of"), widget=forms.TextInput({"type": "date"}), whole_day=True)
    by = forms.ChoiceField(label=_("By"), choices=[("profile", _("Namespace")), ("pool", _("Pool"))])
    resource = forms.ChoiceField(label=_("Resource"))

    def __init__(self, user: User, query: dict[str, Any]) -> None:
        usual = days_of(Period.of(None, None)) | {"by": "profile", "resource": GPU}
        super().__init__(usual | {name: value for name, value in query.items() if value})
        self.user = user
        self.offer("resource", list(resource_choices()))
        if not accountable_pools(user):
            del self.fields["by"]

    def chosen(self, *, whole: bool) -> Showback:
        """Unless it is to be `whole`, only what the page shows: one resource, and the cost of all."""
        if not self.is_valid():
            raise Invalid({name: " ".join(map(str, errors)) for name, errors in self.errors.items()})
        period = Period.of(self.cleaned_data["since"], showback.after(self.cleaned_data["until"]))
        keys = None if whole else {self.cleaned_data["resource"], *site().prices}
        return showback.showback(self.user, period, self.cleaned_data.get("by", "profile"), keys)


def days_of(period: Period) -> dict[str, str]:
    first, last = (f"{timezone.localtime(each):%Y-%m-%d}" for each in (period.since, period.until - TICK))
    return {"since": first, "until": last}


@require_safe
def page(http: SignedIn) -> HttpResponse:
    form = ShowbackForm(http.user, http.GET.dict())
    context: dict[str, Any] = {"form": form, "last_month": days_of(Period.last_month())}
    with form.showing_refusal():
        found = form.chosen(whole=False)
        context |= _table(found, form.cleaned_data["resource"], http.GET.get("page"))
    return render(http, "web/showback.html", context, status=form.status)


def _table(found: Showback, key: str, number: str | None) -> dict[str, Any]:
    """Those that held the most without using it come first."""
    rows = sorted((row for row in found.rows if row.resource == key), key=lambda row: row.used - row.limit)
    top = max((max(row.limit, row.used) for row in rows), default=1)
    total, costs = Row("", "", key), defaultdict[tuple[str, str], Decimal](Decimal)
    for row in rows:
        total.add(row)
    for row in (each for each in found.rows if each.above_default):
        costs[row.name, row.cluster] += row.cost or 0
    shown = Paginator(rows, PAGE_SIZE).get_page(number)
    return {
        "found": found,
        "listing": {"page": shown},
        "rows": [(row, row.limit * 100 / top, row.used * 100 / top, costs[row.name, row.cluster]) for row in shown],
        "total": total,
        "cost_of_all": sum(costs.values(), Decimal()),
        "others_cost": any(costs[each] for each in costs.keys() - {(row.name, row.cluster) for row in rows}),
        "unit": site().catalog[key].show(unit) if (unit := site().price_unit(key)) != Quantity.of(1) else None,
        "currency": site().currency if site().prices else None,
        "priced": bool(site().prices),
    }


@require_safe
def export(http: SignedIn) -> StreamingHttpResponse:
    return ShowbackForm(http.user, http.GET.dict()).chosen(whole=True).download()
