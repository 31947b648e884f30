"""Build: what comes out of every stage, and the code."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.screen import Screen, Shown
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.flow import flow_html
from tfdata_playground.jobs.requests import PreviewStages
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.reports import stage_summaries
from tfdata_playground.results.probes import Preview
from tfdata_playground.sides import BuiltSide, ScriptSide, Side


def show(screen: Screen) -> None:
    for side in screen.columns():
        with st.container(gap="xsmall"):
            shown = screen.show(side, PreviewStages(side.target, screen.view.follow), partial=True)
            if not side.failure:
                text.headline(
                    stage_summaries.outcome(shown.result) if shown else "Running the chain…",
                    stale=bool(shown and shown.stale),
                )
            if shown:
                _flow(shown, side, set() if shown.stale else screen.differing(side))
        if isinstance(side, BuiltSide):
            _code(screen, side)
        elif isinstance(side, ScriptSide):
            _script(side)


def _flow(shown: Shown[Preview], side: Side, differing: set[str]) -> None:
    picture(flow_html(shown.result, shown.side.flows, differing), f"flow{side.name}", shown.stale)
    if not side.failure:
        text.note(f"Measured on the CPU, in epoch 1. {stage_summaries.check(shown.result)}")


def _script(side: ScriptSide) -> None:
    if side.built.diff:
        text.note("Your changes, as an edit of the script. The file itself is as it was.")
        st.code(side.built.diff, "diff")
    elif side.script.changes and side.stages:
        text.note("The file is as it was. These changes cannot be written as a plain edit of it.")
    if is_bundled(side.script) or st.toggle("Show script", key=f"code{side.name}", persist_state="session"):
        st.code(side.source, line_numbers=True)


def _code(screen: Screen, side: BuiltSide) -> None:
    with st.container(key=f"settings{side.name}", horizontal=True, vertical_alignment="center", gap="xsmall"):
        showing = st.toggle("Show code", key=f"code{side.name}", persist_state="session")
        for label, content, name in (
            ("Download code", side.program.source, "pipeline.py"),
            ("Save JSON", side.pipeline.to_json(), "pipeline.json"),
        ):
            st.download_button(label, content, name, key=f"{name}{side.name}", on_click="ignore")
        if side is screen.current:
            with st.popover("Open JSON"):
                st.file_uploader(
                    "A saved pipeline", key="saved", max_upload_size=1, on_change=_open, args=(screen,)
                )
    if showing:
        st.code(side.program.source, line_numbers=True)


def _open(screen: Screen) -> None:
    if upload := st.session_state["saved"]:
        try:
            screen.visitor.open(Pipeline.from_json(upload.getvalue()))
        except PlaygroundError as error:
            screen.visitor.notice = f"{upload.name}: {error}"
