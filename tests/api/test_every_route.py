"""Walks the URL conf, so that a new route fails here until it says what an outsider gets."""

from uuid import uuid4

import pytest
from django.urls import reverse

from apps.accounts.models import Scope
from apps.api.route import OpenRoute
from apps.api.urls import urlpatterns
from apps.approvals import actions
from apps.audit.models import Event
from apps.reports.models import LimitRecord
from tests.fixtures.cluster import later

OUTSIDER_GETS = {
    404: {
        "GET": [
            "profile",
            "adoption",
            "request",
            "comments",
            "quota-at",
            "limits",
            "target",
            "rollout",
            "usage",
            "measured",
            "workloads",
            "pool",
            "calendar",
        ],
        "POST": [
            *("adoption", "requests", "approve", "deny", "withdraw", "revoke", "comments", "fit"),
            *("preview", "renew", "end", "resize", "reset-label"),
            *("amend", "reclaim", "ask", "assign", "keep", "give-back", "amend-batch", "revoke-batch"),
        ],
        "PATCH": ["request"],
        "DELETE": ["token"],
    },
    200: {
        "GET": [
            *("profiles", "requests", "inbox", "audit", "audit-csv", "audit-jsonl"),
            *("tokens", "me", "resources", "fleet", "health", "targets", "idle", "settings", "adoptions", "pools"),
            *("showback", "showback-csv"),
        ]
    },
    403: {
        "GET": ["capacity", "plan", "labels-json", "labels-kustomize", "deliveries"],
        "POST": ["adoptions", "grants", "decide", "resend", "resend-all", "dismiss", "dismiss-all"],
    },
    400: {"POST": ["tokens", "explain"], "PATCH": ["settings"]},
}
NAME_NOBODY = ("resources", "fleet", "health", "settings")  # Their answers hold no names, whoever asks.
OPEN = [route for route in urlpatterns if issubclass(route.callback.cls, OpenRoute)]
CALLS = [
    pytest.param(route, method, id=f"{method} {route.name}")
    for route in urlpatterns
    if route not in OPEN
    for method in route.callback.cls().allowed_methods
]
every_call = pytest.mark.parametrize(("route", "method"), CALLS)


@pytest.fixture
def token_id(api, requester):
    return api(requester).get("me/")["token"]["id"]


@pytest.fixture
def path(route, token_id, ask, resizing, given_up, configure, admin):
    """The route's path, for objects that exist. All but the delivery are the requester's."""
    ids = {"token": token_id, "rollout": resizing.id, "resend": given_up[0].id, "dismiss": given_up[0].id}
    values = {"cluster": "test", "namespace": "serving", "kind": "Deployment", "id": ids.get(route.name) or ask().id}
    values["name"] = "webhook" if "kind" in route.pattern.converters else "vision"
    if route.name in ("pools", "pool", "calendar"):
        configure(pools={"vision": {"limits": {"pods": "999"}}})
    if "batch" in route.pattern.converters:
        wanted = actions.Wanted("vision", resources={"pods": "150"})
        values["batch"] = actions.grant(actor=admin, profiles=[wanted], reason="A workshop")[0].id
    return reverse(f"api:{route.name}", kwargs={name: values[name] for name in route.pattern.converters})


@pytest.fixture
def any_path(route):
    """For the refusals that come before anything is looked up."""
    values = {"cluster": "test", "namespace": "serving", "kind": "Deployment", "name": "vision"}
    values |= {"id": uuid4(), "batch": uuid4()}
    return reverse(f"api:{route.name}", kwargs={name: values[name] for name in route.pattern.converters})


def test_only_the_schema_and_its_page_are_open():
    assert [route.name for route in OPEN] == ["schema", "docs", "missing"]


@every_call
def test_a_session_is_no_substitute_for_a_token(bearer, admin, any_path, method):
    caller = bearer()
    caller.client.force_login(admin)

    response = caller.send(method, any_path)

    assert (response.status_code, response["WWW-Authenticate"]) == (401, 'Bearer realm="quotaportal"')


@every_call
def test_an_outsider_sees_nothing_and_changes_nothing(
    api, mirror, idle_grant, outsider, requester, admin, token_id, path, route, method
):
    (status,) = [status for status, names in OUTSIDER_GETS.items() if route.name in names.get(method, ())]
    mirror.there_first(["vision-archive"], {"pods": "500"})
    LimitRecord.objects.create(
        subject=idle_grant.subject,
        at=later(seconds=-1),
        entries={
            "pods": {"hard": "1", "source": "default", "grant": None, "ended": None, "since": "2026-01-01T00:00Z"}
        },
    )
    callers, events = [api(outsider), api(requester), api(admin)], Event.objects.count()

    def answer_to(caller):
        response = caller.send(method, path, {"profile": "vision", "nonsense": True})
        text = response.getvalue().decode()
        return response.status_code, any(word in text for word in ("vision", "serving", "requester@", token_id))

    assert answer_to(callers[0]) == (status, False)
    assert Event.objects.count() == events

    # A member or an administrator gets further, so it was for being an outsider that the answer was empty.
    if status != 400 and route.name not in NAME_NOBODY:
        theirs = [answer_to(caller) for caller in callers[1:]]
        assert (200, True) in theirs if status == 200 else {code for code, _ in theirs} - {403, 404}


@every_call
def test_a_role_holder_is_refused_on_the_host_that_notebooks_share(api, admin, configure, any_path, method):
    caller = api(admin)
    configure(sign_in={"decisions_host": "decisions.example.org"})

    assert caller.error(method, any_path, expect=403)["code"] == "wrong_host"


@pytest.mark.parametrize(("route", "method"), [call for call in CALLS if call.id != "GET me"])
def test_a_missing_scope_is_named(api, admin, any_path, route, method):
    needed = route.callback.cls().scopes_for(method)
    caller = api(admin, [scope for scope in Scope.values if scope not in needed])

    error = caller.error(method, any_path, expect=403)

    assert error["code"] == "missing_scope"
    assert error["detail"].endswith(f"scope {' or '.join(needed)}.")


@every_call
def test_a_token_that_only_reads_can_call_nothing_that_changes_anything(route, method):
    scopes = route.callback.cls().scopes_for(method)

    assert scopes
    assert method == "GET" or route.name in ("fit", "explain") or Scope.READ not in scopes


@every_call
def test_an_unknown_parameter_is_named(api, requester, any_path, method):
    assert list(api(requester).faults(method, f"{any_path}?nonsense=1")) == ["nonsense"]
