"""Mode `kubeflow`: labels are laid over the Profile's own `spec.resourceQuotaSpec.hard`.

What they replace is kept in an annotation, written in the same patch, so that it returns even if the database is lost.
"""

from collections.abc import Collection

from quotaportal.core.reconcile.observed import Observed, Quota, usual_keys
from quotaportal.core.values.catalog import Catalog
from quotaportal.core.values.keys import KUBEFLOW_QUOTA, usual_key
from quotaportal.core.values.quantity import Quantity


def as_quota(observed: Observed, hard: dict[str, str]) -> Quota:
    managers = {usual_key(key): name for key, name in observed.spec_managers.items()}
    return Quota(KUBEFLOW_QUOTA, spec=usual_keys(hard), owner_uid=observed.uid, managers=managers)


def _same(one: str | None, other: str | None) -> bool:
    return one == other or (one is not None and other is not None and Quantity.parse(one) == Quantity.parse(other))


def earlier(observed: Observed) -> dict[str, str]:
    """The spec as others set it. Their edit of a labelled key becomes its earlier value."""
    ours = {key: old for key, (old, new) in observed.replaced.items() if _same(observed.spec_hard.get(key), new)}
    return {key: text for key, text in (observed.spec_hard | ours).items() if text is not None}


def with_defaults(catalog: Catalog, observed: Observed) -> Catalog:
    return catalog.with_defaults(as_quota(observed, earlier(observed)).spec_values)


def wanted(catalog: Catalog, observed: Observed, relabelled: Collection[str] = ()) -> dict[str, str]:
    """A key keeps its author's spelling: a new `requests.cpu` beside a lower `cpu` would raise nothing."""
    hard = earlier(observed)
    for resource in (each for each in catalog if each.label_in(observed.labels) or each.key in relabelled):
        value = resource.value_in(observed.labels)
        for key in [key for key in hard if usual_key(key) == resource.key] or [resource.key]:
            if value is None:  # Unreadable: what is enforced stays.
                hard |= {key: observed.spec_hard[key]} if key in observed.spec_hard else {}
            elif not _same(hard.get(key), spelled := resource.unit.spell(value)):
                hard[key] = spelled
    return hard


def change(observed: Observed, after: dict[str, str]) -> tuple[dict[str, str | None], dict[str, list[str | None]]]:
    """The keys to merge into the spec, and the new record of what is replaced."""
    before, present = earlier(observed), observed.spec_hard
    keys = {key: after.get(key) for key in present | after if present.get(key) != after.get(key)}
    return keys, {key: [before.get(key), text] for key, text in after.items() if before.get(key) != text}


def uncapped(catalog: Catalog, observed: Observed) -> set[str]:
    """The resources that neither the Profile's spec nor a label limits. The site's defaults are not written here."""
    enforced = observed.quota(KUBEFLOW_QUOTA)
    capped = {*usual_keys(wanted(catalog, observed)), *(enforced.hard if enforced else ())}
    return catalog.resources.keys() - capped
