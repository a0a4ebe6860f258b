"""Measured use for people, and the ways to act on what is idle."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from urllib.parse import quote, urlencode

from django.db.models import F, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse
from django.utils.translation import gettext as _

from apps.accounts.hosts import link
from apps.accounts.models import User
from apps.accounts.times import length
from apps.clusters.kube.objects import GROUP
from apps.clusters.models import Cluster, Subject
from apps.insights.capacity import capacities, node_resource
from apps.insights.measured import WEEK, Measured, Reading, Use, measured_of, reading_of
from apps.reports.held_idle import ranked
from quotaportal.core.values.quantity import Quantity
from quotaportal.core.values.units import Unit

from . import display

PER_RESOURCE = 3


def rough(key: str, value: Quantity, like: Quantity | None = None) -> str:
    """A measured amount, without the digits that mean nothing. Sizes are rounded by `amount`."""
    if not Unit.of(key).is_bytes:
        value = Quantity(round(value.milli, -2 if value.milli >= 1000 else -1) or value.milli)
    return display.amount(key, value, like)


def coverage(use: Use) -> str:
    return _("the whole week") if use.seconds >= 0.99 * WEEK else length(max(use.covered, timedelta(minutes=1)))


def most_telling(measured: Measured | None, asked: Collection[str]) -> Use | None:
    """For one line beside a request: of the resources that it asks for, the least busy."""
    names = {node_resource(key) for key in asked}
    uses = [use for key, use in measured.resources.items() if node_resource(key) in names] if measured else []
    return min(uses, key=lambda use: use.percent_busy or 0, default=None)


def totals(cluster: Cluster) -> list[dict[str, Any]]:
    reading = reading_of(cluster) or Reading()
    return [
        {"key": key, "mean": Quantity(reading.means[key]), "reserved": each.used, "hard": each.granted}
        | {"unmeasured": Quantity(reading.unmeasured.get(key, 0))}
        for key, each in capacities(cluster).items()
        if key in reading.means
    ]


def largest_idle(user: User, profiles: QuerySet[Subject]) -> list[dict[str, Any]]:
    """Among these Profiles, the few of each resource that would free the most. One query."""
    rank = Window(RowNumber(), partition_by="key", order_by=[F("freed").desc(), "subject__name"])
    rows = ranked(user).filter(subject__in=profiles).annotate(rank=rank).filter(rank__lte=PER_RESOURCE)
    return [idle_row(each) for each in rows]


def idle_row(row: Any) -> dict[str, Any]:
    """`row` is one of `ranked`."""
    measured, grant = measured_of(row.subject), row.grant if row.grant and row.grant.live else None
    assert measured
    use = measured.resources[row.key]
    reclaim = row.may_reclaim and reverse("reclaim", args=[row.grant_id], query={row.key: row.reclaim_to})
    return {
        "subject": row.subject,
        "use": use,
        "freed": Quantity(int(row.freed)),
        "grant": grant,
        "reclaim": reclaim,
        "mail": _mail_to_owner(row.subject, use),
    }


def _mail_to_owner(subject: Subject, use: Use) -> str:
    """A draft in the reader's own mail program. Empty if only a group owns the namespace."""
    owners = [each for each in subject.owner.split(", ") if "@" in each and not each.startswith(GROUP)]
    if not (owners and use.reserved):
        return ""
    names = {"name": subject.name, "title": display.title(use.key), "percent": use.percent_busy}
    body = _(
        "{title}: the namespace {name} holds {amount}, and used {percent}% of that this week. "
        "Could you stop what you no longer need? This page lists what runs there: {link}"
    ).format(
        **names,
        amount=Unit.of(use.key).show(use.reserved),
        link=link("workloads", subject.cluster, subject.name),
    )
    draft = {"subject": _("{title} held and idle in {name}").format(**names), "body": body}
    return f"mailto:{','.join(quote(each, safe='@') for each in owners)}?{urlencode(draft, quote_via=quote)}"
