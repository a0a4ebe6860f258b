import pytest

from apps.clusters.models import Cluster
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU


def test_the_fullest_namespace_comes_first(visit, mirror, requester):
    mirror.profile("calm")
    mirror.profile("full", used={GPU: "2"})
    text = visit(requester, "/").text
    assert text.index("full CPU") < text.index("calm CPU")


@pytest.mark.parametrize(
    ("used", "tone", "words"),
    [
        ("79", "neutral", "79%"),
        ("80", "warn", "80%, near the limit"),
        ("95", "bad", "95%, at the limit"),
        ("150", "bad", "150%, over the limit"),
    ],
)
def test_a_meter_says_in_words_what_its_colour_means(visit, mirror, requester, used, tone, words):
    mirror.profile(used={"pods": used})
    page = visit(requester, "/")
    assert f"Pods {used} of 100 {words}" in page
    assert f'class="meter {tone}"' in page.html


def test_only_those_who_may_ask_are_offered_it(visit, vision, editor, viewer):
    assert "Request quota" in visit(editor, "/")
    assert "Request quota" not in visit(viewer, "/")


def test_an_outsider_is_told_how_to_get_in(visit, vision, outsider):
    assert "add outsider@example.org as a contributor" in visit(outsider, "/")


def test_many_namespaces_are_paged(visit, mirror, requester):
    mirror.profiles([f"team-{n:02}" for n in range(30)])
    assert "team-29" not in visit(requester, "/")
    assert "team-29" in visit(requester, "/?page=2")


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/namespaces/test/vision/",
        "/namespaces/test/vision/request/",
        "/inbox/",
        "/fleet/",
        "{id}/",
        "{id}/decide/",
    ],
)
def test_an_outage_is_shown_with_the_age_of_the_mirror(visit, vision, ask, requester, approver, path):
    user = approver if path in ("/inbox/", "/fleet/", "{id}/decide/") else requester
    path = path.format(id=f"/requests/{ask().id}")
    assert "cannot be reached" not in visit(user, path)
    Cluster.objects.update(error="connection refused", synced_at=later(hours=-3))
    assert "test cannot be reached. What you see was last current 3 hours ago" in visit(user, path)
