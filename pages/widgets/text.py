"""A page's own sentences."""

from collections.abc import Container

import streamlit as st
from markupsafe import Markup

from pages.widgets.asking.answers import Side
from pages.widgets.drawing import draw
from tfdata_playground import words
from tfdata_playground.pipeline import naming
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.views.blocks import Headline, HtmlLine, Note, Tone
from tfdata_playground.views.blocks.palette import SIDES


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


def side_heading(side: Side, differing: Container[str]) -> None:
    if isinstance(side.subject, ScriptSubject):
        names = [side.subject.script.path.name]
    else:
        mark = Markup("<mark>{}</mark>")
        names = [
            mark.format(f"{node.kind} {naming.caption(node)}".strip()) if node.id in differing else node.kind
            for node in side.subject.nodes
        ]
        if len(side.subject.outputs) > 1:
            names.insert(0, Markup("<i>{}</i>").format(side.subject.output))
    state = "Pinned" if side.name == "A" else "Being edited"
    badge = Markup('<b title="{}" style="background: {}">{}</b>').format(
        state, SIDES[side.name == "B"], side.name
    )
    draw([HtmlLine(Markup('<p class="side">{} {}</p>').format(badge, Markup(" · ").join(names)))])
