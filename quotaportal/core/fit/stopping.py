"""Which workloads to stop, and how to stop each and start it again."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence

from quotaportal.core.values.quantity import ZERO, Quantity

from .running import Running, is_of_pods

NOTEBOOK, JOB, CRON_JOB = ("kubeflow.org", "Notebook"), ("batch", "Job"), ("batch", "CronJob")
SCALED = [("apps", "Deployment"), ("apps", "ReplicaSet"), ("apps", "StatefulSet")]
STOPPED = "kubeflow-resource-stopped"  # A Notebook has no pod while it has this annotation, whatever the value.
_SUSPEND = ["--type=merge", "-p", '{"spec":{"suspend":true}}']
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]*/[A-Za-z0-9][-\w.:]*", re.ASCII)


def stop_command(namespace: str, workload: Running) -> str | None:
    """One that can be undone, where the kind has such a way. None for an owner with no name that kubectl would take."""
    known = workload.group, workload.kind
    if not _NAME.fullmatch(named := _named(*known, workload.name)):
        return None
    if known in (*SCALED, ("", "ReplicationController")):
        words = ["scale", named, "--replicas=0"]
    elif known == NOTEBOOK:
        words = ["annotate", "--overwrite", named, f"{STOPPED}=true"]
    elif known == JOB:
        words = ["patch", named, *_SUSPEND]
    elif known == CRON_JOB:  # Suspending it stops no run that has begun.
        words = ["patch", named, *(f"job/{name}" for name in workload.jobs), *_SUSPEND]
    else:
        words = ["delete", named]
    return shlex.join(["kubectl", "-n", namespace, *words])


def undo_command(namespace: str, group: str, kind: str, name: str, replicas: int | None) -> str:
    named = _named(group, kind, name)
    if (group, kind) == NOTEBOOK:
        words = ["annotate", named, f"{STOPPED}-"]
    elif (group, kind) == JOB:
        words = ["patch", named, "--type=merge", "-p", '{"spec":{"suspend":false}}']
    else:
        words = ["scale", named, f"--replicas={replicas}"]
    return shlex.join(["kubectl", "-n", namespace, *words])


def _named(group: str, kind: str, name: str) -> str:
    return f"{kind.lower()}/{name}" if group in ("", "apps", "batch") else f"{kind.lower()}.{group}/{name}"


def can_be_undone(workload: Running) -> bool:
    """Whether the portal knows a reversible way to stop its kind."""
    return (workload.group, workload.kind) in (NOTEBOOK, JOB, CRON_JOB, *SCALED)


def to_stop(
    workloads: Sequence[Running],
    limits: Mapping[str, Quantity],
    preferred: Callable[[Running], bool] = lambda _workload: True,
) -> list[Running]:
    """The fewest workloads without which the rest are within these limits and, of as few, the newest. Newest first.

    Those that are stopped already count as gone. If `preferred` ones are enough, only they are chosen. With several
    limits, each is met in turn: no workload is then chosen in vain, but a smaller choice may exist.
    """
    running = sorted((each for each in workloads if each.wanted != 0), key=lambda each: each.name)
    running.sort(key=lambda each: each.since, reverse=True)
    held = {key: [each.held.get(key, ZERO).milli for each in running] for key in limits if is_of_pods(key)}
    excess = {key: sum(amounts) - limits[key].milli for key, amounts in held.items()}

    def lacking(key: str, stopped: Iterable[int]) -> int:
        return excess[key] - sum(held[key][index] for index in stopped)

    def is_enough(stopped: set[int]) -> bool:
        return all(lacking(key, stopped) <= 0 for key in held)

    allowed, chosen = {index for index, each in enumerate(running) if preferred(each)}, set[int]()
    allowed = allowed if is_enough(allowed) else set(range(len(running)))
    for key, amounts in held.items():
        chosen |= _fewest({index: amounts[index] for index in sorted(allowed - chosen)}, lacking(key, chosen))
    for oldest in sorted(chosen, reverse=True):
        if is_enough(chosen - {oldest}):
            chosen.remove(oldest)
    return [running[index] for index in sorted(chosen)]


def _fewest(amounts: dict[int, int], needed: int) -> set[int]:
    """The largest amounts say how few will do. Each in order is then taken if the largest after it can do the rest."""
    later, chosen = sorted(amounts.values(), reverse=True), set[int]()
    count = next(count for count in range(len(later) + 1) if sum(later[:count]) >= needed)
    for index, amount in amounts.items():
        later.remove(amount)
        if len(chosen) < count and amount + sum(later[: count - len(chosen) - 1]) >= needed:
            chosen.add(index)
            needed -= amount
    return chosen
