"""The app's browser-side parts, from the plain files in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from pages.widgets import report
from pages.widgets.state import visitor
from tfdata_playground.figures.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.figures.sentences import view_html

WEB = Path(__file__).parent / "web"


@cache
def picture_component() -> Callable[..., Any]:
    script = asset(*PICTURE_SCRIPTS) + asset("enlarge.js", "picture.js", folder=WEB)
    return st.components.v2.component("picture", css=asset(*PICTURE_STYLES), js=script)


@cache
def chain_component() -> Callable[..., Any]:
    script = asset("dom.js") + asset(
        "form.js", "menu.js", "drag.js", "code.js", "memory.js", "fit.js", "chain.js", folder=WEB
    )
    return st.components.v2.component("chain", css=asset("chain.css", "code.css", folder=WEB), js=script)


def style(css: str) -> None:
    """For the app's own CSS, which escaping would break."""
    st.html(f"<style>{css}</style>")


def picture(html: Markup, key: str, stale: bool, on_choose: Callable[[str], None] | None = None) -> None:
    """Show HTML from `figures`. A click on an element follows it."""

    def choose() -> None:
        if isinstance(chosen := st.session_state.get(key, {}).get("choose"), str):
            (on_choose or _follow)(chosen)

    report.note(view_html(html, stale))
    data = {"html": str(html), "stale": stale, "large": visitor().workspace.view.presenter}
    picture_component()(key=key, data=data, on_choose_change=choose)


def _follow(chosen: str) -> None:
    if chosen.isdecimal() and len(chosen) < 20 and int(chosen) < 2**63:
        visitor().look(follow=int(chosen))


def chart(figure: Any, key: str, stale: bool, zoom: bool = False) -> None:
    config = {
        "displayModeBar": "hover" if zoom else False,
        "displaylogo": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    if stale:
        style(f".st-key-{key} {{ opacity: 0.45 }}")
    if visitor().workspace.view.presenter:
        figure.layout.font = {"size": 16}
    report.note(figure)
    st.plotly_chart(figure, key=key, config=config, height=figure.layout.height)
