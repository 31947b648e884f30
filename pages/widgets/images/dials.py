"""The row under the pictures: a slider for each augmentation, and which pictures are shown."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from pages.widgets import controls
from pages.widgets.screen import Screen
from tfdata_playground.changes import Set
from tfdata_playground.doctor.clues.boxes import ORDERS
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.images.dials import Dial, dials_of, moving_boxes
from tfdata_playground.views.images.meaning import script_box_order
from tfdata_playground.views.images.request import REDRAWS, ImagesSettings, Pictures
from tfdata_playground.workspace.commands import Edit, look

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
        controls.settings(ImagesSettings.of(screen.view))
        for dial in dials:
            _slider(dial)


def strength(dial: Dial, value: float) -> Edit:
    return Edit(dial.changes(value if value == dial.value else dial.scale.rounded(value)))


def swept(dials: Sequence[Dial], key: str) -> Dial | None:
    return next((dial for dial in dials if dial.key == key), dials[0] if dials else None)


def choose_swept(dials: Sequence[Dial], chosen: Dial) -> None:
    names = {dial.key: dial.name for dial in dials}
    if len(names) > 1:
        controls.choice(
            "Augmentation", chosen.key, names, controls.setting("swept"), kind="buttons", labelled=False
        )


def _slider(dial: Dial) -> None:
    scale = dial.scale
    low, *_, high = sorted((scale.none, scale.strong, dial.value))
    if low == high:
        return
    stops = [scale.rounded(low + step * scale.step) for step in range(round((high - low) / scale.step) + 1)]
    label, key = f"{dial.name}: {scale.name}", f"dial {dial.key} {dial.name}"
    controls.slider(label, dial.value, stops, partial(strength, dial), key=key, width=SLIDER_WIDTH)


def _which(screen: Screen, shown: Shown[Any]) -> None:
    own = ImagesSettings.of(screen.view)
    redraws, result = own.redraws, shown.result
    controls.button(
        "Redraw",
        look(redraws=(redraws + 1) % REDRAWS),
        icon=":material/casino:",
        help="Go on to later epochs, which have new draws.",
    )
    if not isinstance(result, Pictures):
        if result.epoch is not None:
            controls.number(
                "Epoch", redraws + 1, 1, REDRAWS, lambda number: look(redraws=number - 1), width=130
            )
    elif result.ids:
        choices = result.choices
        chosen = own.follow if shown.stale and own.follow in choices else result.ids[0]
        controls.number(
            f"Picture, of {len(choices):,}",
            int(np.searchsorted(choices, chosen or 0)) + 1,
            1,
            len(choices),
            lambda number: look(follow=int(choices[number - 1])),
            width=130,
        )


def _boxes(screen: Screen, shown: Shown[Any] | None) -> None:
    if moving := moving_boxes(screen.current.subject):
        controls.switch(
            "Move the boxes",
            all(moving.values()),
            lambda on: Edit(tuple(Set(node, "move_boxes", on) for node in moving)),
            help="Off, the boxes stay where they were while the picture moves, as when this is forgotten.",
        )
    if order := shown and script_box_order(shown, screen.view):
        controls.choice("A box is", order, ORDERS, controls.setting("box_order"), width=230)
