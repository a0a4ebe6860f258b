"""What other work costs a decision: a Profile's earlier grants, and a second cluster that resyncs or hangs."""

import os
import signal
import statistics
import time
from functools import partial
from pathlib import Path

from benchmarks.rig import CLUSTER, OWNER, Rig, until
from quotaportal.sandbox import objects
from quotaportal.sandbox.control_plane import ControlPlane

from . import fleet
from .distance import Distance
from .latency import SAMPLES, WARM_UP, Timer, medians
from .report import Report

FAR, FAR_SIZE = "far", 800
GRANTS = (50, 300)
DELAYS = (0.02, 0.1)
_DUE = "SELECT count(*) FROM approvals_profileledger WHERE due_at IS NOT NULL"


class Neighbours:
    def __init__(self, rig: Rig, report: Report) -> None:
        self.rig, self.report, self.timer = rig, report, Timer(rig)
        self.far = rig.cleanup.enter_context(ControlPlane(rig.programs, rig.folder / FAR / "cluster"))
        self.distance = Distance(self.far, rig.folder / FAR)
        rig.cleanup.callback(self.distance.shutdown)
        kubeconfigs = {CLUSTER: rig.kubeconfig, FAR: self.distance.kubeconfig}
        rig.start(clusters={name: {"mode": "manage", "kubeconfig": str(path)} for name, path in kubeconfigs.items()})
        fleet.create(rig, fleet.OWNED)
        fleet.in_parallel(lambda n: objects.create_profile(self.far.api, fleet.name_of(n), OWNER), range(FAR_SIZE))
        for name in ("worker", "beat", "watcher"):
            rig.process(name).start()
        self._wait_until_idle()
        for process in self.far.processes:  # It stands for another machine, so it gets only the CPU that is left over.
            for thread in Path(f"/proc/{process.pid}/task").glob("*"):
                os.setpriority(os.PRIO_PROCESS, int(thread.name), 19)

    def many_grants(self) -> None:
        """Each sample is revoked, so that the count stays."""
        names = [fleet.name_of(number) for number in range(len(GRANTS))]
        for name, count in zip(names, GRANTS, strict=True):
            for _ in range(count):
                self.timer.ask(name, str(next(self.timer.amounts)))()
        self._wait_until_idle()

        def approval(name: str) -> float:
            seconds = self.timer.approval(name)
            latest = self.rig.rest("approver", "GET", f"requests/?cluster={CLUSTER}&profile={name}")["results"][0]
            self.rig.rest("approver", "POST", f"requests/{latest['id']}/revoke/", {"comment": "Measured"})
            self._wait_until_idle()
            return seconds

        few, many = medians(*(partial(approval, name) for name in names), samples=SAMPLES // 2)
        self.report.ratio(f"An approval with {GRANTS[1]} grants", many, few, 1.5, f"one with {GRANTS[0]}")
        each = ", ".join(f"{seconds * 1e6:.0f}" for seconds in self.rig.with_django("read_rows"))
        self.report.add("Reading one: by Django, by our backend, by bulk.select", f"{each} microseconds")

    def beside_a_resync_and_a_hang(self) -> None:
        (at_rest,) = medians(self.timer.approval)
        for delay in DELAYS:
            self.distance.delay, times = delay, []
            while len(times) < SAMPLES:
                self._begin_resync()
                while len(times) < SAMPLES and self.rig.sql(_DUE)[0][0] > FAR_SIZE / 10:
                    times.append(self.timer.approval())
            measure = f"An approval while a cluster {delay * 1000:.0f} ms away resyncs"
            self.report.ratio(measure, statistics.median(times), at_rest, 1.5, "at rest")

        self._begin_resync()
        os.kill(self.far.apiserver.pid, signal.SIGSTOP)
        try:
            for number in range(WARM_UP):  # So that it holds all the workers that it can.
                self.timer.ask(fleet.name_of(number), "3", FAR)()
            times = [self.timer.approval() for _ in range(3 * SAMPLES)]
        finally:
            os.kill(self.far.apiserver.pid, signal.SIGCONT)
        self.report.ratio("An approval while another cluster hangs", statistics.median(times), at_rest, 1.5, "at rest")
        self.report.add("The longest of those", f"{max(times) * 1000:.0f} ms", "under 1 s", met=max(times) < 1)
        self._wait_until_idle()

    def second_worker(self) -> None:
        alone = [self._timed_resync(delay) for delay in DELAYS]
        self.rig.process("worker", name="second-worker").start()
        self._timed_resync(0)  # Meanwhile the new worker starts.
        for delay, (one, calls_of_one) in zip(DELAYS, alone, strict=True):
            two, calls = self._timed_resync(delay)
            self.report.ratio(f"A resync with {delay * 1000:.0f} ms a call, on two workers", two, one, 0.9, "one")
            self.report.add("Most calls at once", f"{calls}, against {calls_of_one}")

    def _timed_resync(self, delay: float) -> tuple[float, int]:
        self.distance.delay, self.distance.most_waiting = delay, 0
        start = self._begin_resync()
        self._wait_until_idle()
        return time.perf_counter() - start, self.distance.most_waiting

    def _begin_resync(self) -> float:
        """Queue the far cluster's Profiles, which workers read again. Returns when the first batch is done."""
        far = "profile_id IN (SELECT id FROM clusters_profile WHERE cluster = %s)"
        self.rig.sql(f"UPDATE approvals_profileledger SET due_at = now(), wakes = wakes + 1 WHERE {far}", FAR)
        until(lambda: self.rig.sql(_DUE)[0][0] < FAR_SIZE, 60, "the resync to start")
        return time.perf_counter()

    def _wait_until_idle(self) -> None:
        self.rig.wait_until_idle(fleet.OWNED + FAR_SIZE, 300)
