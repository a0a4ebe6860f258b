"""The names and keys of a ResourceQuota, the look-alikes that restrict nothing, and the keys of containers' values."""

import re

from quotaportal.core.i18n import gettext_noop

DEFAULT_QUOTA = "quotas"  # The name of the portal's quota, unless the site file gives another.
KUBEFLOW_QUOTA = "kf-resource-quota"  # What Kubeflow makes of a Profile's `resourceQuotaSpec`.
LABEL_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
DNS_NAME = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*"
_ENFORCED = re.compile(
    r"(requests|limits)\.(cpu|memory|ephemeral-storage)|requests\.storage|requests\.hugepages-[0-9]+[A-Za-z]*"
    r"|pods|services(\.nodeports|\.loadbalancers)?|configmaps|secrets|persistentvolumeclaims"
    r"|replicationcontrollers|resourcequotas"
    rf"|count/{DNS_NAME}|requests\.{DNS_NAME}/{LABEL_NAME}"
    rf"|{DNS_NAME}\.storageclass\.storage\.k8s\.io/(requests\.storage|persistentvolumeclaims)"
    rf"|{DNS_NAME}\.deviceclass\.resource\.k8s\.io/devices"
)


def usual_key(key: str) -> str:
    """`cpu` and `requests.cpu` charge the same use; this gives the second for both."""
    bare = key in ("cpu", "memory", "ephemeral-storage") or key.startswith("hugepages-")
    return f"requests.{key}" if bare else key


def enforced_key(key: str) -> str | None:
    """The key that caps what `key` seems to name, or None if Kubernetes has none."""
    if key in ("count/services.loadbalancers", "count/services.nodeports"):
        return key.removeprefix("count/")
    guesses = (key, f"requests.{key.removeprefix('limits.')}")
    return next((guess for guess in guesses if _ENFORCED.fullmatch(guess)), None)


SIDES = ("requests", "limits")

SIZES = {
    "requests.cpu": gettext_noop("CPU request"),
    "limits.cpu": gettext_noop("CPU limit"),
    "requests.memory": gettext_noop("Memory request"),
    "limits.memory": gettext_noop("Memory limit"),
}


def container_key(workload: str, container: str, size: str) -> str:
    return f"{workload}/{container}/{size}"


def is_container_key(key: str) -> bool:
    """A quota's key has one slash at most."""
    return key.count("/") > 1


def split_container_key(key: str) -> tuple[str, str, str]:
    workload, container, size = key.split("/", 2)
    return workload, container, size
