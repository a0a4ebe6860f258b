"""Changes a live grant in place, so that its limits never dip: an amendment, a reclaim, and giving back."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals import access
from apps.approvals.models import LIVE, Origin, Request, Status, Terms, spelled
from apps.approvals.overview import Overview, overview_of
from apps.approvals.policy import rules
from apps.approvals.pools import room
from apps.approvals.reads import schedule
from apps.approvals.reads.progress import superseded
from apps.clusters import ledgers
from apps.clusters.models import Priority, SubjectLedger
from quotaportal.core.errors import Conflict, Invalid
from quotaportal.core.text import clean_text
from quotaportal.core.values.quantity import Quantity, quantities

from . import checks, lifecycle
from .checks import UNCHANGED, Date


@transaction.atomic
def amend(
    request_id: UUID,
    *,
    actor: User,
    comment: str,
    resources: Mapping[str, str] | None = None,
    expires_at: Date = UNCHANGED,
    keep_reclaim: bool = True,
    version: int | None = None,
    priority: Priority = Priority.DECISION,
    in_batch: bool = False,
) -> Request:
    """Give more or less, for longer or shorter. A length counts from the grant's start.

    Where two must approve, the grant stays as it is, and the answer is a pending request that will take its place.
    """
    grant, ledger = checks.lock_request(actor, request_id)
    access.forbid(access.why_not_decide(actor, grant))
    checks.require(grant, LIVE, version)
    comment = clean_text(comment, "comment", if_empty=_("Say why this grant is changed."))
    overview = overview_of(grant.subject)
    changed, needs_two = amended(overview, grant, actor, resources or {}, expires_at, keep_reclaim)
    room.reserve_change(overview, grant, changed)
    if needs_two:
        return _propose(grant, changed, overview, ledger, actor, comment, in_batch=in_batch)
    lifecycle.change(grant, changed, ledger, actor, comment, priority=priority)
    return changed


def amended(
    overview: Overview, grant: Request, actor: User, resources: Mapping[str, str], expires_at: Date, keep_reclaim: bool
) -> tuple[Request, bool]:
    """A copy of the grant as the amendment would leave it, and whether that needs two approvers. Pools apart."""
    changed = copy(grant)
    changed.granted = grant.granted | spelled(_amounts(overview, grant, resources))
    _move_end(changed, expires_at)
    old, new = quantities(grant.granted), quantities(changed.granted)
    # Giving less, or changing another resource, leaves a planned lowering alone: its room may be booked already.
    _trim_reclaim(changed, [key for key in new if not keep_reclaim or (key in resources and new[key] >= old[key])])
    if changed.snapshot() == grant.snapshot():
        raise Invalid({"resources": _("This changes nothing. Give another amount or another end.")})
    standing = _check_outcome(overview, grant, changed)
    if more := _gives_more(grant, changed):
        access.forbid(access.why_not_give_more(actor, grant.subject))
        start = changed.started_at or changed.starts_at
        whole = changed.booked_length if changed.waits else changed.expires_at and start and changed.expires_at - start
        rules.check_duration(Terms(more, lasts=whole or None), standing)
        overview.rules.catalog.read_typed(spelled(more))  # Ceilings hold only for what gives more.
    needs_two = rules.approvals_needed(more, standing) == 2
    if needs_two:
        _check_can_be_proposed(overview, changed)
    return changed, needs_two


def _check_can_be_proposed(overview: Overview, changed: Request) -> None:
    """A new request takes the grant's place, so all of it must be what a request can ask for today."""
    if changed.reclaim_at:
        message = _("This needs a second approver, and cannot keep the lowering that is planned. Cancel that with it.")
        raise Conflict(message, "wrong_status")
    if dropped := [key for key in changed.granted if key not in overview.rules.catalog]:
        message = _("This needs a second approver, but the site no longer grants {key}. Make a new grant instead.")
        raise Invalid({f"resources.{key}": message.format(key=key) for key in dropped})
    overview.rules.catalog.read_typed(changed.granted)


def _trim_reclaim(grant: Request, cancelled: Collection[str] = ()) -> None:
    """Keep only what a planned lowering would still lower."""
    grant.reclaim_to = {
        key: text
        for key, text in grant.reclaim_to.items()
        if key not in cancelled and Quantity.parse(text) < Quantity.parse(grant.granted[key])
    }
    if not (grant.reclaim_to and _runs_at(grant, grant.reclaim_at)):
        grant.reclaim_at, grant.reclaim_to = None, {}


def _runs_at(grant: Request, moment: datetime | None) -> bool:
    return moment is not None and (grant.expires_at is None or moment < grant.expires_at)


def _amounts(overview: Overview, grant: Request, typed: Mapping[str, str]) -> dict[str, Quantity]:
    amounts = overview.rules.catalog.read_typed(
        {key: text for key, text in typed.items() if text != grant.granted.get(key)}, ceilings=False
    )
    if added := [key for key in amounts if key not in grant.granted]:
        raise Invalid({f"resources.{key}": _("This is not part of the grant. Grant it separately.") for key in added})
    return amounts


def _move_end(grant: Request, end: Date) -> None:
    start = grant.started_at or grant.starts_at
    if end is UNCHANGED:
        return
    if isinstance(end, timedelta):
        grant.expires_at = start and start + end
        grant.booked_length = grant.booked_length and end
    elif grant.waits:
        raise Invalid({"expires_at": _("This grant waits for room, so give its length in days and not its end.")})
    else:
        grant.expires_at, grant.booked_length = end, grant.booked_length if end else None
    checks.check_dates(start, grant.expires_at)


def _gives_more(grant: Request, changed: Request) -> dict[str, Quantity]:
    """The new amounts of the resources of which it gives more than before, at any moment."""
    old, new = quantities(grant.granted), quantities(changed.granted)
    if grant.waits:
        longer = (changed.booked_length or timedelta()) > (grant.booked_length or timedelta())
    else:
        longer = bool(grant.expires_at and (not changed.expires_at or changed.expires_at > grant.expires_at))
    more = {key for key in new if longer or new[key] > old[key]}
    if grant.reclaim_at and _runs_at(changed, grant.reclaim_at):
        as_soon = changed.reclaim_at and changed.reclaim_at <= grant.reclaim_at
        then = new | quantities(changed.reclaim_to if as_soon else {})
        more |= {key for key, amount in quantities(grant.reclaim_to).items() if then[key] > amount}
    return {key: amount for key, amount in new.items() if key in more}


def _check_outcome(overview: Overview, grant: Request, changed: Request) -> dict[str, Quantity]:
    """No limit may move but as the change says. Returns the standing values without the grant."""
    standing = checks.standing_values(overview.without(grant), grant.granted.keys() & overview.allowances.keys())
    old, new, later = quantities(grant.granted), quantities(changed.granted), superseded(grant, overview)
    moment = max(grant.starts_at or timezone.now(), timezone.now())
    after = overview.live_with(grant, changed)
    for key in standing:
        allowance, amount = overview.allowances[key], quantities(changed.reclaim_to).get(key, new[key])
        resource, title = allowance.resource, allowance.resource.title
        if key in later and amount != old[key]:
            message = _("{title}: a later grant has replaced this one. Change that grant instead.")
            raise Conflict(message.format(title=title), "superseded")
        floor = standing[key] if grant.temporary or changed.temporary else None
        if floor is None and key in grant.increases:
            floor = min(standing[key], Quantity.parse(grant.previous[key]))
        moves = amount != old[key] or (grant.temporary and not changed.temporary)
        if moves and floor is not None and resource.lowers(amount, floor):
            message = _("Without this grant the limit is {floor}. Give at least that, or revoke the grant.")
            raise Invalid({f"resources.{key}": message.format(floor=resource.show(floor))})
        was, will = (overview.steps(key, moment, each)[0].value for each in (None, after))
        if will != was and not (new[key] != old[key] and min(was, new[key]) <= will <= max(was, new[key])):
            message = _("{title}: this would take the limit from {was} to {will} at once. Make a new grant instead.")
            raise Conflict(message.format(title=title, was=resource.show(was), will=resource.show(will)), "superseded")
    if new != old:
        checks.check_sizes(overview, Terms(new, expires_at=changed.expires_at))
    if changed.temporary and not grant.temporary:
        changed.standing = {key: str(value) for key, value in standing.items()}
    return standing


def _propose(
    grant: Request,
    changed: Request,
    overview: Overview,
    ledger: SubjectLedger,
    actor: User,
    comment: str,
    *,
    in_batch: bool,
) -> Request:
    amounts = quantities(changed.granted)
    if grant.waits:
        terms = Terms(amounts, grant.not_before, lasts=changed.booked_length, when_free=True)
    else:
        terms = Terms(amounts, None if grant.started_at else grant.starts_at, changed.expires_at)
    lifecycle.drop_amendments(grant, ledger, actor)
    request = Request(subject=grant.subject, requester=actor, origin=Origin.DIRECT, amends=grant, reason=comment)
    request.batch_id, request.fields = grant.batch_id, grant.fields
    request.ask_for(terms, checks.standing_values(overview.without(grant), amounts))
    lifecycle.submit(request)
    lifecycle.endorse(request, terms, actor, in_batch=in_batch)
    return request


@transaction.atomic
def reclaim(
    request_id: UUID,
    *,
    actor: User,
    at: datetime,
    comment: str,
    resources: Mapping[str, str] | None = None,
    version: int | None = None,
) -> Request:
    """End a grant at a later moment or, with `resources`, lower it then."""
    grant, ledger = checks.lock_request(actor, request_id)
    access.forbid(access.why_not_decide(actor, grant))
    checks.require(grant, LIVE, version)
    comment = clean_text(comment, "comment", if_empty=_("Say why this grant is being taken back."))
    overview = overview_of(grant.subject)
    changed = reclaimed(overview, grant, at, resources or {})
    if _gives_more(grant, changed):  # It puts off or eases an earlier reclaim.
        access.forbid(access.why_not_give_more(actor, grant.subject))
    room.reserve_change(overview, grant, changed)
    lifecycle.change(grant, changed, ledger, actor, comment, "request.reclaimed")
    return changed


def reclaimed(overview: Overview, grant: Request, at: datetime, resources: Mapping[str, str]) -> Request:
    """A copy of the grant as the reclaim would leave it."""
    if grant.waits:
        raise Conflict(_("This grant still waits for room. Amend or revoke it instead."), "wrong_status")
    if at <= max(timezone.now(), grant.started_at or grant.starts_at or at):
        raise Invalid({"at": _("Choose a time to come, after the grant's start. To act at once, amend or revoke it.")})
    if grant.expires_at and at >= grant.expires_at:
        raise Invalid({"at": _("The grant ends by then anyway. Choose an earlier time.")})
    checks.check_horizon("at", at)
    changed, granted = copy(grant), quantities(grant.granted)
    lower = {key: amount for key, amount in _amounts(overview, grant, resources).items() if amount != granted[key]}
    higher = [key for key in lower if not overview.rules.catalog[key].lowers(lower[key], granted[key])]
    if higher or (resources and not lower):
        raise Invalid({f"resources.{key}": _("Give less than the grant does now.") for key in higher or resources})
    if lower:
        changed.reclaim_at, changed.reclaim_to = at, spelled(lower)
    else:
        changed.expires_at = at
        _trim_reclaim(changed)
    standing = _check_outcome(overview, grant, changed)
    if rules.approvals_needed(_gives_more(grant, changed), standing) == 2:
        message = _("To put off or ease the planned lowering needs a second approver. Amend the grant to cancel it.")
        raise Conflict(message, "wrong_status")
    return changed


@transaction.atomic
def give_back(
    *, actor: User, profile: str, resources: Mapping[str, str], cluster: str | None = None, comment: str = ""
) -> list[Request]:
    """Lower what running grants give to these totals. A grant that then gives nothing ends. Returns those changed."""
    ledger = ledgers.lock(access.get_profile(actor, cluster, profile).pk)
    access.forbid(access.why_not_give_back(actor, ledger.subject))
    overview, comment = overview_of(ledger.subject), clean_text(comment, "comment")
    amounts, lowered, touched = to_give_back(overview, resources), {}, []
    for grant in overview.grants:
        granted = quantities(grant.granted)
        if lower := {key: amount for key, amount in amounts.items() if granted.get(key, amount) > amount}:
            changed = lowered[grant] = copy(grant)
            changed.granted = grant.granted | spelled(lower)
            _trim_reclaim(changed)
    after = replace(overview, live=[lowered.get(each, each) for each in overview.live])
    for grant, changed in lowered.items():
        if _gives_nothing(after, changed):  # It ends with its amounts, so that its record says what it gave.
            after = after.without(grant)
            lifecycle.close(grant, Status.EXPIRED, ledger, actor, comment, "request.ended")
            touched.append(grant)
        else:
            lifecycle.change(grant, changed, ledger, actor, comment)
            touched.append(changed)
    return touched


def returnable(overview: Overview) -> dict[str, tuple[Quantity, Quantity]]:
    """For each resource that running grants raise, the least that it can be lowered to, and its value now."""
    found = {}
    for key in (key for key in overview.allowances if any(key in each.granted for each in overview.grants)):
        allowance, now = overview.allowances[key], schedule.steps_of(overview, key)[0]
        floor = min(allowance.baseline, allowance.standing)
        if now.grant and floor < now.value and allowance.resource.is_limit:
            found[key] = floor, now.value
    return found


def to_give_back(overview: Overview, typed: Mapping[str, str]) -> dict[str, Quantity]:
    checks.require_namespace(overview)
    amounts, bounds, faults = overview.rules.catalog.read_typed(typed, ceilings=False), returnable(overview), {}
    for key, amount in amounts.items():
        show = overview.rules.catalog[key].show
        if key not in bounds:
            faults[f"resources.{key}"] = _("No grant raises this. To lower it, make a request.")
        elif amount < bounds[key][0]:
            message = _("Without grants the limit is {floor}. To go below that, make a request.")
            faults[f"resources.{key}"] = message.format(floor=show(bounds[key][0]))
        elif amount > bounds[key][1]:
            faults[f"resources.{key}"] = _("The limit is {now}. Give less than that.").format(now=show(bounds[key][1]))
    if faults:
        raise Invalid(faults)
    if not (lower := {key: amount for key, amount in amounts.items() if amount < bounds[key][1]}):
        raise Invalid({"resources": _("Give a lower total for at least one resource.")})
    return lower


def _gives_nothing(overview: Overview, grant: Request) -> bool:
    def values(key: str, without: Request | None) -> list[Quantity]:
        return [step.value for step in schedule.steps_of(overview, key, without)]

    return all(
        key in overview.allowances
        and amount <= overview.allowances[key].standing
        and (grant.temporary or amount <= overview.allowances[key].baseline)
        and values(key, grant) == values(key, None)
        for key, amount in quantities(grant.granted).items()
    )
