"""The chain as cards, on every page: drawing it, and what its events do."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.widgets import cards, chain_as_code, welcome
from pages.widgets.asking import surveys
from pages.widgets.asking.answers import Answer
from pages.widgets.components import chain_component, style
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from pages.widgets.teaching import lesson, memory
from tfdata_playground.analysis.reordering import moved
from tfdata_playground.changes import Move, Place, Remove, Set
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.new_cards import add_card
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.results.findings import Finding
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import INT64_MAX, Stage
from tfdata_playground.stages.forms import typed_value
from tfdata_playground.subject import ScriptSubject

KEY = "chain_editor"


def apply_events(visitor: Visitor) -> None:
    """The browser resends each event until it is acknowledged, so quick edits are never lost.

    A run that Streamlit stops within an event leaves it to the next. One that fails is not tried again.
    """
    events = (st.session_state.get(KEY) or {}).get("events") or []
    with visitor.applying_events:
        for event in events:
            if event["number"] <= visitor.handled_events.get(event["sender"], 0):
                continue
            try:
                _apply(visitor, event)
            except Exception:
                visitor.handled_events[event["sender"]] = event["number"]
                raise
            visitor.handled_events[event["sender"]] = event["number"]


def _apply(visitor: Visitor, event: dict[str, Any]) -> None:
    match event:
        case {"do": "move", "id": str(node), "after": str(after)}:
            visitor.change(Move(node, Place(after)))
        case {"do": "remove", "id": str(node)}:
            visitor.change(Remove(node))
        case {
            "do": "set",
            "id": str(node),
            "kind": str(kind),
            "name": str(name),
            "value": bool() | str() as value,
        }:
            if kind in STAGES:
                _set(visitor, node, STAGES[kind], name, value)
        case {"do": "preset", "name": str(name)} if name in PRESETS:
            visitor.open(PRESETS[name])
        case {"do": "output", "name": str(name)}:
            visitor.show_output(name)
        case {"do": "compare", "name": str(name)}:
            visitor.compare_with_output(name)
        case {"do": "mode", "code": bool(code)}:
            visitor.look(code=code)
        case {"do": "read", "text": str(text), "edited": bool(edited)}:
            visitor.look(code=True)
            chain_as_code.take_as_chain(visitor, event["number"], text, edited)
        case {"do": "run", "text": str(text)}:
            chain_as_code.run_as_script(visitor, event["number"], text)
        case {"do": "lesson", "choice": str(choice)}:
            lesson.choose(visitor, choice)
        case {"do": "remember", "progress": str(progress), "demo": str(demo)}:
            memory.recall(visitor, progress, demo)
        case {"do": "return", "link": str(link)}:
            visitor.open_link(link)
        case {"do": "close"}:
            visitor.open_script(None)
        case {"do": "undo"}:
            visitor.undo()
        case {"do": "redo"}:
            visitor.redo()
        case _ if not visitor.workspace.script:
            _apply_to_document(visitor, event)


def _apply_to_document(visitor: Visitor, event: dict[str, Any]) -> None:
    match event:
        case {"do": "add", "kind": str(kind), "after": str(after)}:
            st.session_state["added"] = [event["number"], next(edits.free_ids(visitor.workspace.pipeline))]
            visitor.edit(add_card, kind, after, visitor_access())
        case {"do": "match", "id": str(node)}:
            difference = sides.differences(visitor.workspace.pipeline).get(node)
            visitor.change(*difference.mend if difference else ())
        case {"do": "switch", "id": str(node), "enabled": bool(enabled)}:
            visitor.edit(edits.switch, node, enabled)
        case {"do": "source", "id": str(node), "kind": str(kind)}:
            visitor.edit(edits.change_source, node, kind)
        case {"do": "optimize", "value": bool(value)}:
            visitor.edit(lambda pipeline: pipeline.model_copy(update={"optimize": value}))


def _set(visitor: Visitor, node: str, stage: type[Stage], name: str, value: bool | str) -> None:
    """A document keeps a wrong value for its card to explain. A script's pipeline has no place for one."""
    typed = typed_value(stage, name, value) if isinstance(value, str) else value
    try:
        if visitor.workspace.script:
            stage.parse({name: typed, **({"num_shards": INT64_MAX} if name == "index" else {})})
    except PlaygroundError as error:
        visitor.notice = f"That change is not possible: {error}"
    else:
        visitor.change(Set(node, name, typed))


def draw(screen: Screen, answer: Answer[Any], findings: Sequence[Finding]) -> None:
    """`answer` is about the chain being edited."""
    visitor = screen.visitor
    subject = answer.side.subject
    title = subject.script.path.name if isinstance(subject, ScriptSubject) else ""
    looks = {"large": screen.view.presenter, "plain": screen.hides("editing")}
    data = {
        "title": f"{title} B".strip() if screen.comparing else title,
        "cards": cards.of(answer, findings),
        "code": chain_as_code.of(visitor, answer, findings) if screen.view.code else None,
        "script": isinstance(subject, ScriptSubject),
        "outputs": list(subject.outputs),
        "output": subject.output,
        # Once the browser has sent an event, it is known to have these.
        "stages": None if visitor.handled_events else cards.catalogue(),
        "fitted": len(screen.answers) if screen.view.presenter and screen.lesson else 0,
        "presets": list(PRESETS),
        "differing": sorted(screen.differing(answer.side) | welcome.changed_stages(visitor)),
        "outcomes": _outcomes(screen, answer),
        "scene": [screen.view.lesson, screen.view.lesson_step],
        "inLesson": screen.lesson is not None,
        "memory": memory.of(visitor),
        "look": " ".join(name for name, wanted in looks.items() if wanted),
        "optimize": visitor.workspace.pipeline.optimize,
        "canUndo": bool(visitor.past),
        "canRedo": bool(visitor.future),
        "handled": visitor.handled_events,
        "added": st.session_state.get("added"),
    }
    chain_component()(key=KEY, data=data, on_events_change=lambda: None)
    style(chain_as_code.WIDER_SIDEBAR if screen.view.code else "")


def _outcomes(screen: Screen, answer: Answer[Any]) -> dict[str, dict[str, str]]:
    """For each card, and each stage that it could come to follow: the outcome, where a survey has that order."""
    known = surveys.known(screen.visitor, answer)
    if known is None or answer.side.subject.output != answer.side.subject.outputs[0]:
        return {}
    judged, now = {each.stages: each.outcome for each in known.survey.judged}, known.current
    orders = {(key, place): moved(now, key, place) for key in now[1:] for place in range(1, len(now))}
    outcomes: dict[str, dict[str, str]] = {}
    for (key, place), order in orders.items():
        if order in judged:
            outcomes.setdefault(key, {})[order[place - 1]] = judged[order]
    return outcomes
