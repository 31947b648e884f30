"""The chain as cards, on every page: drawing it, and the commands that its gestures make."""

from collections.abc import Sequence
from typing import Any

from pages.widgets import chain_as_code, welcome, your_data
from pages.widgets.asking import surveys
from pages.widgets.components import chain_component, style
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from pages.widgets.teaching import memory
from tfdata_playground.changes import Move, Place, Remove, Scalar, Set
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.new_cards import add_card, with_followers
from tfdata_playground.pipeline.presets import PRESETS, example_groups
from tfdata_playground.pipeline.samples import SAMPLES, with_sample
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import INT64_MAX, Stage
from tfdata_playground.stages.forms import typed_value
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.views.orders.moves import moved
from tfdata_playground.workspace import cards
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import (
    Command,
    Edit,
    EditDocument,
    Open,
    OpenScript,
    Pin,
    Redo,
    ShowOutput,
    Undo,
    look,
)
from tfdata_playground.workspace.desk import Desk

KEY = "chain_editor"


def command_of(visitor: Visitor, event: dict[str, Any]) -> Command | None:
    match event:
        case {"do": "preset", "name": str(name)} if name in PRESETS:
            return Open(PRESETS[name])
        case {"do": "output", "name": str(name)}:
            return ShowOutput(name)
        case {"do": "compare", "name": str(name)}:
            return Pin(name)
        case {"do": "optimize", "value": bool(value)}:
            return EditDocument(lambda chain: chain.model_copy(update={"optimize": value}))
        case {"do": "mode", "code": bool(code)}:
            return look(code=code)
        case {"do": "read", "text": str(text), "edited": bool(edited)}:
            return chain_as_code.take_as_chain(visitor, event["number"], text, edited)
        case {"do": "run", "text": str(text)}:
            return chain_as_code.run_as_script(visitor, event["number"], text)
        case {"do": "reading", "name": str(name)}:
            return your_data.read_as(visitor, name)
        case {"do": "close"}:
            return OpenScript(None)
        case {"do": "undo"}:
            return Undo()
        case {"do": "redo"}:
            return Redo()
    return _command_for_card(visitor, event)


def _command_for_card(visitor: Visitor, event: dict[str, Any]) -> Command | None:
    desk = visitor.history.desk
    match event:
        case {"do": "move", "id": str(node), "after": str(after)}:
            return Edit((Move(node, Place(after)),))
        case {"do": "remove", "id": str(node)}:
            return Edit((Remove(node),))
        case {
            "do": "set",
            "id": str(node),
            "kind": str(kind),
            "name": str(name),
            "value": bool() | str() as value,
        } if kind in STAGES:
            change = Set(node, name, _typed(desk, STAGES[kind], name, value))
            return Edit((change,) if desk.script else with_followers(desk.pipeline, change, visitor_access()))
        case {"do": "add", "kind": str(kind), "after": str(after)}:
            visitor.added = event["number"], next(edits.free_ids(desk.pipeline))
            return EditDocument(lambda chain: add_card(chain, kind, after, visitor_access()), (after,))
        case {"do": "match", "id": str(node)}:
            difference = sides.differences(desk.pipeline).get(node)
            return Edit(difference.mend) if difference else None
        case {"do": "switch", "id": str(node), "enabled": bool(enabled)}:
            return EditDocument(lambda chain: edits.switch(chain, node, enabled), (node,))
        case {"do": "source", "id": str(node), "kind": str(kind)}:
            return EditDocument(lambda chain: edits.change_source(chain, node, kind))
        case {"do": "sample", "id": str(node), "name": str(name)} if name in SAMPLES:
            return EditDocument(lambda chain: with_sample(chain, node, name))
    return None


def _typed(desk: Desk, stage: type[Stage], name: str, value: bool | str) -> Scalar:
    """A document keeps a wrong value for its card to explain. A script's pipeline has no place for one."""
    typed = typed_value(stage, name, value) if isinstance(value, str) else value
    if desk.script:
        try:
            stage.parse({name: typed, **({"num_shards": INT64_MAX} if name == "index" else {})})
        except PlaygroundError as error:
            raise PlaygroundError(f"That change is not possible: {error}") from None
    return typed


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
        "stages": None if visitor.inbox.has_stages else cards.catalogue(),
        "fitted": len(screen.answers) if screen.view.presenter and screen.lesson else 0,
        "presets": example_groups(),
        "differing": sorted(screen.differing(answer.side) | welcome.changed_stages(screen)),
        "outcomes": _outcomes(screen, answer),
        "scene": [screen.view.lesson, screen.view.lesson_step],
        "look": " ".join(name for name, wanted in looks.items() if wanted),
        "optimize": screen.desk.pipeline.optimize,
        "canUndo": visitor.history.can_undo,
        "canRedo": visitor.history.can_redo,
        "added": visitor.added,
        "memory": memory.of(visitor),
        "stamp": visitor.stamp,
    }
    chain_component()(key=KEY, data=data)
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
