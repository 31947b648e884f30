"""Where the files are damaged, and a copy without the damage."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.records import saved
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.figures.records import damage_html
from tfdata_playground.jobs.requests import RepairRecords
from tfdata_playground.reports import record_summaries


def draw(screen: Screen, opened: Opened) -> None:
    found = opened.found
    if not found.complete:
        text.headline("Checking every record…" if screen.beside else "Only the first records are checked.")
        return
    intact = f"{words.count(found.records, 'record')} intact."
    text.verdict((f"{record_summaries.damage_headline(found)} {intact}", found.faulty), False)
    if damaged := [file.path for file in found.files if file.damaged and file.records]:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            source = damaged[0]
            if len(damaged) > 1:
                source = st.selectbox(
                    "File", damaged, format_func=lambda path: path.name, label_visibility="collapsed"
                )
            work, name = (source, opened.files.state), f"repaired-{source.name}"
            if done := saved.save(
                screen, "Copy the intact records", name, work, lambda to: RepairRecords(source, to)
            ):
                saved.take_away(screen, done.path)
        if done:
            text.headline(record_summaries.repair_headline(done))
    picture(damage_html(found), "damage", False)
    method = "Both checksums of every record were checked. TensorFlow stops at the first damage; this looks for the "
    method += (
        "next record and goes on. A damaged stretch counts as one record. The file itself is never changed."
    )
    text.note(" ".join([method, *record_summaries.notes(found)]))
