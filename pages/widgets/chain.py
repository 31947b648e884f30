"""The chain as cards, on every page: what the browser is sent, and what its events do."""

from dataclasses import asdict
from functools import cache
from typing import Any

import streamlit as st

from pages.widgets.components import component
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen, Side
from pages.widgets.state import Visitor
from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.pipeline import edits, naming
from tfdata_playground.pipeline.codegen import generate
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.presets import PRESETS
from tfdata_playground.results import spec_text
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.forms import form, typed_value

KEY = "chain_editor"


def apply_events(visitor: Visitor) -> None:
    """The browser resends each event until it is acknowledged, so quick edits are never lost."""
    handled: dict[str, int] = st.session_state.setdefault("handled_events", {})
    for event in (st.session_state.get(KEY) or {}).get("events") or []:
        if event["number"] > handled.get(event["sender"], 0):
            handled[event["sender"]] = event["number"]
            _apply(visitor, event)


def _apply(visitor: Visitor, event: dict[str, Any]) -> None:
    match event:
        case {"do": "add", "kind": str(kind), "after": str(after)}:
            st.session_state["added"] = [event["number"], next(edits.free_ids(visitor.workspace.pipeline))]
            flows = generate(visitor.workspace.pipeline, visitor_access()).flows
            visitor.edit(edits.add, kind, after, flow=flows.get(after))
        case {"do": "move", "id": str(node), "after": str(after)}:
            visitor.edit(edits.move, node, after)
        case {"do": "remove", "id": str(node)}:
            visitor.edit(edits.remove, node)
        case {"do": "switch", "id": str(node), "enabled": bool(enabled)}:
            visitor.edit(edits.switch, node, enabled)
        case {"do": "source", "id": str(node), "kind": str(kind)}:
            visitor.edit(edits.change_source, node, kind)
        case {"do": "set", "id": str(node), "name": str(name), "value": bool() | str() as value}:
            visitor.edit(_set, node, name, value)
        case {"do": "optimize", "value": bool(value)}:
            visitor.edit(lambda pipeline: pipeline.model_copy(update={"optimize": value}))
        case {"do": "preset", "name": str(name)} if name in PRESETS:
            visitor.open(PRESETS[name])
        case {"do": "output", "name": str(name)} if name in visitor.workspace.pipeline.outputs:
            visitor.look(output=name, follow=None)
        case {"do": "undo"}:
            visitor.undo()
        case {"do": "redo"}:
            visitor.redo()


def _set(pipeline: Pipeline, node_id: str, name: str, value: bool | str) -> Pipeline:
    typed = typed_value(pipeline.node(node_id).definition, name, value) if isinstance(value, str) else value
    return edits.update(pipeline, node_id, **{name: typed})


def draw(screen: Screen) -> None:
    side, visitor = screen.current, screen.visitor
    data = {
        "title": "Chain B" if screen.comparing else "Chain",
        "cards": [_card(side, node) for node in side.pipeline.chain(side.output)],
        "outputs": list(side.pipeline.outputs),
        "output": side.output,
        # Once the browser has sent an event, it is known to have these.
        "stages": None if st.session_state["handled_events"] else _catalogue(),
        "presets": list(PRESETS),
        "optimize": side.pipeline.optimize,
        "canUndo": bool(visitor.past),
        "canRedo": bool(visitor.future),
        "handled": st.session_state["handled_events"],
        "added": st.session_state.get("added"),
    }
    component("chain", "dom.js", "form.js", "menu.js", "drag.js")(
        key=KEY, data=data, on_events_change=lambda: None
    )


def _card(side: Side, node: Node) -> dict[str, Any]:
    info = next((stage for stage in side.stages if stage.key == node.id), None)
    flow, ends = side.program.flows.get(node.id), side.pipeline.outputs.values()
    failed = side.failure.message if side.failure and side.failure.stage == node.id else ""
    error = side.program.problems.get(node.id, failed)
    return {
        "id": node.id,
        "kind": node.kind,
        "enabled": node.enabled,
        "caption": naming.caption(node),
        # As text: JavaScript would round a 64-bit number.
        "params": {name: _shown(value) for name, value in node.params.items()},
        "spec": spec_text(info.spec) if info else "",
        "error": error[:1].upper() + error[1:],
        "fits": {
            kind: fit for kind, stage in STAGES.items() if flow and (fit := stage.fits(flow)) is not None
        },
        "shared": len(ends) > 1 and all(node.id in side.pipeline.ancestors(end) for end in ends),
        "inner": [_card(side, inner) for inner in node.body or _second_chain(side.pipeline, node)],
    }


def _second_chain(pipeline: Pipeline, node: Node) -> list[Node]:
    """The stages of a join's second input that its first does not also have."""
    first = pipeline.ancestors(*node.inputs[:1])
    return [other for end in node.inputs[1:] for other in pipeline.chain_to(end) if other.id not in first]


def _shown(value: object) -> bool | str:
    return (
        value
        if isinstance(value, bool)
        else ""
        if value is None
        else str(value).removesuffix(".0" * isinstance(value, float))
    )


@cache
def _catalogue() -> dict[str, Any]:
    return {
        kind: {
            "family": stage.family,
            "colour": stage_colour(kind),
            "help": stage.help(),
            "example": stage.example,
            "source": stage.input_count == 0,
            "inner": stage.inner,
            "fixed": stage.forks,
            "nested": stage.nested,
            "fields": [
                {**asdict(field), "presets": [[name, _shown(value)] for name, value in field.presets.items()]}
                for field in form(stage)
            ],
        }
        for kind, stage in STAGES.items()
    }
