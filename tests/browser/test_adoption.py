from playwright.sync_api import expect

from quotaportal.sandbox import objects
from tests.fixtures.demo import eventually


def test_a_profile_left_out_of_select_all_is_not_adopted(demo, open_as):
    names, rest = ["older-a", "older-b"], demo.rest("admin")
    for name in names:
        objects.create_namespace(demo.cluster, name, "owner@example.org")
        objects.create_quota(demo.cluster, name, "quotas", {"pods": "150"})
        objects.create_bare_profile(demo.cluster, name, "owner@example.org")
    eventually(lambda: len(rest.get("adoptions/?search=older-")["results"]) == 2)
    page = open_as("admin")
    page.goto("/fleet/adopt/?search=older-")

    page.locator("[name=quota][value=accept]").check()
    page.get_by_label("Select all").check()
    expect(page.get_by_label("older-a")).to_be_checked()
    page.get_by_label("older-a").uncheck()
    page.get_by_role("button", name="Adopt selected").click()

    expect(page.get_by_text("Adopted 1 of 1")).to_be_visible()
    assert rest.get("audit/?action=profile.adopted&profile=Older-B")["results"]
    for name in names:
        demo.cluster.delete(f"{objects.PROFILES}/{name}")
