"""The tab that the Timeline opens on: three lanes, and the switches that change them."""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from pages.widgets import text
from pages.widgets.asking.answers import Answer
from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.controls import bound
from pages.widgets.screen import Draw, Screen
from tfdata_playground.analysis.overlap import STEP_LENGTHS, axis_seconds
from tfdata_playground.changes import Set
from tfdata_playground.figures.overlap import overlap_html
from tfdata_playground.pipeline.document import Node
from tfdata_playground.reports import verdicts
from tfdata_playground.results.timings import Timeline
from tfdata_playground.subject import RunSettings

LOADS = (0, 0.5, 1, *STEP_LENGTHS[:-4])
SWITCHES = {
    "prefetch": "Prepare the next batch during the step.",
    "parallel calls": "Work on four examples at once, in each stage that can.",
    "cache": "Keep the results of the slow stages for epoch 2.",
}


def ask(asker: Asker, answers: list[Answer[Timeline]], settings: RunSettings) -> Draw:
    memory, current = asker.visitor.overlap, answers[-1]
    known = [answer.shown.result for answer in answers if answer.shown]
    if current.shown and not current.shown.stale and current.request:
        if memory.latest and memory.latest[0] != current.request:
            memory.before = memory.latest[1]
        memory.latest = current.request, current.shown.result
    if known:
        memory.axis = axis_seconds(known, memory.axis)
    return partial(_draw, answers, memory.axis, None if len(answers) > 1 else memory.before, settings)


def _draw(
    answers: list[Answer[Timeline]],
    axis: float | None,
    before: Timeline | None,
    settings: RunSettings,
    screen: Screen,
) -> None:
    for answer in answers:
        with st.container(gap="xsmall"):
            if screen.comparing:
                text.side_heading(answer.side, screen.differing(answer.side))
            if (shown := answer.shown) and axis:
                for note in shown.result.notes:
                    text.headline(note, "concern")
                text.headline(verdicts.arithmetic(shown.result), stale=shown.stale)
                compact = screen.comparing or screen.lesson is not None
                picture(
                    overlap_html(shown.result, axis, before, compact),
                    f"overlap{answer.side.name}",
                    shown.stale,
                )
    with st.container(key="switches", horizontal=True, vertical_alignment="center", gap="medium"):
        _switches(screen, answers[-1])
        _sliders(screen, settings)
    with st.container(gap="xsmall"):
        if (shown := answers[-1].shown) and not shown.stale:
            sentence, concern = verdicts.cause(shown.result)
            text.cause(f"B: {sentence}" if screen.comparing else sentence, concern)
            if not screen.comparing:
                text.figures(verdicts.figures(shown.result, shown.subject.simulated))
                text.note(verdicts.apart(shown.result))


def _switches(screen: Screen, answer: Answer[Timeline]) -> None:
    known = {switch.name: switch for switch in answer.built.switches}
    for name, purpose in SWITCHES.items():
        switch = known.get(name)
        changes = switch.changes if switch else ()
        on = switch.on if switch else st.session_state.get(f"switch {name}", False)
        st.toggle(
            name,
            disabled=not changes,
            help=purpose if changes or not switch else "This chain has no place for that change.",
            **bound(f"switch {name}", on, lambda _, changes=changes: screen.visitor.change(*changes)),  # type: ignore[misc]
        )


def _sliders(screen: Screen, settings: RunSettings) -> None:
    visitor = screen.visitor
    if node := _loading_stage(screen.current.subject.nodes):
        cost = float(node.params.get("cost_ms") or 0)
        label = f"Simulated load in {node.kind}, ms an element".replace("_", r"\_")
        _slider(label, "load", LOADS, cost, lambda value: visitor.change(Set(node.id, "cost_ms", value)))
    if settings.step_ms is not None:
        _slider(
            "Simulated step, ms",
            "step length",
            STEP_LENGTHS,
            settings.step_ms,
            lambda value: visitor.look(step="simulated", step_ms=value),
        )


def _slider(
    label: str, key: str, usual: Sequence[float], value: float, on_change: Callable[[float], None]
) -> None:
    options = sorted({*map(float, usual), float(value)})
    st.select_slider(
        label, options, format_func="{:g}".format, width=270, **bound(key, float(value), on_change)
    )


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
