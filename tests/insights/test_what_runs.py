"""What runs, what waits and what is offered, against the real controllers."""

import json
from contextlib import suppress

import pytest

from apps.approvals.models import Request
from apps.clusters.kube.client import client_for
from apps.clusters.kube.streams import Streams
from apps.clusters.kube.watches import WORKLOADS
from apps.clusters.models import Cluster
from apps.enforcement.workloads import WorkloadFollower
from apps.insights.models import Workloads
from apps.operations.doctor import ACCESS_REVIEWS
from quotaportal.sandbox import objects
from quotaportal.sandbox.api import ApiError
from tests.cli.client import lines, run
from tests.fixtures.cluster import eventually, later
from tests.fixtures.manifests import claim, container, deployment, manifest, sized, template
from tests.fixtures.mirror import GPU
from tests.fixtures.provider import token_of

PATHS = {"Pod": "/api/v1", "PersistentVolumeClaim": "/api/v1", "Job": "/apis/batch/v1"}


class Team:
    def __init__(self, portal, caller):
        self.portal, self.api, self.caller = portal, portal.cluster.api, caller
        self.name = portal.cluster.create_profile()
        portal.settle()
        portal.look()

    def path(self, kind):
        return f"{PATHS.get(kind, '/apis/apps/v1')}/namespaces/{self.name}/{kind.lower()}s"

    def create(self, body):
        body["metadata"]["namespace"] = self.name
        if body["kind"] in ("Deployment", "StatefulSet"):
            labels = {"app": body["metadata"]["name"]}
            body["spec"]["selector"], body["spec"]["template"]["metadata"] = {"matchLabels": labels}, {"labels": labels}
        self.api.post(self.path(body["kind"]), body)
        return body

    def pod(self, name, cpu="1", gpus=0, **metadata):
        body = objects.pod(self.name, name, cpu=cpu, memory="1G", gpus=gpus)
        return self.create(body | {"metadata": body["metadata"] | metadata})

    def has_pods(self, number):
        eventually(lambda: len(self.api.get(self.path("Pod"))["items"]) == number)
        self.portal.cluster.wait_for_use(self.name, "pods", str(number))
        self.portal.look()

    def is_refused(self, workloads):
        events = f"{objects.NAMESPACES}/{self.name}/events?fieldSelector=reason=FailedCreate"
        eventually(lambda: len({each["involvedObject"]["name"] for each in self.api.get(events)["items"]}) >= workloads)
        self.portal.look()
        return [each["message"] for each in self.api.get(events)["items"]]

    def grant(self, resources, **dates):
        self.portal.grant(self.name, resources, **dates)
        self.nudge()

    def nudge(self):
        """So that no controller sits out its back-off."""
        for kind in ("ReplicaSet", "StatefulSet"):
            for each in self.api.get(self.path(kind))["items"]:
                nudge = {"metadata": {"annotations": {"nudged": each["metadata"]["resourceVersion"]}}}
                self.api.patch(f"{self.path(kind)}/{each['metadata']['name']}", nudge)

    def rolls_out(self, pods, **size):
        """There is no kubelet, so this marks each pod as ready, until only the new ones are left."""
        ready = {"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}

        def is_done():
            found = self.api.get(self.path("Pod"))["items"]
            for pod in (each for each in found if each["status"]["phase"] == "Pending"):
                with suppress(ApiError):  # An old one may be gone by now.
                    self.api.patch(f"{self.path('Pod')}/{pod['metadata']['name']}/status", ready)
            self.nudge()
            limits = [each["spec"]["containers"][0]["resources"]["limits"] for each in found]
            return len(found) == pods and all(size.items() <= each.items() for each in limits)

        eventually(is_done)

    def workloads(self):
        return self.caller.get(f"profiles/test/{self.name}/workloads/")

    def fit(self, body, **more):
        return self.caller.post("fit/", {"profile": self.name, "manifest": body, **more})

    def explain(self, text):
        return self.caller.post("explain/", {"text": f"kubectl -n {self.name} get events\n{text}"})["suggestion"]


@pytest.fixture
def team(portal, api, requester):
    return Team(portal, api(requester))


@pytest.fixture
def command(live_server, requester):
    return lambda *arguments: run("workloads", *arguments, url=live_server.url, token=token_of(requester))


def needed(answer):
    return {each["resource"]: each["needed"] for each in answer["needed"]}


def with_gpus(name, gpus):
    return deployment(container(limits={"cpu": "1", "memory": "1G", "nvidia.com/gpu": gpus}), name=name)


def stateful(memory, replicas=1):
    claims = [{"metadata": {"name": "data"}, "spec": claim("1T")}]
    spec = {"replicas": replicas, "template": template(sized(memory=memory)), "volumeClaimTemplates": claims}
    return manifest("StatefulSet", spec | {"podManagementPolicy": "Parallel"}, api="apps/v1", name="db")


def test_pods_are_listed_by_their_top_level_owner_the_largest_first(team, visit, requester, approver, ask):
    # The garbage collector leaves alone what is owned by a kind that it does not know. Other tests define v1.
    owner = {"apiVersion": "kubeflow.org/v0", "kind": "Notebook", "name": "last-week", "uid": "1", "controller": True}
    secretive = container(limits={"cpu": 1, "memory": "1G", "nvidia.com/gpu": 2}, args=["--key=hunter2"])
    secretive["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
    notebook = {"template": template(secretive)}
    team.create(manifest("StatefulSet", notebook, api="apps/v1", metadata={"ownerReferences": [owner]}))
    team.create(deployment(sized(cpu="10"), replicas=3, name="serve"))
    job = {"template": template(restartPolicy="Never"), "parallelism": 5, "completions": 2}
    team.create(manifest("Job", job, api="batch/v1", name="score"))
    team.pod("worker", ownerReferences=[owner | {"apiVersion": "ray.io/v1", "kind": "RayCluster", "name": "ray"}])
    team.pod("by-hand", cpu="5")
    objects.create_claim(team.api, team.name, "scans", "3T")
    team.has_pods(8)

    answer = team.workloads()

    assert [(each["kind"], each["name"], each["pods"], each["wanted"]) for each in answer["results"]] == [
        ("Notebook", "last-week", 1, 1),
        ("PersistentVolumeClaim", "scans", 0, None),
        ("Deployment", "serve", 3, 3),
        ("Pod", "by-hand", 1, 1),
        ("Job", "score", 2, 2),
        ("RayCluster", "ray", 1, None),
    ]
    assert answer["results"][2]["resources"]["limits.cpu"] == "30"
    assert answer["results"][2]["stop"] == f"kubectl -n {team.name} scale deployment/serve --replicas=0"
    assert (answer["needed"], answer["message"], bool(answer["as_of"])) == ({}, None, True)
    assert "hunter2" not in json.dumps(Workloads.objects.get(subject__name=team.name).data)
    page = visit(requester, f"/namespaces/test/{team.name}/")
    assert "annotate --overwrite notebook.kubeflow.org/last-week kubeflow-resource-stopped=true" in page
    assert "last-week" in visit(requester, f"/namespaces/test/{team.name}/request/")
    assert "last-week" in visit(approver, f"/requests/{ask({GPU: '4'}, profile=team.name).id}/decide/")


def test_the_command_lists_what_runs_and_what_the_rest_needs(team, command):
    assert "no pods or volume claims" in command(team.name).stderr
    team.pod("tune", gpus=2)
    team.create(with_gpus("embed", 1))
    team.is_refused(1)

    listed = command(team.name.upper())

    tune, embed = filter(None, lines(listed)[1:])
    assert tune.startswith("Pod tune 1/1 ")
    assert tune.endswith(f"{GPU}=2 kubectl -n {team.name} delete pod/tune")
    assert embed.startswith("Deployment embed 0/1 ")
    assert (listed.exit_code, listed.stderr) == (0, f"The pods that wait need: {GPU}=3\n")
    assert json.loads(command(team.name, "-ojson").stdout) == team.workloads()
    assert (command(team.name[:-1]).exit_code, command(team.name, "--cluster=other").exit_code) == (1, 2)


def test_an_error_that_two_namespaces_could_have_had_is_told_by_its_pods(team, portal, api, requester):
    twin = Team(portal, api(requester))
    for each in (twin, team):
        each.pod("tune", gpus=2)
        each.has_pods(1)
    team.create(with_gpus("embed", 1))
    refusal = team.is_refused(1)[0]

    def meant(text):
        return (team.caller.post("explain/", {"text": text})["suggestion"] or {}).get("profile")

    by_hand = refusal.replace("embed", "by-hand")
    assert meant(refusal) == team.name
    assert meant(f"python /home/{twin.name}/train.py\n{by_hand}") is None
    assert meant(f"NAMESPACE   LAST SEEN   MESSAGE\n{team.name}  1m  Created\n{twin.name}  5s  {by_hand}") == twin.name


def test_one_offer_admits_all_that_wait_and_then_goes_away(team, visit, requester, approver, ask):
    team.pod("tune", gpus=2)
    for name, gpus in (("embed", 1), ("autocode", 2), ("review", 1), ("dropped", 2)):
        team.create(with_gpus(name, gpus))
    messages = team.is_refused(4)
    assert team.workloads()["needed"] == {GPU: "8"}

    team.api.delete(f"{team.path('Deployment')}/dropped")
    eventually(lambda: len(team.api.get(team.path("ReplicaSet"))["items"]) == 3)
    team.portal.look()

    refusal = next(each for each in messages if "embed" in each)
    assert team.workloads()["needed"] == team.explain(refusal)["resources"] == {GPU: "6"}
    assert team.fit(with_gpus("embed", 1))["suggestion"]["resources"] == {GPU: "6"}
    assert team.fit(with_gpus("another", 1))["suggestion"]["resources"] == {GPU: "7"}
    assert team.explain(refusal.replace("embed", "by-hand"))["resources"] == {GPU: "7"}
    for path in ("/", f"/namespaces/test/{team.name}/"):
        page = visit(requester, path)
        assert "3 workloads wait" in page
        assert page.press("prefill").fields[GPU] == "6"

    assert "Waits for quota" in visit(approver, f"/requests/{ask({GPU: '6'}, profile=team.name).id}/decide/")
    team.portal.approve_as_asked(Request.objects.get())
    team.nudge()
    team.has_pods(4)

    assert team.workloads()["needed"] == {}
    assert "refused" not in visit(requester, f"/namespaces/test/{team.name}/")
    assert team.explain(refusal) | {"cluster": 0, "profile": 0} == {
        "cluster": 0,
        "profile": 0,
        "resources": {},
        "notes": ["All the pods of Deployment embed have been admitted since."],
    }


def test_a_workload_that_is_half_admitted_needs_the_same_everywhere(team, visit, requester):
    team.grant({"requests.cpu": "80", "limits.cpu": "80"})
    team.pod("others", cpu="38")
    body = team.create(deployment(sized(cpu="8"), replicas=10))
    team.has_pods(6)
    right = {"requests.cpu": "118", "limits.cpu": "118"}

    assert team.explain(team.is_refused(1)[0])["resources"] == team.workloads()["needed"] == right
    assert needed(team.fit(body)) == team.fit(body, running=True)["suggestion"]["resources"] == right
    assert visit(requester, "/").press("prefill").fields["limits.cpu"] == "118"

    team.grant(right)
    team.has_pods(11)
    assert team.fit(body)["fits"]


def test_the_offer_goes_when_the_refused_workload_is_deleted(team, visit, requester):
    team.create(deployment(sized(cpu="86")))
    team.is_refused(1)
    assert visit(requester, "/").press("prefill").fields["limits.cpu"] == "86"

    team.api.delete(f"{team.path('Deployment')}/work")
    eventually(lambda: not team.api.get(team.path("ReplicaSet"))["items"])
    team.portal.look()

    assert team.workloads()["needed"] == {}
    for path in ("/", f"/namespaces/test/{team.name}/"):
        assert "Ask for this" not in visit(requester, path)


def test_a_stateful_set_is_resized_beside_the_claims_that_it_has(team):
    team.create(stateful("1Gi", replicas=3))
    team.has_pods(3)
    team.portal.cluster.wait_for_use(team.name, "requests.storage", "3T")
    team.portal.look()

    assert team.fit(stateful("100Gi", replicas=4))["needed"][0]["needed"] == "400Gi"
    assert team.fit(stateful("2Gi", replicas=4))["fits"]
    assert needed(team.fit(stateful("1Gi", replicas=5))) == {"requests.storage": "5T"}
    answer = team.fit(stateful("500Gi"), running=True)
    assert needed(answer) == needed(team.fit(stateful("500Gi")))
    assert needed(answer) == {"requests.memory": "500Gi", "limits.memory": "500Gi"}

    team.grant(answer["suggestion"]["resources"])
    team.api.patch(
        f"{team.path('StatefulSet')}/db",
        {"spec": {"replicas": 1, "template": {"spec": template(sized(memory="500Gi"))["spec"]}}},
    )
    team.rolls_out(1, memory="500Gi")


def test_a_deployment_that_grows_needs_room_for_its_end_and_its_rollout(team):
    team.create(deployment(replicas=10))
    team.has_pods(10)
    larger = deployment(sized(cpu="8"), replicas=10)
    scaled_by_others = deployment(sized(cpu="8"), replicas=None)

    for answer in (team.fit(larger), team.fit(larger, running=True), team.fit(scaled_by_others)):
        assert needed(answer) == {"requests.cpu": "83", "limits.cpu": "83"}
    assert team.fit(deployment(replicas=70))["fits"]

    team.grant(answer["suggestion"]["resources"], expires_at=(end := later(days=3)))
    answer = team.fit(larger)
    assert answer["fits"]
    assert answer["fits_until"][:10] == f"{end:%Y-%m-%d}"
    assert "depends on a grant that ends" in answer["suggestion"]["notes"][0]
    assert team.fit(deployment(replicas=10))["fits_until"] is None

    team.api.patch(
        f"{team.path('Deployment')}/work", {"spec": {"template": {"spec": template(sized(cpu="8"))["spec"]}}}
    )
    team.rolls_out(10, cpu="8")


def test_a_rollout_that_is_stuck_is_offered_enough_to_finish(team):
    strategy = {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
    team.create(deployment(sized(cpu="20"), replicas=3, strategy=strategy))
    team.has_pods(3)
    team.api.patch(
        f"{team.path('Deployment')}/work", {"spec": {"template": {"spec": template(sized(cpu="30"))["spec"]}}}
    )
    team.is_refused(1)

    assert team.workloads()["needed"] == {"requests.cpu": "110", "limits.cpu": "110"}
    team.grant({"requests.cpu": "110", "limits.cpu": "110"})
    team.rolls_out(3, cpu="30")


def test_a_new_image_needs_room_for_its_rolling_update(team):
    team.create(with_gpus("serve", 2))
    team.has_pods(1)
    changed = with_gpus("serve", 2)
    assert team.fit(changed)["fits"]

    changed["spec"]["template"]["spec"]["containers"][0]["image"] += ":2"

    assert needed(team.fit(changed)) == {GPU: "4"}
    team.api.patch(f"{team.path('Deployment')}/serve", changed | {"metadata": {}})
    team.is_refused(1)
    assert team.workloads()["needed"] == {GPU: "4"}


def test_a_workload_that_is_only_said_to_run_is_counted_as_new(team):
    team.pod("others", cpu="38")
    team.has_pods(1)
    assert needed(team.fit(deployment(sized(cpu="5"), replicas=10), running=True))["limits.cpu"] == "88"


def test_a_pod_that_is_stuck_in_deletion_holds_nothing_and_its_successor_waits(team):
    body = team.create(with_gpus("serve", 2))
    team.has_pods(1)
    [stuck] = (f"{team.path('Pod')}/{each['metadata']['name']}" for each in team.api.get(team.path("Pod"))["items"])
    team.api.patch(stuck, {"metadata": {"finalizers": ["example.org/stuck"]}})
    team.grant({GPU: "1"})
    team.api.delete(stuck)
    team.portal.cluster.wait_for_use(team.name, GPU, "0")
    eventually(lambda: team.pod("other", gpus=1))  # Admission's own copy of the quota follows a moment later.
    team.portal.cluster.wait_for_use(team.name, GPU, "1")
    team.is_refused(1)

    assert team.workloads()["needed"] == needed(team.fit(body)) == {GPU: "3"}
    team.api.patch(stuck, {"metadata": {"finalizers": None}})


def test_without_the_right_to_list_pods_it_says_so_and_offers_what_events_tell(
    team, cluster, visit, requester, approver, command
):
    team.pod("tune", gpus=2)
    for name, gpus in (("embed", 1), ("autocode", 2)):
        team.create(with_gpus(name, gpus))
    team.is_refused(2)
    assert "cannot be followed" not in visit(approver, "/fleet/")
    role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/quotaportal"
    rules = cluster.api.get(role)["rules"]
    cluster.api.patch(role, {"rules": [each for each in rules if "pods" not in each["resources"]]})
    try:
        review = {"spec": {"resourceAttributes": {"verb": "list", "resource": "pods"}}}
        eventually(lambda: not client_for("test").write("POST", ACCESS_REVIEWS, review)["status"]["allowed"])
        with Streams("test", list(WORKLOADS)) as streams:
            eventually(lambda: streams.misses_workloads)
            Cluster.objects.update(gaps=streams.gaps)
            WorkloadFollower("test").store(gap=True)
    finally:
        cluster.api.patch(role, {"rules": rules})

    answer = team.workloads()
    assert (answer["results"], answer["as_of"], answer["needed"]) == ([], None, {GPU: "5"})
    assert "cannot say what runs" in answer["message"]
    page = visit(requester, f"/namespaces/test/{team.name}/")
    assert "cannot say what runs" in page
    assert "one more pod of each" in page
    assert "Its pods cannot be followed" in visit(approver, "/fleet/")
    listed = command(team.name)
    assert (listed.exit_code, "cannot say what runs" in listed.stderr) == (1, True)
