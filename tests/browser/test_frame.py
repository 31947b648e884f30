"""The page links, the header and the cards, at several widths and under quick hands."""

import pytest
from playwright.sync_api import expect

from browser.driver import card, field, go
from support import stage
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow

CHAIN = straight(stage("range", stop=6), stage("map", expression="x * x"), stage("take", count=4), "batch")
PAGES = ["Orders", "Shuffle", "Images", "Timeline", "Doctor", "TFRecord", "Lessons", "Build"]


def scroll(page, top):
    page.get_by_test_id("stMain").evaluate("(main, top) => main.scrollTo(0, top)", top)


def show_sidebar(page, shown):
    """On a phone it lies over the page, and holds the page links."""
    opener = page.get_by_test_id("stExpandSidebarButton")
    if opener.is_visible() == shown:
        (opener if shown else page.get_by_test_id("stSidebarCollapseButton")).click()
    expect(opener).to_be_visible(visible=not shown)


@pytest.mark.parametrize(("width", "presenter"), [(390, False), (1024, False), (1366, False), (1280, True)])
def test_every_page_link_and_header_button_can_be_clicked_also_after_scrolling(app, page, width, presenter):
    """Playwright refuses to click what something else covers."""
    page.set_viewport_size({"width": width, "height": 400})
    page.goto(app.link(CHAIN, presenter=presenter))
    expect(page.locator(".flow")).to_be_visible()
    header, phone = page.locator(".st-key-header"), width < 700

    def press(name):
        if phone:
            show_sidebar(page, False)
        header.get_by_role("button", name=name).click()

    press("Compare")
    for name in PAGES:
        scroll(page, 40)
        if phone:
            show_sidebar(page, True)
        if phone or page.get_by_role("link", name=name).is_visible():
            go(page, name)
        else:
            page.get_by_test_id("stTopNavSection").click()
            page.get_by_role("menuitem", name=name).click()
        page.wait_for_url(f"**/{'' if name == 'Build' else name.lower()}?*")
        expect(header.get_by_role("button", name="Swap")).to_be_attached()
        if phone:
            show_sidebar(page, False)
    for name, shown in [("Share", "This link holds"), *[("Device", "Previews always run")] * (not presenter)]:
        scroll(page, 400)
        press(name)
        expect(page.get_by_text(shown)).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.get_by_text(shown)).to_be_hidden()
    press("Swap")
    press("Unpin A")
    expect(header.get_by_role("button", name="Compare")).to_be_attached()


def test_a_click_straight_after_typing_acts_on_what_was_typed(app, page):
    page.goto(app.link(CHAIN))
    expect(page.locator(".flow")).to_be_visible()
    field(page, "take", "count").fill("5")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download code").click()
    assert "take(5)" in download.value.path().read_text()


def test_shards_go_to_the_path_that_was_typed_without_enter(app, page, data_root):
    page.goto(f"{app.link(CHAIN, 'tfrecord', tab='Write')}&token={app.token}")
    button = page.get_by_role("button", name="Write the shards")
    expect(button).to_be_enabled()
    page.get_by_label("Save as").press_sequentially(str(data_root / "typed"))
    button.click()
    expect(page.get_by_text("Written to typed.")).to_be_visible()


def test_a_double_click_deletes_one_stage_and_the_menu_knows_everyday_words(app, page):
    page.goto(app.link(CHAIN))
    expect(page.locator(".flow")).to_be_visible()
    card(page, "map").get_by_role("button", name="Delete").dblclick()
    expect(page.locator(".flow .about b")).to_have_text(["range", "take", "batch"])
    page.get_by_role("button", name="Add stage").click()
    for word, kind in [
        ("broken", "ignore_errors"),
        ("corrupt", "ignore_errors"),
        ("rotate", "keras_rotation"),
        ("validation", "split"),
        ("tokenize", "text_vectorization"),
    ]:
        page.get_by_label("Search stages").fill(word)
        expect(page.locator(f".choices [data-kind={kind}]")).to_be_visible()
