import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.contrib.postgres.fields import DateTimeRangeField
from django.contrib.postgres.indexes import GinIndex, GistIndex
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Greatest
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.audit.models import words_of
from apps.clusters.models import Subject
from quotaportal.core.reconcile.ledger import Grant
from quotaportal.core.values.quantity import Quantity, quantities
from quotaportal.core.values.units import Unit
from quotaportal.siteconfig import site


@dataclass(frozen=True)
class Terms:
    """What is asked for or granted. With no start it starts when approved; with no end it is permanent."""

    amounts: Mapping[str, Quantity]
    starts_at: datetime | None = None
    expires_at: datetime | None = None
    lasts: timedelta | None = None  # In place of an end: counted from the real start, so that waiting costs nothing.
    when_free: bool = False  # It starts as soon as its pools have room for its length, and not before any start given.

    @property
    def start(self) -> datetime:
        now = timezone.now()
        return max(self.starts_at or now, now)

    @property
    def end(self) -> datetime | None:
        return self.start + self.lasts if self.lasts else self.expires_at

    @property
    def length(self) -> timedelta | None:
        return self.lasts or (self.expires_at - self.start if self.expires_at else None)

    @property
    def dates(self) -> tuple[datetime | None, datetime | None, timedelta | None, bool]:
        return self.starts_at, self.expires_at, self.lasts, self.when_free

    def overlaps(self, other: "Terms") -> bool:
        """Whether both would run at some moment, if they were approved now."""
        ends = [end for end in (self.end, other.end) if end]
        return not ends or max(self.start, other.start) < min(ends)

    @property
    def spelled(self) -> dict[str, str]:
        return spelled(self.amounts)

    def described(self) -> dict[str, Any]:
        return {
            "resources": self.spelled,
            "starts_at": self.starts_at and self.starts_at.isoformat(),
            "expires_at": self.expires_at and self.expires_at.isoformat(),
            "lasts": self.lasts.total_seconds() if self.lasts else None,
            **({"when_free": True} if self.when_free else {}),
        }

    @classmethod
    def from_description(cls, data: Mapping[str, Any]) -> "Terms":
        starts_at, expires_at = (data[key] and datetime.fromisoformat(data[key]) for key in ("starts_at", "expires_at"))
        lasts = data["lasts"] and timedelta(seconds=data["lasts"])
        return cls(quantities(data["resources"]), starts_at, expires_at, lasts, data.get("when_free", False))


def spelled(amounts: Mapping[str, Quantity]) -> dict[str, str]:
    return {key: Unit.of(key).spell(amount) for key, amount in amounts.items()}


class Status(models.TextChoices):
    PENDING = "pending", _("Pending")
    APPROVED = "approved", _("Approved")
    APPLIED = "applied", _("Applied")
    DENIED = "denied", _("Denied")
    WITHDRAWN = "withdrawn", _("Withdrawn")
    EXPIRED = "expired", _("Expired")
    REVOKED = "revoked", _("Revoked")


LIVE = (Status.APPROVED, Status.APPLIED)
OPEN = (Status.PENDING, *LIVE)
GRANTED = (*LIVE, Status.EXPIRED, Status.REVOKED)
RULE = "rule:"  # Before a rule's name, where an approver's address would be.
WAITING = Q(status=Status.APPROVED, started_at=None, booked_length__isnull=False)  # See `Request.waits`.
DUE_SINCE = Greatest("started_at", "amended_at")  # When a grant's amounts became due to be enforced.


def under_review() -> Q:
    """See `Request.review`."""
    return Q(status__in=LIVE, review_asked_at__isnull=False, granted__has_any_keys=list(site().review_periods))


class Origin(models.TextChoices):
    ASKED = "asked"
    DIRECT = "direct"  # The platform team made it, and its requester gave the first approval.


class Batch(models.Model):
    """Direct grants that were made together."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    actor = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField()
    failed = models.JSONField(null=True)  # The rows that made no request. Null until every row has been tried.
    idempotency_key = models.TextField(default="")
    idempotency_digest = models.TextField(default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["actor", "idempotency_key"], condition=~Q(idempotency_key=""), name="granted_once"
            )
        ]


class Request(models.Model):
    """What someone asked for and, once approved, what was granted. Amounts map a quota key to a quantity."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(
        Subject, models.PROTECT, db_column="profile_id", related_name="requests", db_index=False
    )
    requester = models.ForeignKey(User, models.PROTECT, related_name="+")
    status = models.TextField(choices=Status, default=Status.PENDING)
    version = models.PositiveIntegerField(default=1)  # Raised by each edit and decision; not by enforcement.
    created_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField()
    original_error = models.TextField(default="")  # The refusal that led to it, as the requester gave it.
    fields = models.JSONField(default=dict, db_default={})  # The site's own, such as a cost centre.
    origin = models.TextField(choices=Origin, default=Origin.ASKED, db_default=Origin.ASKED)
    batch = models.ForeignKey(Batch, models.PROTECT, null=True, related_name="requests")
    # For an amendment that needs a second approver: the grant whose place it takes once it is approved.
    amends = models.ForeignKey("self", models.PROTECT, null=True, related_name="amendments")
    assignee = models.TextField(default="", db_default="")
    awaits_answer = models.BooleanField(default=False, db_default=False)  # An approver has asked a question.

    previous = models.JSONField()  # The standing values when each amount was asked, which tell an increase from a cut.
    unlimited = models.JSONField(default=list, db_default=[])  # The keys that had no limit then, but only a default.
    requested = models.JSONField()
    requested_starts_at = models.DateTimeField(null=True)
    requested_expires_at = models.DateTimeField(null=True)
    lasts = models.DurationField(null=True)  # If a length was asked for; the end above is then only an estimate.
    requested_when_free = models.BooleanField(default=False, db_default=False)
    renews = models.ForeignKey("self", models.PROTECT, null=True, related_name="renewals")

    endorsed_by = models.TextField(default="")  # The first of two approvers.
    proposal = models.JSONField(null=True)  # The terms that they approved, while the second is awaited.

    decided_by = models.TextField(default="")
    decided_at = models.DateTimeField(null=True)
    granted = models.JSONField(default=dict)
    standing = models.JSONField(default=dict, db_default={})  # The standing values when it was approved.
    starts_at = models.DateTimeField(null=True)  # As asked until it is approved, then as granted.
    expires_at = models.DateTimeField(null=True)
    # Granted for as soon as there is room. Until it starts, its dates move, and are null with no slot in sight.
    booked_length = models.DurationField(null=True)
    not_before = models.DateTimeField(null=True)
    delayed_at = models.DateTimeField(null=True)  # Since when it has waited for other pods to free its room.
    reclaim_at = models.DateTimeField(null=True)  # When it is to be lowered,
    reclaim_to = models.JSONField(default=dict, db_default={})  # and to what.

    started_at = models.DateTimeField(null=True)
    amended_at = models.DateTimeField(null=True)  # When its amounts last changed while it ran.
    applied_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    review_asked_at = models.DateTimeField(null=True)  # Since when its owner is asked whether it is still needed.
    review_overdue = models.BooleanField(default=False, db_default=False)  # The question has gone to approvers.
    reviewed_at = models.DateTimeField(null=True)

    idempotency_key = models.TextField(default="")
    idempotency_digest = models.TextField(default="")

    fetched_for: User | None = None  # Set by `access.get_request`.

    class Meta:
        ordering = ["-created_at", "-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["requester", "idempotency_key"], condition=~Q(idempotency_key=""), name="submitted_once"
            ),
            models.CheckConstraint(
                name="granted_by_a_decision",
                condition=Q(status__in=GRANTED, decided_at__isnull=False) & ~Q(decided_by="") & ~Q(granted={})
                | ~Q(status__in=GRANTED) & Q(granted={}, started_at=None),
            ),
            models.CheckConstraint(name="ends_after_its_start", condition=Q(expires_at__gt=F("starts_at"))),
            models.CheckConstraint(
                name="ended_unless_open",
                condition=Q(status__in=OPEN, ended_at=None) | ~Q(status__in=OPEN) & Q(ended_at__isnull=False),
            ),
            models.CheckConstraint(
                name="applied_once_started",
                condition=~Q(status=Status.APPLIED) | Q(started_at__isnull=False, applied_at__isnull=False),
            ),
        ]
        indexes = [
            models.Index(fields=["-created_at", "-id"], name="requests_by_age"),
            models.Index(fields=["status", "created_at"], name="requests_by_status"),
            models.Index(fields=["created_at", "id"], condition=Q(status=Status.PENDING), name="inbox"),
            models.Index(fields=["decided_at"], name="requests_by_decision"),
            models.Index(fields=["subject", "status"], name="requests_by_profile"),
            models.Index(fields=["expires_at"], condition=Q(status__in=LIVE), name="grants_by_end"),
            models.Index(fields=["reclaim_at"], condition=Q(reclaim_at__isnull=False), name="grants_by_reclaim"),
            models.Index(fields=["decided_at"], condition=WAITING, name="waiting_list"),
            GinIndex(words_of("reason"), name="requests_by_word"),
        ]

    def __str__(self) -> str:
        return str(self.id)

    @property
    def live(self) -> bool:
        """Whether this is a grant that is running or has yet to start."""
        return self.status in LIVE

    @property
    def temporary(self) -> bool:
        return self.expires_at is not None or self.booked_length is not None

    @property
    def waits(self) -> bool:
        """Whether it is on the waiting list: approved for as soon as there is room, and not yet started."""
        return self.live and self.booked_length is not None and self.started_at is None

    @property
    def review(self) -> dict[str, Any] | None:
        is_open = self.live and self.review_asked_at and not site().review_periods.keys().isdisjoint(self.granted)
        return {"asked_at": self.review_asked_at, "overdue": self.review_overdue} if is_open else None

    def close_review(self) -> None:
        self.reviewed_at, self.review_asked_at, self.review_overdue = timezone.now(), None, False

    @property
    def reclaim(self) -> dict[str, Any] | None:
        return {"at": self.reclaim_at.isoformat(), "resources": self.reclaim_to} if self.reclaim_at else None

    @property
    def when_free(self) -> bool:
        return self.booked_length is not None if self.granted else self.offered.when_free

    @property
    def renewable(self) -> bool:
        return self.temporary and self.started_at is not None and (self.live or self.status == Status.EXPIRED)

    @property
    def asked(self) -> Terms:
        end = None if self.lasts else self.requested_expires_at
        return Terms(quantities(self.requested), self.requested_starts_at, end, self.lasts, self.requested_when_free)

    def ask_for(self, terms: Terms, standing: Mapping[str, Quantity]) -> None:
        self.requested, self.previous = terms.spelled, spelled(standing)
        self.lasts, self.requested_when_free = terms.lasts, terms.when_free
        self.starts_at = self.requested_starts_at = terms.starts_at
        self.expires_at = self.requested_expires_at = terms.end

    @classmethod
    def trial(cls, terms: Terms, standing: Mapping[str, Quantity]) -> "Request":
        """The grant that these terms would be. It is never stored."""
        start, previous = terms.start, {key: standing.get(key, amount) for key, amount in terms.amounts.items()}
        grant = cls(requested=terms.spelled, granted=terms.spelled, previous=spelled(previous), starts_at=start)
        grant.expires_at = start + terms.lasts if terms.lasts else terms.expires_at
        return grant

    @property
    def proposed(self) -> Terms | None:
        return Terms.from_description(self.proposal) if self.proposal else None

    @property
    def offered(self) -> Terms:
        """What an approver would grant by changing nothing."""
        return self.proposed or self.asked

    @property
    def amounts(self) -> dict[str, str]:
        """As granted or, while it is pending, as on the table. Otherwise as asked."""
        return dict(self.granted or (self.offered.spelled if self.status == Status.PENDING else self.requested))

    @property
    def ended_early(self) -> bool:
        """Whether it was given back before its end. Its status is then `expired`, as if its time were up."""
        early = not (self.ended_at and self.expires_at and self.ended_at >= self.expires_at)
        return self.status == Status.EXPIRED and early

    @property
    def period(self) -> tuple[datetime, datetime] | None:
        """The time for which a temporary grant ran or will run."""
        start, ends = self.started_at or self.starts_at, [each for each in (self.expires_at, self.ended_at) if each]
        return (start, min(ends)) if start and ends and start < min(ends) else None

    def as_grant(self) -> Grant:
        start, standing = self.started_at or self.starts_at, quantities(self.standing or self.previous)
        assert start
        applied, amounts = self.status == Status.APPLIED, quantities(self.granted)
        return Grant(str(self.id), amounts, self.temporary, applied, self.increases, standing, start, self.expires_at)

    @property
    def increases(self) -> frozenset[str]:
        """The limits for which more was asked."""
        previous, asked, catalog = quantities(self.previous), quantities(self.requested), site().catalog
        return frozenset(key for key, amount in asked.items() if amount >= previous[key] and catalog[key].is_limit)

    def snapshot(self) -> dict[str, Any]:
        """The request as the audit log records it."""
        return {
            "status": str(self.status),
            "resources": self.granted or self.requested,
            "starts_at": self.starts_at and self.starts_at.isoformat(),
            "expires_at": self.expires_at and self.expires_at.isoformat(),
            **({"lasts": self.lasts.total_seconds()} if self.lasts and not self.granted else {}),
            **({"lasts": self.booked_length.total_seconds()} if self.booked_length and not self.starts_at else {}),
            **({"when_free": True} if self.when_free else {}),
            **({"reclaim": self.reclaim} if self.reclaim else {}),
            **({"fields": self.fields} if self.fields else {}),
            **({"origin": str(self.origin)} if self.origin == Origin.DIRECT else {}),
            **({"batch": str(self.batch_id)} if self.batch_id else {}),
            **({"amends": str(self.amends_id)} if self.amends_id else {}),
        }


class GrantedAmount(models.Model):
    """What one grant gives of one resource, for as long as it ran or is to run at that amount.

    Nothing here writes these rows. A trigger keeps them in step with their request, so that they are right even for a
    decision that the previous version makes during an upgrade. A grant that ended before its start has none.
    """

    request = models.ForeignKey(Request, models.CASCADE, related_name="+")
    key = models.TextField()
    amount = models.TextField()
    during = DateTimeRangeField()

    class Meta:
        constraints = [
            models.CheckConstraint(name="has_a_start", condition=Q(during__startswith__isnull=False)),
        ]
        indexes = [GistIndex(fields=["during"], name="amounts_by_time")]


class Holding(models.Model):
    """A step in what one member holds of one resource of a pool, in thousandths. See `apps.approvals.pools.holdings`.

    Each cluster also has one row with no pool, whose key is a digest of the site keys that the rows were made under.
    """

    cluster = models.TextField()
    pool = models.TextField()
    key = models.TextField()
    subject = models.ForeignKey(Subject, models.DO_NOTHING, null=True, db_constraint=False, related_name="+")
    at = models.DateTimeField()
    change = models.DecimalField(max_digits=40, decimal_places=0)
    overstay = models.DecimalField(max_digits=40, decimal_places=0)  # The change in its use above its value in force.

    class Meta:
        indexes = [models.Index(fields=["cluster", "pool", "key", "at"], include=["change", "overstay"], name="held")]
