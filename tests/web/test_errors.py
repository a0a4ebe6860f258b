from django.db import OperationalError, connection
from django.test import Client

from apps.web.views.errors import error_page


def test_an_unknown_address_has_a_page(visit, outsider):
    for user in (outsider, None):
        page = visit(user, "/nowhere/")
        assert page.status == 404
        assert "No page has this address" in page


def test_a_form_without_its_csrf_token_is_explained(db):
    response = Client(enforce_csrf_checks=True).post("/sign-in/")
    assert response.status_code == 403
    assert "The form has expired" in response.text


def test_an_oversized_form_names_the_limit(visit, outsider):
    page = visit(outsider, "/tokens/").send(name="x" * 2_000_000)
    assert page.status == 400
    assert "larger than 1.0 MB" in page


def test_a_wrong_host_name_is_told_the_right_one(client):
    response = client.get("/", headers={"host": "elsewhere.example.org"})
    assert response.status_code == 400
    assert "http://127.0.0.1:8000" in response.text


def test_the_page_for_a_crash_needs_no_database(settings):
    client = Client(raise_request_exception=False)
    client.cookies[settings.SESSION_COOKIE_NAME] = "a" * 32  # Looking it up fails: this test may use no database.
    response = client.get("/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text


def test_a_database_that_is_down_is_named_and_is_no_crash(outsider):
    def fail(*_query):
        raise OperationalError("secret")

    client = Client(raise_request_exception=False)
    client.force_login(outsider)
    with connection.execute_wrapper(fail):
        response = client.get("/")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "cannot use its database" in response.text


def test_the_button_that_sends_a_kept_form_again_looks_like_any_other():
    page = error_page(None, 503, "Try again.", fields=[("reason", "A course")])
    assert '<button class="button primary">Send again</button>' in page.text
