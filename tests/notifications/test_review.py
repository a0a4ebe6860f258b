"""The review of permanent grants, from the question to its answer."""

import pytest

from apps.approvals import actions
from apps.approvals.access import unanswered_reviews
from apps.approvals.actions.reviewing import ask_owners
from apps.approvals.models import Request
from quotaportal import siteconfig
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU
from tests.fixtures.people import SITE


@pytest.fixture
def grant(post, vision, mirror, configure, ask, approver):
    """8 GPUs for over a year, in place of 6, with 3 in use. Only the later grant is asked about."""
    configure(resources={GPU: {"review_after_days": 365}})
    for resources in ({GPU: "6"}, {"pods": "200"}, {GPU: "8"}):
        grant = actions.approve(ask(resources).id, actor=approver)
    mirror.enforce("8", used={GPU: "3"})
    ask_owners()
    post.collect()
    enforced = {"status": "applied", "applied_at": later(days=-1)}
    for number, each in enumerate(Request.objects.order_by("decided_at")):
        Request.objects.filter(pk=each.pk).update(started_at=later(days=number - 400), **enforced)
    ask_owners()
    return grant


def test_the_owner_is_asked_once_with_the_use_and_keeps_it_with_a_reason(grant, post, visit, requester, editor, api):
    ask_owners()
    (([to], mail),) = post.collect()
    assert (to, mail["Subject"]) == (requester.email, "Does vision still need its permanent grant?")
    assert "GPUs: 3 in use now" in mail.get_body("plain").get_content()
    api(editor).post(f"requests/{grant.id}/keep/", {"comment": "Mine"}, expect=403)

    page = visit(requester, "/namespaces/test/vision/")
    assert "GPUs: 8 granted, 3 in use now" in page
    assert "is still needed. We retrain monthly" in page.send(
        to=f"/requests/{grant.id}/keep/", comment="We retrain monthly"
    ).text.replace("just now ", "")

    ask_owners()
    assert api(requester).column("requests/?review=true", "id") == []


def test_giving_some_back_answers_too(grant, requester):
    actions.give_back(actor=requester, profile="vision", resources={GPU: "4"})
    ask_owners()
    assert not Request.objects.filter(review_asked_at__isnull=False).exists()


def test_with_no_answer_it_goes_to_the_approvers_and_nothing_is_cut(grant, post, visit, approver):
    post.collect()
    assert "have not said" not in visit(approver, "/inbox/")
    Request.objects.filter(pk=grant.pk).update(review_asked_at=later(days=-15))

    ask_owners()
    ask_owners()

    assert [who for who, _subject in post.heard()] == ["approver"]
    assert f"/requests/{grant.id}/" in visit(approver, "/inbox/").links
    grant.refresh_from_db()
    assert (grant.live, grant.granted) == (True, {GPU: "8"})


@pytest.mark.parametrize("still_reviewed", [{}, {"pods": {"review_after_days": 1000}}])
def test_a_question_leaves_the_lists_once_the_site_stops_reviewing_its_resource(
    grant, settings, api, approver, still_reviewed
):
    Request.objects.filter(pk=grant.pk).update(review_overdue=True)
    assert api(approver).column("requests/?review=true", "id") == [str(grant.id)]
    assert list(unanswered_reviews(approver)) == [grant]

    settings.SITE = siteconfig.build(SITE, {"resources": still_reviewed})

    assert api(approver).column("requests/?review=true", "id") == []
    assert str(grant.id) in api(approver).column("requests/?review=false", "id")
    assert list(unanswered_reviews(approver)) == []


def test_the_question_lists_its_resources_in_the_usual_order(vision, configure, ask, approver, requester, visit):
    configure(resources={"limits.cpu": {"review_after_days": 365}})
    actions.approve(ask({"requests.cpu": "96", "limits.cpu": "96"}).id, actor=approver)
    Request.objects.update(review_asked_at=later(days=-1))

    question = visit(requester, "/namespaces/test/vision/").text.partition("still needed?")[2]
    assert question.index("CPU requests") < question.index("CPU limits")
