"""From a call to the moment that a watch on the API server shows its effect in `status.hard`."""

import itertools
import statistics
import time
from collections.abc import Callable
from typing import Any

from benchmarks.rig import CLUSTER, GPU, PREFIX, Rig
from benchmarks.watching import watch
from quotaportal.sandbox import objects

from .fleet import OWNED, name_of

# The floor is the time that the same writes take when a script makes them directly. They go to this Profile, whose
# namespace has no owner annotation, so that the portal leaves it alone.
FLOOR = "floor"
SAMPLES, WARM_UP = 40, 8


def medians(*steps: Callable[[], float], samples: int = SAMPLES) -> list[float]:
    """The steps are taken in turn, so that the machine's moods fall on them alike."""
    rounds = [[step() for step in steps] for _ in range(WARM_UP + samples)][WARM_UP:]
    return list(map(statistics.median, zip(*rounds, strict=True)))


class Timer:
    def __init__(self, rig: Rig) -> None:
        self.rig, self.api = rig, rig.api
        self.amounts, self.names = itertools.count(3), itertools.cycle(map(name_of, range(OWNED)))

    def prepare_floor(self) -> None:
        """The floor's quota has the same keys as the portal's."""
        objects.create_bare_profile(self.api, FLOOR, "nobody@example.org")
        objects.create_namespace(self.api, FLOOR, "")
        objects.create_quota(self.api, FLOOR, "quotas", self.api.get(self._quota(name_of(0)))["spec"]["hard"])

    def floor(self) -> float:
        amount = next(self.amounts)

        def write() -> None:
            self.api.patch(f"{objects.PROFILES}/{FLOOR}", {"metadata": {"labels": {f"{PREFIX}gpu": str(amount)}}})
            self.api.patch(self._quota(FLOOR), {"spec": {"hard": {GPU: str(amount)}}})

        return self._time(FLOOR, write, str(amount))

    def approval(self, name: str = "") -> float:
        name, amount = name or next(self.names), str(next(self.amounts))
        return self._time(name, self.ask(name, amount), amount)

    def ask(self, name: str, amount: str, cluster: str = CLUSTER) -> Callable[[], Any]:
        """Returns the call that approves it."""
        path = f"requests/{self.rig.ask(cluster, name, amount)}/approve/"
        return lambda: self.rig.rest("approver", "POST", path, {})

    def repair(self) -> float:
        name = next(self.names)
        right = self.api.get(self._quota(name))["spec"]["hard"][GPU]
        return self._time(name, lambda: self.api.patch(self._quota(name), {"spec": {"hard": {GPU: "1"}}}), right)

    def _quota(self, name: str) -> str:
        return f"{objects.NAMESPACES}/{name}/resourcequotas/quotas"

    def _time(self, name: str, call: Callable[[], object], amount: str) -> float:
        time.sleep(0.15)  # Lets the work that the previous sample caused finish.
        quotas = self._quota(name).removesuffix("/quotas")
        version = self.api.get(quotas)["metadata"]["resourceVersion"]
        query = {"resourceVersion": version, "fieldSelector": "metadata.name=quotas", "timeoutSeconds": "25"}
        with watch(self.api, quotas, **query) as events:
            start = time.perf_counter()
            call()
            for _change, quota in events:
                if quota["spec"]["hard"][GPU] == quota["status"]["hard"][GPU] == amount:
                    return time.perf_counter() - start
        raise TimeoutError(f"The quota of {name} never showed {amount} GPUs")
