"""An Example typed into a table, and the bytes that TensorFlow makes of it."""

from functools import partial
from typing import Any, get_args

import streamlit as st

from pages.widgets import controls, drawing, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXAMPLE_ROWS
from tfdata_playground.tfrecord.framing import FOOTER, HEADER
from tfdata_playground.tfrecord.protos import ValueType
from tfdata_playground.tfrecord.wire import pieces
from tfdata_playground.views.blocks import Code, Picture, Table
from tfdata_playground.views.records.example_builder import example_source
from tfdata_playground.views.records.hexview import hex_html
from tfdata_playground.views.records.request import Row, TFRecordSettings, WriteExample
from tfdata_playground.views.records.verdict import example_size
from tfdata_playground.workspace.answers import Reply
from tfdata_playground.workspace.commands import SetRow

COLUMNS = (1, 1)
STEPS = {
    "1 Data": "The Example is serialized. Each key and each list sits behind a tag and a size.",
    "2 Length": "Its length goes in front, so a reader knows where the record ends. A file has no other index.",
    "3 Its checksum": "The length has a checksum of its own, so that a damaged one is not believed.",
    "4 Data checksum": "The data's checksum ends the record. A file is such records, one after another.",
}


def ask(asker: Asker) -> Draw:
    try:
        source = example_source(TFRecordSettings.of(asker.view).records.rows)
    except PlaygroundError as error:
        return partial(_draw_refusal, str(error))
    return partial(_draw, source, asker.reply(WriteExample(source)))


def _draw_refusal(refusal: str, screen: Screen) -> None:
    with st.container():
        text.headline(refusal, "error")
    table, _ = st.columns(COLUMNS, gap="medium")
    with table:
        _table(screen)


def _draw(source: str, reply: Reply[bytes], screen: Screen) -> None:
    settings = TFRecordSettings.of(screen.view).records
    framed = reply.result
    with st.container():
        runs.reply_failure(screen, reply)
        if framed:
            text.headline(example_size(framed))
    table, view = st.columns(COLUMNS, gap="medium")
    with table:
        _table(screen)
    with view, st.container(gap="xsmall"):
        names = list(STEPS)
        steps, offer = dict(enumerate(names, 1)), controls.setting("records.framing")
        controls.choice("Framing", settings.framing, steps, offer, kind="buttons", labelled=False)
        st.text(STEPS[names[settings.framing - 1]])
        if framed:
            drawing.draw([Picture("hex", hex_html(pieces(framed[HEADER:-FOOTER]), settings.framing))])
    with st.container(key="settings code"):
        drawing.draw([Code(source)])


def _table(screen: Screen) -> None:
    rows = TFRecordSettings.of(screen.view).records.rows
    drawing.record(Table(("Key", "Type", "Values"), [(row.key, row.type, row.values) for row in rows]))
    with st.container(gap="xsmall"):
        for number, row in enumerate(rows):
            with st.container(horizontal=True, vertical_alignment="bottom", gap="xxsmall", wrap=False):
                _row(number, row)
        full = len(rows) >= MAX_EXAMPLE_ROWS
        controls.button("Add a feature", SetRow(len(rows), {}), icon=":material/add:", disabled=full)


def _row(number: int, row: Row) -> None:
    def cell(name: str) -> dict[str, Any]:
        def offer(value: str) -> SetRow:
            return SetRow(number, {name: value})

        return {"offer": offer, "key": f"row {number} {name}", "labelled": number == 0}

    controls.text("Key", row.key, width=80, **cell("key"))
    controls.choice("Type", row.type, get_args(ValueType), width=95, **cell("type"))
    controls.text("Values", row.values, **cell("values"))
    controls.button("×", SetRow(number, None), meaning=number, help="Delete this feature", type="tertiary")
