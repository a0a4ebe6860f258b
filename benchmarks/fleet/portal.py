"""A portal that follows many stand-in clusters, and what is measured on it."""

import itertools
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import stand_in
from benchmarks.rig import GPU, Rig, until
from benchmarks.stand_in import QUOTAS, Lists, StandIn
from quotaportal.sandbox.process import Process

from .recording import OWNED, name_of

CLUSTERS = [f"cluster-{number:02}" for number in range(20)]
CHANGES = 2000
PATIENCE = 600  # Seconds.
Figures = dict[str, tuple[float, str]]  # By measure, with the unit.

_OLDEST = "SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0) FROM approvals_profileledger"
# For each Profile a copy of one real request, which for one in 25 is still pending. Each copy has two audit events.
# All are recent, so that no backlog of reminders is timed.
_HISTORY = """
    WITH copies AS (
        INSERT INTO approvals_request
        SELECT copy.* FROM approvals_request template, clusters_profile p,
        LATERAL (SELECT now() - p.id * interval '1 second' AS at, p.name >= %s AND p.id %% 25 = 0 AS pending) t,
        LATERAL jsonb_populate_record(template, jsonb_build_object(
            'id', gen_random_uuid(), 'profile_id', p.id, 'created_at', t.at,
            'status', CASE WHEN t.pending THEN 'pending' ELSE 'denied' END,
            'decided_at', CASE WHEN NOT t.pending THEN t.at END, 'ended_at', CASE WHEN NOT t.pending THEN t.at END
        )) copy
        WHERE template.id = %s RETURNING id, profile_id, created_at
    )
    INSERT INTO audit_event (at, actor, action, cluster, profile, profile_uid, request, before, after, comment)
    SELECT r.created_at, e.actor, e.action, p.cluster, p.name, p.uid, r.id, e.before, e.after, e.comment
    FROM audit_event e, copies r JOIN clusters_profile p ON p.id = r.profile_id WHERE e.request = %s ORDER BY 1
"""


class Portal:
    """The first cluster has the requester's Profiles, and the last is one pool."""

    def __init__(self, rig: Rig, size: int, lists: Lists) -> None:
        self.rig, self.size, self.figures = rig, size, Figures()
        each = size // len(CLUSTERS)
        self.clusters = {
            name: StandIn([name_of(number) for number in range(index * each, (index + 1) * each)], lists)
            for index, name in enumerate(CLUSTERS)
        }
        self.first, self.amounts = self.clusters[CLUSTERS[0]], itertools.count(3)
        self.owned = itertools.cycle(self.first.teams[:OWNED])
        stand_in.start(rig, self.clusters, pools={"all": {"cluster": CLUSTERS[-1], "limits": {GPU: size}}})
        self.worker, self.beat, self.watcher = (rig.process(name) for name in ("worker", "beat", "watcher"))
        for process in (rig.web, self.worker, self.beat):
            process.start()
        rig.web.wait_until(rig.serves)
        self.worker.wait_until(lambda: rig.sql("SELECT 1 FROM enforcement_heartbeat"))

    def first_sync(self) -> None:
        """Meanwhile a request is approved and a quota is edited, time after time."""
        began, used = time.perf_counter(), self._processor_times()
        threads = ThreadPoolExecutor()  # Not in a `with`, which after a failure would wait for the whole sync.
        mirrored, idle = threads.submit(self._start_watcher), threads.submit(self._time_until_idle, began)
        ready = "SELECT 1 FROM clusters_profile WHERE name = %s"
        until(lambda: self.rig.sql(ready, self.first.teams[:OWNED][-1]), PATIENCE, "the requester's Profiles", 1)
        rounds: list[tuple[float, float, float]] = []
        while not (rounds and idle.done()):
            rounds.append((*self._decide_and_edit(), float(self.rig.sql(_OLDEST)[0][0])))
            time.sleep(1)
        approvals, repairs, waits = zip(*rounds, strict=True)
        self.figures["First sync: all is mirrored"] = mirrored.result(), "s"
        self.figures["First sync: the queue is empty"] = idle.result(), "s"
        for name, seconds in self._processor_times().items():
            self.figures[f"  CPU time of {name}"] = seconds - used[name], "s"
        self.figures["  Longest wait in the queue"] = max(waits), "s"
        self._note_times("  An approval meanwhile", approvals)
        self._note_times("  A repair meanwhile", repairs)

    def _start_watcher(self) -> float:
        """Returns the time until every cluster's mirror is current, with what runs in it."""
        began = time.perf_counter()
        self.watcher.start()
        current = "SELECT 1 FROM clusters_cluster WHERE synced_at IS NOT NULL AND workloads_at IS NOT NULL"
        until(lambda: len(self.rig.sql(current)) == len(CLUSTERS), PATIENCE, "the mirror", 0.5)
        return time.perf_counter() - began

    def _time_until_idle(self, began: float) -> float:
        self.rig.wait_until_idle(self.size, PATIENCE)
        return time.perf_counter() - began

    def add_history(self) -> None:
        request = self.rig.ask(CLUSTERS[0], name_of(0), "2000")
        self.rig.rest("approver", "POST", f"requests/{request}/deny/", {"comment": "Not this month"})
        self.rig.sql(_HISTORY, name_of(OWNED), request, request)
        self.rig.sql("VACUUM ANALYZE")

    def churn(self) -> None:
        """The same number of changes at any size, spread over all clusters. Each leaves a quota 85% full."""
        began, each = time.perf_counter(), CHANGES // len(CLUSTERS)
        chosen = [(cluster, team) for cluster in self.clusters.values() for team in cluster.teams[-each:]]
        for cluster, team in chosen:
            full = {"status": {"used": {"pods": "85"}}}
            cluster.store(QUOTAS, team, stand_in.merged(cluster.get(QUOTAS, team), full))
        taken = "SELECT count(*) FROM clusters_profile WHERE fullness = 0.85"
        until(lambda: self.rig.sql(taken) == [(len(chosen),)], PATIENCE, "the changes of use")
        self.figures[f"{CHANGES:,} changes of use are mirrored"] = time.perf_counter() - began, "s"

    def note_sizes(self) -> None:
        for process in (self.watcher, self.worker, self.rig.web):
            peaks = (re.findall(r"VmHWM:\s+(\d+)", (each / "status").read_text())[0] for each in _family(process))
            self.figures[f"Peak memory of the {process.name}'s largest process"] = max(map(int, peaks)) / 1024, "MB"
        self.figures["The database"] = self.rig.sql("SELECT pg_database_size(current_database())")[0][0] / 2**20, "MB"

    def time_tasks(self) -> None:
        command = [sys.executable, "-m", "benchmarks.fleet.periodic"]
        printed = subprocess.run(command, env=self.rig.environment, stdout=subprocess.PIPE, check=True).stdout
        self.figures |= {name: (seconds * 1000, "ms") for name, seconds in json.loads(printed).items()}

    def approval(self, team: str = "") -> float:
        """From the approve call until the quota has the amount."""
        team, amount = team or next(self.owned), str(next(self.amounts))
        path = f"requests/{self.rig.ask(CLUSTERS[0], team, amount)}/approve/"
        return self._time(team, lambda: self.rig.rest("approver", "POST", path, {}), amount)

    def repair(self, team: str) -> float:
        quota = self.first.get(QUOTAS, team)
        edited = stand_in.merged(quota, {"spec": {"hard": {GPU: "1"}}})
        return self._time(team, lambda: self.first.write(QUOTAS, team, edited), quota["spec"]["hard"][GPU])

    def _decide_and_edit(self) -> tuple[float, float]:
        approval = self.approval(team := next(self.owned))
        time.sleep(0.5)  # Until the worker is done with it, so that it is the watcher that notices the edit.
        return approval, self.repair(team)

    def _time(self, team: str, call: Callable[[], object], amount: str) -> float:
        def shown() -> bool:
            return any(json.loads(each)["status"]["hard"][GPU] == amount for each in self.first.find(QUOTAS, team))

        began = time.perf_counter()
        call()
        with self.first.lock:
            assert self.first.news[QUOTAS].wait_for(shown, PATIENCE), f"{team} never had {amount} GPUs"
        return time.perf_counter() - began

    def _note_times(self, measure: str, times: tuple[float, ...]) -> None:
        self.figures[f"{measure}, median"] = statistics.median(times) * 1000, "ms"
        self.figures[f"{measure}, longest"] = max(times) * 1000, "ms"

    def _processor_times(self) -> dict[str, float]:
        processes = {"the watcher": self.watcher, "the worker": self.worker, "PostgreSQL": self.rig.postgres.process}
        return {name: _processor_time(each) for name, each in processes.items()} | {"the stand-in": time.process_time()}


def _family(process: Process) -> list[Path]:
    """The folders in /proc of a process and its children."""
    listed = ["ps", "-o", "pid=", "--pid", str(process.pid), "--ppid", str(process.pid)]
    return [Path("/proc", pid) for pid in subprocess.check_output(listed, text=True).split()]


def _processor_time(process: Process) -> float:
    """With that of its children, whether they still run or not."""
    stats = [each / "stat" for each in _family(process)] if process.running else []
    fields = subprocess.run(["cat", "/dev/null", *stats], capture_output=True, text=True).stdout.splitlines()
    return sum(int(ticks) for line in fields for ticks in line.rpartition(")")[2].split()[11:15]) / 100
