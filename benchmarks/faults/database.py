"""A sick database, and processes that freeze while they hold its locks. Each raises if the portal is too slow."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from benchmarks.rig import Rig, until
from quotaportal.sandbox.process import Process

SECONDS_TO_REFUSE, SECONDS_TO_LIVE, SECONDS_TO_TAKE_OVER, SECONDS_IN_A_QUEUE = 15, 3, 30, 45
_HOLDERS = "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory'"
_WAITING = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND application_name = ANY(%s)"


@contextmanager
def stopped(pid: int) -> Iterator[None]:
    """The process and its children."""
    pids = [pid]
    try:
        os.kill(pid, signal.SIGSTOP)
        listed = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True, check=True).stdout
        pids += [int(child) for child, parent in map(str.split, listed.splitlines()) if int(parent) == pid]
        _send(pids, signal.SIGSTOP)
        yield
    finally:
        _send(pids, signal.SIGCONT)


def _send(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def freeze_postgres(rig: Rig) -> None:
    """More calls come than web has threads."""
    rig.web.wait_until(rig.serves)
    with ThreadPoolExecutor(16) as callers, stopped(rig.postgres.process.pid):
        paths = ["/inbox/", "inbox/"] * 8
        calls = [callers.submit(rig.call, "approver", "GET", path, timeout=SECONDS_TO_REFUSE) for path in paths]
        time.sleep(0.5)
        alive = rig.call("approver", "GET", "/healthz", timeout=SECONDS_TO_LIVE).status
        statuses = {each.result().status for each in calls}
    if (alive, statuses) != (200, {503}):
        raise RuntimeError(f"With PostgreSQL frozen, /healthz gave {alive} and the inbox {statuses}")


def refuse_writes(rig: Rig, pause: Callable[[], None]) -> None:
    def set_read_only(value: str) -> None:
        rig.sql(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        rig.sql("SELECT pg_reload_conf()")

    rig.web.wait_until(rig.serves)
    set_read_only("on")
    try:
        until(lambda: rig.call("approver", "GET", "me/").status == 503, SECONDS_TO_REFUSE, "a 503")
        pause()
    finally:
        set_read_only("off")


def freeze_holders(rig: Rig, watchers: list[Process], workers: list[Process]) -> None:
    """The active watcher, and a worker in the middle of a turn. Both wake once others have their locks."""
    with psycopg.connect(rig.postgres.url, autocommit=True) as connection, ExitStack() as frozen:

        def holding(processes: list[Process]) -> list[Process]:
            names = {name for (name,) in connection.execute(_HOLDERS)}
            return [each for each in processes if each.name in names]

        def catch(processes: list[Process]) -> Process | None:
            for process in holding(processes):
                with ExitStack() as attempt:
                    attempt.enter_context(stopped(process.pid))
                    if holding([process]):
                        frozen.push(attempt.pop_all())
                        return process
            return None

        caught = [until(lambda: catch(workers), 60, "a worker with a lock", pause=0.005)]
        caught += [until(lambda: catch(watchers), 60, "an active watcher")]
        # A session's silence counts from its last answer. Each frozen one may first be waiting for another's row.
        names = [each.name for each in caught]
        until(lambda: not connection.execute(_WAITING, [names]).rowcount, SECONDS_IN_A_QUEUE, "their waits to end")
        until(lambda: holding(watchers) and not holding(caught), SECONDS_TO_TAKE_OVER, "others to take over")
