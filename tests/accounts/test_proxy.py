import base64
import json
from datetime import timedelta

import pytest
from django.db.models import F
from django.test import Client

from apps.accounts.models import User
from apps.accounts.proxy import SECRET_HEADER, read_groups
from tests.fixtures.provider import token_of

SECRET = "s" * 32


@pytest.fixture
def gateway(db, configure, settings):
    configure(sign_in={"proxy": {}})
    settings.PROXY_SECRET = SECRET

    def browser(user, groups="", secret=SECRET):
        headers = {"kubeflow-userid": user, "kubeflow-groups": groups, SECRET_HEADER: secret}
        return Client(enforce_csrf_checks=True, headers={name: text for name, text in headers.items() if text})

    return browser


def as_envoy(names):
    return base64.b64encode(json.dumps(names, ensure_ascii=False).encode()).decode()


def test_the_headers_are_off_by_default(admin, client):
    assert client.get("/", headers={"kubeflow-userid": admin.email}).status_code == 302


@pytest.mark.parametrize("secret", ["", "guess", SECRET[:-1], SECRET + "\xe9"])
def test_a_forged_header_is_refused(gateway, secret):
    answer = gateway("admin@example.org", "platform", secret).get("/fleet/", follow=True)

    assert (answer.status_code, b"did not come through" in answer.content) == (403, True)
    assert not User.objects.exists()


def test_with_a_gateway_only_policy_no_secret_is_needed(gateway, configure, settings):
    configure(sign_in={"proxy": {"gateway_only": True}})
    assert gateway("admin@example.org", secret="").get("/fleet/").status_code == 302  # One that is set still counts.
    settings.PROXY_SECRET = ""
    assert gateway("admin@example.org", secret="").get("/fleet/").status_code == 200


@pytest.mark.parametrize(
    ("header", "groups"),
    [
        ("", []),
        ("platform", ["platform"]),  # Valid base64 too.
        ("MTIz", ["MTIz"]),  # Base64 of JSON, but not of an array.
        ("staff, platform,,", ["platform", "staff"]),
        (as_envoy(["platform", "cn=a,dc=b", "équipe"]), ["cn=a,dc=b", "platform", "équipe"]),
        (as_envoy(["a"]).rstrip("="), ["a"]),
        (as_envoy([]), []),
        (as_envoy([1, None, ["platform"], "a\0"]), []),
    ],
)
def test_groups_come_in_either_encoding(header, groups):
    assert read_groups(header) == groups


def test_each_visit_is_who_the_headers_say_and_starts_no_session(gateway, vision):
    browser = gateway("Editor@Example.org", as_envoy(["platform"]))
    assert browser.get("/inbox/").status_code == 200
    assert b"Sign out" not in browser.get("/namespaces/test/vision/request/").content
    assert browser.get("/inbox/", headers={"kubeflow-groups": ""}).status_code == 403

    direct = gateway("")
    direct.cookies = browser.cookies
    assert b"Open the portal through Kubeflow" in direct.get("/", follow=True).content


def test_names_are_utf_8_and_must_have_the_prefix(gateway, configure):
    configure(sign_in={"proxy": {"user_prefix": "accounts.google.com:"}})

    assert gateway("accounts.google.com:zoë@example.org".encode().decode("latin-1")).get("/").status_code == 200
    assert gateway("admin@example.org").get("/", follow=True).status_code == 403
    assert [user.email for user in User.objects.all()] == ["zoë@example.org"]


@pytest.mark.parametrize("name", ["a@x.org,b@x.org", "Service:nightly", "portal", "rule:x", "\xff", "a" * 255])
def test_a_name_that_cannot_be_a_persons_is_refused(gateway, name):
    assert gateway(name).get("/", follow=True).status_code == 403
    assert not User.objects.exists()


def test_forms_still_need_their_csrf_token_and_rest_its_bearer_token(gateway, settings):
    browser, form = gateway("kim@example.org"), {"name": "script", "scopes": "read", "days": 7}
    browser.get("/tokens/")

    assert browser.post("/tokens/", form).status_code == 403
    assert browser.get("/api/v1/me/").status_code == 401
    form["csrfmiddlewaretoken"] = browser.cookies[settings.CSRF_COOKIE_NAME].value
    assert browser.post("/tokens/", form).status_code == 200


def test_a_token_holds_roles_only_while_visits_confirm_them(gateway):
    gateway("kim@example.org", "platform").get("/")
    script = Client(headers={"Authorization": f"Bearer {token_of(User.objects.get())}"})
    assert script.get("/api/v1/me/").json()["roles"] == ["approver"]

    User.objects.update(confirmed_at=F("confirmed_at") - timedelta(minutes=15))
    assert script.get("/api/v1/me/").json()["errors"][0]["code"] == "roles_overdue"

    gateway("kim@example.org").get("/")
    User.objects.update(confirmed_at=F("confirmed_at") - timedelta(days=20))
    assert script.get("/api/v1/me/").json()["roles"] == []


def test_beside_oidc_the_headers_give_no_groups_and_no_way_into_the_decisions_host(gateway, configure):
    provider = {"issuer": "http://127.0.0.1:1", "client_id": "portal"}
    configure(sign_in={"oidc": provider, "decisions_host": "localhost"})
    browser = gateway("kim@example.org", "platform")

    assert browser.get("/").status_code == 200
    assert browser.get("/", headers={"Host": "localhost"}).status_code == 302
    assert User.objects.get().groups == []


@pytest.mark.parametrize("path", ["/api/", "/api/v1", "/api/v2/me/", "/api/v1/", "/api/v1/docs/", "/api/v1/me/"])
def test_headers_count_for_nothing_on_the_paths_that_the_gateway_lets_past(gateway, requester, path):
    gateway(requester.email, "platform").get(path)

    assert User.objects.get().groups == []
