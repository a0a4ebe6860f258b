"""The parts of the site file. docs/configuration.md leads to the description of each key."""

import base64
import binascii
import email.policy
import hashlib
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    AnyHttpUrl,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PlainValidator,
    PositiveInt,
    model_validator,
)

from quotaportal.core import i18n
from quotaportal.core.reconcile.planner import Mode
from quotaportal.core.text import fold
from quotaportal.core.values.keys import DEFAULT_QUOTA, DNS_NAME, KUBEFLOW_QUOTA, LABEL_NAME
from quotaportal.core.values.quantity import Quantity, QuantityError, quantities
from quotaportal.core.values.units import Unit, read_amount


def _as_typed(amounts: dict[str, str]) -> dict[str, str]:
    return {key: str(amount(key, text, key)) for key, text in amounts.items()}


def amount(key: str, text: str, path: str) -> Quantity:
    try:
        return read_amount(text, Unit.of(key))
    except QuantityError as error:
        raise ValueError(f"{path}: {error}") from None


def _titles(given: Any) -> dict[str, str]:
    texts = given if isinstance(given, dict) else {i18n.ENGLISH: given}
    if not (texts.keys() <= i18n.LANGUAGES.keys() and all(type(each) in (str, int, float) for each in texts.values())):
        raise ValueError(f"give a text, or a text for each of some languages: {', '.join(i18n.LANGUAGES)}")
    return {language: str(text) for language, text in texts.items() if text != ""}


Titles = Annotated[dict[str, str], PlainValidator(_titles)]
Role = Literal["approver", "auditor", "admin"]
DnsName = Annotated[str, Field(pattern=f"^{DNS_NAME}$", max_length=253)]
Name = Annotated[str, Field(pattern=f"^{LABEL_NAME}$")]
Days = Annotated[float, Field(gt=0, le=3660)]
Amounts = Annotated[dict[str, str], AfterValidator(_as_typed)]
Word = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Titled(Section):
    titles: Titles = Field(default={}, alias="title")

    @property
    def title(self) -> str:
        """In the reader's language. Empty if the site gives none."""
        return i18n.chosen(self.titles)


class People(Section):
    users: list[Annotated[str, AfterValidator(fold)]] = []
    groups: list[str] = []

    def include(self, email: str, groups: Collection[str]) -> bool:
        return email in self.users or not set(groups).isdisjoint(self.groups)


class PlainNamespaces(Section):
    labels: dict[str, Word] = Field(min_length=1)  # With none, kube-system would get a quota.


def _from_environment(value: object) -> object:
    """`env:NAME` keeps a secret out of the file."""
    if isinstance(value, str) and value.startswith("env:"):
        if not os.environ.get(value[4:]):
            raise ValueError(f"the environment variable {value[4:]} is not set")
        return os.environ[value[4:]]
    return value


class PrometheusConfig(Section):
    url: Annotated[AnyHttpUrl, BeforeValidator(_from_environment)] = Field(repr=False)
    token_file: Path | None = None
    ca_file: Path | None = None
    timeout_seconds: float = Field(default=30, gt=0, le=120)
    queries: dict[str, str] = {}  # By resource. An empty one leaves the resource unmeasured.
    note: str = ""  # Shown beside the figures.


class ClusterConfig(Section):
    mode: Mode = "observe"
    quota_name: DnsName = DEFAULT_QUOTA
    kubeconfig: Path | None = None
    context: str | None = None
    namespaces: PlainNamespaces | None = None
    prometheus: PrometheusConfig | None = None
    budget: Amounts = {}
    overrides: dict[DnsName, People] = {}  # The namespaces whose containers can be resized, and who may ask there.

    @model_validator(mode="before")
    @classmethod
    def _name_kubeflows_quota(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("mode") == "kubeflow":
            if given.get("quota_name", KUBEFLOW_QUOTA) != KUBEFLOW_QUOTA:
                raise ValueError(f"in mode kubeflow the quota is {KUBEFLOW_QUOTA}, so leave out quota_name")
            return given | {"quota_name": KUBEFLOW_QUOTA}
        return given

    def model_post_init(self, _context: object) -> None:
        if self.namespaces and self.mode not in ("observe", "manage"):
            raise ValueError(f"in mode {self.mode} only Profiles get a quota; with namespaces, use manage or observe")


class ResourceConfig(Titled):
    default: str
    max: str | None = None
    max_days: Days | None = None
    review_after_days: Days | None = None
    second_approver_above: str | None = None
    price: Annotated[Decimal, Field(ge=0, max_digits=15)] | None = None
    price_per: str | None = None
    label: Name | None = None
    old_label: Name | None = None


class Reach(Section):
    """Some Profiles. What is left out does not narrow them."""

    clusters: list[str] = []
    labels: dict[str, Word] = {}

    def covers(self, cluster: str, labels: Mapping[str, str]) -> bool:
        return cluster in (self.clusters or [cluster]) and self.labels.items() <= labels.items()


class LimitedApprovers(People, Reach):
    resources: list[str] = []


class RuleConfig(Reach):
    name: Name
    up_to: Amounts = Field(min_length=1)
    max_days: Days
    days_per_period: Days | None = None
    period_days: Days | None = None

    @cached_property
    def caps(self) -> dict[str, Quantity]:
        return quantities(self.up_to)

    @property
    def period(self) -> float:
        return self.period_days or max(30, 4 * self.max_days)

    @property
    def allowance(self) -> float:
        """The days that rules may approve in a period."""
        return self.days_per_period or max(2 * self.max_days, self.period / 4)

    def model_post_init(self, _context: object) -> None:
        if not self.max_days <= self.allowance <= self.period:
            raise ValueError("days_per_period must be at least max_days, and at most period_days")


class SizeConfig(Titled):
    resources: Amounts = Field(min_length=1)
    days: Days | None = None


class FieldConfig(Titled):
    required: bool = False
    pattern: re.Pattern[str] | None = None
    hints: Titles = Field(default={}, alias="hint")

    @property
    def hint(self) -> str:
        return i18n.chosen(self.hints)


class PoolMembers(Section):
    labels: dict[str, Word] = {}
    profiles: list[DnsName] | None = None

    def include(self, name: str, labels: Mapping[str, str]) -> bool:
        by_labels = self.labels.items() <= labels.items() and bool(self.labels or self.profiles is None)
        return by_labels or name in (self.profiles or ())


class OverstayConfig(Section):
    action: Literal["notify", "stop"] = "notify"
    grace_minutes: float = Field(default=60, ge=0, le=60 * 24 * 30)


class PoolConfig(Titled):
    cluster: str | None = None
    members: PoolMembers = PoolMembers()
    limits: Amounts = Field(min_length=1)
    counts: Literal["limits", "grants"] = "limits"
    approvers: People = People()
    overstay: OverstayConfig = OverstayConfig()


@dataclass(frozen=True, eq=False)
class Pool:
    """One of the site file's pools, or a cluster's budget."""

    name: str
    cluster: str
    config: PoolConfig
    is_budget: bool = False

    @property
    def title(self) -> str:
        return self.config.title or self.name

    @cached_property
    def limits(self) -> dict[str, Quantity]:
        return quantities(self.config.limits)

    @property
    def grace(self) -> timedelta:
        return timedelta(minutes=self.config.overstay.grace_minutes)


class SidecarConfig(Section):
    enabled: bool = True
    requests: Amounts = {}
    limits: Amounts = {}
    native: bool = True
    namespace_labels: dict[str, Word] = {}
    pod_labels: dict[str, Word] = {}
    pod_annotations: dict[str, Word] = {}


FieldPath = Annotated[str, Field(pattern=r"^[\w-]+(\.[\w-]+)*$")]
KindName = Annotated[str, Field(pattern=rf"^[A-Z][A-Za-z0-9]*\.{DNS_NAME}$")]  # With its group.


class PodSetConfig(Section):
    template: FieldPath
    replicas: FieldPath = ""
    default_replicas: NonNegativeInt = 1
    each: FieldPath = ""
    optional: bool = False
    service: bool = False


def _one_address(text: str) -> str:
    with suppress(ValueError, IndexError, AttributeError):  # The parser raises these on some broken addresses.
        header: Any = email.policy.default.header_store_parse("From", text)[1]
        if len(header.addresses) == 1 and header.addresses[0].domain and " " not in header.addresses[0].username:
            return text
    raise ValueError("give one address, as in Quotas <quotas@example.org>, with a name that has a comma in quotes")


class MailConfig(Section):
    host: str
    port: int = Field(default=587, gt=0, lt=65536)
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str = ""
    sender: Annotated[str, AfterValidator(_one_address)] = Field(alias="from")


class WebhookConfig(Section):
    url: Annotated[AnyHttpUrl, BeforeValidator(_from_environment)] = Field(repr=False)
    secret: Annotated[str, BeforeValidator(_from_environment)] = Field(default="", repr=False)
    name: str = ""
    format: Literal["standard", "slack"] = "standard"
    events: list[str] = ["request.*", "usage.*", "overstay.*", "write.refused", "*.conflict"]

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self.format} {self.url}".encode()).hexdigest()[:16]

    @property
    def title(self) -> str:
        return self.name or str(self.url.host)

    @property
    def signing_key(self) -> bytes:
        text = self.secret.strip().removeprefix("whsec_").rstrip("=")
        return base64.b64decode(text + "=" * (-len(text) % 4), validate=True)

    def wants(self, kind: str) -> bool:
        return any(fnmatchcase(kind, pattern) for pattern in self.events)

    def model_post_init(self, _context: object) -> None:
        with suppress(binascii.Error):
            if self.signing_key or self.format == "slack":
                return
        raise ValueError("secret must be whsec_ and then base64, as `openssl rand -base64 32` prints")


class RateLimits(Section):
    reads_per_minute: PositiveInt = 6000
    writes_per_minute: PositiveInt = 1200
