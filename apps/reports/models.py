from django.db import models

from apps.approvals.models import Request
from apps.clusters.models import Subject
from quotaportal.core.values.quantity import Quantity


class LimitRecord(models.Model):
    """A Profile's quota from one moment until the next record, with the cause of each value."""

    subject = models.ForeignKey(
        Subject, models.PROTECT, db_column="profile_id", related_name="limit_records", db_index=False
    )
    at = models.DateTimeField()
    entries = models.JSONField()  # Quota key to {hard, source, grant, adopted_by, ended, since}.

    class Meta:
        db_table = "approvals_limitrecord"
        ordering = ["-at", "-id"]
        indexes = [models.Index(fields=["subject", "-at"], name="limits_by_time")]


class IdleGrant(models.Model):
    """One resource of a grant whose use has stayed far below it."""

    grant = models.ForeignKey(Request, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    hard = models.TextField()
    peak = models.TextField()
    # The peak and a quarter, rounded up. Never below the default or, for a temporary grant, the standing value.
    enough = models.TextField()
    freed_milli = models.DecimalField(max_digits=40, decimal_places=0)
    decision = models.BigIntegerField()  # The ledger's count when this was found.

    class Meta:
        db_table = "approvals_idlegrant"
        constraints = [models.UniqueConstraint(fields=["grant", "key"], name="idle_once")]
        indexes = [models.Index(fields=["key", "-freed_milli", "grant"], name="idlest_first")]

    @property
    def freed(self) -> Quantity:
        return Quantity.parse(self.hard) - Quantity.parse(self.enough)


class HeldIdle(models.Model):
    """One resource that a Profile's pods reserve, and that Prometheus finds barely used."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    key = models.TextField()
    enough_milli = models.DecimalField(max_digits=40, decimal_places=0)
    grant = models.ForeignKey(Request, models.SET_NULL, null=True, related_name="+")  # One that could be lowered.
    reclaim_to = models.TextField(default="")  # Enough, but at least what the Profile has without that grant.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "key"], name="held_idle_once")]


class Tally(models.Model):
    """The whole fleet, as it was last added up."""

    name = models.TextField(primary_key=True)
    at = models.DateTimeField()
    data = models.JSONField()  # A fleet.Summary.

    class Meta:
        db_table = "approvals_tally"
