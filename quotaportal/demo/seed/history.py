"""The sample platform's last five weeks. Its requests are made through the same actions as anyone's."""

import time
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from time_machine import Traveller, travel

from apps.accounts.actions import save_account
from apps.accounts.models import User
from apps.approvals import actions
from apps.approvals.actions import lifecycle
from apps.approvals.models import Request, Status
from apps.clusters import ledgers
from apps.clusters.models import Subject, SubjectLedger
from apps.enforcement import intake, work
from quotaportal.demo.database import ACTOR
from quotaportal.demo.options import CLUSTER, SERVING
from quotaportal.demo.site import address
from quotaportal.sandbox.api import Api
from quotaportal.siteconfig import GPU, site

from . import cluster, usage

NOW = timezone.now()
WEEK = timedelta(days=7)
TIMEOUT = 60


def make() -> None:
    api = Api(str(site().clusters[CLUSTER].kubeconfig))
    with travel(_ago(days=34)) as clock:  # The audit log cannot be redated afterwards.
        cluster.create_namespaces(api)
        enforce()
        _make_past(clock)
        cluster.create_workloads(api)  # Only now do the grants make room for them.
        enforce()
        _make_pending(clock)
        _share_the_pool(clock)
    enforce()
    usage.invent_use()


def _make_past(clock: Traveller) -> None:
    """Decisions come in a few batches, since each wait for the cluster slows the demo's start."""
    clock.move_to(_ago(days=23, hours=5))
    course = _grant_for_good(clock)
    clock.move_to(_ago(days=17, hours=2))
    _turn_down(clock)
    clock.move_to(_ago(days=12, hours=3))
    trial = _grant_for_a_while(clock)

    assert trial.expires_at
    clock.move_to(trial.expires_at - timedelta(hours=20))
    actions.renew(trial.id, actor=_person("requester"))
    clock.move_to(trial.expires_at)
    actions.revoke(course, actor=_person("approver"), comment="The course has ended.")
    enforce()


def _grant_for_good(clock: Traveller) -> UUID:
    approver = _person("approver")
    reason = "The next survey wave arrives this month, and we must keep the last one for comparison."
    storage = _ask("requester", "survey-coding", {"requests.storage": "8T"}, reason)
    clock.shift(timedelta(minutes=47))
    cpu = _ask("prices-lead", "price-index", _both("cpu", "96"), "We are adding forty retailers to the daily scrape.")
    actions.approve(storage, actor=_person("platform-lead"))
    clock.shift(timedelta(minutes=82))
    pods = _ask("course-lead", "training-course", {"pods": "200"}, "One notebook for each of 160 students.")
    spare = _ask("requester", "scratch", {GPU: "6"}, "Trying out a few image models.")
    clock.shift(timedelta(minutes=26))
    actions.approve(spare, actor=approver)
    actions.approve(storage, actor=approver, comment="Fine. Please archive the old wave when you are done.")
    actions.approve(cpu, actor=approver)
    actions.approve(pods, actor=approver, comment="For the length of the course.")
    enforce()
    return pods


def _turn_down(clock: Traveller) -> None:
    reason = "We would like to publish the results dashboard."
    balancer = _ask("health-analyst", "health-modelling", {"services.loadbalancers": "1"}, reason)
    clock.shift(timedelta(minutes=133))
    advice = "Use the shared ingress, which already checks who is signed in."
    actions.deny(balancer, actor=_person("approver"), comment=advice)
    clock.shift(timedelta(days=2, minutes=71))
    memory = _ask("requester", "scratch", _both("memory", "512G"), "A join runs out of memory.")
    clock.shift(timedelta(minutes=38))
    actions.withdraw(memory, actor=_person("requester"), comment="Reading the file in chunks fixed it.")


def _grant_for_a_while(clock: Traveller) -> Request:
    approver = _person("approver")
    reason = "Fine-tuning the translation model takes nine days on two GPUs."
    gpus = _ask("language-lead", "language-models", {GPU: "8"}, reason, expires_at=2 * WEEK)
    clock.shift(timedelta(minutes=34))
    actions.comment(gpus, actor=approver, comment="Eight would fill a whole node. Would six do?")
    reason = "The winter simulations hold every cohort in memory at once."
    memory = _ask("health-lead", "health-modelling", _both("memory", "512G"), reason, expires_at=timedelta(days=30))
    clock.shift(timedelta(minutes=52))
    actions.comment(gpus, actor=_person("language-lead"), comment="Six works if inference stays on one.")
    clock.shift(timedelta(minutes=19))
    actions.approve(gpus, actor=approver, resources={GPU: "6"}, comment="Six, as discussed.")
    actions.approve(memory, actor=approver)
    reason = "Training the name matcher before the census linkage."
    matcher = _ask("linkage-lead", "record-linkage", {GPU: "4"}, reason, expires_at=timedelta(days=11, hours=12))
    actions.approve(matcher, actor=approver)
    trial = _ask("requester", "forecasting", {GPU: "4"}, "Trying a neural model against the baseline.", expires_at=WEEK)
    enforce()
    return Request.objects.get(id=trial)


def _make_pending(clock: Traveller) -> None:
    approver = _person("approver")
    clock.move_to(_ago(days=2, hours=4))
    start = (timezone.now() + WEEK).replace(hour=13, minute=0, second=0, microsecond=0)
    reason = "The next course has 140 students."
    pods = _ask("course-lead", "training-course", {"pods": "180"}, reason, starts_at=start, expires_at=2 * WEEK)
    clock.shift(timedelta(minutes=95))
    actions.approve(pods, actor=approver)

    clock.move_to(_ago(hours=29))
    reason = "Linking the full business register needs four more Spark executors, and they are being refused."
    _ask("linkage-engineer", "record-linkage", _both("cpu", "104") | _both("memory", "560G"), reason)

    clock.move_to(_ago(hours=22))
    reason = "Segmenting a year of scenes takes three weeks on one GPU."
    gpus = _ask("imagery-lead", "satellite-imagery", {GPU: "4"}, reason, fields={"cost_centre": "410230"})
    clock.shift(timedelta(minutes=41))
    actions.comment(gpus, actor=approver, comment="Is this a single run, or every quarter?")
    clock.shift(timedelta(minutes=17))
    actions.comment(gpus, actor=_person("imagery-lead"), comment="Every quarter, from now on.")

    clock.move_to(_ago(hours=7))
    reason = "Classifying ten years of customs declarations before the annual release."
    gpus = _ask("trade-lead", "trade-statistics", {GPU: "8"}, reason, expires_at=WEEK)
    clock.shift(timedelta(minutes=64))
    actions.approve(gpus, actor=_person("platform-lead"), comment="A node is free that week.")

    clock.move_to(_ago(hours=3))
    _ask("requester", "forecasting", _both("cpu", "96"), "The nightly backtests no longer finish before morning.")
    clock.move_to(_ago(minutes=40))
    _ask("health-lead", "health-modelling", {"requests.storage": "6T"}, "Two more cohorts join the study.")
    clock.move_to(_ago(minutes=25))
    sizes = {"gateway/log-shipper/limits.cpu": "200m", "gateway/log-shipper/limits.memory": "512Mi"}
    reason = "The log shipper runs out of memory at every peak, and never needs its whole CPU."
    _ask("requester", f"{SERVING}:Deployment:gateway", sizes, reason)


def _share_the_pool(clock: Traveller) -> None:
    """By now the grant of record-linkage has ended, and its pod still runs."""
    clock.move_to(_ago(minutes=22))
    reason = "The spring projections take five days on a whole node."
    soon = {"expires_at": timedelta(days=5), "when_free": True}
    gpus = _ask("health-lead", "health-modelling", {GPU: "8"}, reason, **soon)
    for name in ("platform-lead", "approver"):
        actions.approve(gpus, actor=_person(name))
    clock.move_to(_ago(minutes=15))
    _ask("prices-lead", "price-index", {GPU: "6"}, "Classifying product photos for the new basket.", **soon)
    clock.move_to(_ago(minutes=10))
    seats = [actions.Wanted(name) for name in ("training-course", "census-archive")]
    start = (timezone.now() + 4 * WEEK).replace(hour=13, minute=0, second=0, microsecond=0)
    to_all = actions.Wanted(size="course", starts_at=start)
    actions.grant(
        actor=_person("admin"), profiles=seats, to_all=to_all, reason="The spring course in machine learning."
    )


def _ask(name: str, profile: str, resources: dict[str, str], reason: str, **dates: Any) -> UUID:
    return actions.submit(actor=_person(name), profile=profile, resources=resources, reason=reason, **dates).id


def _ago(**length: float) -> datetime:
    return NOW - timedelta(**length)


def _person(name: str) -> User:
    return save_account(address(name), actor=ACTOR)


def _both(resource: str, amount: str) -> dict[str, str]:
    return {f"requests.{resource}": amount, f"limits.{resource}": amount}


def enforce() -> None:
    """Do the work of the watcher and the workers, until every decision is carried out and every quota has a status."""
    for profile_id in set(lifecycle.due_grants().values_list("subject", flat=True)):
        with transaction.atomic():
            lifecycle.keep_time(ledgers.lock(profile_id))
    deadline = time.monotonic() + TIMEOUT
    due = SubjectLedger.objects.filter(due_at__isnull=False).values_list("pk", flat=True)
    while time.monotonic() < deadline:
        intake.look(CLUSTER)
        if not due.exists() and _is_settled():
            intake.look_at_workloads(CLUSTER)
            return
        work.work_on(list(due.all()))
        time.sleep(0.05)
    raise TimeoutError(f"The sample data was not enforced within {TIMEOUT} s.")


def _is_settled() -> bool:
    quotas = [quota for profile in Subject.objects.all() for quota in profile.observed.quotas]
    counted = all(quota.used_values.keys() == quota.spec_values.keys() for quota in quotas)
    return counted and not Request.objects.filter(status=Status.APPROVED, started_at__isnull=False).exists()
