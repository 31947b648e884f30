"""Blocks in Streamlit. What is drawn is also noted, to be offered as one HTML file."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup

from pages.widgets.components import picture_component, style
from pages.widgets.state.visitor import visitor
from tfdata_playground import server, words
from tfdata_playground.views import blocks
from tfdata_playground.views.blocks import Block
from tfdata_playground.views.blocks.file import Drawn
from tfdata_playground.views.blocks.html import as_html, plotly_figure
from tfdata_playground.views.blocks.tables import table_html
from tfdata_playground.workspace.commands import Command, look

_drawn = ContextVar[list[Drawn] | None]("drawn", default=None)
_column = ContextVar("column", default="")


@contextlib.contextmanager
def _holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    before = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(before)


def recording(drawn: list[Drawn]) -> contextlib.AbstractContextManager[None]:
    _column.set("")
    return _holding(_drawn, drawn)


def column(name: str) -> contextlib.AbstractContextManager[None]:
    return _holding(_column, name)


def record(block: Block, stale: bool = False) -> None:
    if (drawn := _drawn.get()) is not None:
        drawn.append((_column.get(), block, stale))


def draw(
    shown: Iterable[Block],
    key: str = "",
    stale: bool = False,
    offer: Callable[[str], Command | None] | None = None,
    controls: Callable[[str], object] = lambda _: None,
) -> None:
    """`key` tells two lists on a page apart. `controls` draws those of a name, at their place among the blocks.

    A click on a picture's `data-choose` goes to `offer`, and one on an element follows it.
    """
    for number, block in enumerate(shown):
        inner = partial(draw, key=key, stale=stale, offer=offer, controls=controls)
        match block:
            case blocks.Controls(name):
                with st.container(gap="xsmall"):  # it is always there, so that what follows keeps its place
                    controls(name)
            case blocks.Box(parts):
                with st.container(border=True, gap="xsmall"):
                    inner(parts)
            case blocks.Columns(left, right):
                for place, parts in zip(st.columns([3, 2], gap="medium"), (left, right), strict=True):
                    with place:
                        inner(parts)
            case blocks.Fold(title, parts):
                if st.toggle(title, key=f"{title} {key}", persist_state="session"):
                    inner(parts, key=f"{key}-folded")
            case blocks.Downloads(files):
                with st.container(horizontal=True, gap="xsmall"):
                    for label, name, make in files:
                        st.download_button(label, make, name, key=f"{name}{key}", on_click="ignore")
            case _:
                _leaf(
                    _for_visitor(block), f"{getattr(block, 'name', number)}{key}", stale, offer or following
                )


def following(chosen: str, **settings: Any) -> Command | None:
    """`chosen` is an element's id."""
    if chosen.isdecimal() and len(chosen) < 20 and int(chosen) < 2**63:
        return look(follow=int(chosen), **settings)
    return None


def _for_visitor(block: Block) -> Block:
    if server.current().settings.shared and isinstance(block, blocks.Headline):
        return replace(block, text=words.without_flags(block.text))
    if server.current().settings.shared and isinstance(block, blocks.Note):
        return type(block)(*map(words.without_flags, block.sentences))
    return block


def _leaf(block: Block, key: str, stale: bool, offer: Callable[[str], Command | None]) -> None:
    """Words go as escaped HTML, because Markdown would act on users' text."""
    record(block, stale)
    match block:
        case blocks.Picture(html=html):
            _picture(html, key, stale, offer)
        case blocks.Table():
            _picture(table_html(block), f"table{key}", stale, offer)
        case blocks.Chart():
            _chart(block, f"chart{key}", stale)
        case blocks.Code(text, language):
            if text:
                st.code(text, language)
        case _ if html := as_html([block], stale):
            st.html(html)


def _picture(html: Markup, key: str, stale: bool, offer: Callable[[str], Command | None]) -> None:
    who, control = visitor(), f"picture {key}"
    data = {
        "html": str(html),
        "stale": stale,
        "large": who.desk.view.presenter,
        "key": control,
        "stamp": who.stamp,
    }
    picture_component()(key=key, data=data)
    who.inbox.offer(control, lambda chosen: offer(str(chosen)))


def _chart(chart: blocks.Chart, key: str, stale: bool) -> None:
    figure = plotly_figure(chart)
    if stale:
        style(f".st-key-{key} {{ opacity: 0.45 }}")
    if visitor().desk.view.presenter:
        figure["layout"]["font"] = {"size": 16}
    config = {
        "displayModeBar": "hover" if chart.layout.get("dragmode") == "zoom" else False,
        "displaylogo": False,
        "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    }
    # Plotly's check of every attribute takes longer than a preview, so it is left to the tests.
    st.plotly_chart(
        go.Figure(**figure, _validate=False), key=key, config=config, height=chart.layout["height"]
    )
    if chart.caption:
        st.html(as_html([blocks.Note(chart.caption)]))
