"""Build: what comes out of every stage, and the code."""

from functools import partial
from typing import get_args

import streamlit as st

from pages.widgets import controls, drawing, runs, text, whole_epoch
from pages.widgets.asking import card_findings
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.engine.plain.specs import Form
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.build.epoch import FindWindows, Series
from tfdata_playground.views.build.epoch_figure import series_blocks
from tfdata_playground.views.build.figure import preview_blocks
from tfdata_playground.views.build.request import PAGE, BuildSettings, Preview, PreviewStages
from tfdata_playground.workspace.answers import Answer, Side
from tfdata_playground.workspace.commands import Command, look


def ask(asker: Asker) -> Draw:
    return whole_epoch.ask(asker) if asker.tab(PAGE) == "Whole epoch" else _ask_elements(asker)


def _ask_elements(asker: Asker) -> Draw:
    answers = [
        asker.about(side, PreviewStages.of(side.subject, asker.view), partial=True) for side in asker.sides
    ]
    series = {}
    for answer in answers:
        if answer.shown and not (answer.shown.stale or answer.failure) and FindWindows.applies(answer.stages):
            asker.jobs.stop_waiting()  # it reads every window
            series[answer.side.name] = asker.reply(FindWindows.of(answer.side.subject)).result
    return partial(_draw, answers, series, card_findings.known(asker, answers[-1]))


def _draw(
    answers: list[Answer[Preview]], series: dict[str, Series | None], findings: list[Finding], screen: Screen
) -> None:
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        _flow(screen, answer, findings if answer.side is screen.current else [])
        if found := series.get(answer.side.name):
            drawing.draw(series_blocks(found), answer.side.name)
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
    drawing.draw(
        [flow] if answer.failure else [flow, method], answer.side.name, shown.stale, partial(_chosen, screen)
    )


def _chosen(screen: Screen, chosen: str) -> Command | None:
    """An element to follow, or a form and the stage that is to be drawn in it."""
    form, _, key = chosen.partition(" ")
    if form not in get_args(Form) or not key:
        return drawing.following(chosen)
    forms = dict(BuildSettings.of(screen.visitor.history.desk.view).forms) | {key: form}
    return look(forms=list(forms.items()))


def _script(answer: Answer[Preview], subject: ScriptSubject) -> None:
    if answer.built.diff:
        st.code(answer.built.diff, "diff")
    key = f"code{answer.side.name}"
    if is_bundled(subject.script) or st.toggle("Show script", key=key, persist_state="session"):
        st.code(subject.source, line_numbers=True)


def _code(side: Side, subject: DocumentSubject) -> None:
    is_partial = subject.problem is not None
    with st.container(key=f"settings{side.name}", horizontal=True, vertical_alignment="center", gap="xsmall"):
        showing = st.toggle("Show code", key=f"code{side.name}", persist_state="session")
        st.download_button(
            f"Download code of {side.name}" if side.name else "Download code",
            subject.source,
            "pipeline.py",
            key=f"pipeline.py{side.name}",
            on_click="ignore",
            disabled=is_partial,
            help="The code ends at the stage that has a problem. Mend that first." if is_partial else None,
        )
    if showing:
        st.code(subject.source, line_numbers=True)
