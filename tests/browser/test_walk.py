"""A newcomer's first five minutes."""

import re

from playwright.sync_api import expect

from browser.driver import card, enter, field, go
from support import photo_folder
from tfdata_playground.views import links


def headline(page):
    return page.locator("p.headline[role]")


def current_chain(page):
    return links.decode(page.url.partition("chain=")[2]).pipeline


def test_the_walk(app, page, data_root, engine, tmp_path):
    page.goto(f"{app.url}/?token={app.token}")
    expect(headline(page)).to_have_text("The chain turns 144 elements into 9 batches of 16.")
    expect(page.locator(".flow .row").last).to_be_in_viewport(ratio=1)
    expect(page.locator("button.add")).to_be_in_viewport(ratio=1)
    assert page.locator(".flow img").count() > 50

    go(page, "Images")
    expect(headline(page)).to_contain_text("new version of each picture")
    card(page, "cache").drag_to(card(page, "random_crop"))
    expect(headline(page)).to_contain_text("The augmentation is frozen")
    expect(page.locator(".mark.same")).to_have_count(8)
    card(page, "cache").drag_to(card(page, "shuffle"))
    expect(page.locator(".mark.same")).to_have_count(0)

    go(page, "Shuffle")
    expect(headline(page)).to_have_text(re.compile(r"^A batch holds 5\.\d of 6 classes"))
    enter(page, "shuffle", "buffer_size", 1)
    expect(headline(page)).to_contain_text("6 of 9 batches hold a single class")

    go(page, "Timeline")
    expect(headline(page)).to_contain_text("Input and step overlap")
    card(page, "prefetch").get_by_role("button", name="Delete").click()
    expect(headline(page)).to_contain_text("Input and step take turns, so their times add")
    expect(page.locator(".overlap .names")).to_contain_text("GPU")

    go(page, "Build")
    field(page, "sample", "source").select_option("folder")
    enter(page, "folder", "path", photo_folder(data_root / "my [own] photos", each=5))
    expect(headline(page)).to_have_text("The chain turns 10 elements into 1 batch of 10.")

    page.get_by_text("Show code").click()
    page.get_by_test_id("stCode").hover()
    page.get_by_test_id("stCode").locator("..").get_by_role("button", name="Copy").click()
    copied = engine.script(tmp_path, page.evaluate("navigator.clipboard.readText()"), "build")
    assert "tfdata_playground" not in copied.path.read_text()
    assert engine.elements(copied) == engine.elements(current_chain(page))
    assert "token" not in page.url
