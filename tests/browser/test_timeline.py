import json
import re

import pytest
from playwright.sync_api import expect

from browser.driver import card, go
from support import stage
from tfdata_playground.pipeline.document import straight

SLOW = straight(stage("range", stop=6), stage("map", cost_ms=20))


def numbers(locator):
    return [float(text) for text in re.findall(r"\d+(?:\.\d+)?", locator.inner_text().replace(",", ""))]


def expect_agreeing_figures(page, opening):
    """The sentence, the row of figures and the bars, each against the others."""
    headline = page.locator("p.headline[role]")
    expect(headline).to_contain_text(opening)
    expect(headline).not_to_contain_text("earlier chain")
    expect(page.locator("p.cause")).not_to_contain_text("Finding")
    wait, step, total, busy, *_ = numbers(headline)
    waiting, stepping, each, _, rate = numbers(page.locator(".figures"))
    assert (waiting, stepping, each) == (wait, step, total)
    assert wait + step == pytest.approx(total)
    first = re.search(r"([\d.]+) ms in epoch 2", page.get_by_text("The first batch took").inner_text())
    assert busy == pytest.approx(600 * step / (float(first[1]) + step + 5 * total), abs=1)
    assert rate == pytest.approx(1000 / total, rel=0.01)
    return wait, step


def test_the_figures_agree_and_each_switch_edits_the_cards(app, page):
    page.goto(app.link(SLOW, "timeline", step="simulated", step_ms=30))
    wait, step = expect_agreeing_figures(page, "Input and step take turns")
    assert (wait >= 20, step >= 30) == (True, True)
    expect(page.locator(".overlap .names")).to_contain_text("GPU (simulated)")
    page.get_by_role("button", name="Step", exact=True).click()
    expect(page.locator(".overlap [aria-live]")).to_contain_text("Element 1 is ready")

    switches = page.locator(".st-key-switches")
    switches.get_by_text("prefetch", exact=True).click()
    expect(card(page, "prefetch")).to_be_visible()
    expect_agreeing_figures(page, "Input and step overlap")
    expect(page.locator(".overlap .names")).to_contain_text("before")
    switches.get_by_text("parallel calls", exact=True).click()
    expect(card(page, "map")).to_contain_text("4 parallel calls")
    switches.get_by_text("cache", exact=True).click()
    expect(card(page, "cache")).to_be_visible()
    expect(page.locator(".overlap")).to_contain_text("Epoch 2")


@pytest.mark.slow
def test_a_link_to_a_former_tab_opens_detail(app, page):
    page.goto(app.link(SLOW, "timeline", step="simulated", step_ms=1, tab="Look inside"))
    expect(page.get_by_role("tab", name="Detail")).to_have_attribute("aria-selected", "true")
    expect(page.locator(".facts .marked")).to_contain_text("Python 100%")
    page.get_by_text("Buffers, memory and one batch's way").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Trace for Perfetto").click()
    assert "map" in {event["name"] for event in json.loads(download.value.path().read_text())["traceEvents"]}


def test_tfrecords_tab_of_that_name_does_not(app, page):
    page.goto(app.link(SLOW, "tfrecord", step="simulated", step_ms=1, tab="Parse"))
    page.get_by_role("tab", name="Look inside").click()
    go(page, "Timeline")
    expect(page.get_by_role("tab", name="Overlap")).to_have_attribute("aria-selected", "true")
    page.reload()
    expect(page.get_by_role("tab", name="Overlap")).to_have_attribute("aria-selected", "true")


@pytest.mark.slow
def test_the_tabs_predict_measure_and_tune(app, page):
    page.goto(app.link(SLOW, "timeline", step="simulated", step_ms=5))
    expect(page.locator("p.cause")).to_contain_text("The step waits for map")
    rate = page.locator(".figures dd").last.inner_text()

    page.get_by_role("tab", name="What if").click()
    page.get_by_label("Parallel calls in 2. map").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Use these stages")).to_be_enabled()
    page.get_by_role("button", name="Measure it").click()
    expect(page.locator(".exhibit > span")).to_have_text(["as it is, measured", "predicted", "measured"])
    expect(page.locator(".exhibit").first).to_contain_text(rate)

    page.get_by_role("tab", name="Tune").click()
    expect(page.get_by_text("Starting a service needs the address with the token")).to_be_visible()

    page.get_by_role("button", name="Tune", exact=True).click()
    page.get_by_role("button", name="Use the tuned chain").click()
    expect(card(page, "cache")).to_be_visible()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("former", "tab"), [("Ladder", "Tune"), ("Service", "Tune"), ("Open a profile", "Detail")]
)
def test_a_link_to_a_tab_that_is_now_part_of_another_lands_there(app, page, former, tab):
    page.goto(app.link(SLOW, "timeline", step="simulated", step_ms=1, tab=former))
    expect(page.get_by_role("tab", name=tab)).to_have_attribute("aria-selected", "true")
    expect(page.get_by_text(former).first).to_be_visible()


def test_advice_is_a_button_that_makes_the_change(app, page):
    page.goto(app.link(SLOW, "timeline", step="simulated", step_ms=2))
    page.get_by_role("button", name="Give map 4 parallel calls").click()
    expect(card(page, "map")).to_contain_text("4 parallel calls")
    expect(page.locator(".overlap .names")).to_contain_text("map: 4 calls")
