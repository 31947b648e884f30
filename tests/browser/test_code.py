"""The chain as code, and pasting."""

import re

import pytest
from playwright.sync_api import expect

from browser.driver import card, go
from support import stage
from tfdata_playground.pipeline.document import straight

pytestmark = pytest.mark.slow

NUMBERS = straight(stage("range", stop=6), stage("map", expression="x * 10"), stage("batch", batch_size=2))
TUTORIAL = """
ds = tf.data.Dataset.from_tensor_slices((paths, labels)).map(load_image)
small = ds.batch(4)
large = ds.batch(48)
model.fit(small)
"""


def editor(page):
    return page.get_by_label("The chain as code")


def give(page, text):
    editor(page).fill(text)
    editor(page).press("Control+Enter")


def headline(page):
    return page.locator("p.headline[role]")


def test_code_is_pointed_at_edited_refused_and_undone(app, page):
    page.goto(app.link(NUMBERS))
    expect(headline(page)).to_contain_text("3 batches of 2")
    page.get_by_role("button", name="Code", exact=True).click()
    code = "ds = tf.data.Dataset.range(6)\nds = ds.map(lambda x: x * 10)\nds = ds.batch(2)"
    expect(editor(page)).to_have_value(code)
    page.locator(".lines > div").nth(1).hover(force=True)
    expect(page.locator(".chips .pointed")).to_have_text("map")
    expect(page.locator(".flow .row.pointed")).to_have_attribute("data-stage", "s2")

    broken = code.replace("batch(2)", "batch(3).scan(0, f)  # <b>")
    give(page, broken)
    expect(page.locator(".mark.error")).to_have_text("Line 3: There is no card for scan.")
    expect(headline(page)).to_contain_text("3 batches of 2")
    go(page, "Shuffle")
    page.reload()
    expect(editor(page)).to_have_value(broken)

    go(page, "Build")
    give(page, code.replace("batch(2)", "take(4).batch(4)"))
    expect(headline(page)).to_contain_text("1 batch of 4")
    page.get_by_role("button", name="Undo").click()
    expect(editor(page)).to_have_value(code)


def test_a_tutorial_is_pasted_onto_the_page_and_two_of_its_datasets_are_compared(app, page):
    page.goto(app.link(NUMBERS))
    expect(headline(page)).to_contain_text("3 batches of 2")
    page.evaluate("text => navigator.clipboard.writeText(text)", TUTORIAL)
    page.keyboard.press("Control+V")
    expect(headline(page)).to_contain_text("36 batches of 4")
    expect(page.locator(".remarks code")).to_have_text("model.fit(small)")
    expect(page.get_by_role("button", name="as a script")).to_have_count(0)
    page.get_by_role("button", name="Compare large with small").click()
    expect(headline(page)).to_contain_text(["3 batches of 48", "36 batches of 4"])
    page.get_by_role("button", name="Replace").first.click()
    expect(card(page, "sample")).to_contain_text("Stand-in: Sample photos stand in for paths and labels.")
    expect(card(page, "sample").locator(".form")).to_be_visible()


def test_code_that_needs_python_runs_as_a_script_and_shows_what_it_prints(app, page):
    page.goto(f"{app.link(NUMBERS, code=True)}&token={app.token}")
    script = (
        "ds = tf.data.Dataset.range(4).scan(np.int64(0), lambda s, x: (s + x, s + x))\nprint('<i>sum', 6)"
    )
    give(page, script)
    page.get_by_role("button", name="Run it as a script").click()
    expect(page.locator(".printed pre")).to_have_text("<i>sum 6")
    expect(page.locator(".flow .row").last.locator(".elements .chip")).to_have_text(["0", "1", "3", "6"])
    expect(editor(page)).to_have_value(script)
    give(page, "print('first')\n1 / 0")
    expect(page.locator(".printed pre")).to_have_text("first")
    expect(headline(page)).to_contain_text("ZeroDivisionError")


def test_an_edit_that_was_not_applied_gives_way_to_an_example_and_can_be_brought_back(app, page):
    page.goto(app.link(NUMBERS, code=True))
    expect(editor(page)).to_have_value(re.compile("range"))
    editor(page).fill("ds = tf.data.Dataset.range(77)")
    page.get_by_label("Examples").select_option(value="Numbers: a small shuffle buffer")
    expect(editor(page)).to_have_value(re.compile("shuffle"))
    page.get_by_role("button", name="Bring my edit back").click()
    expect(editor(page)).to_have_value("ds = tf.data.Dataset.range(77)")
