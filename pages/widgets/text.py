"""Sentences on a page. They go through here, as escaped HTML, because Markdown would act on users' text."""

from collections.abc import Mapping
from html import escape
from typing import Literal

import streamlit as st

Tone = Literal["plain", "concern", "error"]


def headline(sentence: str, tone: Tone = "plain", stale: bool = False) -> None:
    """The one sentence that says what happened."""
    mark = '<span class="stale-mark">for an earlier chain</span> ' if stale else ""
    role = "alert" if tone == "error" else "status"
    st.html(f'<p class="headline {tone}" role="{role}">{mark}{escape(sentence)}</p>')


def verdict(found: tuple[str, bool], stale: bool) -> None:
    headline(found[0], "concern" if found[1] else "plain", stale)


def note(sentence: str) -> None:
    st.html(f'<p class="note">{escape(sentence)}</p>')


def side_heading(name: str, summary: str) -> None:
    state = "pinned" if name == "A" else "being edited"
    st.html(f'<p class="side" title="{escape(summary)}"><b>{name}</b> {state}: {escape(summary)}</p>')


def figures(values: Mapping[str, str]) -> None:
    cells = "".join(
        f"<div><dd>{escape(value)}</dd><dt>{escape(name)}</dt></div>" for name, value in values.items()
    )
    st.html(f'<dl class="figures">{cells}</dl>')
