"""Who sees which Profile. Every page and route fetches through these."""

from collections.abc import Iterable
from functools import reduce
from operator import or_

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.audit.models import Event
from quotaportal.core.errors import Conflict, Invalid, NotFound
from quotaportal.core.overrides.targets import stored
from quotaportal.core.text import storable
from quotaportal.siteconfig import site

from .models import Cluster, Membership, Profile


def _live() -> QuerySet[Profile]:
    return Profile.objects.filter(deleted_at=None, cluster__in=list(site().clusters)).select_related("ledger")


def live_profiles() -> QuerySet[Profile]:
    return _live().filter(target_in="")


def own_profiles(user: User) -> QuerySet[Profile]:
    """The Profiles that the user owns or contributes to."""
    return live_profiles().filter(members__identity=user.email)


def visible_profiles(user: User) -> QuerySet[Profile]:
    return live_profiles() if user.sees_everything else own_profiles(user)


def override_namespaces(user: User, *, to_ask: bool = False) -> list[tuple[str, str]]:
    """Each cluster and namespace in which the user sees targets, or may ask for overrides."""
    return [
        (name, namespace)
        for name, cluster in site().clusters.items()
        for namespace, people in cluster.overrides.items()
        if people.include(user.email, () if user.groups_withheld else user.groups)
        or (user.sees_everything and not to_ask)
    ]


def _targets_in(namespaces: Iterable[tuple[str, str]]) -> QuerySet[Profile]:
    places = (Q(cluster=cluster, target_in=namespace) for cluster, namespace in namespaces)
    return _live().filter(reduce(or_, places, Q(pk__in=[])))


def live_targets() -> QuerySet[Profile]:
    return _targets_in(
        (name, namespace) for name, cluster in site().clusters.items() for namespace in cluster.overrides
    )


def visible_targets(user: User) -> QuerySet[Profile]:
    return _targets_in(override_namespaces(user))


def _own(user: User) -> list[QuerySet[Profile]]:
    return [own_profiles(user), *([visible_targets(user)] if override_namespaces(user) else [])]


def own_rows(user: User, field: str, column: str = "pk") -> Q:
    """For a `field` that names one of the user's own Profiles, or a target that they see."""
    return reduce(or_, (Q(**{f"{field}__in": each.values(column)}) for each in _own(user)))


def get_subject(user: User, cluster: str | None, name: str) -> Profile:
    """What a request can be made for: a visible Profile, or a visible target."""
    if ":" not in (name := stored(name)):
        return get_profile(user, cluster, name)
    if target := visible_targets(user).filter(cluster=_cluster_meant(cluster), name=storable(name)).first():
        return target
    raise NotFound(_("There is no such target, or you may not ask for overrides in its namespace."))


def _cluster_meant(cluster: str | None) -> str:
    """With no cluster named, the site's usual one."""
    cluster = cluster or site().usual_cluster
    if cluster not in site().clusters:
        raise Invalid({"cluster": _("Name one of the clusters: {names}.").format(names=", ".join(site().clusters))})
    return cluster


def known_cluster(cluster: str) -> str:
    """In a path, an unknown cluster is a missing object and not bad input."""
    if cluster not in site().clusters:
        raise NotFound(_("There is no such cluster."))
    return cluster


def get_profile(user: User, cluster: str | None, name: str) -> Profile:
    profile = visible_profiles(user).filter(cluster=_cluster_meant(cluster), name=storable(name)).first()
    if profile is None:
        raise NotFound(_("There is no such Profile, or you are not a member of it."))
    return profile


def cluster_with(user: User, name: str) -> str | None:
    """For a question that names no cluster: the usual one, unless the user has this Profile only in others."""
    if len(site().clusters) == 1:
        return None
    found = sorted(visible_profiles(user).filter(name=storable(name)).values_list("cluster", flat=True))
    usual = site().usual_cluster or next(iter(site().clusters))
    return found[0] if found and usual not in found else usual


def role_in(user: User, profile: Profile) -> str | None:
    if profile.target_in:
        named = (profile.cluster, profile.target_in) in override_namespaces(user, to_ask=True)
        return Membership.Role.EDIT if named and not profile.deleted_at else None
    return profile.members.filter(identity=user.email).values_list("role", flat=True).first()


def may_ask(role: str | None) -> bool:
    return role not in (None, Membership.Role.VIEW)


def visible_events(user: User) -> QuerySet[Event]:
    events = Event.objects.all()
    return events if user.sees_everything else events.filter(own_rows(user, "profile_uid", "uid"))


def listed_events(user: User) -> QuerySet[Event]:
    """The same, for the whole log. Given the Profiles by value, PostgreSQL does not join each event that it passes."""
    if user.sees_everything:
        return Event.objects.all()
    return Event.objects.filter(
        profile_uid__in=[uid for each in _own(user) for uid in each.values_list("uid", flat=True)]
    )


def cluster_states() -> dict[str, Cluster]:
    """Every configured cluster, whether or not a watcher has reached it yet."""
    known = Cluster.objects.in_bulk()
    return {name: known.get(name) or Cluster(name=name) for name in site().clusters}


def mirrored_cluster(cluster: str | None) -> Cluster:
    """For an answer about a whole cluster, where an empty mirror must not pass for a cluster with no Profiles."""
    state = cluster_states()[_cluster_meant(cluster)]
    if state.synced_at is None:
        raise Conflict(_("The portal has not read the cluster {name} yet.").format(name=state.name), "not_read")
    return state
