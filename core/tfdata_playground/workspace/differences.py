"""Which stages of A and B differ."""

import difflib
from collections.abc import Container
from typing import Any, NamedTuple

from markupsafe import Markup

from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.blocks import HtmlLine
from tfdata_playground.views.blocks.palette import SIDES
from tfdata_playground.workspace.answers import Answer, Side

MOST_NAMED = 6
"""Of a longer chain, a heading names only the stages that differ and their neighbours."""


class _Stage(NamedTuple):
    key: str
    name: str
    settings: str


def between(pinned: Answer[Any], edited: Answer[Any]) -> tuple[set[str], set[str]]:
    """For each, the keys of the stages that the other lacks, has elsewhere or has with other settings."""
    before, after = _outline(pinned), _outline(edited)
    if not (before and after):
        return set(), set()
    matcher = difflib.SequenceMatcher(
        None,
        [(stage.name, stage.settings) for stage in before],
        [(stage.name, stage.settings) for stage in after],
        autojunk=False,
    )
    in_pinned: set[str] = set()
    in_edited: set[str] = set()
    for action, start, end, edited_start, edited_end in matcher.get_opcodes():
        if action != "equal":
            in_pinned.update(stage.key for stage in before[start:end])
            in_edited.update(stage.key for stage in after[edited_start:edited_end])
    return in_pinned, in_edited


def _outline(answer: Answer[Any]) -> list[_Stage]:
    """A script's stages are known only once it has run."""
    subject = answer.side.subject
    if isinstance(subject, DocumentSubject):
        return [_Stage(node.id, node.kind, _settings(node, subject.pipeline)) for node in subject.nodes]
    return [_Stage(stage.key, stage.name, repr((stage.function, stage.settings))) for stage in answer.stages]


def _settings(node: Node, pipeline: Pipeline) -> str:
    """With those of the stages inside it, and of the chains that it joins."""
    joined = [other for end in node.inputs[1:] for other in pipeline.chain_to(end)]
    return repr([(each.kind, each.params) for each in (*node.walk(), *joined) if each.enabled])


def heading(side: Side, differing: Container[str]) -> HtmlLine:
    if isinstance(side.subject, ScriptSubject):
        names: list[str] = [side.subject.script.path.name]
    else:
        mark = Markup("<mark>{}</mark>")
        nodes, names = side.subject.nodes, []
        marked = [number for number, node in enumerate(nodes) if node.id in differing]
        for number, node in enumerate(nodes):
            if number in marked:
                names.append(mark.format(f"{node.kind} {naming.caption(node)}".strip()))
            elif len(nodes) <= MOST_NAMED or not marked or number - 1 in marked or number + 1 in marked:
                names.append(node.kind)
            elif names[-1:] != ["…"]:
                names.append("…")
        if len(side.subject.outputs) > 1:
            names.insert(0, Markup("<i>{}</i>").format(side.subject.output))
    state = "Pinned" if side.name == "A" else "Being edited"
    badge = Markup('<b title="{}" style="background: {}">{}</b>').format(
        state, SIDES[side.name == "B"], side.name
    )
    return HtmlLine(Markup('<p class="side">{} {}</p>').format(badge, Markup(" · ").join(names)))
