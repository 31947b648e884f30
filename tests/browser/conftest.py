import pytest
from playwright.sync_api import expect

from browser.driver import chromium, serving

pytest.register_assert_rewrite("browser.wandering")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def data_root(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="session")
def app(data_root, scheduler):
    """Asking for the scheduler has it start while the app does."""
    with serving("tfdata_playground", "serve", "--data", str(data_root)) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    """A new visitor. The test fails on a script error, a traceback or a request to another host."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        tab = context.new_page()
        tab.set_default_timeout(60_000)
        tab.on("pageerror", faults.append)
        tab.on(
            "request",
            lambda r: r.url.startswith(("http://localhost", "data:", "blob:")) or faults.append(r.url),
        )
        yield tab
        assert tab.get_by_test_id("stException").count() == 0
    assert faults == []
