import gc

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.fixtures")
pytest_plugins = [
    "tests.fixtures.sandbox",
    "tests.fixtures.demo",
    "tests.fixtures.database",
    "tests.fixtures.people",
    "tests.fixtures.mirror",
    "tests.fixtures.cluster",
    "tests.fixtures.targets",
    "tests.fixtures.evidence",
    "tests.fixtures.pools",
    "tests.fixtures.prometheus",
    "tests.fixtures.rest",
    "tests.fixtures.pages",
    "tests.fixtures.browser",
    "tests.fixtures.provider",
]

UNTIMED = {"deadline": None, "suppress_health_check": [hypothesis.HealthCheck.too_slow], "database": None}
hypothesis.settings.register_profile("seeded", derandomize=True, **UNTIMED)
hypothesis.settings.register_profile("long", max_examples=2000, print_blob=True, **UNTIMED)
hypothesis.settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """One process takes each file whole, and all that use the demo, so that it starts once.

    The files that wait for whole systems go first, beside the others, and not alone at the end.
    """
    with_demo = {item.path for item in items if "demo" in item.fixturenames}
    for item in items:
        item.add_marker(pytest.mark.xdist_group("demo" if item.path in with_demo else str(item.path.stem)))
    yield
    items.sort(key=lambda item: item.path not in with_demo and item.path.parent.name not in ("demo", "deploy"))


def pytest_collection_finish():
    """As the portal's own processes do. Otherwise each full collection goes through every module and test."""
    gc.freeze()
    gc.set_threshold(20_000, 2, 2)
