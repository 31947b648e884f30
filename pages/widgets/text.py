"""Sentences on a page. They go through here, as escaped HTML, because Markdown would act on users' text."""

from collections.abc import Container, Mapping
from html import escape
from typing import Literal

import streamlit as st

from pages.widgets import report
from tfdata_playground import words
from tfdata_playground.figures.palette import SIDES
from tfdata_playground.sides import ScriptSide, Side

Tone = Literal["plain", "concern", "error"]


def _show(html: str) -> None:
    st.html(html)
    report.note(html)


def headline(sentence: str, tone: Tone = "plain", stale: bool = False) -> None:
    """The one sentence that says what happened."""
    mark = '<span class="stale-mark">for an earlier chain</span> ' if stale else ""
    role = "alert" if tone == "error" else "status"
    _show(f'<p class="headline {tone}" role="{role}">{mark}{escape(sentence)}</p>')


def verdict(found: tuple[str, bool], stale: bool) -> None:
    headline(found[0], "concern" if found[1] else "plain", stale)


def note(sentence: str) -> None:
    _show(f'<p class="note">{escape(sentence)}</p>')


def overlap(previews: int) -> None:
    """For a timing, which they may have slowed."""
    if previews:
        note(f"{words.count(previews, 'preview')} ran at the same time.")


def side_heading(side: Side, differing: Container[str]) -> None:
    names = [
        f"<mark>{escape(name)}</mark>" if key in differing else escape(name) for key, name, _ in side.outline
    ]
    summary = escape(side.script.path.name) if isinstance(side, ScriptSide) else " · ".join(names)
    state = "Pinned" if side.name == "A" else "Being edited"
    badge = f'<b title="{state}" style="background: {SIDES[side.name == "B"]}">{side.name}</b>'
    _show(f'<p class="side">{badge} {summary}</p>')


def figures(values: Mapping[str, str]) -> None:
    cells = "".join(
        f"<div><dd>{escape(value)}</dd><dt>{escape(name)}</dt></div>" for name, value in values.items()
    )
    _show(f'<dl class="figures">{cells}</dl>')
