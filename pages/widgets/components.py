"""The app's browser-side parts, from the plain files in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

from pages.widgets import report
from pages.widgets.state.visitor import visitor
from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset
from tfdata_playground.views.blocks.html import view_html
from tfdata_playground.workspace.commands import Command, look

WEB = Path(__file__).parent / "web"


@cache
def outbox_component() -> Callable[..., Any]:
    """It also defines the controls, so that their code is sent once for a page and not with each of them."""
    script = asset("dom.js", "controls.js") + asset(
        "outbox.js", "address.js", "memory.js", "gestures.js", folder=WEB
    )
    return st.components.v2.component("outbox", css=asset("controls.css"), js=script, isolate_styles=False)


@cache
def control_component() -> Callable[..., Any]:
    script = asset("ready.js", "control.js", folder=WEB)
    return st.components.v2.component("control", js=script, isolate_styles=False)


@cache
def picture_component() -> Callable[..., Any]:
    script = asset(*PICTURE_SCRIPTS) + asset("ready.js", "enlarge.js", "picture.js", folder=WEB)
    return st.components.v2.component("picture", css=asset(*PICTURE_STYLES), js=script)


@cache
def chain_component() -> Callable[..., Any]:
    script = asset("dom.js") + asset(
        "ready.js", "form.js", "menu.js", "drag.js", "code.js", "fit.js", "chain.js", folder=WEB
    )
    return st.components.v2.component("chain", css=asset("chain.css", "code.css", folder=WEB), js=script)


def style(css: str) -> None:
    """For the app's own CSS, which escaping would break."""
    st.html(f"<style>{css}</style>")


def picture(
    html: Markup, key: str, stale: bool, offer: Callable[[str], Command | None] | None = None
) -> None:
    """Show HTML from `figures`. A click on a `data-choose` goes to `offer`, and one on an element follows it."""
    who, control = visitor(), f"picture {key}"
    report.note(view_html(html, stale))
    data = {
        "html": str(html),
        "stale": stale,
        "large": who.desk.view.presenter,
        "key": control,
        "stamp": who.stamp,
    }
    picture_component()(key=key, data=data)
    who.inbox.offer(control, lambda chosen: (offer or following)(str(chosen)))


def following(chosen: str, **settings: Any) -> Command | None:
    """`chosen` is an element's id."""
    if chosen.isdecimal() and len(chosen) < 20 and int(chosen) < 2**63:
        return look(follow=int(chosen), **settings)
    return None


def chart(figure: Any, key: str, stale: bool, zoom: bool = False) -> None:
    config = {
        "displayModeBar": "hover" if zoom else False,
        "displaylogo": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    if stale:
        style(f".st-key-{key} {{ opacity: 0.45 }}")
    if visitor().desk.view.presenter:
        figure.layout.font = {"size": 16}
    report.note(figure)
    st.plotly_chart(figure, key=key, config=config, height=figure.layout.height)
