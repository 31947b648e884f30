"""Looking never changes the chain, however late results and messages come."""

import pytest
from playwright.sync_api import expect

from browser.delays import delay, results_held, slow_line
from browser.driver import card, enter, go, linked, settle
from tfdata_playground.pipeline.notation import parse

SIMULATED = {"step": "simulated", "step_ms": 5}


def tuned(stop):
    """Each test has a chain of its own, so that no result for it is known."""
    return parse(
        f"range(stop={stop}); map(cost_ms=2, num_parallel_calls='AUTOTUNE'); cache; batch; prefetch(buffer_size=2)"
    )


def switch(page, name):
    return page.locator(".st-key-switches").get_by_text(name, exact=True)


def timed(page):
    expect(page.locator("p.cause")).not_to_contain_text("Finding")
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    settle(page)


@pytest.mark.slow
def test_opening_the_timeline_before_its_result_leaves_the_chain(app, page):
    slow_line(page)
    page.goto(app.link(tuned(41), **SIMULATED))
    expect(
        page.get_by_role("button", name="Device: CPU").or_(page.get_by_text("Device: GPU"))
    ).to_be_visible()
    expect(page.locator(".flow")).to_be_visible()
    with results_held(app):
        go(page, "Timeline")
        expect(switch(page, "prefetch")).to_be_visible()
        delay(page, up=(700, 700))  # polls that left before the result then arrive after it
        page.wait_for_timeout(1000)
    timed(page)
    assert linked(page).pipeline == tuned(41)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


@pytest.mark.slow
def test_going_through_the_tabs_leaves_a_switch_as_it_was_put(app, page):
    slow_line(page)
    page.goto(app.link(tuned(42), "timeline", **SIMULATED))
    timed(page)
    delay(page, up=(700, 700))
    switch(page, "prefetch").click()
    for tab in ("Detail", "What if", "Overlap", "Tune", "Overlap"):
        page.get_by_role("tab", name=tab).click()
        page.wait_for_timeout(500)
    timed(page)
    assert [node.kind for node in linked(page).pipeline.nodes if node.enabled] == [
        "range",
        "map",
        "cache",
        "batch",
    ]
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert linked(page).pipeline == tuned(42)


@pytest.mark.slow
def test_switches_that_are_turned_off_and_on_give_the_same_chain(app, page):
    slow_line(page)
    names = ["cache", "prefetch", "parallel calls"]
    page.goto(app.link(tuned(43), "timeline", **SIMULATED))
    timed(page)
    delay(page, down=(700, 700))
    for name in [*names, *names]:  # all six before the first is answered
        switch(page, name).click()
    settle(page)
    assert linked(page).pipeline == tuned(43)

    delay(page)
    for name in names:
        switch(page, name).click()
    enter(page, "range", "stop", 44)
    settle(page)
    page.reload()
    for name in names:
        page.get_by_role("switch", name=name, exact=True).check()
    settle(page)
    assert linked(page).pipeline == tuned(44)


def test_a_typed_value_and_a_choice_hold_while_the_page_is_drawn_again(app, page):
    slow_line(page)
    page.goto(app.link(tuned(45), "timeline", **SIMULATED))
    page.get_by_text("The step, the length of a run").click()
    delay(page, up=(0, 900), down=(0, 300))
    length = page.get_by_role("spinbutton", name="Milliseconds")
    length.clear()
    length.press_sequentially("12.5", delay=400)
    length.press("Enter")
    expect(length).to_have_value("12.5", timeout=1)
    timed(page)
    expect(length).to_have_value("12.5")
    assert linked(page).view.step_ms == 12.5
    page.get_by_label("Step", exact=True).select_option(label="Real step: yours, or a small model")
    settle(page)
    assert (linked(page).view.step, linked(page).pipeline) == ("keras", tuned(45))


@pytest.mark.slow
@pytest.mark.parametrize("label", ["Add a shuffle", "Apply the fix"])
def test_a_second_click_on_a_button_that_has_done_its_work_does_nothing(app, page, label):
    slow_line(page)
    fixing = label == "Apply the fix"
    chain = parse(
        "range(stop=46); shuffle(buffer_size=46); cache; batch" if fixing else "range(stop=46); batch"
    )
    page.goto(app.link(chain, "doctor" if fixing else "shuffle"))
    button = page.get_by_role("button", name=label)
    expect(button).to_be_visible()
    delay(page, down=(1000, 1000))
    button.dblclick()
    settle(page)
    expect(card(page, "shuffle")).to_have_count(1)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert linked(page).pipeline == chain


def test_a_click_on_a_card_of_a_chain_that_has_been_replaced_is_refused(app, page):
    slow_line(page)
    page.goto(app.link(parse("range(stop=47); shuffle; batch")))
    expect(card(page, "shuffle")).to_be_visible()
    delay(page, down=(1500, 1500))
    page.get_by_label("Examples").select_option(value="Numbers: a small shuffle buffer")
    card(page, "shuffle").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("alert")).to_contain_text("That was not done")
    expect(card(page, "shuffle")).to_be_visible()


def test_undo_leaves_what_was_typed_into_a_setting(app, page):
    page.goto(app.link(parse("range(stop=48); cache"), "shuffle", tab="Size it"))
    card(page, "cache").get_by_role("switch").click()
    page.get_by_role("spinbutton", name="Classes").fill("7")
    page.locator("p.headline").click()
    page.keyboard.press("Control+z")
    go(page, "Build")
    settle(page)
    assert (linked(page).view.stored.classes, linked(page).pipeline) == (7, parse("range(stop=48); cache"))


def test_a_card_shows_an_undo_that_comes_before_the_answer(app, page):
    slow_line(page)
    page.goto(app.link(parse("range(stop=49); cache; batch(batch_size=4)")))
    card(page, "batch").locator(".name").click()
    settle(page)
    delay(page, up=(600, 600), down=(0, 0))
    size = card(page, "batch").locator('[data-focus$=" batch_size"]')
    size.fill("9")
    size.press("Enter")
    card(page, "cache").get_by_role("switch").click()
    for _ in range(2):
        page.keyboard.press("Control+z")
    settle(page)
    expect(card(page, "cache").get_by_role("switch")).to_be_checked()
    expect(size).to_have_value("4")


def test_the_switches_stay_when_a_comparison_ends(app, page):
    page.goto(app.link(parse("range; batch; prefetch"), "timeline", step="simulated", step_ms=2, seconds=0.2))
    for label in ["Compare", "Unpin A"] * 3:
        page.locator(".st-key-header").get_by_role("button", name=label).click()
        settle(page)
        assert page.get_by_role("switch", name="parallel calls").count() == 1


def test_the_tab_key_passes_through_a_picture(app, page):
    page.goto(app.link(parse("range; batch")))
    settle(page)
    (first := page.locator(".view [data-id]").first).press("Tab")
    expect(first).not_to_be_focused()
