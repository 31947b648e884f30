"""Shuffle: the order by epoch, and how well it is mixed."""

from itertools import pairwise
from typing import Any

import streamlit as st

from pages.widgets import text
from pages.widgets.components import chart
from pages.widgets.controls import bound
from pages.widgets.screen import Screen, Shown
from pages.widgets.sides import BuiltSide, Side
from tfdata_playground.analysis.shuffle import verdict
from tfdata_playground.engine.requests import ReadOrder
from tfdata_playground.figures.shuffle import order_figure
from tfdata_playground.pipeline import edits
from tfdata_playground.results import Order

SIZES = (1, 2, 4, 8, 16, 32, 64, 150, 300, 1000, 3000, 10_000)


def show(screen: Screen) -> None:
    for side in screen.columns():
        with st.container(gap="xsmall"):
            if shown := screen.show(side, ReadOrder(side.target)):
                _order(shown, side, screen.comparing)
    if isinstance(screen.current, BuiltSide):
        _controls(screen, screen.current)


def _order(shown: Shown[Order], side: Side, narrow: bool) -> None:
    order = shown.result
    if not order.epochs or not len(order.epochs[0].positions):
        text.headline("Nothing comes out of this chain, so there is no order to show.", stale=shown.stale)
        return
    text.verdict(verdict(order), shown.stale)
    chart(
        order_figure(order, shown.side.classes, 450 if narrow else 520, narrow),
        f"order{side.name}",
        shown.stale,
    )
    notes = ["Measured on the CPU; stages that cannot change the order were not run."]
    if order.truncated:
        notes.append(f"A sample: the first {len(order.epochs[0].positions):,} examples of epoch 1.")
    if order.endless:
        notes.append("The chain is endless, so it is cut into passes as long as its data.")
    text.note(" ".join(notes))


def _controls(screen: Screen, side: BuiltSide) -> None:
    """The last shuffle's parameters, which its card also edits."""
    nodes, edit = side.nodes, screen.visitor.edit
    node = next((node for node in reversed(nodes) if node.kind == "shuffle"), None)
    if node is None:
        after = next((a for a, b in pairwise(nodes) if b.kind == "batch"), nodes[-1])
        st.button("Add a shuffle", type="primary", on_click=edit, args=(edits.add, "shuffle", after.id))
        return
    if node.id in side.program.problems or node.id not in side.flows:
        return
    params = node.definition.parse(node.params).model_dump()

    def setting(name: str) -> dict[str, Any]:
        return bound(name, params[name], lambda value: edit(edits.update, node.id, **{name: value}))

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.select_slider("buffer_size", sorted({*SIZES, params["buffer_size"]}), **setting("buffer_size"))
        st.number_input("seed", 0, 2**31 - 1, None, placeholder="none", width=150, **setting("seed"))
        st.toggle("reshuffle_each_iteration", **setting("reshuffle_each_iteration"))
        if params["seed"] is None:
            st.button("Draw again", on_click=screen.run_again)
