import pytest
from playwright.sync_api import expect

from browser.driver import card
from support import photo_folder, stage
from tfdata_playground.pipeline.document import straight
from tfdata_playground.pipeline.presets import LANDING, PRESETS

pytestmark = pytest.mark.slow


def headline(page):
    return page.locator("p.headline[role]").last


def tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_a_picture_is_enlarged_varied_and_swept_and_the_slider_edits_its_card(app, page):
    page.goto(app.link(LANDING, "images"))
    page.locator("button.frame").last.click()
    expect(page.locator("dialog.enlarged img")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(page.locator("dialog.enlarged")).to_have_count(0)
    page.locator("button.frame").last.click()
    page.get_by_role("button", name="Show its variations").click()
    expect(headline(page)).to_contain_text("In 24 epochs the model sees 2")
    expect(page.locator(".variations .lead")).to_contain_text("rocket")
    page.get_by_role("button", name="Redraw").click()
    expect(page.get_by_text("epochs 25 to 48")).to_be_visible()

    page.get_by_role("slider").press("ArrowLeft")
    expect(card(page, "random_crop")).to_contain_text("159×159")
    tab(page, "Strength")
    page.locator('[data-choose="strength 192"]').click()
    expect(card(page, "random_crop")).to_contain_text("192×192")


def test_a_shared_draw_is_the_headline_and_mixed_labels_are_bars(app, page):
    page.goto(app.link(PRESETS["Photos: augment after batch"], "images"))
    expect(headline(page)).to_contain_text("A whole batch gets one draw")
    page.goto(app.link(PRESETS["Photos: MixUp"], "images", tab="Batch"))
    expect(headline(page)).to_contain_text("have a mixed label")
    expect(page.locator(".batches .frame")).to_have_count(32)
    assert page.locator(".classes i").count() > 48


def test_boxes_that_are_left_behind_are_the_headline(app, page):
    page.goto(app.link(PRESETS["Photos: with boxes"], "images"))
    expect(headline(page)).to_contain_text("new version of each picture")
    page.get_by_text("Move the boxes").click()
    expect(headline(page)).to_contain_text("The boxes miss their objects")


def test_a_broken_photo_is_named_and_skipped_in_one_click(app, page, data_root):
    folder = photo_folder(data_root / "one broken")
    (folder / "ant" / "0.png").write_bytes(b"broken")
    chain = straight(stage("folder", path=str(folder)), "decode", "resize", "batch")
    page.goto(f"{app.link(chain, 'images')}&token={app.token}")
    expect(page.locator("p.headline")).to_contain_text(["0.png is not an image"])
    expect(page.get_by_text("The link needs")).to_have_count(0)
    page.get_by_role("button", name="Skip broken files").click()
    expect(page.get_by_text("4 of 7 pictures")).to_be_visible()
