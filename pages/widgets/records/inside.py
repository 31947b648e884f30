"""The schema, any one record, and the chain that reads the files."""

from functools import partial

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.asking.answers import Reply
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.hosting import visitor_access
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.views.records import verdict
from tfdata_playground.views.records.figure import inside_html
from tfdata_playground.views.records.request import ViewRecord
from tfdata_playground.views.records.viewing import RecordView
from tfdata_playground.workspace.commands import Open, look


def ask(asker: Asker, opened: Opened) -> Draw:
    found = opened.found
    number = min(asker.view.records.record, found.records - 1)
    reply = None
    if found.records:
        pixels = asker.access.limits.pixels
        reply = asker.reply(ViewRecord(found.mark_before(number), number, pixels, opened.files.state))
    return partial(_draw, opened, number, reply)


def _draw(opened: Opened, number: int, reply: Reply[RecordView] | None, screen: Screen) -> None:
    found = opened.found
    access = visitor_access()
    text.verdict((verdict.headline(found), found.faulty), False)
    chain = None
    refusal = ""
    try:
        chain = reading_chain(opened.path, found, access)
    except PlaygroundError as error:
        refusal = words.capitalized(str(error))
    showing = _controls(number, found.records, chain)
    if showing and chain:
        st.code(generate(chain, access).source, line_numbers=True)
    if reply:
        runs.reply_failure(screen, reply)
    picture(inside_html(found, reply.result if reply else None), "inside", False)
    if notes := " ".join([*verdict.notes(found), refusal]).strip():
        text.note(notes)


def _controls(number: int, count: int, chain: Pipeline | None) -> bool:
    with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if count:
            st.markdown("Record", width="content")
            offer = controls.setting("records.record")
            controls.number("Record", number, 0, count - 1, offer, labelled=False, width=170)
        st.space("stretch")
        showing = st.toggle("Show the parsing code", key="records code", disabled=chain is None)
        opening = Open(chain, page="Build") if chain else look()
        controls.button("Open as a chain in Build", opening, type="primary", disabled=chain is None)
    return showing
