"""Sizes Flink's clusters and jobs as its Kubernetes operator does."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from itertools import takewhile

from quotaportal.core.documents.manifests import Amounts, Manifest, Node
from quotaportal.core.fit.objects import Created, Unsizable, Workload, read_pod, service, times
from quotaportal.core.i18n import _
from quotaportal.core.values.keys import SIDES
from quotaportal.core.values.quantity import Quantity

from .common import (
    DEPLOYMENT,
    FEW,
    MEBIBYTE,
    Nearby,
    find,
    is_on,
    itself,
    laid_over,
    may_grow,
    mebibytes,
    resized,
    settings,
)

MAIN = "flink-main-container"
_SIZE = re.compile(r"([0-9]{1,18}) ?(?:([kmgt])(?:b|[a-z]{3}bytes)?|b|bytes)?")
_OVERRIDES = "pipeline.jobvertex-parallelism-overrides"
_AUTOSCALER = ("job.autoscaler", "kubernetes.operator.job.autoscaler")  # Its settings' prefix, and the older one.


def read_deployment(manifest: Manifest, nearby: Nearby) -> Workload:
    """A blue-green deployment starts a second cluster before it stops the first."""
    twofold = manifest.kind == "FlinkBlueGreenDeployment"
    spec = manifest.body.at("spec.template.spec" if twofold else "spec").required()
    config = settings(spec["flinkConfiguration"])
    workers, notes = _task_managers(spec, config), [may_grow(manifest)] * _scales(config)
    if not (workers or _jobs_of(manifest.name, nearby)):
        notes.append(_("The Flink session {name} has no task managers until a job runs.").format(name=manifest.name))
    managers = spec.at("jobManager.replicas") if spec["jobManager"] else config["kubernetes.jobmanager.replicas"]
    exposed = service(config["kubernetes.rest-service.exposed.type"].text(), node_ports=1)
    parts = itself(manifest) + times(1, [exposed, service()]) + times(1 + _is_standalone(spec), DEPLOYMENT)
    parts += times(managers.count() or 1, _pod(spec, config, "jobManager"))
    parts += times(workers, _pod(spec, config, "taskManager")) if workers else []
    return Workload(1, parts, surge=int(twofold), stalls=twofold, assumptions=notes)


def read_session_job(manifest: Manifest, nearby: Nearby) -> Workload:
    """It is charged the task managers that its session must add, after the jobs that are listed before it."""
    name = manifest.body.at("spec.deploymentName").required().text()
    if not (session := find(nearby, "FlinkDeployment", name)):
        message = _("Its task managers are described in the FlinkDeployment {name}. Give that object too.")
        raise Unsizable(message.format(name=name[:253]))
    spec = session.body["spec"]
    if _is_standalone(spec):
        return Workload(1, itself(manifest))
    config = settings(spec["flinkConfiguration"])
    earlier = list(takewhile(lambda each: each is not manifest, _jobs_of(name, nearby)))
    shares = len(earlier) < FEW  # A later job is taken to find no free slot.
    jobs = [*earlier * shares, manifest]
    configs = [laid_over(config, settings(each.body.at("spec.flinkConfiguration")).value) for each in jobs]
    slots = [_parallelism(each.body["spec"], own) for each, own in zip(jobs, configs, strict=True)]
    standing = _task_managers(spec, config) * shares
    before, after = (max(math.ceil(sum(taken) / _slots(config)), standing) for taken in (slots[:-1], slots))
    parts = itself(manifest) + times(after - before, _pod(spec, config, "taskManager"))
    return Workload(1, parts, assumptions=[may_grow(manifest)] * _scales(configs[-1]))


def _jobs_of(session: str, nearby: Nearby) -> list[Manifest]:
    return [each for each in nearby("FlinkSessionJob") if each.body.at("spec.deploymentName").text() == session]


def _is_standalone(spec: Node) -> bool:
    """Then the operator starts the task managers. Otherwise Flink starts as many as its jobs need."""
    return spec["mode"].text().lower() == "standalone"


def _scales(config: Node) -> bool:
    return any(is_on(config[f"{prefix}.enabled"]) for prefix in _AUTOSCALER)


def _slots(config: Node) -> int:
    return max(config["taskmanager.numberOfTaskSlots"].count(1), 1)


def _task_managers(spec: Node, config: Node) -> int:
    stated = spec.at("taskManager.replicas").count()
    slots = 0 if not spec["job"] else _overridden(config) if stated else _parallelism(spec, config)
    if _is_standalone(spec):
        return stated or math.ceil(slots / _slots(config)) or 1
    needed = max(stated, math.ceil(max(slots, config["slotmanager.number-of-slots.min"].count()) / _slots(config)))
    return needed + config["slotmanager.redundant-taskmanager-num"].count() if needed else 0


def _parallelism(spec: Node, config: Node) -> int:
    stated = _overridden(config) or spec.at("job.parallelism").count() or config["parallelism.default"].count(1)
    least = [config[f"{prefix}.vertex.min-parallelism"].count() for prefix in _AUTOSCALER if _scales(config)]
    return max([stated, *least])


def _overridden(config: Node) -> int:
    """The largest parallelism that is set for a vertex, in a map or in text such as `a:4,b:8`."""
    written = config[_OVERRIDES]
    pairs = filter(None, written.text().strip("{} \n").split(","))
    numbers = [replace(written, value=pair.rpartition(":")[2].strip("'\" ")) for pair in pairs]
    numbers += [each for key, each in config.items() if key.startswith(f"{_OVERRIDES}.")]
    return max((each.count() for each in numbers), default=0)


def _pod(spec: Node, config: Node, component: str) -> list[Created]:
    """Flink sets its container's CPU and memory, and each limit is the request times a factor."""
    own, lower, works = spec[component], component.lower(), component == "taskManager"
    asked, most = (own["resources"].only(*SIDES, "claims")[side] for side in SIDES)
    stated = asked if own["resources"] else own["resource"]
    cpu = stated["cpu"] or config[f"kubernetes.{lower}.cpu.amount"] or config[f"kubernetes.{lower}.cpu"] or most["cpu"]
    cpu = (config["taskmanager.cpu.cores"] if works else None) or cpu
    if not (size := stated["memory"] or config[f"{lower}.memory.process.size"] or most["memory"]):
        raise Unsizable(_("It does not give the memory of its {component}.").format(component=component))
    cpus, memory = cpu.quantity() if cpu else Quantity.of(_slots(config) if works else 1), _bytes(size) // MEBIBYTE
    factors = {name: _factor(config[f"kubernetes.{lower}.{name}.limit-factor"]) for name in ("cpu", "memory")}
    for name in factors:
        if asked[name] and most[name] and asked[name].quantity():
            factors[name] = most[name].quantity().value / asked[name].quantity().value
    others = _devices(config) if works else {}
    others |= {"ephemeral-storage": stated["ephemeralStorage"].quantity()} if stated["ephemeralStorage"] else {}
    requests = asked.amounts() | others | {"cpu": cpus, "memory": mebibytes(memory)}
    limits = most.amounts() | others
    limits |= {"cpu": Quantity(math.ceil(cpus.milli * factors["cpu"])), "memory": mebibytes(memory * factors["memory"])}
    return resized(read_pod(_template(spec, config, component)), MAIN, requests, limits)


def _devices(config: Node) -> Amounts:
    listed = config["external-resources"]
    names = [each.text() for each in listed] if isinstance(listed.value, list) else listed.text().split(";")
    prefixes = [f"external-resource.{name.strip()}" for name in names]
    keys = {config[f"{prefix}.kubernetes.config-key"].text(): config[f"{prefix}.amount"] for prefix in prefixes}
    return {key: amount.quantity() for key, amount in keys.items() if key}


def _template(spec: Node, config: Node, component: str) -> Node:
    """The operator lays a component's template over the common one, matching list items by position or by name."""
    by_name = is_on(config["kubernetes.operator.pod-template.merge-arrays-by-name"])
    own = spec[component]["podTemplate"]
    template = laid_over(replace(own, value=spec["podTemplate"].value), own.value, by_name=by_name)
    containers = list(template.at("spec.containers"))
    main = [{"name": MAIN}] * all(each["name"].text() != MAIN for each in containers)
    return laid_over(template, {"spec": {"containers": [each.value for each in containers] + main}}, by_name=False)


def _bytes(node: Node) -> int:
    """Flink's own units are binary whatever their case, so `4096m` is mebibytes. Other text is a quantity."""
    if size := _SIZE.fullmatch(node.text().strip().lower()):
        return int(size[1]) * 1024 ** " kmgt".index(size[2] or " ")
    return node.quantity().milli // 1000


def _factor(node: Node) -> Fraction:
    return node.quantity().value if node else Fraction(1)
