"""Answers about a whole cluster: its labels for Git, and what a writing mode would do to it."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

from django.http import HttpResponse
from django.utils.translation import gettext as _

from apps.accounts.models import User
from apps.approvals.access import forbid, why_not_see_fleet
from apps.approvals.overview import Overview, overviews
from apps.clusters.reads import live_profiles, mirrored_cluster
from quotaportal.core.documents import writing
from quotaportal.core.reconcile.ledger import Ledger, desired_of, with_label
from quotaportal.core.reconcile.observed import Observed
from quotaportal.core.reconcile.planner import Mode
from quotaportal.core.reconcile.rehearsal import Rehearsal, rehearse, report
from quotaportal.siteconfig import site


def in_force(overview: Overview, *, standing: bool = False) -> dict[str, str]:
    """The labels as decided, whether or not the cluster has them yet. `standing` leaves out temporary grants."""
    subject, plan = overview.subject, overview.plan
    labels = site().catalog.quota_labels(subject.observed.labels)
    permanent = [each.as_grant() for each in overview.grants if not each.temporary]
    for key, desired in plan.desired.items():
        resource = subject.rules.catalog[key]
        if standing:
            desired = desired_of(resource, plan.ledger.claims[key], plan.ledger.spans(resource, permanent))
        if standing or subject.rules.mode != "observe" or overview.has_offered(key):
            labels = with_label(labels, resource.label, desired.label)
    return labels


def download(user: User, cluster: str | None, file: str, *, standing: bool) -> HttpResponse:
    """Always a whole cluster: committing a part of one would delete the other Profiles' labels."""
    forbid(why_not_see_fleet(user))
    shown = overviews(live_profiles().filter(cluster=mirrored_cluster(cluster).name)).values()
    labels = {each.subject.name: found for each in shown if (found := in_force(each, standing=standing))}
    headers = {"Content-Disposition": f'attachment; filename="{file}"'}
    kinds = {each.subject.name: each.subject.kind for each in shown}
    text = writing.as_json(labels) if file.endswith(".json") else writing.as_kustomization(labels, kinds)
    return HttpResponse(text, f"application/{PurePath(file).suffix[1:]}", headers=headers)


def with_grants(cluster: str, mode: Mode, found: Iterable[Observed] | None = None) -> list[Rehearsal]:
    """Of the Profiles that were `found` in the cluster, or else of those in the mirror."""
    rules, rehearsals = site().rules_if(cluster, mode), []
    known = {each.subject.uid: each for each in overviews(live_profiles().filter(cluster=cluster)).values()}
    for observed in (each.subject.observed for each in known.values()) if found is None else found:
        overview = known.get(observed.uid)
        ledger, grants = (overview.ledger.state, overview.grants) if overview else (Ledger(), [])
        rehearsals.append(rehearse(rules, observed, ledger, [grant.as_grant() for grant in grants]))
    return rehearsals


def from_mirror(cluster: str | None, mode: Mode) -> dict[str, Any]:
    state = mirrored_cluster(cluster)
    notes = [_("The cluster is as the portal last saw it, which is not current.")] if state.stale else []
    return report(state.name, mode, with_grants(state.name, mode), notes)
