"""The controls by themselves, in a page without Streamlit, by keyboard and by their roles."""

import pytest
from playwright.sync_api import expect

from tfdata_playground.views.blocks.assets import asset

OPTIONS = [["a", "<b>A</b>"], ["b", "B"], ["c", "C"]]
NUMBER = {"kind": "number", "value": "5", "low": 1, "high": 9, "step": 1, "whole": True}


@pytest.fixture
def show(page):
    page.set_content(
        f"<style>{asset('controls.css')}</style><tfdata-control></tfdata-control><button>next</button>"
    )
    page.add_script_tag(content=asset("dom.js", "controls.js"))
    page.evaluate(
        "window.sent = []; document.addEventListener('command', event => sent.push(event.detail.value))"
    )

    def draw(spec):
        page.locator("tfdata-control").evaluate(
            "(control, spec) => control.show(spec)", {"label": "It", **spec}
        )

    return draw


@pytest.mark.parametrize(
    ("spec", "role", "keys", "sent"),
    [
        ({"kind": "switch", "value": False}, "switch", ["Space", "Space"], [True, False]),
        ({"kind": "slider", "value": 3, "stops": [1, 2, 4, 8]}, "slider", ["ArrowRight", "End"], [4, 8]),
        (NUMBER, "spinbutton", ["ArrowUp", "Control+a", "2", "Enter", "Tab"], ["6", "2"]),
        ({"kind": "text", "value": ""}, "textbox", ["x", "Escape", "y", "Tab"], ["y"]),
        ({"kind": "menu", "value": "a", "options": OPTIONS}, "combobox", ["ArrowDown"], ["b"]),
        ({"kind": "buttons", "value": "a", "options": OPTIONS}, "group", ["Enter", "Tab", "Enter"], ["b"]),
        (
            {"kind": "ticks", "value": ["a"], "options": OPTIONS},
            "group",
            ["Space", "Tab", "Space"],
            [[], ["b"]],
        ),
        (
            {"kind": "tabs", "value": "b", "options": OPTIONS},
            "tablist",
            ["ArrowRight", "ArrowRight"],
            ["c", "a"],
        ),
    ],
)
def test_each_has_a_name_and_sends_what_it_is_to_be_only_for_a_gesture(page, show, spec, role, keys, sent):
    show(spec)
    show(spec)
    expect(page.get_by_role(role, name="It")).to_be_visible()
    assert (page.evaluate("sent"), page.locator("b").count()) == ([], 0)
    for key in ["Tab", *keys]:
        page.keyboard.press(key)
    assert page.evaluate("sent") == sent


def test_what_is_being_typed_outlasts_drawing_and_a_wrong_number_is_explained(page, show):
    show(NUMBER)
    field = page.get_by_role("spinbutton")
    field.fill("12")
    show(NUMBER | {"value": "7"})
    field.press("Enter")
    expect(page.get_by_text("Give a whole number from 1 to 9.")).to_be_visible()
    expect(field).to_have_value("12")
    field.press("Escape")
    expect(field).to_have_value("7")
    field.fill("3")
    page.locator("tfdata-control").evaluate("control => control.remove()")
    assert page.evaluate("sent") == []
