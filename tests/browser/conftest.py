import pytest
from playwright.sync_api import expect

from browser.driver import chromium, serving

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


@pytest.fixture(scope="session")
def context(browser):
    """One for all tests, so that Streamlit's scripts come from the browser's cache."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as opened:
        opened.grant_permissions(["clipboard-read", "clipboard-write"])
        yield opened


@pytest.fixture
def page(context):
    """A new visitor. The test fails on a script error, a traceback or a request to another host."""
    faults = []
    context.clear_cookies()
    with context.new_page() as tab:
        tab.set_default_timeout(60_000)
        tab.on("pageerror", faults.append)
        tab.on(
            "request",
            lambda r: r.url.startswith(("http://localhost", "data:", "blob:")) or faults.append(r.url),
        )
        yield tab
        assert tab.get_by_test_id("stException").count() == 0
    assert faults == []
