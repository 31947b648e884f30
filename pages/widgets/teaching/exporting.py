"""A demo as one HTML file. Each of its steps is shown in turn, and what is drawn is kept."""

from collections.abc import Iterator, Sequence
from functools import partial

import streamlit as st
from markupsafe import Markup

from pages.widgets import controls, text
from pages.widgets.screen import Screen
from pages.widgets.state.teaching import Export
from pages.widgets.state.visitor import Visitor
from tfdata_playground.chain_code.comments import MARK
from tfdata_playground.chain_code.writing import write
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.blocks.file import Drawn, Slide, chain_html, slides_html
from tfdata_playground.views.blocks.markup import join


def offer(visitor: Visitor) -> None:
    export = visitor.teaching.export
    if export and export.done:
        st.download_button(
            "Download the HTML",
            lambda: slides_html(export.demo.title, export.slides),
            "demo.html",
            "text/html",
            type="primary",
            on_click="ignore",
        )
    else:
        about = "One HTML file that plays offline. Each slide is shown once while it is made."
        controls.button("Export", partial(_start, visitor), help=about)


def _start(visitor: Visitor) -> None:
    if own := visitor.teaching.demo:
        visitor.teaching.export = Export(own)
        _show_next(visitor, visitor.teaching.export)


def _show_next(visitor: Visitor, export: Export) -> None:
    visitor.work.forget_pictures()
    visitor.page = "Lessons" if export.done else export.demo.steps[len(export.slides)].scene.page


def note(visitor: Visitor) -> None:
    if export := visitor.teaching.exporting:
        steps = len(export.demo.steps)
        text.note(f"Exporting step {len(export.slides) + 1} of {steps}. The × below stops it.")


def go_on(screen: Screen, page: str, drawn: Sequence[Drawn]) -> None:
    """Call it once nothing more is awaited."""
    visitor, export = screen.visitor, screen.visitor.teaching.exporting
    if export is None:
        return
    index = len(export.slides)
    if (screen.view.lesson_step, page) == (index, export.demo.steps[index].scene.page):
        export.slides.append(Slide(join(() if page == "Lessons" else _chains(screen)), list(drawn)))
        _show_next(visitor, export)
    else:
        visitor.teaching.export = None  # they have gone elsewhere
    st.rerun()


def _chains(screen: Screen) -> Iterator[Markup]:
    for answer in screen.answers:
        subject, name = answer.side.subject, answer.side.name
        if isinstance(subject, DocumentSubject):
            code = write(subject.pipeline, subject.access, subject.program).text.replace(MARK, "# ")
            yield chain_html(name, subject.nodes, code)
        else:
            yield chain_html(name, (), subject.source)
