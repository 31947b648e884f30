"""Which files the page shows: their first records at once, and the full check when it is done."""

from dataclasses import dataclass

import streamlit as st

from pages.widgets import text
from pages.widgets.controls import bound
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import CheckRecords, PeekRecords
from tfdata_playground.limits import MAX_EXPRESSION_LENGTH
from tfdata_playground.pipeline.record_chains import shown_path
from tfdata_playground.sides import BuiltSide
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.paths import RecordFiles, find_records

SAMPLES = {
    "Photos with boxes and masks": "flowers.tfrecord",
    "A table with missing values": "penguins.tfrecord",
    "40 shards": "sorted_shards",
    "A damaged file": "damaged.tfrecord",
}


@dataclass(frozen=True)
class Opened:
    path: str
    files: RecordFiles
    found: Inspection


def draw(screen: Screen) -> Opened | None:
    side = screen.current
    path = shown_path(screen.view.records, side.nodes if isinstance(side, BuiltSide) else [])
    _controls(screen, path)
    try:
        files = find_records([path], visitor_access())
    except PlaygroundError as error:
        text.headline(words.capitalized(str(error)), "error")
        return None
    found = screen.answer(PeekRecords(files))
    if found and not found.complete:
        found = screen.answer(CheckRecords(files), aside=True) or found
    return Opened(path, files, found) if found else None


def _controls(screen: Screen, path: str) -> None:
    def choose(new: str) -> None:
        screen.visitor.look_at_records(path=new, record=0, feature="", type=None, length=None)

    with st.container(key="settings files", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.text_input(
            "A file, a folder of shards or a glob",
            max_chars=MAX_EXPRESSION_LENGTH,
            label_visibility="collapsed",
            icon=":material/folder_open:",
            **bound("records path", path, choose),
        )
        st.menu_button(
            "Samples",
            list(SAMPLES),
            key="records sample",
            help="Type a file, a folder of shards or a glob. To upload one, use Open your data.",
            on_click=lambda: choose(f"sample:{SAMPLES[st.session_state['records sample']]}"),
        )
