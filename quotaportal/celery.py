"""The Celery application. A message says only "look at this"; the work still to do is in PostgreSQL."""

import logging
import os
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

from celery import Celery, signals
from celery.contrib.django.task import DjangoTask
from django.conf import settings
from django.db import close_old_connections
from kombu import Connection, Queue
from kombu.connection import ConnectionPool

from quotaportal import database, pulse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "quotaportal.settings")
logger = logging.getLogger(__name__)

URGENT, BULK = "urgent", "bulk"
PERIODIC = {
    "sweep": (2, URGENT),
    "notify": (2, URGENT),
    "add-up": (5, BULK),
    "review": (15, BULK),
    "follow-overstay": (5, BULK),
    "remind": (10, BULK),
    "measure": (10, BULK),
    "recheck-roles": (900, BULK),
    "tidy": (3600, BULK),
    "tidy-deliveries": (3600, BULK),
}
PUBLISH_TIMEOUT = 0.3
PUBLISH_PAUSE = 2


class Task(DjangoTask):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """A task that is allowed more time than the others may spend all of it on one query."""
        own = self.time_limit if self.time_limit != app.conf.task_time_limit else None
        with database.timeout(own or database.background_seconds()):
            return super().__call__(*args, **kwargs)


app = Celery("quotaportal", task_cls=Task)
app.add_defaults(lambda: {"broker_url": settings.REDIS_URL})
app.conf.update(
    task_queues=[Queue(name, routing_key=name) for name in (URGENT, BULK)],
    task_default_queue=URGENT,
    task_ignore_result=True,
    task_time_limit=120,
    # Workers take from the queues in this order, one message at a time, so an approval overtakes a resync.
    broker_transport_options={"queue_order_strategy": "priority", "socket_timeout": 10, "socket_connect_timeout": 5},
    worker_prefetch_multiplier=1,
    worker_disable_prefetch=True,  # Or a busy worker would reserve batches of a resync, and run them first.
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"queue": queue, "expires": seconds * 5}}
        for task, (seconds, queue) in PERIODIC.items()
    },
    CELERY_DB_REUSE_MAX=10_000,
)
app.autodiscover_tasks()


@signals.worker_init.connect
def _let_tasks_read_the_concurrency(sender: Any, **_: Any) -> None:
    app.conf.worker_concurrency = sender.concurrency


@signals.task_prerun.connect
def _drop_broken_connections(**_: Any) -> None:
    close_old_connections()


@signals.setup_logging.connect
def _keep_djangos_logging(**_: Any) -> None:
    """Celery adds handlers and formats of its own unless this signal has a receiver."""


@signals.task_postrun.connect
def _mark_worker(state: str | None, **_: Any) -> None:
    pulse.mark("worker", ready=state == "SUCCESS")


@signals.beat_init.connect
def _mark_beat_as_it_sends(**_: Any) -> None:
    signals.after_task_publish.connect(lambda **_: pulse.mark("beat", ready=True), weak=False)


@cache
def _connections(url: str, pid: int) -> ConnectionPool:
    """One pool per process: a forked child must not share its parent's sockets. With no limit it would keep none."""
    options = {"socket_timeout": PUBLISH_TIMEOUT, "socket_connect_timeout": PUBLISH_TIMEOUT, "max_retries": 0}
    return Connection(url, transport_options=options).Pool(limit=256)


_paused_until = 0.0


def wake(task: str, keys: Sequence[object], *, queue: str = URGENT, expires: float | None = None) -> None:
    """Send a message for each key, or give up quickly: the sweep sends again whatever is still undone."""
    global _paused_until
    if not keys or time.monotonic() < _paused_until:
        return
    try:
        with _connections(settings.REDIS_URL, os.getpid()).acquire() as connection:
            producer = app.amqp.Producer(connection, auto_declare=False)
            options: dict[str, Any] = {"queue": queue, "expires": expires, "ignore_result": True}
            for key in keys:
                app.send_task(task, [key], producer=producer, retry=False, **options)
    except Exception as error:  # kombu lets errors of several libraries through.
        _paused_until = time.monotonic() + PUBLISH_PAUSE
        logger.warning("Redis took no message (%s); the sweep will send it again", error)
