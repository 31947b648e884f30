"""The tabs that show more of the run that is on the chart."""

import functools

import streamlit as st

from pages.widgets import text
from pages.widgets.asking.answers import Shown
from pages.widgets.components import chart, picture
from tfdata_playground.analysis import traces
from tfdata_playground.figures.run_details import journey_figure, series_figure
from tfdata_playground.figures.timeline_page import stage_tables
from tfdata_playground.results.timings import Timeline


def stages(shown: Shown[Timeline], name: str) -> None:
    picture(stage_tables(shown.result), f"stages{name}", shown.stale)
    text.note(
        "Stages are from the traced run, phases from the other. Bytes are elements times the size of the first few."
    )


def look_inside(shown: Shown[Timeline], name: str) -> None:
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
