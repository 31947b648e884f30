"""The app's browser-side parts, from the plain files in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from pages.widgets import report
from pages.widgets.state import visitor

WEB = Path(__file__).parent / "web"
PICTURE_SCRIPTS = ("dom.js", "film.js")
PICTURE_STYLES = ("film.css", "lesson.css", "order.css", "records.css")


@cache
def asset(*names: str) -> str:
    return "\n".join((WEB / name).read_text(encoding="utf-8") for name in names)


@cache
def component(name: str, *parts: str) -> Callable[..., Any]:
    """From `name`.js and `name`.css, with the other files that they need."""
    css, js = ([part for part in parts if part.endswith(kind)] + [name + kind] for kind in (".css", ".js"))
    return st.components.v2.component(name, css=asset(*css), js=asset(*js))


def style(css: str) -> None:
    """For the app's own CSS, which escaping would break."""
    st.html(Markup("<style>{}</style>").format(Markup(css)))


def picture(html: str, key: str, stale: bool, on_choose: Callable[[str], None] | None = None) -> None:
    """Show HTML from `figures`, which has escaped all text in it. A click on an element follows it."""

    def choose() -> None:
        if isinstance(chosen := st.session_state[key].get("choose"), str):
            (on_choose or _follow)(chosen)

    report.note(Markup('<div class="{}">{}</div>').format("view stale" if stale else "view", Markup(html)))
    data = {"html": html, "stale": stale, "large": visitor().workspace.view.presenter}
    component("picture", *PICTURE_SCRIPTS, *PICTURE_STYLES)(key=key, data=data, on_choose_change=choose)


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
