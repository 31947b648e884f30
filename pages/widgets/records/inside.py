"""The schema, any one record, and the chain that reads the files."""

import streamlit as st

from pages.widgets import text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.hosting import visitor_access
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.records import inside_html
from tfdata_playground.jobs.requests import ViewRecord
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.reports import record_summaries


def draw(screen: Screen, opened: Opened) -> None:
    found, access = opened.found, visitor_access()
    text.verdict((record_summaries.headline(found), found.faulty), False)
    number, view = min(screen.view.records.record, found.records - 1), None
    try:
        chain, refusal = reading_chain(opened.path, found, access), ""
    except PlaygroundError as error:
        chain, refusal = None, words.capitalized(str(error))
    showing = _controls(screen, number, found.records, chain)
    if showing and chain:
        st.code(generate(chain, access).source, line_numbers=True)
    if found.records:
        view = screen.answer(
            ViewRecord(found.mark_before(number), number, access.limits.pixels, opened.files.state)
        )
    picture(inside_html(found, view), "inside", False)
    if notes := " ".join([*record_summaries.notes(found), refusal]).strip():
        text.note(notes)


def _controls(screen: Screen, number: int, count: int, chain: Pipeline | None) -> bool:
    def open_chain(pipeline: Pipeline) -> None:
        screen.visitor.open(pipeline)
        screen.visitor.page = "Build"

    with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if count:
            st.markdown("Record", width="content")
            jump = bound("record", number, lambda record: screen.visitor.look_at_records(record=record))
            st.number_input("Record", 0, count - 1, label_visibility="collapsed", width=170, **jump)
        st.space("stretch")
        showing = st.toggle("Show the parsing code", key="records code", disabled=chain is None)
        st.button(
            "Open as a chain in Build",
            type="primary",
            disabled=chain is None,
            on_click=open_chain,
            args=(chain,),
        )
    return showing
