from playwright.sync_api import expect

from browser.driver import card, enter, go
from support import stage
from tfdata_playground.pipeline.document import straight

SCRIPT = """import tensorflow as tf
data = tf.data.Dataset.from_tensor_slices([f"<b>{n}</b>" for n in range(40)]).shuffle(40, seed=1)
train = data.take(30).batch(5).map(lambda rows: rows[:2])
val = data.skip(30).batch(5)
"""


def headline(page):
    return page.locator("p.headline[role]").last


def kinds(page):
    return page.locator("li.card .title b")


def test_a_finding_reaches_its_card_and_one_click_repairs_it(app, page):
    page.goto(app.link(straight(stage("range", stop=40), "shuffle", "cache", "batch")))
    expect(card(page, "cache").locator(".finding")).to_contain_text("40 of 40 positions")
    go(page, "Doctor")
    expect(headline(page)).to_have_text("Found 1 warning.")
    page.get_by_role("button", name="Ignore this rule").click()
    expect(page.locator(".rules .ignored")).to_contain_text("frozen-order")
    page.get_by_role("button", name="Clear all").click()
    page.get_by_role("button", name="Apply the fix").click()
    expect(kinds(page)).to_have_text(["range", "cache", "shuffle", "batch"])
    expect(headline(page)).to_contain_text("Nothing found")
    expect(page.locator(".card .finding")).to_have_count(0)


def test_a_script_gets_the_pages_and_is_changed_without_touching_its_file(app, page, data_root):
    (path := data_root / "my train.py").write_text(SCRIPT)
    page.goto(f"{app.url}/doctor")
    page.get_by_role("button", name="Your script").click()
    expect(page.get_by_text("needs the address with the token")).to_be_visible()

    page.goto(f"{app.url}/doctor?token={app.token}")
    page.get_by_role("button", name="Your script").click()
    page.get_by_label("A Python file").fill(str(path))
    page.get_by_role("button", name="Run it").click()
    finding = page.locator("div.finding")
    expect(finding).to_contain_text("my train.py:2, shuffle")
    expect(finding.locator(".exhibit")).to_contain_text("<b>")
    expect(kinds(page)).to_have_text(["from_tensor_slices", "shuffle", "take", "batch", "map"])
    page.get_by_role("button", name="Apply the fix").click()
    expect(headline(page)).to_contain_text("Nothing found")

    go(page, "Build")
    enter(page, "batch", "batch_size", 10)
    expect(headline(page)).to_contain_text("3 batches")
    expect(page.get_by_test_id("stCode")).to_contain_text("data.take(30).shuffle(30).batch(10)")
    card(page, "map").drag_to(card(page, "take"))
    expect(page.get_by_role("alert")).to_contain_text("map cannot take its new input")
    expect(kinds(page).last).to_have_text("map")
    go(page, "Shuffle")
    expect(headline(page)).to_contain_text("Each epoch has a new order")
    assert path.read_text() == SCRIPT

    page.reload()  # the address holds no script, so it starts none
    expect(card(page, "decode")).to_be_visible()
