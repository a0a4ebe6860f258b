import pytest

from apps.approvals import actions
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU

pytestmark = pytest.mark.usefixtures("vision")


@pytest.mark.parametrize(
    "resources",
    [{"requests.cpu": "96"}, {"requests.cpu": "96", "limits.cpu": "96"}, {"requests.cpu": "96", "limits.cpu": "128"}],
)
def test_saving_an_untouched_form_changes_nothing(visit, ask, requester, resources):
    request = ask(resources)
    assert "changes are saved" in visit(requester, f"/requests/{request.id}/edit/").send()
    request.refresh_from_db()
    assert (request.requested, request.version) == (resources, 1)


def test_an_edit_keeps_the_dates_and_the_link(visit, ask, requester):
    start, end = later(days=1), later(days=8)
    request = ask({"requests.cpu": "96", "limits.cpu": "96"}, starts_at=start, expires_at=end)
    form = visit(requester, f"/requests/{request.id}/edit/")
    assert f"Until {end:%Y-%m-%d}" in form
    form.send({"requests.cpu": "128"})
    request.refresh_from_db()
    assert request.requested == {"requests.cpu": "128", "limits.cpu": "128"}
    assert (request.starts_at, request.expires_at) == (start, end)


def test_editing_a_request_decided_meanwhile_explains_itself(visit, ask, requester, approver, outsider):
    request = ask()
    form = visit(requester, f"/requests/{request.id}/edit/")
    actions.approve(request.id, actor=approver)
    page = form.send({GPU: "16"})
    assert (page.status, page.fields[GPU]) == (409, "16")
    assert "is approved now" in page
    assert "no longer pending" in page.open(form.path)
    assert visit(outsider, form.path).status == 404
