"""Who is told of a request, and which e-mail each person wants. Nobody is told of what they may not see."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db.models import Q

from apps.accounts.models import User
from apps.approvals.access import may_see, may_take
from apps.approvals.models import Origin, Request, Status
from apps.approvals.pools.holdings import pools_of
from apps.audit.models import Event
from apps.clusters.kube.objects import GROUP
from apps.clusters.models import Role, Subject
from quotaportal.siteconfig import site
from quotaportal.siteconfig.sections import People, Pool

from .models import Topic

FOR_APPROVERS = (Topic.NEW_REQUEST, Topic.REMINDER)


def _accounts(emails: Iterable[str], groups: Iterable[str] = ()) -> list[User]:
    """Someone who has never signed in has no account yet, but can still be written to."""
    emails = set(emails)
    known = list(User.objects.filter(Q(email__in=emails) | Q(groups__has_any_keys=[*groups, ""])))
    return known + [User(email=email) for email in emails - {user.email for user in known}]


def accounts_of(*holders: People | None) -> list[User]:
    named = [each for each in holders if each]
    return _accounts((user for each in named for user in each.users), (g for each in named for g in each.groups))


def approvers(request: Request) -> list[User]:
    """Those who can decide it now: its assignee, else its pools' approvers and the site's, else the administrators."""
    if request.status != Status.PENDING and not request.review:
        return []
    roles, of_pools = site().roles, [pool.config.approvers for pool in pools_of(request.subject)]
    tiers: list[list[People | None]] = [
        [*of_pools, *site().limited_approvers, roles.get("approver")],
        [roles.get("admin")],
    ]
    if request.assignee and not request.live:
        tiers.insert(0, [People(users=[request.assignee])])
    for holders in tiers:
        if able := [user for user in accounts_of(*holders) if may_take(user, request)]:
            return able
    return []


def assignee(request: Request) -> list[User]:
    return [user for user in approvers(request) if user.email == request.assignee]


def of_batch(batch: UUID) -> list[User]:
    """The site's approvers, and whoever else could give a second approval that the batch still needs."""
    pending = Request.objects.filter(batch=batch, status=Status.PENDING).select_related("subject")
    return [*accounts_of(site().roles.get("approver")), *(user for each in pending for user in approvers(each))]


def of_pool(pool: Pool) -> list[User]:
    """Its own approvers, else the site's, else the administrators."""
    roles = site().roles
    found = (accounts_of(each) for each in (pool.config.approvers, roles.get("approver"), roles.get("admin")))
    return next(filter(None, found), [])


def asker(request: Request) -> list[User]:
    return _who_see(request.subject, [request.requester])


def requester(request: Request) -> list[User]:
    """Nobody asked for a direct grant, so its namespace's owner stands in."""
    return owner(request.subject) if request.origin == Origin.DIRECT and request.granted else asker(request)


def owner_of(request: Request) -> list[User]:
    return owner(request.subject)


def members(request: Request) -> list[User]:
    return _members(request.subject, Role.values) or requester(request)


def holder(request: Request) -> list[User]:
    """Who looks after a grant: the owner, once its requester has left the Profile."""
    return requester(request) or owner(request.subject)


def commenters(request: Request) -> list[User]:
    said = Event.objects.filter(request=request.id, action__in=["request.commented", "request.questioned"])
    actors = [*said.values_list("actor", flat=True), request.assignee]
    return _who_see(request.subject, [request.requester, *User.objects.filter(email__in=actors)])


def owner(subject: Subject) -> list[User]:
    return _members(subject, [Role.OWNER])


def team(subject: Subject) -> list[User]:
    """Those who can start and stop its workloads."""
    return _members(subject, [Role.OWNER, Role.ADMIN, Role.EDIT])


def _members(subject: Subject, roles: Collection[str]) -> list[User]:
    identities = set(subject.members.filter(role__in=roles).values_list("identity", flat=True))
    groups = {each for each in identities if each.startswith(GROUP)}
    return _accounts(identities - groups, (each.removeprefix(GROUP) for each in groups))


def _who_see(subject: Subject, users: list[User]) -> list[User]:
    return [user for user in users if may_see(user, subject)]


def topics_for(user: User) -> list[Topic]:
    return [topic for topic in Topic if user.is_approver or topic not in FOR_APPROVERS]


def set_muted(user: User, topics: Collection[str]) -> None:
    user.muted = [topic for topic in Topic.values if topic in topics]
    user.save(update_fields=["muted"])
