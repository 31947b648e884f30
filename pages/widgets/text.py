"""A page's own sentences."""

import streamlit as st
from markupsafe import Markup

from pages.widgets.drawing import draw
from tfdata_playground import words
from tfdata_playground.views.blocks import Headline, Note, Tone


def headline(sentence: str, tone: Tone = "plain", stale: bool = False) -> None:
    """The one sentence that says what happened."""
    draw([Headline(sentence, tone)], stale=stale)


def title(name: str, sentence: str) -> None:
    st.html(Markup('<p class="title"><b>{}</b>{}</p>').format(name, sentence))


def note(sentence: str) -> None:
    draw([Note(sentence)])


def overlap(previews: int) -> None:
    """For a timing, which they may have slowed."""
    if previews:
        note(f"{words.count(previews, 'preview')} ran at the same time.")
