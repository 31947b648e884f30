"""The Orders page, the repair, and the first minute."""

import pytest
from playwright.sync_api import expect

from browser.driver import card, go
from support import stage
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow

NUMBERS = straight(stage("range", stop=40), "cache", stage("shuffle", buffer_size=40), "batch")


def headline(page):
    return page.locator("p.headline[role]").last


def kinds(page):
    return page.locator("li.card .title b")


def test_an_order_is_picked_used_tinted_repaired_and_compared(app, page):
    page.goto(app.link(NUMBERS, "orders"))
    expect(headline(page)).to_have_text("1 of 6 orders is right.")
    expect(page.locator(".right .written.yours")).to_have_count(1)
    expect(page.locator(".orders li span")).to_have_text(
        [
            "cache before shuffle: otherwise every epoch has the same order.",
            "shuffle before batch: otherwise batches keep the same members.",
        ]
    )

    page.get_by_role("button", name="shuffle → cache → batch").click()
    expect(page.locator("div.finding")).to_contain_text("40 of 40 positions")
    expect(page.locator(".figures")).to_contain_text("15 kB")
    page.get_by_role("button", name="Use this order").click()
    expect(kinds(page)).to_have_text(["range", "shuffle", "cache", "batch"])
    expect(page.locator(".wrong .stack.yours")).to_have_count(1)
    page.get_by_role("button", name="Repair the order").click()
    expect(page.locator(".right .written.yours")).to_have_count(1)

    go(page, "Shuffle")
    expect(headline(page)).to_contain_text("new order")
    card(page, "cache").hover()
    page.mouse.down()
    card(page, "shuffle").hover(force=True)
    expect(card(page, "shuffle")).to_have_attribute("data-outcome", "wrong")
    card(page, "range").hover(force=True)
    page.mouse.up()

    go(page, "Orders")
    page.locator(".orders li").first.get_by_role("button", name="Compare").click()
    expect(page.locator("p.side")).to_have_count(2)
    expect(headline(page)).to_contain_text("Found 1 warning")


def test_each_button_of_the_strip_shows_its_mistake_and_undo_takes_it_back(app, page):
    page.goto(app.url)
    expect(page.locator("p.title")).to_contain_text("tf.data Playground")
    for label, shown in [
        ("Freeze the augmentation", "The augmentation is frozen"),
        ("Break the shuffle", "hold a single class"),
        ("Starve the GPU", "take turns"),
    ]:
        page.get_by_role("button", name=label).click()
        expect(headline(page)).to_contain_text(shown)
        expect(page.locator("p.title")).to_contain_text("Undo takes that back")
        page.locator("p.title").click()
        page.keyboard.press("Control+z")
        expect(page.locator("p.title")).to_contain_text("Drag a card")
    page.get_by_role("button", name="Hide").click()
    expect(page.locator("p.title")).to_have_count(0)


def test_build_carries_the_worst_finding_and_epoch_2_shows_it(app, page):
    page.goto(app.link(straight(stage("range", stop=40), "shuffle", "cache", "batch")))
    expect(headline(page)).to_contain_text("but every epoch has the same order")
    expect(card(page, "cache").locator(".finding summary")).to_have_text("Every epoch has the same order")
    page.get_by_text("Epoch 2", exact=True).click()
    expect(page.locator(".row.skipped .about b")).to_have_text(["range", "shuffle"])
    expect(page.locator(".stamp")).to_have_count(2)


def test_a_survey_is_cancelled_and_run_again(app, page):
    page.goto(
        app.link(straight(stage("range", stop=30_000), *["map"] * 2, "cache", "shuffle", "batch"), "orders")
    )
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run again")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)
