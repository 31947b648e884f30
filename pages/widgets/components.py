"""The app's browser-side parts, from the plain files in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from pages.widgets.state import visitor

WEB = Path(__file__).parent / "web"


@cache
def asset(*names: str) -> str:
    return "\n".join((WEB / name).read_text(encoding="utf-8") for name in names)


@cache
def component(name: str, *scripts: str) -> Callable[..., Any]:
    return st.components.v2.component(name, css=asset(f"{name}.css"), js=asset(*scripts, f"{name}.js"))


def picture(html: str, key: str, stale: bool) -> None:
    """Show HTML from `figures`, which has escaped all text in it. A click on an element follows it."""

    def follow() -> None:
        if (chosen := st.session_state[key].get("follow")) and chosen.isdecimal():
            visitor().look(follow=int(chosen))

    component("picture")(key=key, data={"html": html, "stale": stale}, on_follow_change=follow)


def chart(figure: Any, key: str, stale: bool, zoom: bool = False) -> None:
    config = {
        "displayModeBar": "hover" if zoom else False,
        "displaylogo": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    if stale:
        st.html(f"<style>.st-key-{key} {{ opacity: 0.45 }}</style>")
    st.plotly_chart(figure, key=key, config=config, height=figure.layout.height)
