import pytest
from playwright.sync_api import expect

from browser.driver import card, enter, go
from support import stage
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow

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
    expect(headline(page)).to_contain_text("epochs has a new order")
    assert path.read_text() == SCRIPT

    page.reload()
    expect(page.get_by_text("your file does not have these changes yet")).to_be_visible()
    expect(kinds(page).first).to_have_text("from_tensor_slices")

    moved = path.rename(path.with_suffix(".away"))
    expect(page.get_by_role("alert")).to_contain_text("as it was last read")
    moved.rename(path)
    expect(page.get_by_role("alert")).to_have_count(0)
    expect(page.get_by_text("your file does not have these changes yet")).to_be_visible()

    path.write_text(SCRIPT.replace(".map(lambda rows: rows[:2])", ".prefetch(1)"))
    expect(kinds(page)).to_have_text(["from_tensor_slices", "shuffle", "take", "batch", "prefetch"])
    expect(page.get_by_text("your file does not have these changes yet")).to_have_count(0)

    with page.context.browser.new_page() as other:  # the address alone starts nothing, even with the token
        other.goto(f"{page.url}&token={app.token}")
        expect(other.get_by_role("alert")).to_contain_text("The script that was open here is gone")


def test_a_script_reads_from_its_folder_shows_its_inner_stages_and_can_be_stopped(app, page, data_root):
    (folder := data_root / "project").mkdir()
    (folder / "rows.txt").write_text("1\n2\n3\n")
    (folder / "loading.py").write_text(
        "import tensorflow as tf\nfiles = tf.data.Dataset.from_tensor_slices(['rows.txt'])\n"
        "ds = files.interleave(lambda name: tf.data.TextLineDataset(name).map(tf.strings.to_number))\n"
    )
    (folder / "main.py").write_text("import time\ntime.sleep(999)\n")
    page.goto(f"{app.url}/?token={app.token}")
    page.get_by_role("button", name="Your script").click()
    page.get_by_label("A Python file").fill(str(folder / "main.py"))
    page.get_by_role("button", name="Run it").click()
    page.get_by_role("button", name="Stop the script").click()
    expect(page.get_by_role("alert")).to_contain_text("main.py: it was stopped")

    (folder / "main.py").write_text("from loading import ds\ntrain = ds.batch(2)\n")
    expect(kinds(page)).to_have_text(["from_tensor_slices", "interleave", "TextLineDataset", "map", "batch"])
    expect(card(page, "map")).to_contain_text("loading.py:3")
    expect(page.locator(".row.inside").last.locator(".elements .chip")).to_have_text(["1", "2", "3"])
