"""Build: what comes out of every stage, and the code."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking import card_findings
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.build.figure import preview_blocks
from tfdata_playground.views.build.request import BuildSettings, Preview, PreviewStages
from tfdata_playground.workspace.answers import Answer, Side


def ask(asker: Asker) -> Draw:
    answers = [
        asker.about(side, PreviewStages.of(side.subject, asker.view), partial=True) for side in asker.sides
    ]
    return partial(_draw, answers, card_findings.known(asker, answers[-1]))


def _draw(answers: list[Answer[Preview]], findings: list[Finding], screen: Screen) -> None:
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        _flow(screen, answer, findings if answer.side is screen.current else [])
        subject = answer.side.subject
        if isinstance(subject, DocumentSubject):
            _code(answer.side, subject)
        else:
            _script(answer, subject)


def _flow(screen: Screen, answer: Answer[Preview], findings: list[Finding]) -> None:
    shown = answer.shown
    if shown is None:
        if not answer.failure:
            text.headline("Running the chain…")
        return
    differing = set() if shown.stale else screen.differing(answer.side)
    headline, flow, method = preview_blocks(shown.result, shown.subject, findings, differing)
    with st.container(
        key=f"verdict{answer.side.name}", horizontal=True, vertical_alignment="center", gap="xsmall"
    ):
        if not answer.failure:
            drawing.draw([headline], stale=shown.stale)
            if answer.side is screen.current:
                controls.settings(BuildSettings.of(screen.view))
    drawing.draw([flow] if answer.failure else [flow, method], answer.side.name, shown.stale)


def _script(answer: Answer[Preview], subject: ScriptSubject) -> None:
    if answer.built.diff:
        st.code(answer.built.diff, "diff")
    key = f"code{answer.side.name}"
    if is_bundled(subject.script) or st.toggle("Show script", key=key, persist_state="session"):
        st.code(subject.source, line_numbers=True)


def _code(side: Side, subject: DocumentSubject) -> None:
    with st.container(key=f"settings{side.name}", horizontal=True, vertical_alignment="center", gap="xsmall"):
        showing = st.toggle("Show code", key=f"code{side.name}", persist_state="session")
        st.download_button(
            "Download code", subject.source, "pipeline.py", key=f"pipeline.py{side.name}", on_click="ignore"
        )
    if showing:
        st.code(subject.source, line_numbers=True)
