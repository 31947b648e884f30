"""The Timeline's switches in a browser, a click at a time: `python -m benchmarks.overlap`."""

import re
import time

from playwright.sync_api import Page, expect

from tests.browser.driver import App, chromium, serving
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING, SLOW_READ

THIRTY = straight(("range", {"stop": 30}), SLOW_READ)


def settled(page: Page) -> tuple[float, float]:
    """The seconds of the whole run and the milliseconds for a batch, once the cause is known too."""
    expect(page.locator("p.cause")).not_to_contain_text("Finding")
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    whole = re.search(r"In all, .* took ([\d.]+) (m?s)", page.get_by_text(re.compile("In all,")).inner_text())
    each = re.search(r"= ([\d.]+) ms", page.locator("p.headline[role]").inner_text())
    assert whole is not None
    assert each is not None
    return float(whole[1]) / (1000 if whole[2] == "ms" else 1), float(each[1])


def click(page: Page, switch: str) -> float:
    """The seconds until a new picture is drawn."""
    picture = page.locator(".view:not(.stale) .overlap")
    before = picture.get_attribute("data-events") or ""
    started = time.perf_counter()
    page.locator(".st-key-switches").get_by_text(switch, exact=True).click()
    while picture.get_attribute("data-events") == before:
        page.wait_for_timeout(30)
    return time.perf_counter() - started


def measure(app: App, page: Page) -> None:
    page.goto(app.link(THIRTY, "timeline", step="simulated", step_ms=5))
    print(f"map: two epochs in {settled(page)[0]:.3f} s")
    for switch in ("prefetch", "parallel calls", "cache"):
        drawn, whole = click(page, switch), settled(page)[0]
        print(f"with {switch}: two epochs in {whole:.3f} s, drawn {drawn - whole:.2f} s beyond that")
    page.goto(app.link(LANDING, "timeline", step="auto"))
    with_prefetch = settled(page)[1]
    print(
        f"landing chain: {page.locator('p.headline[role]').inner_text()} {page.locator('p.cause').inner_text()}"
    )
    click(page, "prefetch")
    without = settled(page)[1]
    print(f"without its prefetch: {without} ms for a batch, {without / with_prefetch - 1:+.0%}")


if __name__ == "__main__":
    expect.set_options(timeout=90_000)
    with serving("tfdata_playground", "serve") as running, chromium() as browser:
        measure(running, browser.new_page(viewport={"width": 1366, "height": 768}))
