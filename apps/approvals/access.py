"""Who may see and do what. Every page, route and action asks here, for a list and for one object alike.

What a person may not see is NotFound. Each `why_not_*` gives None, or the reason to show them.
"""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import reduce
from operator import or_
from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db.models import Case, Count, F, Func, JSONField, Q, QuerySet, TextField, Value, When
from django.db.models.functions import Cast
from django.db.models.lookups import Exact
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.accounts.models import User
from apps.audit.models import Event
from apps.clusters.kube.objects import GROUP
from apps.clusters.models import Membership, Role, Subject
from apps.clusters.reads import cluster_meant, live_profiles, live_subjects, live_targets
from apps.clusters.subjects import KINDS
from quotaportal.core.errors import Forbidden, NotFound
from quotaportal.core.overrides.targets import names_target, stored
from quotaportal.core.text import storable
from quotaportal.siteconfig import site
from quotaportal.siteconfig.sections import LimitedApprovers, Pool

from .models import Batch, Origin, Request, Status, under_review


def forbid(reason: str | None) -> None:
    if reason:
        raise Forbidden(reason)


# Membership: what the cluster's RoleBindings say, and what the site file says.


def _memberships(user: User) -> QuerySet[Membership]:
    return Membership.objects.filter(identity__in=[user.email, *(GROUP + name for name in user.current_groups)])


def _named(user: User) -> Q:
    return reduce(or_, (kind.named_for(user.email, user.current_groups) for kind in KINDS.values()))


def _member(user: User) -> Q:
    return Q(pk__in=_memberships(user).values("subject"))


def _own(user: User) -> Q:
    """The site file names people only for targets, so Profiles use `_member`, which spares a scan of them all."""
    return _member(user) | _named(user)


def in_pool(pool: Pool, path: str = "") -> Q:
    """A pool's members, as `PoolMembers.include` has them. `path` leads from another model to the subject."""
    members = pool.config.members
    named = Q((f"{path}name__in", members.profiles or []))
    labelled = Q((f"{path}data__labels__contains", members.labels)) if members.labels else Q()
    chosen = labelled if members.profiles is None else labelled | named
    return Q((f"{path}cluster", pool.cluster), (f"{path}target_in", "")) & chosen


def roles_in(user: User, subject_ids: Collection[int]) -> dict[int, str]:
    """The user's strongest role in each subject in which they have one."""
    found = list(_memberships(user).filter(subject__in=subject_ids).values_list("subject", "role"))
    if named := _named(user):
        found += live_subjects().filter(named, pk__in=subject_ids).values_list("pk", Value(Role.EDIT))
    return dict(sorted(found, key=lambda pair: Role.values.index(pair[1])))


def role_in(user: User, subject: Subject) -> str | None:
    return roles_in(user, [subject.pk]).get(subject.pk)


def may_ask(role: str | None) -> bool:
    return role not in (None, Role.VIEW)


def _in_owned_subject(user: User) -> Q:
    return Q(subject__owner=user.email) | Q(subject__in=_memberships(user).filter(role=Role.OWNER).values("subject"))


def _owns(user: User, request: Request) -> bool:
    return Request.objects.filter(_in_owned_subject(user), pk=request.pk).exists()


# Seeing: members see their own subjects, a pool's approvers its members, and anyone with a role sees them all.


def _visible(user: User, subjects: QuerySet[Subject], own: Callable[[User], Q] = _own) -> QuerySet[Subject]:
    return subjects if user.sees_everything else subjects.filter(reduce(or_, map(in_pool, user.pools), own(user)))


def may_see(user: User, subject: Subject) -> bool:
    return user.sees_everything or _visible(user, Subject.objects.filter(pk=subject.pk)).exists()


def own_profiles(user: User) -> QuerySet[Subject]:
    return live_profiles().filter(_member(user))


def visible_profiles(user: User) -> QuerySet[Subject]:
    return _visible(user, live_profiles(), _member)


def visible_targets(user: User) -> QuerySet[Subject]:
    return _visible(user, live_targets())


def override_namespaces(user: User) -> list[tuple[str, str]]:
    """Each cluster and namespace in which the user would see targets, whether or not it has any yet."""
    return [
        (name, namespace)
        for name, cluster in site().clusters.items()
        for namespace, people in cluster.overrides.items()
        if user.sees_everything or people.include(user.email, user.current_groups)
    ]


def _only(found: QuerySet[Subject], cluster: str | None, name: str) -> Subject:
    named = found.filter(cluster=cluster_meant(cluster), name=storable(name))
    if subject := named.select_related("measurement").first():
        return subject
    if names_target(name):
        raise NotFound(_("There is no such target, or you may not ask for overrides in its namespace."))
    raise NotFound(_("There is no such namespace, or you are not a member of it."))


def get_subject(user: User, cluster: str | None, name: str) -> Subject:
    return _only(_visible(user, live_subjects()), cluster, stored(name))


def get_profile(user: User, cluster: str | None, name: str) -> Subject:
    return _only(visible_profiles(user), cluster, name)


def profile_as_of(user: User, cluster: str, name: str, moment: datetime) -> Subject:
    """A member's own Profile. For those who see everything, the one that had this name then, even if deleted since."""
    profiles = Subject.objects.with_quota() if user.sees_everything else visible_profiles(user)
    named = profiles.filter(cluster=storable(cluster), name=storable(name)).order_by("id")
    if found := named.filter(deleted_at__gt=moment).first() or named.last():
        return found
    raise NotFound(_("There is no such namespace, or you are not a member of it."))


def namesakes(user: User, subject: Subject) -> list[Subject]:
    """The Profiles of the same name that the user sees in other clusters."""
    others = visible_profiles(user).filter(name=subject.name).exclude(pk=subject.pk).order_by("cluster")
    return list(others) if len(site().clusters) > 1 else []


def cluster_with(user: User, name: str) -> str | None:
    """For a question that names no cluster: the usual one, unless the user has this Profile only in others."""
    if len(site().clusters) == 1:
        return None
    found = sorted(visible_profiles(user).filter(name=storable(name)).values_list("cluster", flat=True))
    usual = site().usual_cluster or next(iter(site().clusters))
    return found[0] if found and usual not in found else usual


def visible_events(user: User, *, whole_log: bool = False) -> QuerySet[Event]:
    """For the `whole_log` the subjects are fetched first, or PostgreSQL would join each event that it passes."""
    if user.sees_everything:
        return Event.objects.all()
    uids = _visible(user, live_subjects()).values_list("uid", flat=True)
    return Event.objects.filter(profile_uid__in=list(uids) if whole_log else uids)


def visible_requests(user: User) -> QuerySet[Request]:
    requests = Request.objects.select_related("subject__ledger", "requester")
    return requests if user.sees_everything else requests.filter(subject__in=_visible(user, live_subjects()))


def get_request(user: User, request_id: UUID) -> Request:
    found = visible_requests(user).filter(id=request_id).select_related("subject__measurement")
    if request := found.annotate(barred=_first_bar(user) if user.is_approver else Value("")).first():
        request.fetched_for = user  # So that `why_not_decide` needs no query of its own.
        return request
    raise NotFound(_("There is no such request, or you are not a member of its namespace."))


def get_batch(user: User, batch_id: UUID) -> Batch:
    """Its maker sees it, and so does whoever sees one of its requests."""
    seen = Q(pk__in=visible_requests(user).filter(batch=batch_id).values("batch"))
    seen |= Q(actor=user.pk) if user.is_approver else Q()
    if batch := Batch.objects.filter(seen, pk=batch_id).select_related("actor").first():
        return batch
    raise NotFound(_("There is no such batch, or you are not a member of any of its namespaces."))


def visible_pools(user: User) -> list[Pool]:
    """Members see the totals of their own pools. One query for a member, on a site that has pools."""
    pools = list(site().named_pools.values())
    if user.sees_everything or not pools:
        return pools
    counts = visible_profiles(user).aggregate(**{f"p{n}": Count("pk", filter=in_pool(p)) for n, p in enumerate(pools)})
    return [pool for number, pool in enumerate(pools) if counts[f"p{number}"] or pool in user.pools]


def get_pool(user: User, name: str) -> Pool:
    """A pool that only overlaps one of theirs is seen too, since it decides what fits there."""
    seen = user.pools if any(each.name == name for each in user.pools) else visible_pools(user)
    if pool := next((each for each in seen if each.name == name), None):
        return pool
    raise NotFound(_("There is no such pool, or none of your namespaces is in it."))


def accountable_profiles(user: User) -> QuerySet[Subject]:
    """For showback: those that the user sees and, for those who see beyond their own, deleted ones too."""
    seen = reduce(or_, map(in_pool, user.pools), _member(user) & Q(deleted_at=None))
    return Subject.objects.with_quota().filter(Q() if user.sees_everything else seen)


def accountable_pools(user: User) -> list[Pool]:
    """Those whose every member the user sees."""
    return list(site().named_pools.values()) if user.sees_everything else user.pools


def why_not_see_fleet(user: User) -> str | None:
    return None if user.sees_everything else _("Only approvers, auditors and administrators see the whole fleet.")


def why_not_see_capacity(user: User) -> str | None:
    return why_not_see_fleet(user) and _("Only approvers, auditors and administrators see a cluster's capacity.")


def why_not_see_held_idle(user: User) -> str | None:
    allowed = user.sees_everything or user.is_approver
    return None if allowed else _("Only approvers, auditors and administrators see what is held and idle.")


def may_read_metrics(user: User) -> bool:
    """Prometheus calls a pod by its address, so the host for decisions does not matter here. Overdue roles do."""
    return user.sees_everything and not user.overdue


# Deciding: approving, denying and revoking.

_OUT_OF_REACH = gettext_noop("This is outside the resources, clusters or namespaces that you may decide.")


def _bars(user: User) -> list[tuple[Q, str]]:
    """The requests that an approver may not decide, and why. The inbox and each decision both follow from this."""
    bars = []
    if not user.decides_everything:
        outside = ~reduce(or_, (where & _only_of(keys) for where, keys in _reaches(user, "subject__")), Q(pk__in=[]))
        bars.append((outside, _(_OUT_OF_REACH)))
    if not site().allow_self_approval:
        bars.append(
            (
                Q(requester=user.pk or 0, origin=Origin.ASKED),
                _("You made this request, so another approver must decide it."),
            )
        )
        owned = _("You own this namespace, so another approver must decide its requests.")
        bars.append((_in_owned_subject(user), owned))
    return bars


def _first_bar(user: User) -> Case:
    return Case(*(When(barred, then=Value(why)) for barred, why in _bars(user)), output_field=TextField())


def _reaches(user: User, path: str = "") -> list[tuple[Q, list[str]]]:
    """For a limited approver or a pool's: some subjects, and the resources that they decide there. Empty means all."""

    def within(reach: LimitedApprovers) -> Q:
        clusters = Q((f"{path}cluster__in", reach.clusters)) if reach.clusters else Q()
        return Q((f"{path}data__labels__contains", reach.labels)) & clusters

    limited = [(within(each), each.resources) for each in user.reaches]
    return limited + [(in_pool(pool, path), list(pool.limits)) for pool in user.pools]


def _only_of(resources: list[str]) -> Q:
    keys = Cast(Value(resources), ArrayField(TextField()))
    other_keys = Func(F("requested"), keys, function="jsonb_delete", template="(%(expressions)s)", arg_joiner=" - ")
    other_keys.output_field = JSONField()
    return Q(Exact(other_keys, Value({}, JSONField()))) if resources else Q()


def decidable(user: User) -> QuerySet[Request]:
    """The requests and grants on which the user may decide, whatever their status."""
    return visible_requests(user).filter(*(~barred for barred, _why in _bars(user)))


def to_decide(user: User) -> QuerySet[Request]:
    """The pending requests that the user may decide, oldest first."""
    return decidable(user).filter(status=Status.PENDING).exclude(endorsed_by=user.email).order_by("created_at", "id")


def inbox(user: User) -> QuerySet[Request]:
    """Without those that wait for the requester's answer."""
    return to_decide(user).filter(awaits_answer=False)


def unanswered_reviews(user: User) -> QuerySet[Request]:
    return decidable(user).filter(under_review(), review_overdue=True).order_by("review_asked_at", "id")


def may_take(user: User, request: Request) -> bool:
    """Whether a pending request is one for this person to decide."""
    return not user.is_retired and user.email != request.endorsed_by and not why_not_decide(user, request)


def why_not_decide_any(user: User) -> str | None:
    return None if user.is_approver else _("Only approvers may decide requests.")


def why_not_decide(user: User, request: Request) -> str | None:
    if reason := why_not_decide_any(user):
        return reason
    if request.fetched_for is user:
        return vars(request)["barred"]
    return Request.objects.values_list(_first_bar(user), flat=True).get(pk=request.pk)


# Granting with no request.


def why_not_grant_any(user: User) -> str | None:
    allowed = user.is_approver if "approver" in site().direct_grants else user.is_admin and bool(site().direct_grants)
    return None if allowed else _("Your role may not grant quota that nobody has asked for.")


def why_not_grant(user: User, subject: Subject, keys: Collection[str] = ()) -> str | None:
    if reason := why_not_grant_any(user) or why_not_give_more(user, subject):
        return reason
    covering = [where for where, resources in _reaches(user) if set(keys) <= set(resources or keys)]
    within = (
        user.decides_everything or Subject.objects.filter(reduce(or_, covering, Q(pk__in=[])), pk=subject.pk).exists()
    )
    return None if within else _(_OUT_OF_REACH)


def why_not_give_more(user: User, subject: Subject) -> str | None:
    """For a direct grant or an amendment. Not even `allow_self_approval` lifts this."""
    belongs = subject.owner == user.email or role_in(user, subject)
    return _("You belong to this namespace, so someone else must give it more.") if belongs else None


# Everything else.


def why_not_ask(user: User, subject: Subject) -> str | None:
    return None if may_ask(role_in(user, subject)) else _(subject.of_kind.who_may_ask)


def why_not_edit(user: User, request: Request) -> str | None:
    if request.requester_id != user.pk:
        return _("Only the person who made a request may edit it.")
    return why_not_ask(user, request.subject)


def why_not_withdraw(user: User, request: Request) -> str | None:
    requester = request.requester
    if requester == user or (
        _owns(user, request) and (requester.is_retired or why_not_ask(requester, request.subject))
    ):
        return None
    return _("Only the person who made a request may withdraw it, or the namespace's owner once they have left.")


def why_not_end(user: User, request: Request) -> str | None:
    allowed = request.requester_id == user.pk or _owns(user, request)
    return None if allowed else _("Only the requester or the namespace's owner may end a grant early.")


def why_not_give_back(user: User, subject: Subject) -> str | None:
    return None if role_in(user, subject) == Role.OWNER else _("Only the namespace's owner may give quota back.")


def why_not_keep(user: User, request: Request) -> str | None:
    allowed = _owns(user, request) or not why_not_decide(user, request)
    return None if allowed else _("Only the namespace's owner or an approver may say that a grant is still needed.")


def why_not_comment(user: User, request: Request) -> str | None:
    allowed = user.is_approver or request.requester_id == user.pk or not why_not_ask(user, request.subject)
    return None if allowed else _("You may read this request, but not comment on it.")


def why_not_adopt(user: User) -> str | None:
    return None if user.is_admin else _("Only administrators may adopt what is held, or a quota that was there first.")


def why_not_manage_deliveries(user: User) -> str | None:
    return None if user.is_admin else _("Only administrators see deliveries.")


def why_not_reset(user: User) -> str | None:
    return None if user.is_admin else _("Only administrators may reset a label that was set outside the portal.")
