import shutil

import pytest
from playwright.sync_api import expect

from browser.driver import card, enter, field
from support import photo_folder, stage
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING, PRESETS

pytestmark = pytest.mark.slow


def upload(page, file):
    page.get_by_role("button", name="Open your data").click()
    page.get_by_test_id("stPopoverBody").locator("input[type=file]").set_input_files(file)


def add(page, kind):
    page.locator("button.add").click()
    page.keyboard.type(kind)
    page.keyboard.press("Enter")
    expect(card(page, kind).locator(".form")).to_be_visible()


def expect_last_row(page, *values):
    expect(page.locator(".flow .row").last.locator(".elements .chip")).to_have_text(list(map(str, values)))


def test_an_uploaded_zip_feeds_the_chain_outlasts_a_reload_and_is_private(app, page, browser, tmp_path):
    page.goto(app.link(LANDING))
    upload(page, shutil.make_archive(tmp_path / "insects", "zip", photo_folder(tmp_path / "insects", each=8)))
    for _ in range(2):
        expect(page.locator("p.headline")).to_have_text("The chain turns 16 elements into 1 batch of 16.")
        link = page.url
        page.reload()
    with browser.new_context() as another:
        (visitor := another.new_page()).goto(link)
        expect(card(visitor, "folder").locator(".error")).to_contain_text("needs the upload insects")


def test_an_uploaded_table_shows_as_a_table_with_its_text_as_text(app, page):
    page.goto(app.link(LANDING))
    content = "Title\r\n<i>name</i>;size\r\n<b>Åsa</b>;1,5\r\nBo;2\r\n".encode("utf-16")
    upload(page, {"name": "people.csv", "mimeType": "text/csv", "buffer": content})
    expect(page.locator("table.rows th, table.rows td")).to_have_text(
        ["<i>name</i>", "size", "<b>Åsa</b>", "1.5", "Bo", "2"]
    )
    page.locator("button.add").click()
    expect(page.locator(".choices button").first).to_have_attribute("data-kind", "features")


def test_a_nested_chain_and_a_split_are_built_on_the_cards(app, page):
    page.goto(app.link(straight(stage("range", stop=2))))
    add(page, "flat_map")
    field(page, "each_repeat", "source").select_option("each_range")
    enter(page, "each_range", "stop", "10 * x + 3")
    expect_last_row(page, 0, 1, 2, 10, 11, 12)
    add(page, "skip")
    enter(page, "skip", "count", 1)
    expect_last_row(page, 1, 2, 11, 12)
    page.keyboard.press("Escape")
    add(page, "split")
    expect_last_row(page, 2, 11, 12)
    page.get_by_role("button", name="val", exact=True).click()
    expect_last_row(page, 1)


def test_text_shows_its_vocabulary_words_and_padding(app, page):
    page.goto(app.link(PRESETS["Text: sentences, train and val"], output="val"))
    expect(page.locator(".vocabulary").first).to_contain_text("are unknown. Vocabulary of")
    expect(page.locator(".stacked .pad").first).to_have_text("0")
    expect(page.locator(".stacked small").first).to_contain_text("% padding")
