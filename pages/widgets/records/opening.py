"""Which files the page shows: their first records at once, and the full check when it is done."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.tfrecord.inspection import Inspection
from tfdata_playground.tfrecord.paths import RecordFiles, find_records
from tfdata_playground.views.records.request import CheckRecords, PeekRecords, TFRecordSettings, shown_path
from tfdata_playground.workspace.answers import Reply
from tfdata_playground.workspace.commands import Look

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
    checking: bool
    """Whether the full check is still going."""


def ask(asker: Asker) -> tuple[Draw, Opened | None]:
    """The drawing of the path and of any failure, and the files once their first records are known."""
    path = shown_path(TFRecordSettings.of(asker.view).records, asker.current.subject.nodes)
    try:
        files = find_records([path], asker.access)
    except PlaygroundError as error:
        return partial(_draw_refusal, path, words.capitalized(str(error))), None
    peek = asker.reply(PeekRecords(files))
    if peek.result is None:
        return partial(_draw, path, peek), None
    check = peek if peek.result.complete else asker.aside(CheckRecords(files))
    return partial(_draw, path, check), Opened(path, files, check.result or peek.result, check.running)


def _draw(path: str, reply: Reply[Inspection], screen: Screen) -> None:
    _controls(path)
    runs.reply_failure(screen, reply)


def _draw_refusal(path: str, refusal: str, _: Screen) -> None:
    _controls(path)
    text.headline(refusal, "error")


def opening(path: str, **settings: object) -> Look:
    """What was chosen within the earlier files is cleared."""
    within = {"records.record": 0, "records.feature": "", "records.type": None, "records.length": None}
    return Look(settings={"records.path": path, **within, **settings})


def _controls(path: str) -> None:
    with st.container(key="settings files", horizontal=True, vertical_alignment="center", gap="xsmall"):
        label = "A file, a folder of shards or a glob"
        controls.text(label, path, opening, placeholder=label, labelled=False)
        st.menu_button(
            "Samples",
            list(SAMPLES),
            key="records sample",
            help="Type a file, a folder of shards or a glob. To upload one, use Open your data.",
            on_click=_choose_sample,
        )


def _choose_sample() -> None:
    command = opening(f"sample:{SAMPLES[st.session_state['records sample']]}")
    controls.submitting(lambda: command)()
