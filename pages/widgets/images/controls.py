"""The row under the pictures: a slider for each augmentation, and which pictures are shown."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets.asking.answers import Shown
from pages.widgets.controls import bound
from pages.widgets.images.meaning import script_box_order
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from tfdata_playground.analysis.boxes import ORDERS
from tfdata_playground.changes import Set
from tfdata_playground.pipeline.links import REDRAWS
from tfdata_playground.results.probes import Pictures
from tfdata_playground.subject.dials import Dial, dials_of, moving_boxes

SLIDER_WIDTH = 190


def draw(screen: Screen, shown: Shown[Any] | None) -> None:
    """`shown` is the latest result for the chain being edited. The sliders stay while a value makes it fail."""
    dials = dials_of(screen.current.subject, shown.result.dials if shown else ())
    if screen.hides("editing") or not (dials or (shown and shown.result.stages)):
        return
    with st.container(key="dials", horizontal=True, vertical_alignment="bottom", gap="small"):
        if shown:
            _which(screen, shown)
        _boxes(screen, shown)
        for dial in dials:
            _slider(screen.visitor, dial)


def set_strength(visitor: Visitor, dial: Dial, value: float) -> None:
    visitor.change(*dial.changes(value if value == dial.value else dial.scale.rounded(value)))


def swept(dials: Sequence[Dial], key: str) -> Dial | None:
    return next((dial for dial in dials if dial.key == key), dials[0] if dials else None)


def choose_swept(screen: Screen, dials: Sequence[Dial], chosen: Dial) -> None:
    names = {dial.key: dial.name for dial in dials}
    look = bound("swept", chosen.key, lambda key: screen.visitor.look(swept=key or chosen.key))
    st.pills("Augmentation", list(names), format_func=names.__getitem__, label_visibility="collapsed", **look)


def _slider(visitor: Visitor, dial: Dial) -> None:
    scale = dial.scale
    kind = int if scale.step == 1 and dial.value % 1 == 0 else float
    ends = scale.none, scale.strong, dial.value
    if min(ends) == max(ends):
        return
    st.slider(
        f"{dial.name}: {scale.name}",
        kind(min(ends)),
        kind(max(ends)),
        step=kind(scale.step),
        format="%g",
        width=SLIDER_WIDTH,
        **bound(
            f"dial {dial.key} {dial.name} {kind.__name__}",
            kind(dial.value),
            partial(set_strength, visitor, dial),
        ),
    )


def _which(screen: Screen, shown: Shown[Any]) -> None:
    visitor, redraws, result = screen.visitor, screen.view.redraws, shown.result
    st.button(
        "Redraw",
        icon=":material/casino:",
        help="Go on to later epochs, which have new draws.",
        on_click=lambda: visitor.look(redraws=(redraws + 1) % REDRAWS),
    )
    if not isinstance(result, Pictures):
        if result.epoch is not None:
            epoch = bound("batch epoch", redraws + 1, lambda number: visitor.look(redraws=number - 1))
            st.number_input("Epoch", 1, REDRAWS, width=130, **epoch)
    elif result.ids:
        choices = result.choices
        chosen = screen.view.follow if shown.stale and screen.view.follow in choices else result.ids[0]
        place = int(np.searchsorted(choices, chosen or 0)) + 1
        follow = bound("picture", place, lambda number: visitor.look(follow=int(choices[number - 1])))
        st.number_input(f"Picture, of {len(choices):,}", 1, len(choices), width=130, **follow)


def _boxes(screen: Screen, shown: Shown[Any] | None) -> None:
    visitor = screen.visitor
    if moving := moving_boxes(screen.current.subject):
        st.toggle(
            "Move the boxes",
            help="Off, the boxes stay where they were while the picture moves, as when this is forgotten.",
            **bound(
                "move boxes",
                all(moving.values()),
                lambda on: visitor.change(*(Set(n, "move_boxes", on) for n in moving)),
            ),
        )
    if order := shown and script_box_order(shown, screen.view):
        chosen = bound("box order", order, lambda order: visitor.look(box_order=order))
        st.selectbox("A box is", list(ORDERS), format_func=ORDERS.__getitem__, width=230, **chosen)
