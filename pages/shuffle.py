"""Shuffle: the order by epoch, the buffer at work, how well it mixes, and how large it must be."""

from functools import partial
from itertools import pairwise
from typing import Any

import streamlit as st
from pydantic import ByteSize, TypeAdapter, ValidationError

from pages.widgets import controls, drawing, runs
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.changes import Place, Set, insert
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.presets import PRESETS, SORTED_SHARDS
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.shuffle import figure
from tfdata_playground.views.shuffle.request import (
    BUFFER_STOPS,
    PAGE,
    ReadOrder,
    ShuffleSettings,
    Stored,
    WatchBuffer,
)
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Edit, Look, Open

CYCLES = (1, 2, 4, 8, 16, 32)


def ask(asker: Asker) -> Draw:
    tab = asker.tab(PAGE)
    if tab == "Size it":
        return _draw_sizing
    kind = WatchBuffer if tab == "Watch" else ReadOrder
    requests: list[Probe[Any]] = [kind(side.subject.target) for side in asker.sides]
    return partial(_draw, tab, list(map(asker.about, asker.sides, requests)))


def _draw(tab: str, answers: list[Answer[Any]], screen: Screen) -> None:
    height = screen.height(420 if screen.comparing else 480)
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        if shown := answer.shown:
            result, classes = shown.result, shown.subject.classes
            if tab == "Watch":
                blocks = figure.buffer_blocks(result, classes)
            else:
                blocks = figure.order_blocks(result, classes, height, as_measures=tab == "Quality")
            drawing.draw(blocks, answer.side.name, shown.stale)
    with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="medium"):
        controls.settings(ShuffleSettings.of(screen.view))
        if isinstance(screen.current.subject, DocumentSubject):
            _controls(screen, screen.current.subject)


def _draw_sizing(screen: Screen) -> None:
    data = ShuffleSettings.of(screen.view).stored
    with st.container(key="stored", horizontal=True, gap="xsmall"):
        unused = () if data.order == "in runs of one class" else ("run_length",)
        controls.settings(data, "stored", unused, width=120)
        controls.text("Size of each", f"{data.element_bytes:,} B", _set_size, width=120)
    drawing.draw(figure.sizing_blocks(data))
    controls.button("Try shards on a small dataset", Open(PRESETS[SORTED_SHARDS], settings={"tab": ""}))


def _set_size(typed: str) -> Look:
    try:
        size = TypeAdapter(ByteSize).validate_python(typed.replace(",", ""))
        return Look(settings={"stored.element_bytes": Stored(element_bytes=size).element_bytes})
    except ValidationError:
        raise PlaygroundError(f"{typed!r} is not a size from 1 B to 10 GB, such as 150 kB.") from None


def _controls(screen: Screen, subject: DocumentSubject) -> None:
    """The settings that decide the order, which the cards also edit."""
    nodes = subject.nodes
    last = {node.kind: node for node in nodes if node.id in subject.flows}

    def parameter(kind: str, name: str) -> dict[str, Any]:
        node = last[kind]
        return {
            "value": getattr(node.definition.parse(node.params), name),
            "offer": lambda value: Edit((Set(node.id, name, value),)),
            "key": f"{node.id} {kind} {name}",
        }

    sharded = {"list_files", "interleave"} <= last.keys()
    if sharded:
        controls.switch("Shuffle the files", **parameter("list_files", "shuffle"))
        controls.slider(
            "cycle_length", stops=CYCLES, width="stretch", **parameter("interleave", "cycle_length")
        )
    if "shuffle" in last:
        controls.slider(
            "buffer_size", stops=BUFFER_STOPS, width="stretch", **parameter("shuffle", "buffer_size")
        )
        if not sharded:
            controls.number(
                "seed", low=0, high=2**31 - 1, optional=True, width=150, **parameter("shuffle", "seed")
            )
            controls.switch("reshuffle_each_iteration", **parameter("shuffle", "reshuffle_each_iteration"))
        if last["shuffle"].params["seed"] is None:
            st.button("Draw again", on_click=screen.work.run_again)
    elif all(node.kind != "shuffle" for node in nodes):
        after = next((a for a, b in pairwise(nodes) if b.kind == "batch"), nodes[-1])
        screen.offer_changes("Add a shuffle", (insert("shuffle", Place(after.id)),), type="primary")
