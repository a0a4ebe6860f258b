"""Writes YAML that Kubernetes reads as it read the original, and quota labels as files to commit."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

from .reading import MORE_NUMBERS, Verbatim

ByProfile = Mapping[str, Mapping[str, str]]
FILES = ("kustomization.yaml", "labels.json")
_GROUPS = {"Profile": "kubeflow.org", "Namespace": ""}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def text(self, text: str) -> yaml.Node:
        style = "|" if "\n" in text else "'" if text.lower() in ("y", "n") else None  # Booleans, to Kubernetes.
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def verbatim(self, text: Verbatim) -> yaml.Node:
        return self.represent_scalar(self.resolve(yaml.ScalarNode, text, (True, False)), str(text))


_Dumper.add_implicit_resolver("tag:yaml.org,2002:float", MORE_NUMBERS, list("+-.0123456789"))
_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(Verbatim, _Dumper.verbatim)


def as_yaml(documents: Iterable[Any]) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)


def as_json(labels: ByProfile) -> str:
    return json.dumps(labels, indent=2, sort_keys=True) + "\n"


def as_kustomization(labels: ByProfile, kinds: Mapping[str, str] | None = None) -> str:
    """A component. Each patch has a target, so that kustomize passes over a Profile that is not in Git.

    `kinds` has the kind of the object that holds each name's labels, if that is not a Profile.
    """
    patches = []
    for name in sorted(labels):
        kind = (kinds or {}).get(name, "Profile")
        group, metadata = _GROUPS[kind], {"name": name, "labels": dict(sorted(labels[name].items()))}
        patch = {"apiVersion": f"{group}/v1".lstrip("/"), "kind": kind, "metadata": metadata}
        target = {"group": group, "kind": kind, "name": name.replace(".", r"\.")}  # It is a pattern.
        patches.append({"target": target, "patch": as_yaml([patch])})
    return as_yaml([{"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component", "patches": patches}])
