"""Measured use, read from a real Prometheus."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import urllib3
from django.core.exceptions import ImproperlyConfigured

from apps.clusters.models import Cluster
from apps.operations import doctor
from apps.reports import fleet, held_idle, measuring
from quotaportal import siteconfig
from quotaportal.core.values.quantity import Quantity
from quotaportal.sandbox.host import HOST, free_port
from tests.cli.client import run
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU
from tests.fixtures.prometheus import BUSY, CPU, DAY, HOUR, MEMORY
from tests.fixtures.provider import token_of


def near(*values):
    return pytest.approx(values, rel=0.03)


def read(*, week_due=True):
    for cluster in Cluster.objects.filter(prometheus__has_key="week_due"):
        cluster.prometheus["week_due"] = later(hours=-1 if week_due else 1).isoformat()
        cluster.save()
    measuring.read("test")


@pytest.fixture
def figures(api, requester, scraped):
    """Reads Prometheus, and gives each resource's mean and peak as REST has them."""

    def get(name=None, parts=("mean", "peak"), **how):
        read(**how)
        found = api(requester).get(f"profiles/test/{name or scraped.name}/measured/")["resources"]
        return {key: tuple(float(Quantity.parse(str(each[p])).value) for p in parts) for key, each in found.items()}

    return get


@pytest.fixture
def use(configure):
    return lambda **settings: configure(clusters={"test": {"prometheus": settings}})


@pytest.fixture
def gateway(prometheus, use, tmp_path):
    """Stands before Prometheus, wants a token, and answers only while `flowing` is set."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.calls += 1
            server.flowing.wait(60)
            status, data = 401, b"Unauthorized"
            if self.headers["Authorization"] in ("Bearer s3cret", "Basic cG9ydGFsOnBAc3M="):
                address = prometheus.url + self.path.removeprefix("/metrics")
                headers = {"Content-Type": self.headers["Content-Type"]}
                answer = urllib3.request("POST", address, body=body, headers=headers, timeout=60)
                status, data = answer.status, answer.data
            self.send_response(status)
            self.end_headers()
            self.wfile.write(data)

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        server.calls, server.flowing, server.token_file = 0, threading.Event(), tmp_path / "token"
        server.url = f"http://{HOST}:{server.server_port}/metrics/"
        server.flowing.set()
        server.token_file.write_text("s3cret\n")
        use(url=server.url, token_file=str(server.token_file))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.flowing.set()
        server.shutdown()


@pytest.mark.parametrize(("lasting", "every"), [(600, 5), (3 * HOUR, 30), (7 * DAY, 300)])
def test_mean_and_peak_are_right_however_long_the_series_is(scraped, figures, lasting, every):
    for metric, low in ((CPU, 2), (MEMORY, 4e9), (BUSY, 10)):
        scraped(metric, lambda at, low=low: low * (3 if 0.25 < at <= 0.75 else 1), lasting=lasting, every=every)
    hours = lasting / HOUR
    assert figures(parts=("mean", "peak", "hours")) == {
        key: pytest.approx((2 * low, 3 * low, hours), rel=0.06)
        for key, low in (("requests.cpu", 2), ("requests.memory", 4e9), (GPU, 0.1))
    }


def test_the_peak_is_of_the_sum_and_what_is_older_than_a_week_is_left_out(scraped, figures):
    scraped(MEMORY, lambda at: 3e9 if at < 0.5 else 1e9)
    scraped(MEMORY, lambda at: 1e9 if at < 0.5 else 3e9, pod="train-1")
    scraped(MEMORY, 9e9, pod="old", ended=7 * DAY + HOUR)
    assert figures() == {"requests.memory": near(4e9, 4e9)}


def test_totals_pause_containers_and_second_scrapes_do_not_count_twice(scraped, figures):
    for metric, one in ((CPU, 1), (MEMORY, 1e9)):
        scraped(metric, 2 * one, job="kubelet")
        scraped(metric, 2 * one, job="cadvisor")
        scraped(metric, one, container="istio-proxy")
        scraped(metric, 3 * one, container="")
        scraped(metric, one, container="POD")
        scraped(metric, one, container="", image="pause:3.10")
    assert figures() == {"requests.cpu": near(3, 3), "requests.memory": near(3e9, 3e9)}


def test_a_gpu_counts_for_the_workloads_namespace_and_not_the_exporters(scraped, figures, mirror):
    exporter = mirror.profile(f"{scraped.name}-exporter").name
    scraped(BUSY, 50, UUID="a")
    for uuid, value in (("b", 25), ("c", 100), ("d", 9223372036854775794), ("e", float("nan"))):
        scraped(BUSY, value, UUID=uuid, namespace=exporter, exported_namespace=scraped.name)
    assert (figures(), figures(exporter)) == ({GPU: (1.75, 1.75)}, {})


def test_zero_is_data_and_no_data_is_not_zero(scraped, figures):
    scraped(BUSY, 0)
    assert figures() == {GPU: (0, 0)}


@pytest.mark.parametrize(("lasting", "freed"), [(2 * DAY, []), (6 * DAY, [4000])])
def test_only_a_long_record_makes_anything_idle(scraped, mirror, admin, lasting, freed):
    mirror.profile(scraped.name, labels={"gpu": "4"}, used={GPU: "4", "requests.cpu": "40"})
    scraped(BUSY, 3, lasting=lasting, every=300)
    read()
    assert [each.freed for each in held_idle.ranked(admin)] == freed


def test_a_new_profile_does_not_wait_for_the_next_reading_of_the_week(scraped, figures, mirror):
    scraped(BUSY, 100, lasting=3 * HOUR)
    read()
    new = mirror.profile(f"{scraped.name}-new").name
    scraped(BUSY, 40, namespace=new, lasting=60, every=15)
    assert figures(new, week_due=False) == {GPU: (0.4, 0.4)}
    assert figures(parts=["hours"], week_due=False) == {GPU: near(3)}


def test_a_site_replaces_adds_and_drops_queries_and_a_bad_one_harms_only_itself(scraped, figures, use, api, admin):
    for metric, value in ((CPU, 1), (MEMORY, 1e9), (BUSY, 1), ("engine_active", 0.5), ("volume_used", 2e12)):
        scraped(metric, value)
    use(queries={GPU: "engine_active # MIG", "requests.storage": "volume_used", "requests.cpu": ""})
    use(queries={"requests.memory": "sum(("})
    assert figures() == {GPU: (0.5, 0.5), "requests.storage": (2e12, 2e12)}
    assert "query for requests.memory" in api(admin).get("health/")["clusters"][0]["prometheus"]["error"]


def test_a_reading_takes_four_calls_whatever_the_size_and_sends_the_token(scraped, figures, gateway, mirror):
    mirror.profiles([f"other-{n}" for n in range(50)])
    scraped(BUSY, 100)
    assert (figures(), gateway.calls) == ({GPU: (1, 1)}, 4)


def test_a_login_in_the_address_is_sent(scraped, figures, gateway, settings):
    scraped(BUSY, 100)
    login = {"url": gateway.url.replace("//", "//portal:p%40ss@")}
    settings.SITE = siteconfig.build({"clusters": {"test": {"prometheus": login}}})
    assert figures() == {GPU: (1, 1)}


@pytest.mark.parametrize(
    ("fault", "words"),
    [("slow", "within 0.2 s"), ("refused", "the status 401"), ("token", "does not hold one token")],
)
def test_a_fault_is_shown_keeps_the_figures_and_passes(
    scraped, figures, gateway, use, visit, api, admin, requester, fault, words
):
    def findings():
        return [*doctor._prometheus("test"), doctor._measuring(Cluster.objects.get())]

    scraped(BUSY, 100)
    read()
    if fault == "slow":
        use(timeout_seconds=0.2)
        gateway.flowing.clear()
    else:
        gateway.token_file.write_text("wrong" if fault == "refused" else "")
    assert figures() == {GPU: (1, 1)}
    assert words in visit(admin, "/fleet/")
    assert [words in each.found and not each.ok for each in findings()] == [True, True]
    health = api(requester).get("health/")["clusters"][0]["prometheus"]
    assert (health["ok"], health["error"]) == (False, None)

    use(timeout_seconds=30)
    gateway.flowing.set()
    gateway.token_file.write_text("s3cret")
    measuring.read("test")
    assert [each.ok for each in findings()] == [True, True]


def test_another_prometheus_that_is_down_does_not_inherit_the_figures(scraped, figures, use, visit, admin):
    scraped(BUSY, 100)
    read()
    use(url=f"http://{HOST}:{free_port()}")
    assert figures() == {}
    assert "Prometheus cannot be reached" in visit(admin, "/fleet/")


@pytest.mark.django_db(transaction=True)
def test_a_prometheus_that_hangs_holds_no_worker_and_is_asked_once_at_a_time(scraped, gateway, live_server, requester):
    scraped(BUSY, 25)
    gateway.flowing.clear()
    [first], [second] = measuring.start_due(), measuring.start_due()
    while first.is_alive() and second.is_alive():
        first.join(0.01)
    gateway.flowing.set()
    first.join()
    second.join()
    assert (gateway.calls, measuring.start_due()) == (4, [])
    assert "0.25" in run("measured", scraped.name, url=live_server.url, token=token_of(requester)).output


def test_without_prometheus_nothing_is_asked_or_claimed(vision, api, requester, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert measuring.start_due() == []
    answer = api(requester).get("profiles/test/vision/measured/")
    assert (answer["as_of"], answer["resources"], answer["message"]) == (None, {}, "This cluster has no Prometheus.")
    assert "prometheus" not in api(requester).get("health/")["clusters"][0]


def test_the_site_file_finds_a_token_beside_it_and_refuses_a_query_for_no_resource(tmp_path, use):
    (file := tmp_path / "site.yaml").write_text("clusters: {a: {prometheus: {url: 'http://p:9090', token_file: t}}}")
    assert siteconfig.load(file).clusters["a"].prometheus.token_file == tmp_path / "t"
    with pytest.raises(ImproperlyConfigured, match="queries: gpu is not among resources"):
        use(url="http://p:9090", queries={"gpu": "up"})


def test_fleet_does_not_pass_off_what_has_no_data_as_idle(scraped, mirror, visit, admin):
    mirror.profile("unscraped", used={GPU: "2"})
    scraped(BUSY, lambda _at: 50, lasting=600, every=30)
    read()
    fleet.add_up_capacity()
    assert "No data for 2 of what is reserved" in visit(admin, "/fleet/")
