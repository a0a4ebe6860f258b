"""Who held what over a period: the enforced limit and its use, each summed over time, and what that cost."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from typing import Any, Literal

from django.db.models import OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Least
from django.http import StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals import access
from apps.audit.export import attachment, csv_lines
from apps.clusters.models import Outage, Subject
from apps.clusters.reads import cluster_states
from apps.insights import metering
from apps.insights.capacity import MONTH
from apps.insights.metering import TICK
from quotaportal import database
from quotaportal.core.errors import Invalid
from quotaportal.core.values.quantity import Quantity
from quotaportal.siteconfig import site

from .models import LimitRecord

By = Literal["profile", "pool"]
COLUMNS = ("name", "cluster", "resource", "limit_hours", "used_hours", "cost")
PLACES = 6
MOST_GAPS = 100


@dataclass(frozen=True)
class Period:
    since: datetime
    until: datetime

    @classmethod
    def of(cls, since: datetime | None, until: datetime | None) -> "Period":
        """By default this month so far, in the current time zone. Nothing is summed beyond now."""
        now = timezone.now()
        since = since or cls.month_of(min(until - TICK, now) if until else now).since
        if until and until <= since:
            raise Invalid({"until": _("The end must come after the start.")})
        if since > now:
            raise Invalid({"since": _("This is yet to come. Choose a time that has passed.")})
        return cls(since, min(until or now, now))

    @classmethod
    def month_of(cls, moment: datetime) -> "Period":
        first = timezone.localtime(moment).replace(day=1, hour=0, minute=0, second=0, microsecond=0, fold=0)
        return cls(first, (first + timedelta(days=32)).replace(day=1))

    @classmethod
    def last_month(cls) -> "Period":
        return cls.month_of(cls.month_of(timezone.now()).since - timedelta(days=1))


@dataclass
class Row:
    """One resource of one namespace or pool. Its sums are in thousandths times microseconds."""

    name: str
    cluster: str
    resource: str
    limit: int = 0
    above_default: int = 0
    used: int = 0

    @property
    def limit_hours(self) -> Decimal:
        return self._hours(self.limit)

    @property
    def used_hours(self) -> Decimal:
        return self._hours(self.used)

    @property
    def cost(self) -> Decimal | None:
        price = site().prices.get(self.resource)
        return None if price is None else _decimal(price * Fraction(self.above_default, 1000 * (MONTH // TICK)))

    def _hours(self, summed: int) -> Decimal:
        return _decimal(Fraction(summed, site().price_unit(self.resource).milli * (timedelta(hours=1) // TICK)))

    def add(self, other: "Row") -> None:
        self.limit += other.limit
        self.above_default += other.above_default
        self.used += other.used

    def as_text(self) -> dict[str, str | None]:
        values = {column: getattr(self, column) for column in COLUMNS}
        return {
            name: f"{value.normalize():f}" if isinstance(value, Decimal) else value for name, value in values.items()
        }


def _decimal(value: Fraction) -> Decimal:
    return Decimal(round(value * 10**PLACES)).scaleb(-PLACES)


@dataclass(frozen=True)
class Gap:
    cluster: str
    since: datetime
    until: datetime
    # Before the record of use begins, or while no watcher saw the cluster.
    code: Literal["not-recorded", "not-watched"]


@dataclass
class Showback:
    period: Period
    rows: list[Row]  # By name, and then in the catalog's order.
    clusters: set[str]
    recorded: bool  # Whether the period has any figure, even of a resource that was left out.

    @property
    def gaps(self) -> list[Gap]:
        """Two queries."""
        since, until, found = self.period.since, self.period.until, list[Gap]()
        for name, state in cluster_states().items():
            found.append(Gap(name, since, state.metered_since or until, "not-recorded"))
            found += [Gap(name, state.synced_at, until, "not-watched")] if state.synced_at and state.stale else []
        outages = Outage.objects.filter(cluster__in=self.clusters, since__lt=until, until__gt=since).order_by("since")
        found += [Gap(each.cluster, each.since, each.until, "not-watched") for each in outages[:MOST_GAPS]]
        within = (Gap(each.cluster, max(each.since, since), min(each.until, until), each.code) for each in found)
        shown = (each for each in within if each.since < each.until and each.cluster in self.clusters)
        return sorted(shown, key=lambda each: (each.cluster, each.since))

    def download(self) -> StreamingHttpResponse:
        first, last = (f"{timezone.localtime(each):%Y-%m-%d}" for each in (self.period.since, self.period.until - TICK))
        return attachment(csv_lines(COLUMNS, map(Row.as_text, self.rows)), f"showback-{first}-to-{last}", "csv")


def showback(
    user: User, period: Period, by: By = "profile", keys: Collection[str] | None = None, **only: str | None
) -> Showback:
    """Two queries. A pool is its present members, and those that were when deleted.

    `keys` narrows it to some resources, which is quicker, and `only` narrows it by column.
    """
    subjects, pools = access.accountable_profiles(user), access.accountable_pools(user) if by == "pool" else []
    subjects = subjects.filter(cluster=only["cluster"]) if only.get("cluster") else subjects
    subjects = subjects.filter(name=only["name"]) if only.get("name") and by == "profile" else subjects
    rows, clusters = dict[tuple[str, str, str], Row](), set()
    with database.timeout(database.background_seconds()):  # A year of a large fleet is far more than other pages read.
        summed = list(_sums(subjects.exclude(deleted_at__lte=period.since), period, keys))
    for name, cluster, labels, sums in summed:
        clusters.add(cluster)
        in_pools = [
            each.name for each in pools if each.cluster == cluster and each.config.members.include(name, labels)
        ]
        for owner in in_pools if by == "pool" else [name]:
            for key, each in (sums or {}).items():
                rows.setdefault((owner, cluster, key), Row(owner, cluster, key)).add(each)
    order = {key: number for number, key in enumerate(site().catalog.resources)}
    chosen = [
        row
        for row in rows.values()
        if (row.limit or row.used) and all(getattr(row, column) == value for column, value in only.items() if value)
    ]
    chosen.sort(key=lambda row: (row.name, row.cluster, order.get(row.resource, len(order)), row.resource))
    return Showback(period, chosen, clusters, any(sums is not None for *_subject, sums in summed))


def _sums(
    subjects: QuerySet[Subject], period: Period, keys: Collection[str] | None
) -> Iterator[tuple[str, str, dict[str, str], dict[str, Row] | None]]:
    """Each subject's name, cluster, labels and sums. None if nothing was recorded of it by the period's end."""
    since, until = (each.astimezone(UTC) for each in (period.since, period.until))
    later = defaultdict(list)
    records = LimitRecord.objects.filter(subject__in=subjects, at__gt=since, at__lt=until).order_by("at", "id")
    for pk, at, entries in records.values_list("subject", "at", "entries"):
        later[pk].append((at, entries))
    opening = Subquery(LimitRecord.objects.filter(subject=OuterRef("pk"), at__lte=since).values("entries")[:1])
    readings = metering.reading_at(since), metering.reading_at(Least(OuterRef("deleted_at"), Value(until)))
    columns = ("pk", "name", "cluster", "data__labels", "deleted_at")
    for pk, name, cluster, labels, deleted_at, entries, first, last in subjects.values_list(
        *columns, opening, *readings
    ):
        end = min(deleted_at or until, until)
        steps = [(since, entries or {}), *(each for each in later[pk] if each[0] < end), (end, {})]
        sums = _limits_summed((at, _narrowed(limits, keys)) for at, limits in steps)
        before = metering.summed_until(first, since)
        for key, total in _narrowed(metering.summed_until(last, end), keys).items():
            sums[key].used = max(total - before.get(key, 0), 0)
        yield name, cluster, labels or {}, sums if entries or later[pk] or last else None


def _narrowed(by_key: dict[str, Any], keys: Collection[str] | None) -> dict[str, Any]:
    return by_key if keys is None else {key: by_key[key] for key in keys if key in by_key}


def _limits_summed(records: Iterable[tuple[datetime, dict[str, Any]]]) -> dict[str, Row]:
    """A limit that was the default at its time costs nothing, whatever the default is today."""
    sums, catalog = defaultdict[str, Row](lambda: Row("", "", "")), site().catalog
    for (start, entries), (end, _next) in pairwise(records):
        ticks = (end - start) // TICK
        for key, entry in entries.items():
            hard = Quantity.parse(entry["hard"]).milli
            sums[key].limit += hard * ticks
            if entry["source"] != "default":
                sums[key].above_default += max(hard - catalog[key].default.milli, 0) * ticks
    return sums


def after(last: datetime | None) -> datetime | None:
    """A date given as the end stands for its last moment, and a period ends just after that."""
    return last + TICK if last and last.time() == time.max else last
