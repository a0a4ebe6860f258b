"""Apart from the demo, whose accounts have no password to change."""

import pytest

from apps.accounts.actions import save_account
from tests.browser.axe import faults_of


@pytest.mark.usefixtures("django_db_setup")
def test_the_form_is_accessible(live_server, browser):
    save_account("kim@example.org", actor="test", password="correct horse battery")
    with browser.new_context(base_url=live_server.url) as context:
        page = context.new_page()
        page.goto("/password/")
        page.get_by_label("E-mail address").fill("kim@example.org")
        page.get_by_label("Password").fill("correct horse battery")
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Change password").wait_for()
        assert list(faults_of(page)) == []
