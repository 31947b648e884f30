"""Shuffle: the order by epoch, the buffer at work, how well it mixes, and how large it must be."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import streamlit as st

from pages.widgets import controls, runs, sizing, text
from pages.widgets.asking.answers import Answer, Shown, Side
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from tfdata_playground.changes import Place, Set, insert
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views import tabs
from tfdata_playground.views.shuffle.figure import film_html, quality_html
from tfdata_playground.views.shuffle.film import film
from tfdata_playground.views.shuffle.panels import order_html
from tfdata_playground.views.shuffle.quality import measures
from tfdata_playground.views.shuffle.request import BufferRun, Order
from tfdata_playground.views.shuffle.verdict import verdict
from tfdata_playground.workspace.commands import Edit

SIZES = (1, 2, 4, 8, 16, 32, 64, 150, 300, 1000, 3000, 10_000)
CYCLES = (1, 2, 4, 8, 16, 32)
TABS = tabs.TABS["Shuffle"]


def ask(asker: Asker) -> Draw:
    tab = asker.tab(TABS)
    if tab == "Size it":
        return _draw_sizing
    if tab == "Watch":
        return partial(_draw, _film, [asker.about(side, side.subject.buffer()) for side in asker.sides])
    orders = [asker.about(side, side.subject.order()) for side in asker.sides]
    return partial(_draw, partial(_order, as_measures=tab == "Quality"), orders)


def _draw_sizing(screen: Screen) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        sizing.draw(screen)


def _draw(
    draw_side: Callable[[Screen, Shown[Any], Side], None], answers: list[Answer[Any]], screen: Screen
) -> None:
    with screen.tabs(TABS), st.container(gap="xsmall"):
        for answer in screen.columns(answers):
            with st.container(gap="xsmall"):
                runs.side_failure(screen, answer)
                if answer.shown:
                    draw_side(screen, answer.shown, answer.side)
        if isinstance(screen.current.subject, DocumentSubject):
            with st.container(key="settings", horizontal=True, vertical_alignment="center", gap="medium"):
                _controls(screen, screen.current.subject)


def _order(screen: Screen, shown: Shown[Order], side: Side, as_measures: bool) -> None:
    order = shown.result
    if not order.epochs or not len(order.epochs[0].positions):
        text.headline("Nothing comes out of this chain, so there is no order to show.", stale=shown.stale)
        return
    text.verdict(verdict(order), shown.stale)
    if as_measures:
        picture(quality_html(measures(order)), f"quality{side.name}", shown.stale)
    else:
        html = order_html(order, shown.subject.classes, screen.height(420 if screen.comparing else 480))
        picture(html, f"order{side.name}", shown.stale)
    notes = ["Measured on the CPU; stages that cannot change the order were not run."]
    if order.truncated:
        notes.append(f"A sample: the first {len(order.epochs[0].positions):,} examples of epoch 1.")
    if order.endless:
        notes.append("The chain is endless, so it is cut into passes as long as its data.")
    text.note(" ".join(notes))


def _film(_: Screen, shown: Shown[BufferRun], side: Side) -> None:
    if not shown.result.places or not len(shown.result.places[0].positions):
        text.headline(
            "Nothing goes through a shuffle here, so there is no buffer to watch.", stale=shown.stale
        )
        return
    try:
        picture(film_html(film(shown.result), shown.subject.classes), f"film{side.name}", shown.stale)
    except PlaygroundError as error:
        text.headline(str(error), stale=shown.stale)
    else:
        text.note(
            "Epoch 1 of the last shuffle. What goes in, what comes out and the batches are measured; the buffer holds "
            "what is in and not yet out. Numbers are stored positions."
        )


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
        controls.slider("buffer_size", stops=SIZES, width="stretch", **parameter("shuffle", "buffer_size"))
        if not sharded:
            controls.number(
                "seed", low=0, high=2**31 - 1, optional=True, width=150, **parameter("shuffle", "seed")
            )
            controls.switch("reshuffle_each_iteration", **parameter("shuffle", "reshuffle_each_iteration"))
        if last["shuffle"].params["seed"] is None:
            st.button("Draw again", on_click=screen.work.forget_results)
    elif all(node.kind != "shuffle" for node in nodes):
        after = next((a for a, b in pairwise(nodes) if b.kind == "batch"), nodes[-1])
        screen.offer_changes("Add a shuffle", (insert("shuffle", Place(after.id)),), type="primary")
