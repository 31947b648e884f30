import json

from playwright.sync_api import expect

from browser.driver import card
from support import stage
from tfdata_playground.pipeline.document import straight


def test_the_tabs_look_inside_predict_measure_and_tune(app, page):
    page.goto(
        app.link(straight(stage("range", stop=6), stage("map", cost_ms=20)), "timeline", step="simulated")
    )
    expect(page.locator("p.headline[role]")).to_contain_text("Severely input-bound")
    expect(page.locator(".facts .marked")).to_contain_text("Python 100%")

    page.get_by_role("tab", name="Look inside").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Trace for Perfetto").click()
    assert "map" in {event["name"] for event in json.loads(download.value.path().read_text())["traceEvents"]}

    page.get_by_role("tab", name="What if").click()
    page.get_by_label("2: map, calls").fill("4")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Use these stages")).to_be_enabled()
    page.get_by_role("button", name="Measure it").click()
    expect(page.locator(".exhibit > span")).to_have_text(["as it is, measured", "predicted", "measured"])

    page.get_by_role("tab", name="Service").click()
    expect(page.get_by_text("Starting a service needs the address with the token")).to_be_visible()

    page.get_by_role("tab", name="Tune").click()
    page.get_by_role("button", name="Tune", exact=True).click()
    page.get_by_role("button", name="Use the tuned chain").click()
    expect(card(page, "cache")).to_be_visible()
