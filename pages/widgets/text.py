"""Sentences on a page. They go through here, as escaped HTML, because Markdown would act on users' text."""

from collections.abc import Container, Mapping

import streamlit as st
from markupsafe import Markup

from pages.widgets import report
from pages.widgets.asking.answers import Side
from tfdata_playground import server, words
from tfdata_playground.pipeline import naming
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.views.blocks.html import Tone, figures_html, headline_html, note_html
from tfdata_playground.views.blocks.palette import SIDES


def _show(html: Markup) -> None:
    st.html(html)
    report.note(html)


def _for_visitor(sentence: str) -> str:
    return words.without_flags(sentence) if server.current().settings.shared else sentence


def headline(sentence: str, tone: Tone = "plain", stale: bool = False) -> None:
    """The one sentence that says what happened."""
    _show(headline_html(_for_visitor(sentence), tone, stale))


def title(name: str, sentence: str) -> None:
    st.html(Markup('<p class="title"><b>{}</b>{}</p>').format(name, sentence))


def verdict(found: tuple[str, bool], stale: bool) -> None:
    headline(found[0], "concern" if found[1] else "plain", stale)


def cause(sentence: str, concern: bool) -> None:
    """The second sentence of a verdict, below its picture."""
    _show(Markup('<p class="cause{}">{}</p>').format(" concern" if concern else "", sentence))


def note(sentence: str) -> None:
    _show(note_html(_for_visitor(sentence)))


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
    _show(Markup('<p class="side">{} {}</p>').format(badge, Markup(" · ").join(names)))


def figures(values: Mapping[str, str]) -> None:
    _show(figures_html(values))
