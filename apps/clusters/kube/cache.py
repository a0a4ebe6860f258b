"""A picture of a cluster in memory, gathered by namespace."""

from typing import Any

from .watches import ESSENTIAL, NAMESPACES, PROFILES, QUOTAS, Update, Watch


class Cache:
    def __init__(self) -> None:
        self._objects: dict[Watch, dict[str, dict[str, Any]]] = {}

    @property
    def complete(self) -> bool:
        return len(self._objects) == len(ESSENTIAL)

    @property
    def names(self) -> set[str]:
        """Those that a subject with a quota may have."""
        return {*self._objects[PROFILES], *self._objects[NAMESPACES]}

    @property
    def kinds(self) -> set[Watch]:
        """Those of which the cluster has any object."""
        return {watch for watch, namespaces in self._objects.items() if namespaces}

    def all(self, watch: Watch, namespace: str) -> dict[str, Any]:
        return self._objects.get(watch, {}).get(namespace, {})

    def get(self, watch: Watch, namespace: str, name: str) -> Any:
        return self.all(watch, namespace).get(name)

    def apply(self, update: Update) -> set[str]:
        """Take an update, and return the namespaces in which it changed something."""
        if update.complete:
            self._objects[update.watch] = {}
        namespaces, changed = self._objects[update.watch], set()
        for (namespace, name), value in update.objects.items():
            within = namespaces.setdefault(namespace, {})
            if within.get(name) != value:
                changed.add(namespace)
            if value is None:
                within.pop(name, None)
            else:
                within[name] = value
            if not within:
                del namespaces[namespace]
        return changed

    def changes_use(self, update: Update) -> bool:
        """Ask before it is applied."""
        return update.watch is QUOTAS and self._changes(update, "used", {})

    def changes_limits(self, update: Update) -> bool:
        """Ask before it is applied."""
        return update.watch is QUOTAS and self._changes(update, "spec", {})

    def changes_token(self, update: Update) -> bool:
        """Whether it is the echo of a label write. Ask before it is applied."""
        return update.watch in (PROFILES, NAMESPACES) and self.complete and self._changes(update, "token", None)

    def _changes(self, update: Update, field: str, absent: object) -> bool:
        pairs = ((self.get(update.watch, *key), new) for key, new in update.objects.items())
        return any(new and getattr(new, field) != getattr(old, field, absent) for old, new in pairs)
