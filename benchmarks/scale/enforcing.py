"""The watcher and the workers: the first sync, latency, a resync, and what they cost at rest."""

import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from benchmarks.rig import Rig, megabytes, until
from quotaportal import siteconfig
from quotaportal.sandbox import objects

from . import fleet
from .latency import Timer, medians
from .report import Report

_WRITES = re.compile(
    r'^apiserver_request_total{.*resource="(?:profiles|resourcequotas)".*subresource="",'
    r'verb="(?:POST|PUT|PATCH|APPLY|DELETE)".*} (\S+)$',
    re.MULTILINE,
)


class Enforcing:
    def __init__(self, rig: Rig, size: int, report: Report) -> None:
        self.rig, self.size, self.report, self.timer = rig, size, report, Timer(rig)
        self.names = fleet.create(rig, size)
        self.worker, self.beat, self.watcher = (rig.process(name) for name in ("worker", "beat", "watcher"))

    def first_sync(self, rounds: int, most: float | None) -> None:
        """Each is timed from the watcher's start, with an empty mirror, next to its floor."""
        api, hard = self.rig.api, {each.key: str(each.default) for each in siteconfig.build().catalog}
        quota, disown = objects.NAMESPACES + "/{}/resourcequotas/quotas", {"metadata": {"ownerReferences": None}}
        without, existing = [], []
        self._start_workers()
        for number in range(rounds):
            if number:
                self._for_all(lambda name: api.delete(quota.format(name)))
            creating = self._for_all(lambda name: objects.create_quota(api, name, "quotas", hard))
            existing.append((self._sync(), self._for_all(lambda name: api.patch(quota.format(name), disown))))
            self._for_all(lambda name: api.delete(quota.format(name)))
            without.append((self._sync(), creating))
        for what, runs in (("with no quotas", without), ("with existing quotas", existing)):
            middle = sorted(runs, key=lambda run: run[0] / run[1])[rounds // 2]
            self.report.ratio(f"First sync {what}, median of {rounds}", *middle, most)
        self._start_watcher()

    def _for_all(self, write: Callable[[str], object]) -> float:
        start = time.perf_counter()
        fleet.in_parallel(write, self.names)
        return time.perf_counter() - start

    def _sync(self) -> float:
        self.rig.sql("TRUNCATE clusters_profile, clusters_cluster CASCADE")
        start = time.perf_counter()
        self.watcher.start()
        self._wait_until_idle()
        seconds = time.perf_counter() - start
        self.watcher.stop(grace=1)
        self._wait_until_idle()
        return seconds

    def latency(self) -> None:
        self.timer.prepare_floor()
        floor, approval, repair = medians(self.timer.floor, self.timer.approval, self.timer.repair)
        self.report.ratio("Approve call to status.hard, median", approval, floor, 2.5)
        self.report.ratio("Edited quota repaired, median", repair, floor, 2.5)

    def resync(self) -> None:
        """A new default changes every quota."""
        self.rig.configure(resources={"pods": {"default": 101}})
        self._stop()
        self._start_workers()
        self.watcher.start()
        left = "SELECT count(*) FROM approvals_profileledger WHERE data#>>'{quota_hard,pods}' = '100'"
        before, times = self.rig.sql(left), []
        until(lambda: self.rig.sql(left) != before, 60, "the resync to start", pause=0.05)
        while not times or self.rig.sql(left)[0][0]:
            times.append(self.timer.approval())
        p95 = sorted(times)[len(times) * 95 // 100]
        figure = f"{p95 * 1000:.0f} ms (median {statistics.median(times) * 1000:.0f} ms, of {len(times)})"
        self.report.add("An approval during a full resync, 95th percentile", figure, "under 1 s", met=p95 < 1)
        self._wait_until_idle()

    def at_rest(self, seconds: int) -> None:
        time.sleep(3)
        before = self._work()
        self._stop()
        self._start_workers()
        self._start_watcher()
        time.sleep(seconds)
        self._no_work(f"A restart with nothing changed, then {seconds} quiet seconds", before)

    def churn(self, events: int) -> None:
        """Use changes in every quota's status, as it does when pods come and go."""

        def change(number: int, used: int = 0) -> None:
            path = f"{objects.NAMESPACES}/{self.names[number % self.size]}/resourcequotas/quotas/status"
            self.rig.api.patch(path, {"status": {"used": {"pods": str(used or number // self.size % 50 + 1)}}})

        before, memory = self._work(), [megabytes(self.watcher)]
        with ThreadPoolExecutor(4) as threads:
            for tenth in range(10):
                list(threads.map(change, range(tenth * events // 10, (tenth + 1) * events // 10)))
                memory.append(megabytes(self.watcher))
        change(0, used=77)  # Under the limit: above it, a worker would record a warning.
        last = "SELECT 1 FROM clusters_profile WHERE data#>>'{quotas,0,used,pods}' = '77'"
        until(lambda: self.rig.sql(last), 60, "the watcher to take in the last change")
        self._no_work(f"{events:,} changes of use", before)
        figure = f"{memory[0]:.0f} MB at first, {memory[1]:.0f} after a tenth, {memory[-1]:.0f} at the end"
        flat = max(memory) < 250 and memory[-1] < 1.1 * memory[1]
        self.report.add("Watcher memory over those", figure, "under 250 MB, and flat", met=flat)

    def _work(self) -> tuple[float, int]:
        writes = sum(map(float, _WRITES.findall(self.rig.api.get("/metrics"))))
        assert writes, "The API server's metrics name its requests in another way."
        return writes, self.rig.sql("SELECT sum(wakes) FROM approvals_profileledger")[0][0]

    def _no_work(self, measure: str, before: tuple[float, int]) -> None:
        writes, wakes = (now - then for now, then in zip(self._work(), before, strict=True))
        self.report.add(measure, f"{writes:.0f} writes, {wakes} Profiles queued", "none", met=not (writes or wakes))

    def _start_workers(self) -> None:
        started = self.rig.sql("SELECT now()")[0][0]
        self.worker.start()
        self.beat.start()
        self.worker.wait_until(lambda: self.rig.sql("SELECT 1 FROM enforcement_heartbeat WHERE at > %s", started))

    def _start_watcher(self) -> None:
        started = self.rig.sql("SELECT now()")[0][0]
        self.watcher.start()
        until(lambda: self.rig.sql("SELECT 1 FROM clusters_cluster WHERE synced_at > %s", started), 120, "the watcher")

    def _wait_until_idle(self) -> None:
        self.rig.wait_until_idle(self.size, 600)

    def _stop(self) -> None:
        for process in (self.watcher, self.beat, self.worker):
            process.stop(grace=1)
