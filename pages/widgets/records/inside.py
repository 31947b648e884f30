"""The schema, any one record, and the chain that reads the files."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, runs
from pages.widgets.asking.asker import Asker
from pages.widgets.hosting import visitor_access
from pages.widgets.records.opening import Opened
from pages.widgets.screen import Draw, Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.record_chains import reading_chain
from tfdata_playground.views.blocks import Code, Note
from tfdata_playground.views.records.figure import inside_blocks
from tfdata_playground.views.records.request import TFRecordSettings, ViewRecord
from tfdata_playground.views.records.viewing import RecordView
from tfdata_playground.workspace.answers import Reply
from tfdata_playground.workspace.commands import Open, look


def ask(asker: Asker, opened: Opened) -> Draw:
    found = opened.found
    number = min(TFRecordSettings.of(asker.view).records.record, found.records - 1)
    reply = None
    if found.records:
        pixels = asker.access.limits.pixels
        reply = asker.reply(ViewRecord(found.mark_before(number), number, pixels, opened.files.state))
    return partial(_draw, opened, number, reply)


def _draw(opened: Opened, number: int, reply: Reply[RecordView] | None, screen: Screen) -> None:
    found = opened.found
    access = visitor_access()
    chain = None
    refusal = ""
    try:
        chain = reading_chain(opened.path, found, access)
    except PlaygroundError as error:
        refusal = words.capitalized(str(error))

    def draw_controls(_: str) -> None:
        if _controls(number, found.records, chain) and chain:
            drawing.draw([Code(generate(chain, access).source)])
        if reply:
            runs.reply_failure(screen, reply)

    drawing.draw(
        [*inside_blocks(found, reply.result if reply else None), Note(refusal)], controls=draw_controls
    )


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
