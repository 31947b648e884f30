"""Build: what comes out of every stage, and the code."""

from functools import partial

import streamlit as st

from pages.widgets import runs, text
from pages.widgets.asking.answers import Answer, Side
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.flow import flow_html
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.reports import stage_summaries
from tfdata_playground.results.probes import Preview
from tfdata_playground.subject import DocumentSubject, ScriptSubject


def ask(asker: Asker) -> Draw:
    answers = [
        asker.about(side, side.subject.preview(asker.view.follow), partial=True) for side in asker.sides
    ]
    return partial(_draw, answers)


def _draw(answers: list[Answer[Preview]], screen: Screen) -> None:
    for answer in screen.columns(answers):
        with st.container(gap="xsmall"):
            runs.side_failure(screen, answer)
            _flow(screen, answer)
        subject = answer.side.subject
        if isinstance(subject, DocumentSubject):
            _code(screen, answer.side, subject)
        else:
            _script(answer, subject)


def _flow(screen: Screen, answer: Answer[Preview]) -> None:
    shown = answer.shown
    if shown is None:
        if not answer.failure:
            text.headline("Running the chain…")
        return
    if not answer.failure:
        text.headline(stage_summaries.outcome(shown.result), stale=shown.stale)
    differing = set() if shown.stale else screen.differing(answer.side)
    picture(flow_html(shown.result, shown.subject.flows, differing), f"flow{answer.side.name}", shown.stale)
    if not answer.failure:
        text.note(f"Measured on the CPU, in epoch 1. {stage_summaries.check(shown.result)}")


def _script(answer: Answer[Preview], subject: ScriptSubject) -> None:
    if answer.built.diff:
        st.code(answer.built.diff, "diff")
    key = f"code{answer.side.name}"
    if is_bundled(subject.script) or st.toggle("Show script", key=key, persist_state="session"):
        st.code(subject.source, line_numbers=True)


def _code(screen: Screen, side: Side, subject: DocumentSubject) -> None:
    with st.container(key=f"settings{side.name}", horizontal=True, vertical_alignment="center", gap="xsmall"):
        showing = st.toggle("Show code", key=f"code{side.name}", persist_state="session")
        for label, content, name in (
            ("Download code", subject.source, "pipeline.py"),
            ("Save JSON", subject.pipeline.to_json(), "pipeline.json"),
        ):
            st.download_button(label, content, name, key=f"{name}{side.name}", on_click="ignore")
        if side is screen.current:
            with st.popover("Open JSON"):
                st.file_uploader(
                    "A saved pipeline", key="saved", max_upload_size=1, on_change=_open, args=(screen,)
                )
    if showing:
        st.code(subject.source, line_numbers=True)


def _open(screen: Screen) -> None:
    if upload := st.session_state["saved"]:
        try:
            screen.visitor.open(Pipeline.from_json(upload.getvalue()))
        except PlaygroundError as error:
            screen.visitor.notice = f"{upload.name}: {error}"
