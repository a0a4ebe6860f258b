"""The kinds that cannot make pods. Any other kind may, since a controller can do as it likes."""

from quotaportal.core.documents.manifests import Manifest

# These kinds change what admission does with other objects.
STATE_KINDS = ("ResourceQuota", "LimitRange", "PriorityClass", "RuntimeClass", "StorageClass", "Namespace")
SHARED_QUOTAS = ("ClusterResourceQuota", "AppliedClusterResourceQuota", "HierarchicalResourceQuota")

_WHOLE_GROUPS = {
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "authorization.openshift.io",
    "certificates.k8s.io",
    "cilium.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "external-secrets.io",
    "flowcontrol.apiserver.k8s.io",
    "metrics.k8s.io",
    "networking.gke.io",
    "networking.istio.io",
    "networking.k8s.io",
    "policy",
    "rbac.authorization.k8s.io",
    "route.openshift.io",
    "secrets-store.csi.x-k8s.io",
    "security.istio.io",
    "security.openshift.io",
    "snapshot.storage.k8s.io",
    "telemetry.istio.io",
    "traefik.containo.us",
    "traefik.io",
}
# A Gateway of gateway.networking.k8s.io is absent: its controller may start a proxy beside it.
_KINDS = {
    "": "ConfigMap Endpoints Event Namespace Node PersistentVolume PodTemplate Secret ServiceAccount",
    "apps": "ControllerRevision",
    "autoscaling.k8s.io": "VerticalPodAutoscaler",
    "bitnami.com": "SealedSecret",
    "caching.internal.knative.dev": "Image",
    "cert-manager.io": "Certificate CertificateRequest ClusterIssuer Issuer",
    "cloud.google.com": "BackendConfig",
    "extensions": "Ingress NetworkPolicy PodSecurityPolicy",
    "gateway.networking.k8s.io": "BackendTLSPolicy GatewayClass GRPCRoute HTTPRoute ReferenceGrant TCPRoute TLSRoute",
    "image.openshift.io": "ImageStream",
    "keda.sh": "ClusterTriggerAuthentication TriggerAuthentication",
    "kubeflow.org": "PodDefault",
    "kueue.x-k8s.io": "AdmissionCheck ClusterQueue Cohort LocalQueue ResourceFlavor Workload WorkloadPriorityClass",
    "monitoring.coreos.com": "AlertmanagerConfig PodMonitor Probe PrometheusRule ScrapeConfig ServiceMonitor",
    "monitoring.googleapis.com": "ClusterPodMonitoring PodMonitoring",
    "resource.k8s.io": "DeviceClass ResourceClaimTemplate ResourceSlice",
    "scheduling.volcano.sh": "PodGroup Queue",
    "scheduling.x-k8s.io": "PodGroup",
    "serving.knative.dev": "DomainMapping Route",
    "serving.kserve.io": "ClusterServingRuntime ClusterStorageContainer ServingRuntime",
    "storage.k8s.io": "CSIDriver VolumeAttributesClass",
    "trainer.kubeflow.org": "ClusterTrainingRuntime TrainingRuntime",
}
_INERT = {(group, kind) for group, kinds in _KINDS.items() for kind in kinds.split()}
_CLUSTER_WIDE = ("Class", "WebhookConfiguration", "AdmissionPolicy", "AdmissionPolicyBinding", "Flavor", "Driver")
_ALSO_CLUSTER_WIDE = ("APIService", "CustomResourceDefinition", "Namespace", "Node", "PersistentVolume", "Queue")


def is_inert(manifest: Manifest) -> bool:
    """Whether it starts no pods and claims nothing, so that a quota can only count it."""
    return manifest.group in _WHOLE_GROUPS or (manifest.group, manifest.kind) in _INERT


def may_make_pods(manifest: Manifest) -> bool:
    return not (is_inert(manifest) or manifest.kind in (*STATE_KINDS, *SHARED_QUOTAS))


def needs_no_namespace(manifest: Manifest) -> bool:
    kind = manifest.kind
    cluster_wide = kind.startswith("Cluster") or kind.endswith(_CLUSTER_WIDE) or kind in _ALSO_CLUSTER_WIDE
    return cluster_wide and is_inert(manifest)
