"""The whole site file, with the checks that span its parts."""

import fnmatch
from collections.abc import Iterable
from datetime import timedelta
from fractions import Fraction
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from quotaportal.core.actions import ACTIONS, REMINDERS
from quotaportal.core.errors import Invalid
from quotaportal.core.fit.kinds.described import Described, PodSet
from quotaportal.core.fit.sidecars import ISTIO, ISTIO_LIMITS, ISTIO_REQUESTS, Sidecar
from quotaportal.core.i18n import ENGLISH, _, gettext_noop
from quotaportal.core.reconcile.modes import statcan
from quotaportal.core.reconcile.planner import Mode, Rules
from quotaportal.core.values.catalog import Catalog, Resource
from quotaportal.core.values.keys import enforced_key
from quotaportal.core.values.quantity import Quantity, quantities
from quotaportal.core.values.units import Unit

from .sections import (
    ClusterConfig,
    DnsName,
    FieldConfig,
    KindName,
    LimitedApprovers,
    MailConfig,
    Name,
    People,
    PodSetConfig,
    Pool,
    PoolConfig,
    RateLimits,
    ResourceConfig,
    Role,
    RuleConfig,
    Section,
    SidecarConfig,
    SizeConfig,
    WebhookConfig,
    amount,
)
from .sign_in import DashboardConfig, ServiceAccount, SignIn

GPU = "requests.nvidia.com/gpu"
BUILT_IN: dict[str, Any] = {
    "resources": {
        "requests.cpu": {"title": gettext_noop("CPU requests"), "default": "70"},
        "limits.cpu": {"title": gettext_noop("CPU limits"), "default": "70"},
        "requests.memory": {"title": gettext_noop("Memory requests"), "default": "368G"},
        "limits.memory": {"title": gettext_noop("Memory limits"), "default": "368G"},
        "requests.storage": {"title": gettext_noop("Storage"), "default": "4T"},
        GPU: {"title": gettext_noop("GPUs"), "default": "2", "label": "gpu", "old_label": "gpu-override"},
        "pods": {"title": gettext_noop("Pods"), "default": "100"},
        "services.nodeports": {"title": gettext_noop("Node ports"), "default": "0"},
        "services.loadbalancers": {"title": gettext_noop("Load balancers"), "default": "0"},
    },
    "sidecars": {ISTIO: {"requests": ISTIO_REQUESTS, "limits": ISTIO_LIMITS}},
}


class Site(Section):
    label_prefix: DnsName = "quotas.statcan.gc.ca"
    default_cluster: str | None = None
    clusters: dict[DnsName, ClusterConfig] = Field(default={"default": ClusterConfig()}, min_length=1)
    resources: dict[str, ResourceConfig]
    roles: dict[Role, People] = {}
    limited_approvers: list[LimitedApprovers] = []
    service_accounts: dict[DnsName, ServiceAccount] = {}
    sign_in: SignIn = SignIn()
    dashboard: DashboardConfig | None = None
    rules: list[RuleConfig] = []
    direct_grants: list[Literal["approver", "admin"]] = ["admin"]
    sizes: dict[Name, SizeConfig] = {}
    request_fields: dict[Name, FieldConfig] = {}
    pools: dict[Name, PoolConfig] = {}
    sidecars: dict[DnsName, SidecarConfig]
    workload_kinds: dict[KindName, Annotated[list[PodSetConfig], Field(min_length=1)]] = {}
    currency: str = Field(default="$", max_length=10)
    mail: MailConfig | None = None
    webhooks: list[WebhookConfig] = []
    remind_after_hours: float = Field(default=24, gt=0, le=24 * 365)
    allow_self_approval: bool = False
    rate_limits: RateLimits = RateLimits()
    _mask_wrapped: ClassVar = True  # Django looks for it at each read of a setting, and pydantic is slow to say no.

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.label_prefix, {key: self._resource(key) for key in self.resources})

    @cached_property
    def second_approver_above(self) -> dict[str, Quantity]:
        return {
            key: amount(key, each.second_approver_above, f"resources.{key}.second_approver_above")
            for key, each in self.resources.items()
            if each.second_approver_above is not None
        }

    @cached_property
    def prices(self) -> dict[str, Fraction]:
        """For a month of one CPU, byte or thing."""
        prices = {}
        for key, each in self.resources.items():
            if not (per := self.price_unit(key)):
                raise ValueError(f"resources.{key}.price_per: this cannot be zero")
            if each.price is not None:
                prices[key] = Fraction(each.price) / per.value
        return prices

    def price_unit(self, key: str) -> Quantity:
        """The amount that a price is for, and in which showback counts hours."""
        given = self.resources[key].price_per if key in self.resources else None
        usual = {Unit.MEMORY: "1G", Unit.STORAGE: "1T"}.get(Unit.of(key), "1")
        return amount(key, given, f"resources.{key}.price_per") if given else Quantity.parse(usual)

    @cached_property
    def review_periods(self) -> dict[str, timedelta]:
        return {
            key: timedelta(each.review_after_days) for key, each in self.resources.items() if each.review_after_days
        }

    @property
    def notifies(self) -> bool:
        return bool(self.mail or self.webhooks)

    @property
    def measures(self) -> bool:
        return any(cluster.prometheus for cluster in self.clusters.values())

    @cached_property
    def injected(self) -> list[Sidecar]:
        sizes = {"enabled", "requests", "limits"}
        return [
            Sidecar(name, quantities(each.requests), quantities(each.limits), **each.model_dump(exclude=sizes))
            for name, each in self.sidecars.items()
            if each.enabled
        ]

    @cached_property
    def described(self) -> dict[tuple[str, str], Described]:
        """The site's own kinds, by group and kind."""
        return {
            (name.partition(".")[2], name.partition(".")[0]): Described([PodSet(**each.model_dump()) for each in pods])
            for name, pods in self.workload_kinds.items()
        }

    def cluster(self, name: str) -> ClusterConfig:
        """A cluster that was dropped from the file still has its history, and is only observed."""
        return self.clusters.get(name) or ClusterConfig()

    def rules_for(self, cluster: str) -> Rules:
        config = self.cluster(cluster)
        return Rules(self._statcan_catalog if config.mode == "labels" else self.catalog, config.mode, config.quota_name)

    def rules_if(self, cluster: str, mode: Mode) -> Rules:
        """The rules that a cluster would have in `manage` or `kubeflow`, or has in its own mode."""
        config = self.cluster(cluster)
        if mode == config.mode:
            return self.rules_for(cluster)
        if config.namespaces and mode == "kubeflow":
            raise Invalid({"mode": _("In mode kubeflow only Profiles get a quota, and this cluster has namespaces.")})
        named = {} if "kubeflow" in (mode, config.mode) else {"quota_name": config.quota_name}
        return Rules(self.catalog, mode, ClusterConfig(mode=mode, **named).quota_name)

    @cached_property
    def _statcan_catalog(self) -> Catalog:
        return statcan.readable(self.catalog)

    @property
    def resizes(self) -> bool:
        """Whether any namespace has opted in to container overrides."""
        return any(cluster.overrides for cluster in self.clusters.values())

    @cached_property
    def named_pools(self) -> dict[str, Pool]:
        return {name: Pool(name, each.cluster or self.usual_cluster or "", each) for name, each in self.pools.items()}

    @cached_property
    def budgets(self) -> list[Pool]:
        """A budget is a pool of the whole cluster that counts grants. No pool's name can have a colon."""
        return [
            Pool(f"budget:{name}", name, PoolConfig.model_construct(limits=each.budget, counts="grants"), True)
            for name, each in self.clusters.items()
            if each.budget
        ]

    def pools_in(self, cluster: str) -> list[Pool]:
        return [pool for pool in (*self.named_pools.values(), *self.budgets) if pool.cluster == cluster]

    def stopping_pools(self, cluster: str) -> list[Pool]:
        """Those in which the portal stops workloads that overstay. In mode `observe` it writes nothing."""
        stopping = [pool for pool in self.pools_in(cluster) if pool.config.overstay.action == "stop"]
        return stopping if stopping and self.clusters[cluster].mode != "observe" else []

    @property
    def usual_cluster(self) -> str | None:
        """The cluster of a request that names none."""
        return self.default_cluster or (next(iter(self.clusters)) if len(self.clusters) == 1 else None)

    def model_post_init(self, _context: object) -> None:
        self._require("default_cluster", filter(None, [self.default_cluster]), "clusters")
        if self.dashboard and (self.dashboard.cluster or self.usual_cluster) not in self.clusters:
            raise ValueError("dashboard.cluster: name the one among clusters that the dashboard runs in")
        for resource in self.catalog:
            for label in filter(None, (resource.label, resource.old_label)):
                if (other := self.catalog.by_label[label]) is not resource:
                    raise ValueError(f"resources.{other.key}.label: {resource.key} has that label already")
        for name, cluster in self.clusters.items():
            self._require(f"clusters.{name}.budget", cluster.budget, "resources")
            if cluster.prometheus:
                self._require(f"clusters.{name}.prometheus.queries", cluster.prometheus.queries, "resources")
        for name, pool in self.named_pools.items():
            self._require(f"pools.{name}.limits", pool.limits, "resources")
            if pool.cluster not in self.clusters:
                raise ValueError(f"pools.{name}.cluster: name one among clusters")
        for name, size in self.sizes.items():
            self._require(f"sizes.{name}.resources", size.resources, "resources")
            for key, total in quantities(size.resources).items():
                if (ceiling := self.catalog[key].ceiling) is not None and total > ceiling:
                    raise ValueError(f"sizes.{name}.resources: this is above resources.{key}.max")
        for index, approvers in enumerate(self.limited_approvers):
            self._require(f"limited_approvers.{index}.resources", approvers.resources, "resources")
            self._require(f"limited_approvers.{index}.clusters", approvers.clusters, "clusters")
            if not (approvers.users or approvers.groups):
                raise ValueError(f"limited_approvers.{index}: name its users or groups")
        for index, hook in enumerate(self.webhooks):
            if hook.key in [earlier.key for earlier in self.webhooks[:index]]:
                raise ValueError(f"webhooks.{index}.url: another webhook has this address; list all its events there")
            for pattern in (each for each in hook.events if not fnmatch.filter((*ACTIONS, *REMINDERS), each)):
                raise ValueError(f"webhooks.{index}.events: {pattern} matches no kind of event")
        thresholds, _prices = self.second_approver_above, self.prices  # Reading them checks them.
        for index, rule in enumerate(self.rules):
            self._require(f"rules.{index}.up_to", rule.up_to, "resources")
            self._require(f"rules.{index}.clusters", rule.clusters, "clusters")
            if rule.name in [earlier.name for earlier in self.rules[:index]]:
                raise ValueError(f"rules.{index}.name: another rule is named {rule.name}")
            for key in (key for key, cap in rule.caps.items() if cap > thresholds.get(key, cap)):
                raise ValueError(f"rules.{index}.up_to: this is above resources.{key}.second_approver_above")

    def _require(self, path: str, names: Iterable[str], among: str) -> None:
        for name in names:
            if name not in getattr(self, among):
                raise ValueError(f"{path}: {name} is not among {among}")

    def _resource(self, key: str) -> Resource:
        config, path = self.resources[key], f"resources.{key}"
        if (enforced := enforced_key(key)) != key:
            advice = f"use {enforced}" if enforced else "see the ResourceQuota documentation for the keys"
            raise ValueError(f"{path}: this is not a key that the portal can enforce; {advice}")
        if "/" in key and not config.label:
            raise ValueError(f"{path}.label: a key with a slash cannot be a label's suffix, so name one")
        default = amount(key, config.default, f"{path}.default")
        ceiling = None if config.max is None else amount(key, config.max, f"{path}.max")
        if ceiling is not None and ceiling < default:
            raise ValueError(f"{path}.max: this is below the default, {config.default}")
        old_label = config.old_label and f"{self.label_prefix}/{config.old_label}"
        label = f"{self.label_prefix}/{config.label or key}"
        built_in = BUILT_IN["resources"].get(key, {}).get("title")
        titles = {**({ENGLISH: built_in} if built_in else {}), **config.titles}
        return Resource(key, titles or key, label, default, ceiling, old_label)
