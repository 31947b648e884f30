"""Shuffle: the order by epoch, the buffer at work, how well it mixes, and how large it must be."""

from itertools import pairwise
from typing import Any

import streamlit as st

from pages.widgets import sizing, text
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.screen import Screen, Shown
from tfdata_playground.analysis.film import film
from tfdata_playground.analysis.quality import measures
from tfdata_playground.analysis.shuffle import verdict
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.mixing import film_html, quality_html
from tfdata_playground.figures.shuffle import order_html
from tfdata_playground.jobs.requests import ReadOrder, WatchBuffer
from tfdata_playground.pipeline import edits
from tfdata_playground.results.probes import Order
from tfdata_playground.sides import BuiltSide, Side

SIZES = (1, 2, 4, 8, 16, 32, 64, 150, 300, 1000, 3000, 10_000)
CYCLES = (1, 2, 4, 8, 16, 32)


def show(screen: Screen) -> None:
    name, tab = screen.tabs(("Order", "Watch", "Quality", "Size it"))
    with tab, st.container(gap="xsmall"):
        if name == "Size it":
            sizing.draw(screen)
            return
        for side in screen.columns():
            with st.container(gap="xsmall"):
                if name == "Watch":
                    _film(screen, side)
                elif shown := screen.show(side, ReadOrder(side.target)):
                    _order(screen, shown, side, as_measures=name == "Quality")
        if isinstance(screen.current, BuiltSide):
            with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="medium"):
                _controls(screen, screen.current)


def _order(screen: Screen, shown: Shown[Order], side: Side, as_measures: bool) -> None:
    order = shown.result
    if not order.epochs or not len(order.epochs[0].positions):
        text.headline("Nothing comes out of this chain, so there is no order to show.", stale=shown.stale)
        return
    text.verdict(verdict(order), shown.stale)
    if as_measures:
        picture(quality_html(measures(order)), f"quality{side.name}", shown.stale)
    else:
        html = order_html(order, shown.side.classes, screen.height(420 if screen.comparing else 480))
        picture(html, f"order{side.name}", shown.stale)
    notes = ["Measured on the CPU; stages that cannot change the order were not run."]
    if order.truncated:
        notes.append(f"A sample: the first {len(order.epochs[0].positions):,} examples of epoch 1.")
    if order.endless:
        notes.append("The chain is endless, so it is cut into passes as long as its data.")
    text.note(" ".join(notes))


def _film(screen: Screen, side: Side) -> None:
    if not (shown := screen.show(side, WatchBuffer(side.target))):
        return
    if not shown.result.places or not len(shown.result.places[0].positions):
        text.headline(
            "Nothing goes through a shuffle here, so there is no buffer to watch.", stale=shown.stale
        )
        return
    try:
        picture(film_html(film(shown.result), shown.side.classes), f"film{side.name}", shown.stale)
    except PlaygroundError as error:
        text.headline(str(error), stale=shown.stale)
    else:
        text.note(
            "Epoch 1 of the last shuffle. What goes in, what comes out and the batches are measured; the buffer holds "
            "what is in and not yet out. Numbers are stored positions."
        )


def _controls(screen: Screen, side: BuiltSide) -> None:
    """The settings that decide the order, which the cards also edit."""
    nodes, edit = side.nodes, screen.visitor.edit
    last = {node.kind: node for node in nodes if node.id in side.flows}

    def setting(kind: str, name: str) -> dict[str, Any]:
        node = last[kind]
        value = getattr(node.definition.parse(node.params), name)
        return bound(name, value, lambda value: edit(edits.update, node.id, **{name: value}))

    def slider(kind: str, name: str, sizes: tuple[int, ...]) -> None:
        arguments = setting(kind, name)
        st.select_slider(name, sorted({*sizes, st.session_state[name]}), **arguments)

    sharded = {"list_files", "interleave"} <= last.keys()
    if sharded:
        st.toggle("Shuffle the files", **setting("list_files", "shuffle"))
        slider("interleave", "cycle_length", CYCLES)
    if "shuffle" in last:
        slider("shuffle", "buffer_size", SIZES)
        if not sharded:
            st.number_input(
                "seed", 0, 2**31 - 1, None, placeholder="none", width=150, **setting("shuffle", "seed")
            )
            st.toggle("reshuffle_each_iteration", **setting("shuffle", "reshuffle_each_iteration"))
        if last["shuffle"].params["seed"] is None:
            st.button("Draw again", on_click=screen.run_again)
    elif all(node.kind != "shuffle" for node in nodes):
        after = next((a for a, b in pairwise(nodes) if b.kind == "batch"), nodes[-1])
        st.button("Add a shuffle", type="primary", on_click=edit, args=(edits.add, "shuffle", after.id))
