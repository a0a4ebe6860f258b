"""The watcher's pass over every Profile of a cluster, a batch at a time."""

from dataclasses import replace
from threading import Semaphore
from types import SimpleNamespace

import pytest

from apps.clusters.kube.client import client_for
from apps.clusters.kube.streams import list_all
from apps.clusters.kube.watches import ESSENTIAL, PROFILES, QUOTAS, Update
from apps.clusters.models import Subject
from apps.enforcement import intake, watcher


@pytest.fixture
def follower(portal):
    return watcher._Follower(SimpleNamespace(cluster="test", error=""))


def lists():
    return [list_all(client_for("test"), watch)[0] for watch in ESSENTIAL]


def test_a_pass_waits_for_those_of_other_clusters_and_an_event_does_not(follower, cluster, monkeypatch):
    monkeypatch.setattr(watcher, "_passes", turns := Semaphore(0))
    quiet, edited = cluster.create_profile(), cluster.create_profile()
    mirrored = Subject.objects.filter(name__in=[quiet, edited]).values_list("name", flat=True)
    follower.take(lists())
    cluster.set_labels(edited, {"gpu": "3"})
    profiles = list_all(client_for("test"), PROFILES)[0].objects
    follower.take([Update(PROFILES, {(edited, edited): profiles[edited, edited]})])
    assert (list(mirrored.all()), follower.current) == ([edited], False)

    turns.release()
    while follower.backlog:
        follower.take([])
    assert (set(mirrored.all()), follower.current) == ({quiet, edited}, True)


def test_a_pass_that_is_still_under_way_when_the_next_is_due_comes_to_its_end(follower, cluster, monkeypatch):
    monkeypatch.setattr(watcher, "RECHECK_SECONDS", -1)
    monkeypatch.setattr(intake, "BATCH", 1)
    cluster.create_profile()
    follower.take(lists())
    assert not follower.current

    for _ in range(len(follower.backlog)):
        follower.take([])
    assert follower.current


def test_only_a_change_of_a_quotas_limits_makes_the_watcher_wait_for_what_follows(follower, portal, cluster):
    name = cluster.create_profile()
    portal.settle()
    follower.take(lists())
    quota = follower.cache.get(QUOTAS, name, "quotas")

    def waits(**changes):
        return follower.cache.changes_limits(Update(QUOTAS, {(name, "quotas"): replace(quota, **changes)}))

    assert (waits(spec={"pods": "1"}), waits(hard={"pods": "1"}), waits(used={"pods": "1"})) == (True, False, False)
