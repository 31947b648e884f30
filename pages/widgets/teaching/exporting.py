"""A demo as one HTML file. Each of its steps is shown in turn, and what is drawn is kept."""

from collections.abc import Iterator, Sequence

import streamlit as st
from markupsafe import Markup

from pages.widgets import text
from pages.widgets.screen import Screen
from pages.widgets.state import Export, Visitor
from pages.widgets.teaching import lesson
from tfdata_playground.chain_code.comments import MARK
from tfdata_playground.chain_code.writing import write
from tfdata_playground.figures.markup import join
from tfdata_playground.figures.report import Block, Slide, chain_html, slides_html
from tfdata_playground.lessons import demo
from tfdata_playground.subject import DocumentSubject


def offer(visitor: Visitor) -> None:
    export = visitor.export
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
        st.button("Export", help=about, on_click=_start, args=(visitor,))


def _start(visitor: Visitor) -> None:
    if visitor.demo:
        visitor.export = Export(visitor.demo)
        visitor.enter(demo.NAME, visitor.demo, 0)


def note(visitor: Visitor) -> None:
    if visitor.export and not visitor.export.done:
        steps = len(visitor.export.demo.steps)
        text.note(f"Exporting step {len(visitor.export.slides) + 1} of {steps}. The × below stops it.")


def go_on(screen: Screen, page: str, drawn: Sequence[Block]) -> None:
    """Call it once nothing more is awaited."""
    visitor, export = screen.visitor, screen.visitor.export
    if export is None or export.done:
        return
    index = len(export.slides)
    scene = export.demo.steps[index].scene
    if (screen.view.lesson, screen.view.lesson_step, page) != (demo.NAME, index, scene.page):
        visitor.export = None  # they have gone elsewhere
        return
    export.slides.append(Slide(join(() if page == "Lessons" else _chains(screen)), list(drawn)))
    if export.done:
        lesson.finish(visitor)
    else:
        visitor.enter(demo.NAME, export.demo, index + 1)
    st.rerun()


def _chains(screen: Screen) -> Iterator[Markup]:
    for answer in screen.answers:
        subject, name = answer.side.subject, answer.side.name
        if isinstance(subject, DocumentSubject):
            code = write(subject.pipeline, subject.access, subject.program).text.replace(MARK, "# ")
            yield chain_html(name, subject.nodes, code)
        else:
            yield chain_html(name, (), subject.source)
