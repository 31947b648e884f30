"""The tab that the Timeline opens on: its lanes, and the switches that change them."""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.widgets import controls, drawing
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.timing.settings import simulated_step
from tfdata_playground import words
from tfdata_playground.changes import Set
from tfdata_playground.pipeline.document import Node
from tfdata_playground.views.blocks import Note
from tfdata_playground.views.timeline.figure import cause_blocks, overlap_blocks, stepless_blocks
from tfdata_playground.views.timeline.request import Timeline, TimeRun
from tfdata_playground.views.timeline.verdict import apart
from tfdata_playground.views.timeline.windows import STEP_LENGTHS, axis_seconds
from tfdata_playground.workspace import differences
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Edit, Outdated
from tfdata_playground.workspace.switches import Board, Turn, position_of

LOADS = (0, 0.5, 1, *STEP_LENGTHS[:-4])
SWITCHES = {
    "prefetch": "Prepare the next batch during the step.",
    "parallel calls": "Work on four examples at once, in each stage that can.",
    "cache": "Keep the results of the slow stages for epoch 2.",
}
NO_PLACE = "This chain has no place for that change."


def ask(asker: Asker, answers: list[Answer[Timeline]], timing: TimeRun) -> Draw:
    memory, current = asker.work.overlap, answers[-1]
    known = [answer.shown.result for answer in answers if answer.shown and not answer.shown.result.stepless]
    if current.shown and not current.shown.stale and current.request and not current.shown.result.stepless:
        if memory.latest and memory.latest[0] != current.request:
            memory.before = memory.latest[1]
        memory.latest = current.request, current.shown.result
    if known:
        memory.axis = axis_seconds(known, memory.axis)
    if switches := current.built.switches:
        known_position = memory.board.position(asker.desk) if memory.board else None
        if known_position != position_of(switches):
            memory.board = Board.of(asker.desk, switches)
    before = None if len(answers) > 1 else memory.before
    return partial(_draw, answers, memory.axis, before, memory.board, timing)


def _draw(
    answers: list[Answer[Timeline]],
    axis: float | None,
    before: Timeline | None,
    board: Board | None,
    timing: TimeRun,
    screen: Screen,
) -> None:
    for answer in answers:
        with st.container(gap="xsmall"):
            if screen.comparing:
                drawing.draw([differences.heading(answer.side, screen.differing(answer.side))])
            if (shown := answer.shown) and shown.result.stepless:
                drawing.draw(stepless_blocks(shown.result), answer.side.name, shown.stale)
            elif shown and axis:
                compact = screen.comparing or screen.lesson is not None
                drawing.draw(
                    overlap_blocks(shown.result, axis, before, compact), answer.side.name, shown.stale
                )
    with st.container(key="switches", horizontal=True, vertical_alignment="center", gap="medium"):
        _switches(screen, board)
        _sliders(screen, timing)
    with st.container(gap="xsmall"):
        if (shown := answers[-1].shown) and not (shown.stale or shown.result.stepless):
            cause, figures = cause_blocks(shown.result, shown.subject.simulated)
            with st.container(key="verdict", horizontal=True, vertical_alignment="center", gap="xsmall"):
                drawing.draw([replace(cause, text=f"B: {cause.text}") if screen.comparing else cause])
                for remedy in () if screen.lesson else shown.result.remedies:
                    screen.offer_changes(words.capitalized(remedy.label).replace("_", r"\_"), remedy.changes)
            if not screen.comparing:
                drawing.draw([figures, Note(apart(shown.result))])


def _switches(screen: Screen, board: Board | None) -> None:
    """After another edit they show the last position that was known, until the worker has seen the chain."""
    memory = screen.work.overlap
    position = board.position(screen.desk) if board else None
    if position is not None:
        memory.position = position
    for name, purpose in SWITCHES.items():
        if board is None or position is None:
            controls.switch(name, name in memory.position, _outdated, help=purpose, disabled=True)
        elif position ^ {name} in board.chains:
            controls.switch(name, name in position, partial(Turn, board, name), help=purpose)
        else:
            controls.switch(name, name in position, _outdated, help=NO_PLACE, disabled=True)


def _outdated(_: bool) -> None:
    raise Outdated


def _sliders(screen: Screen, timing: TimeRun) -> None:
    if node := _loading_stage(screen.current.subject.nodes):
        controls.slider(
            f"Simulated load in {node.kind}, ms an element",
            float(node.params.get("cost_ms") or 0),
            LOADS,
            lambda value: Edit((Set(node.id, "cost_ms", float(value)),)),
            key=f"load {node.id}",
            width=290,
        )
    if timing.step_ms is not None:
        controls.slider("Simulated step, ms", timing.step_ms, STEP_LENGTHS, simulated_step, width=240)


def _loading_stage(nodes: list[Node]) -> Node | None:
    """One that has a simulated cost already, or else the first whose cost every epoch would pay."""
    able = [
        node
        for node in nodes
        if "cost_ms" in node.definition.model_fields and _is_number(node.params.get("cost_ms", 0))
    ]
    cached = max((number for number, node in enumerate(nodes) if node.kind == "cache"), default=0)
    later = [node for node in able if node in nodes[cached + 1 :]]
    return next(iter([node for node in able if node.params.get("cost_ms")] or later or able), None)


def _is_number(value: object) -> bool:
    """A card keeps a wrong value, to explain it."""
    return isinstance(value, int | float)
