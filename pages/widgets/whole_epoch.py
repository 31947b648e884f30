"""Build's tab for a whole epoch, with the controls for lengths and memory."""

from functools import partial

import streamlit as st

from pages.widgets import controls, drawing, runs
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from tfdata_playground.changes import Change, Place, Remove, Set, insert
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.build import buckets
from tfdata_playground.views.build.epoch import Lengths, SurveyEpoch, WholeEpoch
from tfdata_playground.views.build.epoch_figure import BUCKETING, boundaries_of, epoch_blocks
from tfdata_playground.views.build.epoch_verdict import padding_of
from tfdata_playground.views.build.request import BuildSettings
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Edit

NEW_BOUNDARIES, MOST_SLIDERS, MOST_STOPS = 3, 4, 60
FIXED_LENGTHS = ("length", "pad_to", "output_sequence_length")


def ask(asker: Asker) -> Draw:
    return partial(_draw, [asker.about(side, SurveyEpoch(side.subject.target)) for side in asker.sides])


def _draw(answers: list[Answer[WholeEpoch]], screen: Screen) -> None:
    for answer in screen.columns(answers):
        runs.side_failure(screen, answer)
        if shown := answer.shown:
            blocks = epoch_blocks(shown, BuildSettings.of(screen.view).data_size)
            own = partial(_controls, screen, shown) if answer.side is screen.current else lambda _: None
            drawing.draw(blocks, answer.side.name, shown.stale, controls=own)


def _controls(screen: Screen, shown: Shown[WholeEpoch], name: str) -> None:
    found = shown.result
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if name == "memory" and found.memory:
            size = BuildSettings.of(screen.view).data_size or max(1, found.memory.examples)
            controls.number(
                "Examples in your data set", size, 1, 10**12, controls.setting("data_size"), width=220
            )
        elif found.lengths:
            _sliders(screen, found.lengths, boundaries_of(shown))
            if not shown.stale:
                _best(screen, shown, found.lengths)


def _sliders(screen: Screen, found: Lengths, boundaries: list[int]) -> None:
    """They edit the card that pads."""
    card = next((node for node in screen.current.subject.nodes if node.id == found.stage), None)
    longest = int(max(found.lengths.max(), found.widths.max() * (2 if found.was_padded else 1)))
    step = -(-longest // MOST_STOPS) or 1
    stops = range(step, longest + step + 1, step)
    if card is None:
        return
    if name := next((name for name in FIXED_LENGTHS if card.params.get(name)), ""):
        length = int(str(card.params[name]))
        controls.slider(
            name, length, stops, lambda new: Edit((Set(found.stage, name, int(new)),)), width="stretch"
        )

    def moved(number: int, new: float) -> Edit:
        return Edit((_set_boundaries(found, [*boundaries[:number], int(new), *boundaries[number + 1 :]]),))

    for number, boundary in enumerate(boundaries[:MOST_SLIDERS]):
        controls.slider(f"Boundary {number + 1}", boundary, stops, partial(moved, number), width="stretch")


def _set_boundaries(found: Lengths, boundaries: list[int]) -> Set:
    return Set(found.stage, "boundaries", ", ".join(map(str, sorted(set(boundaries)))))


def _best(screen: Screen, shown: Shown[WholeEpoch], found: Lengths) -> None:
    kind = next((stage.name for stage in shown.stages if stage.key == found.stage), "")
    size, now = buckets.usual_batch(found), boundaries_of(shown)
    if kind != "padded_batch" and not (kind == BUCKETING and shown.subject.nodes):
        return
    best = buckets.best_boundaries(found.lengths, len(now) or NEW_BOUNDARIES, size)
    predicted = buckets.padding_with(found.lengths, best, size)
    if not best or best == now or predicted > padding_of(found).padding - 0.01:
        return
    setting = _set_boundaries(found, best)
    changes: tuple[Change, ...] = (setting,)
    if kind != BUCKETING:
        bucketing = insert(
            BUCKETING, Place(found.stage, before=True), batch_size=size, boundaries=setting.value
        )
        changes = bucketing, Remove(found.stage)
    screen.offer_changes(f"Best boundaries: {setting.value} ({predicted:.0%} padding, predicted)", changes)
