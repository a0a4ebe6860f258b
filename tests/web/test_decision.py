import pytest

from apps.approvals import actions
from apps.approvals.models import Request
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU

pytestmark = pytest.mark.usefixtures("vision")


def test_it_shows_the_evidence_and_the_exact_change(review, mirror, ask, approver):
    mirror.profile(labels={"gpu": "3"}, used={GPU: "1"})
    actions.deny(ask({GPU: "64"}).id, actor=approver, comment="Too many")
    page = review(ask())
    assert "Training a larger model" in page
    assert "1 33% – 3 8" in page
    assert '- quotas.statcan.gc.ca/gpu: "3" + quotas.statcan.gc.ca/gpu: "8"' in page
    assert f'- {GPU}: "3" + {GPU}: "8"' in page
    assert "3 → 64 GPUs" in page


def test_typing_shows_the_new_change_and_decides_nothing(review, ask):
    assert 'gpu: "1000"' in review(ask()).send({GPU: "1k"}, verdict="approve", htmx=True)
    assert Request.objects.get().status == "pending"


def test_after_the_newest_it_returns_to_the_oldest_that_was_skipped(review, mirror, ask):
    oldest, _skipped, newest = ask(), ask({"pods": "200"}), ask({"services.nodeports": "20"})
    assert review(newest).send(verdict="deny", comment="No").path == f"/requests/{oldest.id}/decide/"


def test_it_moves_on_to_the_next_request_within_the_filter(review, mirror, ask):
    mirror.profile("other")
    first, _other, last = ask(), ask(profile="other"), ask({"pods": "200"})
    page = review(first, "?profile=vision").send(verdict="approve")
    assert page.path == f"/requests/{last.id}/decide/?profile=vision"
    assert page.send(verdict="deny", comment="No").path == "/inbox/?profile=vision"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"verdict": "deny"}, "Say why, so that"),
        ({GPU: "4"}, "Say why you changed"),
        ({GPU: ""}, "Type the amount to grant"),
        ({GPU: "4.5"}, "4 or 5?"),
        ({GPU: "1", "comment": "Less"}, "would be a cut"),
        ({"version": None}, "form was incomplete"),
        ({"verdict": None}, "Choose Approve or Deny"),
    ],
)
def test_an_incomplete_decision_is_refused_beside_its_field(review, ask, typed, message):
    page = review(ask()).send({"verdict": "approve"} | typed)
    assert (page.status, page.fields[GPU]) == (400, typed.get(GPU, "8"))
    assert message in page
    assert Request.objects.get().status == "pending"


def test_a_changed_amount_is_granted_with_the_dates_that_were_asked(review, ask):
    end = later(days=7)
    page = review(ask(expires_at=end))
    assert f"Until {end:%Y-%m-%d}" in page
    page.send({GPU: "4"}, verdict="approve", comment="Half")
    assert Request.objects.values_list("requested", "granted", "expires_at").get() == ({GPU: "8"}, {GPU: "4"}, end)


def test_after_an_edit_it_keeps_what_was_typed_and_shows_what_is_asked_now(review, ask, requester):
    request = ask({GPU: "8", "pods": "200"})
    form = review(request)
    actions.edit(request.id, actor=requester, resources={GPU: "16", "pods": "300"})
    page = form.send({GPU: "4"}, verdict="approve", comment="Half")
    assert page.status == 409
    assert "changed since you saw it" in page
    assert (page.fields[GPU], page.fields["pods"], page.fields["comment"]) == ("4", "300", "Half")
    assert "Approved the request" in page.send(verdict="approve")


def test_of_two_tabs_one_wins_and_the_other_learns_who_did(review, ask, visit, outsider):
    request = ask()
    one, other = review(request), review(request)
    one.send(verdict="approve")
    page = other.send(verdict="deny", comment="No")
    assert (page.status, page.fields["comment"]) == (409, "No")
    assert "is approved now. approver@example.org decided it" in page
    assert visit(outsider, one.path).status == 404


def test_an_increase_that_was_overtaken_is_not_turned_into_a_cut(review, mirror, ask):
    request = ask({"requests.cpu": "75"})
    mirror.profile(labels={"requests.cpu": "85"})
    page = review(request)
    assert "has risen to 85" in page
    refused = page.send(verdict="approve")
    assert (refused.status, "so 75 would be a cut" in refused) == (409, True)


def test_a_request_whose_namespace_is_gone_can_only_be_denied(review, mirror, ask):
    request = ask()
    mirror.profile(namespace="missing")
    page = review(request)
    assert "2 → 8 GPUs" in page.open("/inbox/")
    refused = page.send(verdict="approve")
    assert (refused.status, refused.response.context["form"].refusal.code) == (409, "no_namespace")
    assert "Denied the request" in page.send(verdict="deny", comment="Gone")


def test_a_grant_that_a_later_one_replaced_is_superseded_wherever_it_is_shown(review, visit, ask, approver):
    first, _second = (actions.approve(ask({GPU: amount}).id, actor=approver) for amount in ("4", "6"))
    assert review(ask()).text.count("Superseded") == 1
    assert "Superseded" in visit(approver, f"/requests/{first.id}/revoke/")
