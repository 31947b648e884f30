"""Starting the app and a browser. The benchmarks use this too."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.views import links

ROOT = Path(__file__).resolve().parents[2]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@dataclass
class App:
    process: "subprocess.Popen[str]"
    url: str
    token: str = ""
    banner: str = ""

    def link(self, pipeline: Pipeline, page: str = "", **view: object) -> str:
        workspace = links.Workspace(pipeline=pipeline, view=links.View.model_validate(view))
        return f"{self.url}/{page}?chain={links.encode(workspace)}"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def serving(
    *arguments: str, port_flag: str = "--port", banner: bool = True, **variables: str
) -> Iterator[App]:
    """Run `python -m ARGUMENTS` on a free port until the block ends."""
    port = free_port()
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "core"), "SSH_CONNECTION": "so no browser opens"}
    command = [sys.executable, "-m", *arguments, port_flag, str(port)]
    with (
        tempfile.TemporaryDirectory() as cache,
        subprocess.Popen(
            command,
            cwd=ROOT,
            env={**environment, "XDG_CACHE_HOME": cache, **variables},
            stdout=subprocess.PIPE,
            text=True,
        ) as process,
    ):
        try:
            app = App(process, f"http://localhost:{port}")
            assert process.stdout is not None
            while banner and "ssh -L" not in app.banner:
                line = process.stdout.readline()
                assert line, f"the app ended before it printed its address:\n{app.banner}"
                app.banner += line
            app.token = "".join(re.findall(r"token=(\S+)", app.banner))
            _await_port(app)
            yield app
        finally:
            process.terminate()
            try:
                process.communicate(timeout=15)
            finally:
                process.kill()


def _await_port(app: App) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(300):
        with contextlib.suppress(OSError), direct.open(f"{app.url}/_stcore/health"):
            return
        time.sleep(0.1)
    raise TimeoutError(f"{app.url} never answered")


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    """The Chromium on the PATH, its lighter headless build first, or else Playwright's own."""
    found = filter(
        None, map(shutil.which, ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"))
    )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=next(found, None), args=QUIET)


def card(page: Page, kind: str) -> Locator:
    return page.locator(f"li.card[data-kind={kind}]")


def field(page: Page, kind: str, name: str) -> Locator:
    """A parameter's control, with its card opened."""
    head = card(page, kind).locator(".name").first
    if head.get_attribute("aria-expanded") == "false":
        head.click()
    return card(page, kind).locator(f'[data-focus$=" {name}"]').first


def enter(page: Page, kind: str, name: str, value: object) -> None:
    control = field(page, kind, name)
    control.clear()
    control.press_sequentially(str(value))
    control.press("Enter")


def go(page: Page, name: str) -> None:
    page.get_by_role("link", name=name).click()


def settle(page: Page) -> None:
    """Wait until the page has been drawn with the outcome of every gesture."""
    page.wait_for_function("window.gestures?.drawn && !window.outbox.isBehind(window.gestures.drawn)")


def query(page: Page) -> dict[str, str]:
    return dict(urllib.parse.parse_qsl(page.evaluate("location.search").removeprefix("?")))


def linked(page: Page) -> links.Workspace:
    return links.decode(query(page)[links.PARAMETER])


def downloaded(page: Page, label: str, folder: Path) -> Path:
    with page.expect_download() as download:
        page.get_by_role("button", name=label).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path
