"""The app's browser-side parts, from the plain files in `web/`."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from tfdata_playground.views.blocks.assets import PICTURE_SCRIPTS, PICTURE_STYLES, asset

WEB = Path(__file__).parent / "web"


def _component(name: str, **definition: Any) -> Callable[..., Any]:
    """Its data goes in a list. Streamlit would search a dict for DataFrames, and import pandas to do so."""
    mount = st.components.v2.component(name, **definition)
    return lambda data, **options: mount(data=[data], **options)


@cache
def outbox_component() -> Callable[..., Any]:
    """It also defines the controls, so that their code is sent once for a page and not with each of them."""
    script = asset("dom.js", "controls.js") + asset(
        "outbox.js", "address.js", "memory.js", "gestures.js", folder=WEB
    )
    return _component("outbox", css=asset("controls.css"), js=script, isolate_styles=False)


@cache
def control_component() -> Callable[..., Any]:
    script = asset("ready.js", "control.js", folder=WEB)
    return _component("control", js=script, isolate_styles=False)


@cache
def picture_component() -> Callable[..., Any]:
    script = asset(*PICTURE_SCRIPTS, "enlarge.js") + asset("ready.js", "picture.js", folder=WEB)
    return _component("picture", css=asset(*PICTURE_STYLES), js=script)


@cache
def chain_component() -> Callable[..., Any]:
    script = asset("dom.js", "drag.js", "cards.js") + asset(
        "ready.js", "form.js", "menu.js", "code.js", "fit.js", "chain.js", folder=WEB
    )
    return _component("chain", css=asset("chain.css") + asset("code.css", folder=WEB), js=script)


def style(css: str) -> None:
    """For the app's own CSS, which escaping would break."""
    st.html(f"<style>{css}</style>")
