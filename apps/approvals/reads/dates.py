"""When a request runs, ran or would run. Pages, mail and the REST API all take its dates from here."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.times import length, short_time
from apps.approvals.models import Request, Status, Terms

PRECISION = timedelta(minutes=1)  # A form holds no seconds, so a date that passes through one may move this far.
Stage = Literal["planned", "running", "ended", "never"]


@dataclass(frozen=True)
class Dates:
    """A time that has passed is when the thing happened. A time to come is the plan that now holds."""

    stage: Stage
    start: datetime | None = None  # While it is planned, None means that it starts once it is approved.
    end: datetime | None = None
    lasts: timedelta | None = None  # In place of the end, until a length is granted.
    when_free: bool = False  # It has no date yet, and starts as soon as there is room.

    @property
    def missed(self) -> bool:
        """Whether the end came before it could start."""
        return self.stage == "planned" and self.end is not None and self.end <= timezone.now()

    @property
    def phrases(self) -> list[str]:
        """Such as `From …` and `For 7 days`. Empty for what starts at once and has no end."""
        phrases = []
        if self.stage == "planned" and self.start:
            phrases.append(_("From {time}").format(time=short_time(self.start)))
        if self.when_free:
            phrases.append(_("As soon as there is room"))
        if self.lasts:
            phrases.append(_("For {length}").format(length=length(self.lasts)))
        elif self.end:
            until = _("Until {time}, which has passed") if self.missed else _("Until {time}")
            phrases.append((_("Ended {time}") if self.stage == "ended" else until).format(time=short_time(self.end)))
        return phrases


def dates_of(item: Request | Terms) -> Dates:
    if isinstance(item, Terms):
        start = item.starts_at if item.starts_at and item.starts_at > timezone.now() else None
        return Dates("planned", start, item.expires_at, item.lasts, item.when_free)
    if item.status == Status.PENDING:
        return dates_of(item.offered)
    if item.waits and (item.delayed_at or not item.starts_at):
        return Dates("planned", lasts=item.booked_length, when_free=True)
    if item.live:
        return Dates("running" if item.started_at else "planned", item.started_at or item.starts_at, item.expires_at)
    return Dates("ended", item.started_at, item.ended_at) if item.started_at else Dates("never")


def other_start_asked(request: Request) -> bool:
    """Whether it starts, or started, at another time than the requester gave."""
    dates, asked = dates_of(request), request.requested_starts_at
    if request.requested_when_free and request.when_free:
        return False
    if asked is None:
        return bool(request.starts_at if request.granted else dates.start)
    return _differ(dates.start, asked)


def other_end_asked(request: Request) -> bool:
    """Whether an approver changed the end or the length. An early end does not count."""
    asked = request.asked
    if not request.granted:
        offered = request.offered
        return offered.lasts != asked.lasts or _differ(offered.expires_at, asked.expires_at)
    if request.waits:
        return request.booked_length != asked.lasts
    start = request.started_at or request.starts_at
    return _differ(request.expires_at, start + asked.lasts if start and asked.lasts else asked.expires_at)


def phrases_of(request: Request) -> list[str]:
    """The dates that hold, for a list or a message. Any other end that was asked for is marked as such."""
    dates = dates_of(request)
    if dates.stage == "never":
        if request.granted:
            return [_("Never started")]
        return [_end_asked(request.asked)] if request.temporary else []
    if dates.stage == "ended" or not other_end_asked(request):
        return dates.phrases
    endless = [] if dates.end or dates.lasts else [_("No end date")]
    return [*dates.phrases, *endless, _end_asked(request.asked)]


def _end_asked(asked: Terms) -> str:
    if asked.lasts:
        return _("(asked: {length})").format(length=length(asked.lasts))
    if asked.expires_at:
        return _("(asked: until {time})").format(time=short_time(asked.expires_at))
    return _("(asked: no end date)")


def _differ(one: datetime | None, other: datetime | None) -> bool:
    return abs(one - other) >= PRECISION if one and other else one != other
