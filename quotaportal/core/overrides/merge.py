"""Lays overrides over manifests as the Knative operator does, and says what it passes over in silence."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from quotaportal.core.documents.manifests import Manifest, Node
from quotaportal.core.i18n import _

from .entries import Entry, Overrides, first_for
from .replicas import set_replicas

_NAMED_BY = {"Deployment": "name", "StatefulSet": "name", "Job": "generateName"}


def lay_over(manifests: Sequence[Manifest], overrides: Overrides, *, any_kind: bool = False) -> list[str]:
    """Change the manifests in place, and return warnings.

    `any_kind` is for an estimate. An entry of a bare list that matches nothing in a Deployment is then tried on the
    other workloads and on init containers, and replicas are set too.
    """
    if overrides.lists == [[]] and not overrides.sets_replicas:
        return []
    merge = _Merge(overrides)
    for manifest in manifests:
        if "spec" in manifest.body.value:
            manifest.body.value["spec"] = _unshared(manifest.body.value["spec"])
        if manifest.group in ("", "apps", "batch", "extensions"):
            manifest.check_kind(_NAMED_BY)
            if manifest.kind in _NAMED_BY:
                merge.workload(manifest)
    spare = [entry for entry in overrides.general if entry not in merge.matched]
    everywhere = [(manifest, *found) for manifest in manifests for found in containers_in(manifest.body["spec"])]
    if any_kind and overrides.bare:
        for manifest, _field, container in everywhere:
            merge.container(manifest, container, [spare])
    if any_kind and overrides.sets_replicas:
        merge.warnings += set_replicas(manifests, overrides)
    return [*dict.fromkeys([*merge.warnings, *merge.unused(everywhere), *_thousandths_of_bytes(overrides)])]


class _Merge:
    def __init__(self, overrides: Overrides) -> None:
        self.overrides = overrides
        self.matched: set[Entry] = set()
        self.names: set[str] = set()
        self.warnings: list[str] = []

    def workload(self, manifest: Manifest) -> None:
        name, general = manifest.body["metadata"][_NAMED_BY[manifest.kind]].text(), self.overrides.general
        lists = self.overrides.lists_for(manifest.kind, name)
        self.names.add(name)
        for container in manifest.body.at("spec.template.spec.containers"):
            self.container(manifest, container, lists)
            skipped = first_for(container["name"].text(), general) if manifest.kind == "Deployment" else None
            if skipped and general not in lists:
                self.matched.add(skipped)
                message = _("{path} is shadowed for the Deployment {name}: {other} switches off all of spec.resources.")
                self.warnings.append(message.format(path=skipped.path, name=name, other=lists[0][0].path))

    def container(self, manifest: Manifest, container: Node, lists: list[list[Entry]]) -> None:
        setters: dict[str, Entry] = {}
        for entry in filter(None, (first_for(container["name"].text(), entries) for entries in lists)):
            self.matched.add(entry)
            for key in entry.values:
                if key in setters:
                    message = _("{key} of {path} is shadowed by {other}.")
                    self.warnings.append(message.format(key=key, path=setters[key].path, other=entry.path))
                setters[key] = entry
        for key, entry in setters.items():
            side, name = key.split(".", 1)
            resources = container.value["resources"] = container["resources"].as_a(dict, _("a map"))
            resources[side] = container["resources"][side].as_a(dict, _("a map")) | {name: entry.values[key]}
        for name in sorted({key.split(".", 1)[1] for key in setters}):
            request, limit = (container["resources"][side][name] for side in ("requests", "limits"))
            if request and limit and request.quantity() > limit.quantity():
                message = _("the container {container} would request {request} of {name}, above its limit of {limit}")
                words = {"container": container["name"].text(), "request": request.text(), "limit": limit.text()}
                raise manifest.body.fault(message.format(name=name, **words))

    def unused(self, everywhere: list[tuple[Manifest, str, Node]]) -> Iterator[str]:
        for name, entries in [(None, self.overrides.general), *self.overrides.by_workload]:
            for entry in (entry for entry in entries if entry not in self.matched):
                first = first_for(entry.container, entries) or entry
                if first is not entry:
                    message = _("{path} is shadowed by {first}: only the first entry for {container} is used.")
                elif name is None:
                    message = _("{path} matches no container: no Deployment has one named {container}.")
                elif name in self.names:
                    message = _("{path} matches no container: {name} has none named {container}.")
                else:
                    message = _("{path} matches no container: there is no workload {name} to hold {container}.")
                warning = message.format(path=entry.path, first=first.path, name=name, container=entry.container)
                yield warning + (_out_of_reach(name, entry, everywhere) if first is entry else "")


def _out_of_reach(workload: str | None, entry: Entry, everywhere: list[tuple[Manifest, str, Node]]) -> str:
    """Why a container of that very name was passed over."""
    for manifest, field, container in everywhere:
        if container.value.get("name") == entry.container and workload in (None, manifest.name):
            if field == "initContainers":
                message = _("The one in {kind} {name} is an init container, which the operator never changes.")
            elif manifest.kind == "StatefulSet":
                message = _("The one in {kind} {name} needs an entry of that name in spec.workloads.")
            else:
                message = _("The operator does not reach the one in {kind} {name} this way.")
            return " " + message.format(kind=manifest.kind, name=manifest.name)
    return ""


def _thousandths_of_bytes(overrides: Overrides) -> Iterator[str]:
    message = _("{key} of {path} is {text}, in thousandths of a byte. Did you mean {number}Mi?")
    for entry in (entry for entries in overrides.lists for entry in entries):
        for key, text in entry.values.items():
            if key.endswith((".memory", ".ephemeral-storage")) and re.fullmatch(r"[0-9]{1,6}m", text):
                yield message.format(key=key, path=entry.path, text=text, number=text[:-1])


def containers_in(node: Node) -> Iterator[tuple[str, Node]]:
    """At any depth of maps, each with the name of its list."""
    if isinstance(node.value, dict):
        for key, value in node.value.items():
            child = Node(value, node.place, f"{node.path}.{key}")
            if key in ("containers", "initContainers") and isinstance(child.value, list):
                yield from ((key, each) for each in child if isinstance(each.value, dict))
            else:
                yield from containers_in(child)


def _unshared(value: Any) -> Any:
    """YAML aliases make two containers share one map, and an override is for one of them."""
    if isinstance(value, dict):
        return {key: _unshared(each) for key, each in value.items()}
    return [_unshared(each) for each in value] if isinstance(value, list) else value
