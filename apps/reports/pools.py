"""What each pool holds, now and over any period, and who holds it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import Case, DecimalField, F, OuterRef, Q, QuerySet, Sum, Value, When
from django.db.models.fields.json import KeyTransform
from django.db.models.functions import Least
from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.access import in_pool, visible_profiles
from apps.approvals.models import LIVE, WAITING, GrantedAmount, Holding, Request
from apps.approvals.overview import overviews
from apps.approvals.pools import holdings, waiting
from apps.approvals.pools.holdings import Place, Shares
from apps.clusters.reads import live_profiles
from quotaportal.core.values.catalog import Resource
from quotaportal.core.values.pools import Level
from quotaportal.core.values.quantity import ZERO, Quantity
from quotaportal.siteconfig import site
from quotaportal.siteconfig.sections import Pool

from .models import LimitRecord


@dataclass(frozen=True)
class Held:
    """One resource of a pool, now or for one period."""

    resource: Resource
    limit: Quantity
    held: Quantity
    overstay: Quantity = ZERO  # What members use above their limits. Now, it is part of `held`.
    since: datetime | None = None
    until: datetime | None = None

    @property
    def free(self) -> Quantity:
        return max(self.limit - self.held, ZERO)

    @property
    def overdrawn(self) -> bool:
        """A lowered limit, a new member or a label set outside can do this. Nobody is cut for it."""
        return self.held - self.overstay > self.limit


def _held(
    place: Place, held: int, overstay: int = 0, since: datetime | None = None, until: datetime | None = None
) -> Held:
    limit = place.pool.limits[place.key]
    amounts = (Quantity(each, limit.binary) for each in (held, overstay))
    return Held(site().catalog[place.key], limit, next(amounts), next(amounts), since, until)


def held_now(pools: Collection[Pool], known: Shares | None = None) -> dict[Pool, dict[str, Held]]:
    """A grant that waits for a handover holds nothing yet: the pods in its way do. At most three queries."""
    now, found = timezone.now(), defaultdict[Pool, dict[str, Held]](dict)
    shares = known or waiting.shares(holdings.places_in(pools), now + timedelta(minutes=1))
    now, overstayed = timezone.now(), {place.pool.cluster for place, share in shares.items() if share.overstay}
    due = Request.objects.filter(WAITING, starts_at__lte=now, subject__cluster__in=overstayed)
    not_started: dict[Place, int] = defaultdict(int)
    for overview in overviews(each.subject for each in due.select_related("subject__ledger")).values():
        for place in holdings.places_of(overview):
            started = holdings.level_of(overview, place, overview.grants)
            not_started[place] += holdings.level_of(overview, place).at(now) - started.at(now)
    for place, share in shares.items():
        found[place.pool][place.key] = _held(
            place, share.held.at(now) - not_started[place] + share.overstay, share.overstay
        )
    return found


def overdrafts(shares: Shares) -> dict[Place, Held]:
    """The first period in which each is promised beyond its limit. Its `since` is None if that is now."""
    now, found = timezone.now(), {}
    for place, share in shares.items():
        if not place.pool.is_budget and max(share.held.values) > share.limit:
            for start, end, held in share.held.periods(now):
                if held > share.limit:
                    found[place] = _held(place, held, 0, start if start > now else None, end)
                    break
    return found


def peaks(level: Level, since: datetime, until: datetime, most: int) -> list[tuple[datetime, datetime, int]]:
    """A level's periods or, if it has more than `most`, its peak in that many equal parts."""
    if bisect_left(level.times, until) - bisect_right(level.times, since) >= most:
        edges = [since + (until - since) * part / most for part in range(most + 1)]
        level = Level((start, level.peak(start, end)) for start, end in pairwise(edges))
    return [(start, end or until, held) for start, end, held in level.periods(since, until)]


def outline(place: Place, level: Level, since: datetime, until: datetime, most: int) -> list[Held]:
    return [_held(place, held, 0, start, end) for start, end, held in peaks(level, since, until, most)]


def _rows(place: Place) -> QuerySet[Holding]:
    return Holding.objects.filter(cluster=place.pool.cluster, pool=place.pool.name, key=place.key)


def defaults(place: Place) -> int:
    """What its members hold by the site's default alone. One query."""
    each = Value(place.counted(site().catalog[place.key].default), DecimalField())
    return int(_rows(place).filter(at=holdings.ALWAYS).aggregate(all=Sum(Least("change", each)))["all"] or 0)


def overstayers(user: User, place: Place, most: int) -> list[tuple[str, Quantity]]:
    """Of the members that the user sees, those furthest above their limits, by name. One query."""
    rows = _rows(place).filter(at__lte=timezone.now(), subject__in=visible_profiles(user)).exclude(overstay=0)
    sums = rows.values_list("subject__name").annotate(over=Sum("overstay")).filter(over__gt=0)
    binary = place.pool.limits[place.key].binary
    return [(name, Quantity(int(over), binary)) for name, over in sums.order_by("-over", "subject__name")[:most]]


class Bookings:
    """The grants on one resource of a pool from now until then, and its whole waiting list."""

    def __init__(self, user: User, place: Place, until: datetime) -> None:
        members = live_profiles().filter(in_pool(place.pool))
        grants = Request.objects.filter(subject__in=members, status__in=LIVE, granted__has_key=place.key)
        queue = list(grants.filter(WAITING).order_by("decided_at", "id").values_list("pk", "starts_at"))
        self.turns = {pk: turn for turn, (pk, _start) in enumerate(queue, 1)}
        self.dateless = sum(start is None for _pk, start in queue)
        seen = Q() if user.sees_everything or place.pool in user.pools else Q(subject__in=visible_profiles(user))
        given = GrantedAmount.objects.filter(request=OuterRef("pk"), key=place.key).order_by("during")
        # Those that the user sees: who waits, in order of approval, and then the others, as they end.
        self.rows = (
            grants.filter(seen, WAITING | Q(starts_at__lt=until) | Q(started_at__isnull=False))
            .only("status", "starts_at", "started_at", "expires_at", "booked_length", "delayed_at", "granted")
            .annotate(
                name=F("subject__name"),
                amounts_given=ArraySubquery(given.values("amount")),
                periods_given=ArraySubquery(given.values("during")),
            )
            .order_by(Case(When(WAITING, then="decided_at")), "expires_at", "id")
        )


def periods(place: Place, since: datetime | None, until: datetime | None) -> list[Held]:
    """What is promised from now on, and before now what quotas enforced. Overstay is not in it: it has no known end."""
    now = timezone.now()
    since = since or now
    past = _past(place, since).periods(since, now) if since < now else ()
    coming = waiting.shares([place], until)[place].held.periods(now) if until is None or until > now else ()
    level = Level((start, held) for start, _end, held in (*past, *coming))
    return [_held(place, held, 0, start, end) for start, end, held in level.periods(since, until)]


def _past(place: Place, since: datetime) -> Level:
    """Of its present members, and those deleted since. Two queries."""
    records = LimitRecord.objects.filter(in_pool(place.pool, "subject__")).exclude(subject__deleted_at__lte=since)
    rows = records.values_list("subject", "at", KeyTransform(place.key, "entries"), F("subject__deleted_at"))
    opening = rows.filter(at__lte=since).order_by("subject", "-at", "-id").distinct("subject")
    changes, last, deleted = defaultdict[datetime, int](int), dict[int, int](), {}
    for pk, at, entry, deleted[pk] in (*opening, *rows.filter(at__gt=since).order_by("at", "id")):
        counts = entry and (place.pool.config.counts == "limits" or entry["source"] == "grant")
        held = place.counted(Quantity.parse(entry["hard"])) if counts else 0
        changes[max(at, since)] += held - last.get(pk, 0)
        last[pk] = held
    for pk, at in deleted.items():
        if at:
            changes[at] -= last[pk]
    moments = sorted(changes)
    return Level(zip(moments, accumulate(map(changes.__getitem__, moments)), strict=True))
