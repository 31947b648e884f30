import json
import re

import pytest
from playwright.sync_api import expect

from browser.driver import card, downloaded, enter, go
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import PRESETS

pytestmark = pytest.mark.slow

SMALL = "range(stop=12); shuffle(buffer_size=3); batch(batch_size=4)"


def test_a_lesson_asks_explains_and_checks_a_repair_and_its_link_restores_the_step(app, page):
    page.goto(f"{app.url}/lessons")
    page.get_by_role("button", name="Batch and remainder").click()
    panel = page.locator(".lesson")
    expect(panel).to_contain_text("What happens to 6 and 7?")
    expect(page.locator(".flow")).to_have_count(0)
    page.keyboard.press("1")
    expect(panel).to_contain_text("You chose “They are dropped”. The answer: They form a shorter batch.")
    expect(panel.locator(".holds")).to_have_count(2)
    expect(page.locator("p.headline")).to_contain_text("3 batches")
    page.keyboard.press("PageDown")
    expect(panel.locator(".fails").first).to_contain_text("int64[None]")
    page.reload()
    card(page, "batch").locator(".name").click()
    card(page, "batch").get_by_label("drop_remainder").check()
    expect(panel).to_contain_text("Repaired.")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".course")).to_contain_text("Batch and remainder ✓")
    page.get_by_role("tab", name="Guide").click()
    page.get_by_role("button", name="An example comes twice").click()
    expect(panel).to_contain_text("Can a number come twice")
    page.keyboard.press("1")
    expect(page.locator(".film .caption")).to_be_visible()


def test_the_film_plays_the_real_order_and_the_report_plays_it_offline(app, page, browser, engine, tmp_path):
    page.goto(app.link(parse(SMALL), "shuffle", tab="Watch"))
    page.get_by_label("Frame").fill("3")
    page.get_by_role("button", name="Step").click()
    expect(page.locator(".caption")).to_have_text("0 is drawn at random, into batch 1.")
    expect(page.locator(".piece[data-zone=buffer]")).to_have_text(["1", "2"])
    expect(page.locator(".piece[data-zone=buffer]").first).to_have_css("position", "absolute")
    assert page.locator(".piece[data-zone=buffer]").first.bounding_box()["width"] > 20

    page.get_by_role("button", name="Share").click()
    report, book = (downloaded(page, label, tmp_path) for label in ("as HTML", "as a notebook"))
    with browser.new_context(offline=True) as context:
        (offline := context.new_page()).goto(report.as_uri())
        offline.get_by_label("Speed").select_option("fast")
        expect(offline.locator(".caption")).to_contain_text("That was the epoch.")
        pieces = offline.locator(".piece").evaluate_all(
            "all => all.map(p => [+p.dataset.turn, +p.textContent])"
        )
    assert [number for _, number in sorted(pieces)] == [0, 2, 3, 5, 1, 4, 6, 7, 9, 8, 10, 11]
    cells = [cell["source"] for cell in json.loads(book.read_text())["cells"] if cell["cell_type"] == "code"]
    script = engine.script(tmp_path, "\n".join(cells), "build")
    assert engine.elements(script) == engine.elements(parse(SMALL))


def test_presenter_mode_fits_eight_stages_beside_eight_and_marks_the_difference(app, page):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(app.link(PRESETS["Photos: shuffle, then cache"], presenter=True, hidden=["settings", "pages"]))
    page.get_by_role("button", name="Compare").click()
    enter(page, "batch", "batch_size", 4)
    page.keyboard.press("Escape")
    expect(page.locator(".row.differs .about b, .card.differs b")).to_have_text([re.compile("batch")] * 3)
    expect(page.locator(".flow .row:not(.head)")).to_have_count(16)
    for last in (*page.locator(".flow .row:last-child").all(), card(page, "prefetch")):
        expect(last).to_be_in_viewport(ratio=1)
    expect(page.get_by_text("Show code").first).to_be_hidden()
    expect(page.get_by_role("link", name="Shuffle")).to_be_hidden()


def test_a_link_says_which_file_it_cannot_carry(app, page):
    page.goto(app.link(parse("table(path='upload:marks.csv')"), "lessons"))
    expect(page.locator(".st-key-notice")).to_contain_text("The link needs upload:marks.csv")
    go(page, "Build")
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text("It cannot carry upload:marks.csv")
