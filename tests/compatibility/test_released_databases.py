"""Restores each release's dump into a new database, and upgrades it as `quotaportal migrate` would."""

import json
import re
import subprocess
from contextlib import contextmanager
from datetime import timedelta

import psycopg
import pytest
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.approvals.models import GrantedAmount, Request
from apps.audit import log
from apps.audit.models import Event
from apps.clusters import ledgers
from apps.clusters.models import LEDGER, OBSERVED, Priority, Subject, SubjectLedger
from apps.clusters.models import Cluster as MirroredCluster
from quotaportal.demo.options import CLUSTER, SERVING
from quotaportal.sandbox import bootstrap, objects
from quotaportal.sandbox.control_plane import ControlPlane
from tests.compatibility.releases import RELEASED, VERSIONS, our_models
from tests.fixtures.cluster import Cluster, Portal
from tests.fixtures.mirror import GPU, PREFIX
from tests.fixtures.provider import token_of


@contextmanager
def connected_to(name, blocker):
    with blocker.unblock(), pytest.MonkeyPatch.context() as patch:
        connection.close()
        patch.setitem(connection.settings_dict, "NAME", name)
        try:
            yield
        finally:
            connection.close()


def rows_of(table):
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT json_agg(each) FROM {table} each")
        return cursor.fetchone()[0] or []


@pytest.fixture(scope="module", params=VERSIONS)
def upgrade(request, programs, postgres, django_db_modify_db_settings, django_db_blocker):
    """The database's name, and our tables' rows as they were before the migrations."""
    name, dump = "release_" + re.sub(r"\W", "_", request.param), RELEASED / request.param / "database.sql"
    with psycopg.connect(postgres.url, autocommit=True) as server:
        server.execute(f"DROP DATABASE IF EXISTS {name}")
        server.execute(f"CREATE DATABASE {name}")
    psql = [programs / "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
    subprocess.run([*psql, "--file", dump, f"{postgres.url.rpartition('/')[0]}/{name}"], check=True)
    copied = re.findall(r"^COPY public\.(?!auth_|django_)(\w+) .*?\n(.*?)^\\\.$", dump.read_text(), re.M | re.S)
    with connected_to(name, django_db_blocker):
        before = {table: rows_of(table) for table, _lines in copied}
        assert [len(rows) for rows in before.values()] == [lines.count("\n") for _table, lines in copied]
        call_command("migrate", verbosity=0, skip_checks=True)
    return name, before


@pytest.fixture
def before(upgrade, django_db_blocker, configure):
    name, rows = upgrade
    configure(default_cluster=CLUSTER, clusters={CLUSTER: {"mode": "manage", "overrides": {SERVING: {}}}})
    with connected_to(name, django_db_blocker), transaction.atomic():
        yield rows
        transaction.set_rollback(True)


def holds(new, old):
    """Whether all of `old` is in `new`, which may have more fields."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and holds(new[key], each) for key, each in old.items())
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_every_record_is_there_and_whole(before):
    """A migration that moves data on purpose must move it in `before` too."""
    assert "audit_event" in before
    for table, old in before.items():
        new = rows_of(table)
        assert len(new) == len(old) > 0, table
        assert [row for row in old if not any(holds(each, row) for each in new)] == [], table
    for model in our_models():
        assert len([str(each) for each in model.objects.all()]) >= len(before.get(model._meta.db_table, ()))


def test_each_ledger_and_mirrored_profile_opens_and_loses_no_field(before):
    opened = [(LEDGER.dump_python(each.state, mode="json"), each) for each in SubjectLedger.objects.all()]
    opened += [(OBSERVED.dump_python(each.observed, mode="json"), each) for each in Subject.objects.all()]

    assert len(opened) == 2 * len(before["clusters_profile"])
    assert [row for read, row in opened if not holds(read, row.data)] == []


def test_pages_and_routes_show_the_old_records(before, client):
    admin = User.objects.get(email="admin@example.org")
    client.force_login(admin)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token_of(admin)}"

    for route, table in (("requests", "approvals_request"), ("audit", "audit_event")):
        listed = client.get(f"/api/v1/{route}/?page_size=1000").json()["results"]
        assert {each["id"] for each in listed} >= {str(row["id"]) for row in before[table]}
    paths = [reverse(name) for name in ("audit", "fleet", "deliveries", "api:idle", "api:capacity")]
    paths += [reverse("request", args=[each.id]) for each in Request.objects.all()]
    for each in Subject.objects.filter(deleted_at=None):
        paths.append(reverse("target" if each.target_in else "namespace", args=[each.cluster, each.name]))
        paths += [] if each.target_in else [reverse("quota-at", args=[each.cluster, each.name])]
    assert [path for path in paths if client.get(path).status_code != 200] == []
    pod = {"kind": "Pod", "spec": {"containers": [{"name": "main"}]}}  # Its sizes come from a mirrored LimitRange.
    assert client.post("/api/v1/fit/", {"profile": "scratch", "manifest": pod}, "application/json").json()["fits"]


def test_the_audit_log_still_grows_and_does_nothing_else(before):
    assert log.record("request.commented", actor="someone").id > max(row["id"] for row in before["audit_event"])
    for statement in ("UPDATE audit_event SET actor = ''", "DELETE FROM audit_event", "TRUNCATE audit_event"):
        with pytest.raises(DatabaseError, match="append-only"), transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"SET LOCAL session_replication_role = replica; {statement}")
    assert Event.objects.count() == len(before["audit_event"]) + 1


def test_old_grants_have_their_amounts_and_old_targets_their_kind(before):
    live = [each for each in Request.objects.all() if each.live]
    rows = set(GrantedAmount.objects.values_list("request", "key", "amount"))
    assert rows >= {(each.id, *pair) for each in live for pair in each.granted.items()} > set()
    kinds = {(bool(each.target_in), each.kind, each.observed.kind) for each in Subject.objects.all()}
    assert kinds >= {(False, "Profile", "Profile"), (True, "Target", "Target")}
    assert all(is_target == (kind == "Target") for is_target, kind, _observed in kinds)


@pytest.mark.parametrize("migrated_to", ["0008", "0009"])
def test_a_target_that_the_old_release_mirrors_during_or_after_the_migrations_has_its_kind(before, migrated_to):
    call_command("migrate", "clusters", migrated_to, verbosity=0, skip_checks=True)
    columns = "cluster, target_in, owner, overridden, fullness, amounts"
    with connection.cursor() as cursor:
        cursor.execute("UPDATE clusters_profile SET data = data - 'kind'")
        cursor.execute(
            f"INSERT INTO clusters_profile (uid, name, data, {columns}) "
            f"SELECT uid || '-new', name || '-new', data - 'kind', {columns} FROM clusters_profile"
        )
    call_command("migrate", verbosity=0, skip_checks=True)

    kinds = {(bool(each.target_in), each.kind, each.observed.kind) for each in Subject.objects.all()}
    assert {each for each in kinds if each[0]} == {(True, "Target", "Target")}
    assert (False, "Profile", "Profile") in kinds


def put_on(cluster, seen):
    """Make a Profile or a Deployment as a dump's mirror has it. Returns its new uid, and the paths of its objects."""
    api, name = cluster.api, seen["name"]
    if target := seen["target"]:
        containers = target["workloads"][0]["spec"]["template"]["spec"]["containers"]
        sizes = {each["name"]: each["resources"] for each in containers}
        made = objects.create_workload(api, SERVING, target["name"], sizes, replicas=0)
        return made["metadata"]["uid"], [f"/apis/apps/v1/namespaces/{SERVING}/deployments/{target['name']}"]
    cluster.create_profile(name=name, owner=seen["owner"])
    path, quotas = f"{objects.PROFILES}/{name}", f"{objects.NAMESPACES}/{name}/resourcequotas"
    written = {"labels": seen["labels"], "annotations": {f"{PREFIX}portal-token": seen["token"]}}
    uid = api.patch(path, {"metadata": written})["metadata"]["uid"]
    owner = {"apiVersion": "kubeflow.org/v1", "kind": "Profile", "name": name, "uid": uid, "controller": True}
    for quota in seen["quotas"]:
        metadata = {"name": quota["name"], "ownerReferences": [owner] if quota["owner_uid"] else []}
        api.post(quotas, {"metadata": metadata, "spec": {"hard": quota["spec"]}})
    return uid, [path, *(f"{quotas}/{quota['name']}" for quota in seen["quotas"])]


@pytest.fixture
def left_behind(before, programs, tmp_path, configure):
    """The cluster as the dump last saw it, and the paths of what the portal may write there."""
    with ControlPlane(programs, tmp_path / "cluster") as plane:
        configure(clusters={CLUSTER: {"kubeconfig": str(plane.portal_kubeconfig)}})
        objects.create_namespace(plane.api, SERVING, "")
        bootstrap.authorise_overrides(plane.api, SERVING, "manage")
        cluster, paths = Cluster(plane.api), []
        for row in Subject.objects.exclude(name__contains=":KnativeServing:"):  # That one has no grant.
            uid, made = put_on(cluster, row.data)
            # The API server chooses uids, so the database has to take the new ones.
            row.data, row.uid = json.loads(json.dumps(row.data).replace(row.uid, uid)), uid
            row.save()
            paths += made
        cluster.wait_for_status()
        yield cluster, paths


@pytest.mark.parametrize("upgrade", ["0.1.0"], indirect=True)
def test_the_upgrade_writes_nothing_to_the_cluster_and_old_grants_keep_their_dates(left_behind, monkeypatch):
    cluster, paths = left_behind
    portal, now = Portal(cluster, ask=None, approver=None, name=CLUSTER), MirroredCluster.objects.get().synced_at
    monkeypatch.setattr(timezone, "now", lambda: now)  # The upgrade follows the dump, whatever today is.

    def state():
        grants = set(Request.objects.values_list("id", "status", "starts_at", "expires_at"))
        return grants, {path: cluster.api.get(path) for path in paths}

    as_left = state()
    portal.settle()
    ledgers.wake(CLUSTER, list(Subject.objects.values_list("pk", flat=True)), Priority.RESYNC)
    portal.settle()

    assert state() == as_left
    problems = {(name, code) for name in cluster.names for code, _resource in portal.problems(name)}
    assert problems == {("census-archive", "existing-quota"), ("trade-statistics", "unreadable-label")}

    permanent, temporary, scheduled = ("scratch", GPU), ("language-models", GPU), ("training-course", "pods")
    assert [cluster.spec(*each) for each in (permanent, temporary, scheduled)] == ["6", "6", "100"]
    now += timedelta(days=7)
    portal.settle()
    assert [cluster.spec(*each) for each in (permanent, temporary, scheduled)] == ["6", "2", "180"]
