"""What the pages say where another controller writes the quota."""

from dataclasses import replace

import pytest

from apps.approvals import actions
from apps.approvals.overview import overview_of
from apps.enforcement.intake import absorb
from quotaportal.core.reconcile.observed import Observed, Quota
from quotaportal.core.values.keys import KUBEFLOW_QUOTA
from tests.fixtures.cluster import later
from tests.fixtures.mirror import GPU, MEMBERS, prefixed

VISION = "/namespaces/test/vision/"


@pytest.fixture
def stock(mirror, configure):
    """A Profile of a stock Kubeflow that limits only CPU. Call it to show a limit on GPUs as written by the portal."""
    configure(clusters={"test": {"mode": "kubeflow"}}, rules=[{"name": "few", "up_to": {GPU: 4}, "max_days": 7}])

    def show(gpus=None):
        hard, written = {"cpu": "4"} | ({GPU: gpus} if gpus else {}), {}
        if gpus:
            written = {"labels": prefixed({"gpu": gpus}), "replaced": {GPU: [None, gpus]}}
        quota = Quota(KUBEFLOW_QUOTA, 1, hard, hard, dict.fromkeys(hard, "3"))
        observed = Observed("vision", "uid", 1, "requester@example.org", quotas=[quota], spec_hard=hard, **written)
        absorb("test", {"vision": (observed, MEMBERS)}, listed=True)

    show()
    return show


def test_a_key_that_the_profile_does_not_limit_is_not_shown_at_the_default(visit, stock, requester, auditor):
    page = visit(requester, VISION)

    assert "requests.cpu 3 4 75% The Profile’s spec" in page
    assert f"{GPU} – no limit – Not in the Profile’s spec" in page
    assert "368" not in page.text + visit(requester, "/").text + visit(auditor, "/fleet/").text


def test_everyone_is_warned_before_a_key_gains_a_cap_and_no_rule_adds_one(visit, stock, requester, approver, ask):
    warning = "GPUs: there is no limit now, so this would cap it at 4."
    form = visit(requester, f"{VISION}request/?{GPU}=4")
    assert warning in form
    assert "Caps it at 4" in form

    request = ask({GPU: "4"}, expires_at=later(days=1))

    assert request.status == "pending"
    assert "no limit → 4 GPUs" in visit(approver, "/inbox/")
    assert "GPUs no limit 4" in visit(requester, f"/requests/{request.id}/")
    decision = visit(approver, f"/requests/{request.id}/decide/")
    assert warning in decision
    assert "Kubeflow then copies them to the quota." in decision


def test_the_end_of_such_a_grant_lifts_the_limit(visit, stock, requester, approver, ask):
    grant = actions.approve(ask({GPU: "4"}, expires_at=later(days=1)).id, actor=approver)
    overview = overview_of(grant.subject)
    overview.ledger.state = replace(overview.plan.ledger, seen=prefixed({"gpu": "4"}), pending=[])
    overview.ledger.store()
    stock(gpus="4")

    ending = visit(requester, f"/requests/{grant.id}/end/")

    assert "4 → no limit GPUs" in ending
    assert "below the 3 in use" not in ending.text + visit(requester, VISION).text
    assert "Returns to no limit" in visit(requester, f"{VISION}request/")


def test_in_mode_labels_the_decision_says_who_writes_the_quota(visit, vision, approver, ask, configure):
    configure(clusters={"test": {"mode": "labels"}})
    assert "The portal writes only the labels." in visit(approver, f"/requests/{ask().id}/decide/")
