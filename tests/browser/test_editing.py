import re

import pytest
from playwright.sync_api import expect

from browser.driver import card, enter, go
from support import photo_folder, stage
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.pipeline.program import generate

NUMBERS = straight(stage("range", stop=6), stage("map", expression="x * x"), stage("take", count=4))


def expect_last_row(page, *values):
    expect(page.locator(".flow .row").last.locator(".elements .chip")).to_have_text(list(map(str, values)))


def test_add_edit_move_by_keyboard_switch_off_delete_and_undo(app, page):
    page.goto(app.link(NUMBERS))
    expect_last_row(page, 0, 1, 4, 9)
    page.get_by_role("button", name="Add stage").click()
    page.keyboard.type("filter")
    page.keyboard.press("Enter")
    expect(card(page, "filter").locator(".form")).to_be_visible()
    enter(page, "filter", "expression", "x % 2 == 0")
    expect_last_row(page, 0, 4)
    card(page, "filter").locator(".name").press("Alt+ArrowUp")
    expect_last_row(page, 0, 4, 16)
    card(page, "map").get_by_role("switch").click()
    expect_last_row(page, 0, 2, 4)
    card(page, "filter").locator(".name").press("Delete")
    expect_last_row(page, 0, 1, 2, 3)
    for _ in range(2):  # at once: neither may be lost
        page.get_by_role("button", name="Undo").click()
    expect_last_row(page, 0, 4, 16)
    page.reload()
    expect_last_row(page, 0, 4, 16)


def test_a_click_follows_an_element(app, page):
    page.goto(app.link(NUMBERS))
    page.locator(".elements .chip", has_text="3").first.click()
    expect(page.locator(".trail .chip")).to_have_text(["3", "9", "9"])


def test_a_failing_stage_shows_its_cause_on_its_card_and_keeps_the_text(app, page):
    page.goto(app.link(NUMBERS))
    for expression, cause in [("x * 0.5", "Cast one"), ("'<b>**x**</b>' +", "not a valid expression")]:
        enter(page, "map", "expression", expression)
        expect(card(page, "map").locator(".error")).to_contain_text(cause)
        expect(page.get_by_role("alert")).to_contain_text("Stage 2, map:")
        expect_last_row(page, 0, 1, 2, 3, 4, 5)
    expect(card(page, "map").locator(".title")).to_contain_text("<b>**x**</b>")
    enter(page, "map", "expression", "-x")
    expect_last_row(page, 0, -1, -2, -3)


@pytest.mark.slow
def test_compare_shows_both_chains_on_every_page_and_the_share_link_restores_them(app, page):
    page.goto(f"{app.link(LANDING, step='simulated')}&token={app.token}")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".flow")).to_have_count(2)
    card(page, "cache").drag_to(card(page, "random_crop"))
    for name, texts in [
        ("Timeline", ["The simulated GPU is busy"] * 2),
        ("Shuffle", ["epochs has a new order", "epochs have the same order"]),
        ("Images", ["new version", "frozen"]),
    ]:
        go(page, name)
        expect(page.locator("p.headline")).to_contain_text(texts)
        expect(page.get_by_role("button", name=re.compile("Device: [CG]PU"))).to_be_visible()
    page.get_by_role("button", name="Share").click()
    link = page.get_by_test_id("stCode").inner_text().strip()
    assert app.token not in link
    page.goto(link)
    expect(page.locator("p.headline")).to_contain_text(["new version", "frozen"])


def test_code_and_json_download_and_the_json_opens_again(app, page, tmp_path):
    page.goto(app.link(NUMBERS))
    expect_last_row(page, 0, 1, 4, 9)
    for label in ("Download code", "Save JSON"):
        if label == "Save JSON":
            page.get_by_role("button", name="Share").click()
        with page.expect_download() as download:
            page.get_by_role("button", name=label).click()
        download.value.save_as(tmp_path / label)
    assert (tmp_path / "Download code").read_text() == generate(NUMBERS).source
    assert Pipeline.from_json((tmp_path / "Save JSON").read_bytes()) == NUMBERS

    page.keyboard.press("Escape")
    page.get_by_label("Examples").select_option(value="Numbers: a small shuffle buffer")
    expect(card(page, "shuffle")).to_be_visible()
    page.get_by_role("button", name="Share").click()
    upload = page.get_by_test_id("stPopoverBody").locator("input[type=file]")
    upload.set_input_files({"name": "cut.json", "mimeType": "text/plain", "buffer": b'{"nodes": ['})
    expect(page.get_by_role("alert")).to_contain_text("cut.json: The pipeline file is not valid JSON")
    expect(card(page, "shuffle")).to_be_visible()
    upload.set_input_files(tmp_path / "Save JSON")
    expect_last_row(page, 0, 1, 4, 9)


def test_a_damaged_link_is_explained_and_left_in_the_address_bar(app, page):
    damaged = app.link(NUMBERS)[:-20]
    page.goto(damaged)
    expect(page.get_by_role("alert")).to_contain_text("The link is damaged")
    expect(page.locator(".flow img").first).to_be_visible()
    assert page.url == damaged


@pytest.mark.parametrize("token", ["", "&token=wrong"])
def test_files_are_not_read_without_the_token(app, page, data_root, token):
    folder = photo_folder(data_root / f"private{len(token)}")
    page.goto(app.link(straight(stage("folder", path=str(folder)))) + token)
    expect(card(page, "folder").locator(".error")).to_contain_text("needs the address with the token")


def test_a_timed_run_shows_progress_and_can_be_cancelled_leaving_the_older_result_marked(app, page):
    page.goto(app.link(NUMBERS, "timeline", step="simulated"))
    expect(page.locator("p.headline")).to_contain_text("take turns")
    enter(page, "take", "count", 5)
    card(page, "map").locator(".name").click()
    card(page, "map").get_by_text("More settings").click()
    enter(page, "map", "cost_ms", 5000)
    expect(card(page, "map")).to_contain_text("5000 ms simulated")
    expect(page.get_by_test_id("stProgress")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    expect(page.locator("p.headline")).to_contain_text(["The run was cancelled.", "for an earlier chain"])
