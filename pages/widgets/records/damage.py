"""Where the files are damaged, and a copy without the damage."""

from functools import partial
from pathlib import Path

import streamlit as st

from pages.widgets import drawing, text
from pages.widgets.asking.asker import Asker
from pages.widgets.records import saved
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Draw, Screen
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.figure import damage_blocks
from tfdata_playground.views.records.request import RepairRecords

SOURCE_KEY = "damaged file"


def ask(asker: Asker, opened: Opened) -> Draw:
    damaged = [file.path for file in opened.found.files if file.damaged and file.records]
    if not (opened.found.complete and damaged):
        return partial(_draw, opened, damaged, None)
    chosen = st.session_state.get(SOURCE_KEY)
    source = chosen if chosen in damaged else damaged[0]
    saving = saved.ask(
        asker,
        "Copy the intact records",
        f"repaired-{source.name}",
        work=(source, opened.files.state),
        request=lambda destination: RepairRecords(source, destination),
    )
    return partial(_draw, opened, damaged, saving)


def _draw(opened: Opened, damaged: list[Path], saving: saved.Saving[Repaired] | None, screen: Screen) -> None:
    found = opened.found
    if not found.complete:
        text.headline("Checking every record…" if opened.checking else "Only the first records are checked.")
        return
    drawing.draw(
        damage_blocks(found), controls=lambda _: _repair(screen, damaged, saving) if saving else None
    )


def _repair(screen: Screen, damaged: list[Path], saving: saved.Saving[Repaired]) -> None:
    done = saving.reply.result
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if len(damaged) > 1:
            st.selectbox(
                "File",
                damaged,
                format_func=lambda path: path.name,
                key=SOURCE_KEY,
                label_visibility="collapsed",
            )
        saved.draw(screen, saving)
        if done:
            saved.take_away(done.path)
    if done:
        text.headline(verdict.repair_headline(done))
