"""The tab that sizes a buffer for a dataset that is only described."""

from functools import lru_cache
from typing import get_args

import streamlit as st
from pydantic import ByteSize, TypeAdapter, ValidationError

from pages.widgets import controls, text
from pages.widgets.components import picture
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.presets import PRESETS, SORTED_SHARDS
from tfdata_playground.views.shuffle import sizing
from tfdata_playground.views.shuffle.figure import options_html
from tfdata_playground.views.shuffle.request import Stored
from tfdata_playground.workspace.commands import Look, Open

LABELS = {
    "elements": "Elements",
    "element_bytes": "Size of each",
    "classes": "Classes",
    "batch_size": "Batch size",
    "read_rate": "Read in a second",
    "run_length": "Length of a run",
}
_options = lru_cache(maxsize=64)(sizing.options)


def draw(screen: Screen) -> None:
    data = screen.view.stored
    _form(data)
    alone, *others = options = _options(data)
    sentence = (
        f"Predicted: a buffer alone needs {words.count(alone.layout.buffer_size, 'element')}, "
        f"{words.size(alone.memory_bytes)} and at least {words.duration(alone.fill_seconds)} to fill."
    )
    if sharded := next((option for option in others if option.layout.shards > 1), None):
        sentence += f" With {sharded.layout.shards:,} shards, {words.size(sharded.memory_bytes)} will do."
    text.headline(sentence)
    picture(options_html(options), "options", False)
    method = (
        f"For {data.elements:,} elements of {words.size(data.element_bytes)}, stored {data.order}, in {data.classes:,} "
        f"classes of equal size. Each row is the smallest buffer with which a batch of {data.batch_size:,} holds "
        f"{sizing.WELL:.0%} of the {sizing.full_shuffle(data):,.1f} classes that a full shuffle gives it, "
        f"but never under {sizing.FEWEST_BATCHES} batches, so that the batches differ between epochs. "
        "Shuffle before decoding, where elements are smallest."
    )
    if data.element_bytes < 200:
        method += " Elements this small can take up to twice the memory shown."
    text.note(method)
    controls.button("Try shards on a small dataset", Open(PRESETS[SORTED_SHARDS], settings={"tab": ""}))


def _form(data: Stored) -> None:
    with st.container(key="stored", horizontal=True, gap="xsmall"):
        orders = get_args(Stored.model_fields["order"].annotation)
        controls.choice("Stored", data.order, orders, controls.setting("stored.order"), width=190)
        for name, label in LABELS.items():
            low, high = Stored.model_fields[name].metadata
            if name == "element_bytes":
                controls.text(label, f"{data.element_bytes:,} B", _set_size, width=120)
            elif name != "run_length" or data.order == "in runs of one class":
                offer = controls.setting(f"stored.{name}")
                controls.number(label, getattr(data, name), low.ge, high.le, offer, width=120)


def _set_size(typed: str) -> Look:
    try:
        size = TypeAdapter(ByteSize).validate_python(typed.replace(",", ""))
        return Look(settings={"stored.element_bytes": Stored(element_bytes=size).element_bytes})
    except ValidationError:
        raise PlaygroundError(f"{typed!r} is not a size from 1 B to 10 GB, such as 150 kB.") from None
