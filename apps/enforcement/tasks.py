import logging

from django.core.management import call_command
from django.db import transaction
from django.utils import timezone

from apps.accounts import throttle
from apps.approvals.actions import lifecycle, reviewing
from apps.approvals.pools import waiting
from apps.clusters import ledgers
from apps.insights import metering, refused, usage
from apps.reports import fleet, idle
from quotaportal import bulk
from quotaportal.celery import app
from quotaportal.siteconfig import site

from . import overstay, work
from .models import Heartbeat

logger = logging.getLogger(__name__)


@app.task(name=ledgers.RECONCILE)
def reconcile(lane: tuple[str, bool]) -> None:
    cluster, urgent = lane
    work.take_turn(cluster, urgent=urgent, processes=app.conf.worker_concurrency or 1)


@app.task(name="sweep")
def sweep() -> None:
    """Start and end the grants that are due, and send again whatever is still undone."""
    # In one statement: a worker that froze with this row locked would hold up every other worker's sweep.
    bulk.insert([Heartbeat(name="sweep", at=timezone.now())], unique=["name"], update=["at"])
    waiting.follow_site_file(site().clusters)
    for subject_id in dict.fromkeys(lifecycle.due_grants().order_by("decided_at").values_list("subject", flat=True)):
        try:
            with transaction.atomic():
                lifecycle.keep_time(ledgers.lock(subject_id))
        except Exception:
            logger.exception("Cannot start or end the grants of Profile %s", subject_id)
    for lane in work.lanes_due():
        ledgers.send(*lane)


@app.task(name="review")
def review() -> None:
    reviewing.ask_owners()


@app.task(name="follow-overstay")
def follow_overstay() -> None:
    overstay.follow()


@app.task(name="add-up")
def add_up() -> None:
    if not fleet.is_resting():
        fleet.add_up_capacity()


@app.task(name="tidy", time_limit=1800)
def tidy() -> None:
    throttle.prune()
    refused.prune()
    usage.prune()
    metering.prune()
    idle.find()
    call_command("clearsessions")
