"""Creates the sample cluster that cluster.yaml describes."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from quotaportal.core.documents.reading import read_documents
from quotaportal.core.values.keys import KUBEFLOW_QUOTA
from quotaportal.demo.options import CLUSTER, SERVING
from quotaportal.demo.site import LEADS, TENANT, address
from quotaportal.sandbox import objects
from quotaportal.sandbox.api import Api
from quotaportal.sandbox.control_plane import ControlPlane
from quotaportal.siteconfig import site
from quotaportal.siteconfig.sections import Section


class Pods(Section):
    name: str
    cpu: str
    memory: str
    gpus: int = 0
    count: int = 1


class Team(Section):
    """People are named by the part of their address before the @."""

    name: str
    owner: str
    members: dict[str, str] = {}
    pods: list[Pods]
    notebooks: list[Pods] = []  # Left running since last week.
    claims: dict[str, str]
    labels: dict[str, str] = {}  # by suffix
    quota_was_there_first: dict[str, str] | None = None
    kubeflow_quota: dict[str, str] | None = None
    deployments: list[Pods] = []  # Made after the pods, so they get what room is left.
    limit_range: bool = False
    istio: bool = False


[SAMPLE] = read_documents(Path(__file__).with_suffix(".yaml").read_bytes())
TEAMS = [Team.model_validate(team) for team in SAMPLE["teams"]]
PLAIN = "data-catalogue"  # A namespace with no Profile.
GPU_POD = objects.pod("vision", "train-larger-model", cpu="4", memory="16G", gpus=1)


def create_namespaces(api: Api) -> None:
    for node in SAMPLE["nodes"]:
        objects.create(api, "/api/v1/nodes", node)
    # Long before its first object, because the API server delays objects of a kind that was only just defined.
    objects.create(api, objects.DEFINITIONS, objects.knative_definition(keeps=("workloads", "deployments")))
    fields = {"spec": objects.ANY_OBJECT}
    objects.create(api, objects.DEFINITIONS, objects.definition("Notebook", "kubeflow.org", "v1", "Namespaced", fields))
    objects.create(api, objects.NAMESPACES, {"metadata": {"name": SERVING}})
    objects.create_quota(api, SERVING, "platform", SAMPLE["serving"]["quota"])
    objects.create(api, objects.NAMESPACES, {"metadata": {"name": PLAIN, "labels": TENANT}})
    objects.bind(api, PLAIN, "leads", "admin", "Group", LEADS)
    objects.bind(api, PLAIN, "requester", "edit", "User", address("requester"))
    for team in TEAMS:
        _create_profile(api, team)


def _create_profile(api: Api, team: Team) -> None:
    labels = {f"{site().label_prefix}/{suffix}": value for suffix, value in team.labels.items()}
    objects.create_profile(api, team.name, address(team.owner), labels)
    for member, role in team.members.items():
        objects.add_contributor(api, team.name, address(member), role)
    if team.quota_was_there_first:
        objects.create_quota(api, team.name, site().clusters[CLUSTER].quota_name, team.quota_was_there_first)
    if team.kubeflow_quota:
        objects.create_quota(api, team.name, KUBEFLOW_QUOTA, team.kubeflow_quota)
    namespace = f"{objects.NAMESPACES}/{team.name}"
    if team.limit_range:
        objects.create(api, f"{namespace}/limitranges", SAMPLE["limit_range"])
    if team.istio:
        api.patch(namespace, {"metadata": {"labels": {"istio-injection": "enabled"}}})


def create_workloads(api: Api) -> None:
    for team in TEAMS:
        for pods in team.pods:
            for number in range(pods.count):
                name = f"{pods.name}-{number}"
                objects.create_pod(api, team.name, name, cpu=pods.cpu, memory=pods.memory, gpus=pods.gpus)
        for pods in team.notebooks:
            _create_notebook(api, team.name, pods)
        for name, size in team.claims.items():
            objects.create_claim(api, team.name, name, size)
        for pods in team.deployments:
            containers = {"main": objects.guaranteed(pods.cpu, pods.memory, pods.gpus)}
            objects.create_workload(api, team.name, pods.name, containers, replicas=pods.count)
    objects.create_workload(api, PLAIN, "search", {"search": objects.guaranteed("2", "8G")}, replicas=2)
    # No Knative operator runs here, so the Deployments that it would make are made by hand.
    owner = objects.create_serving(api, SERVING)
    for name, sizes in SAMPLE["serving"]["operated"].items():
        objects.create_workload(api, SERVING, name, {name: sizes}, owner=owner, replicas=1)
    objects.create_workload(api, SERVING, "gateway", SAMPLE["serving"]["gateway"], replicas=2)


def _create_notebook(api: Api, namespace: str, pods: Pods) -> None:
    """No Kubeflow controller runs here, so the StatefulSet that it would make is made by hand."""
    sizes = objects.guaranteed(pods.cpu, pods.memory, pods.gpus)
    spec = {"template": {"spec": {"containers": [{"name": pods.name, "resources": sizes}]}}}
    body = {"apiVersion": "kubeflow.org/v1", "kind": "Notebook", "metadata": {"name": pods.name}, "spec": spec}
    notebook = objects.create(api, f"/apis/kubeflow.org/v1/namespaces/{namespace}/notebooks", body)
    objects.create_workload(api, namespace, pods.name, {pods.name: sizes}, kind="StatefulSet", owner=notebook)


def age_notebooks(cluster: ControlPlane) -> None:
    made = datetime.now(UTC) - timedelta(days=8)
    for team in TEAMS:
        for pods in team.notebooks:
            for group, stored_as in (("kubeflow.org", "kubeflow.org/notebooks"), ("apps", "statefulsets")):
                path = f"/apis/{group}/v1/namespaces/{team.name}/{stored_as.rpartition('/')[2]}/{pods.name}"
                cluster.backdate(stored_as, cluster.api.get(path), made)
