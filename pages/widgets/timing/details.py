"""The tab with a lane for each stage, from the traced run."""

import functools

import streamlit as st

from pages.widgets import text
from pages.widgets.asking.answers import Answer, Shown
from pages.widgets.components import chart, picture
from pages.widgets.screen import Screen
from tfdata_playground.views.timeline import traces, verdict
from tfdata_playground.views.timeline.charts import journey_figure, series_figure, timeline_figure
from tfdata_playground.views.timeline.figure import stage_tables
from tfdata_playground.views.timeline.request import Timeline


def draw(answers: list[Answer[Timeline]], screen: Screen) -> None:
    seconds = max((answer.shown.result.traced.seconds for answer in answers if answer.shown), default=0)
    for answer in screen.columns(answers):
        shown, name = answer.shown, answer.side.name
        if shown is None or not shown.result.detailed:
            continue
        with st.container(gap="xsmall"):
            text.verdict(verdict.cause(shown.result), shown.stale)
            text.figures(verdict.figures(shown.result, shown.subject.simulated))
            height = screen.height(300 if screen.comparing else 380)
            chart(timeline_figure(shown.result, height, seconds), f"timeline{name}", shown.stale, zoom=True)
            text.note("A second run, under the profiler. Drag to zoom; double-click to zoom out.")
            _stages(shown, name)
            if st.toggle("Buffers, memory and one batch's way", key=f"inside{name}", persist_state="session"):
                _look_inside(shown, name)


def _stages(shown: Shown[Timeline], name: str) -> None:
    picture(stage_tables(shown.result), f"stages{name}", shown.stale)
    text.note(
        "Stages are from the traced run, phases from the other. Bytes are elements times the size of the first few."
    )


def _look_inside(shown: Shown[Timeline], name: str) -> None:
    timeline = shown.result
    chart(series_figure(timeline), f"series{name}", shown.stale, zoom=True)
    method = (
        f"Measured in the traced run, whose own records count as memory. Below: batch {timeline.followed + 1:,}, from "
        "read to step."
    )
    if timeline.followed > 0 and any(stage.name == "shuffle" for stage in timeline.stages):
        method += " Above a shuffle, these are the elements that took its examples' places."
    text.note(method)
    chart(journey_figure(timeline), f"journey{name}", shown.stale, zoom=True)
    with st.container(horizontal=True, gap="xsmall"):
        for label, write, file in (
            ("Trace for Perfetto", traces.for_perfetto, "trace.json"),
            ("Trace for TensorBoard", traces.for_tensorboard, "logs.zip"),
        ):
            st.download_button(
                label, functools.partial(write, timeline), file, key=f"{file}{name}", on_click="ignore"
            )
