"""The Code side of the chain's switch: what the browser is sent, and reading what is typed there."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

from pages.widgets.hosting import visitor_access
from pages.widgets.state.visitor import Typed, Visitor
from tfdata_playground import words
from tfdata_playground.chain_code.reading import Reading, read
from tfdata_playground.chain_code.values import Unreadable
from tfdata_playground.chain_code.writing import write
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.subject.opening import own_script
from tfdata_playground.workspace import cards
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import Command, Open, OpenScript, Retype, look
from tfdata_playground.workspace.desk import Chain

WIDER_SIDEBAR = """
@media (min-width: 1000px) { [data-testid="stSidebar"] { width: max(440px, 36vw) !important; } }
@media (max-width: 1650px) { [data-testid="stApp"] .st-key-header { position: static; margin-bottom: 0.5rem; } }
"""


def take_as_chain(visitor: Visitor, event: int, text: str, edited: bool) -> Command:
    """`edited` says that it began as the chain's own code. Cards that it still has then stay the same cards."""
    desk = visitor.history.desk
    try:
        reading = read(text, visitor_access(), desk.pipeline if edited else None)
    except Unreadable as reason:
        visitor.typed = Typed(event, reason)
        return look(code=True)
    pipeline = reading.pipeline.model_copy(update={"optimize": desk.pipeline.optimize})
    visitor.typed = Typed(event, replace(reading, pipeline=pipeline))
    return (Retype if edited and not desk.script else Open)(pipeline, settings={"code": True})


def run_as_script(visitor: Visitor, event: int, text: str) -> Command | None:
    try:
        script = own_script(visitor_access(), "", text, "", "")
    except PlaygroundError as error:
        visitor.typed = Typed(event, Unreadable(words.capitalized(str(error)), needs_python=False))
        return None
    visitor.typed = Typed(event, script)
    return OpenScript(script)


def refused(visitor: Visitor, event: int, reason: str) -> None:
    """If the gesture gave code to be read, the browser keeps that text and shows why."""
    if visitor.typed and visitor.typed.event == event:
        visitor.typed = replace(visitor.typed, outcome=Unreadable(reason, needs_python=False))


def of(visitor: Visitor, answer: Answer[Any], findings: Sequence[Finding]) -> dict[str, Any]:
    subject = answer.side.subject
    if isinstance(subject, DocumentSubject):
        shown = _of_document(subject, answer, findings)
    else:
        shown = _of_script(subject, answer, findings)
    return shown | {"scripts": visitor_access().runs_scripts, "typed": _typed(visitor)}


def _of_document(
    subject: DocumentSubject, answer: Answer[Any], findings: Sequence[Finding]
) -> dict[str, Any]:
    code = write(subject.pipeline, subject.access, subject.program)
    marks = [
        {"line": number, **mark}
        for number, node_id in enumerate(code.nodes, 1)
        if node_id
        for node in subject.pipeline.node(node_id).walk()
        for mark in _marks(
            node.id, subject.program.problems.get(node.id, ""), node.stand_in, answer, findings
        )
    ]
    stages = [[node_id] if node_id else [] for node_id in code.nodes]
    return {"text": code.text, "helpers": code.helpers, "stages": stages, "marks": marks, "editable": True}


def _of_script(subject: ScriptSubject, answer: Answer[Any], findings: Sequence[Finding]) -> dict[str, Any]:
    script, text = subject.script, subject.source.rstrip()
    stages: list[list[str]] = [[] for _ in text.split("\n")]
    marks: list[dict[str, Any]] = []
    for stage in answer.stages:
        if stage.spot and stage.spot.file == str(script.path) and 0 < stage.spot.line <= len(stages):
            stages[stage.spot.line - 1].append(stage.key)
            marks += [
                {"line": stage.spot.line, **mark} for mark in _marks(stage.key, "", "", answer, findings)
            ]
    return {
        "text": text,
        "stages": stages,
        "marks": marks,
        "editable": script.pasted,
        "printed": answer.built.printed,
    }


def _marks(
    stage: str, problem: str, stand_in: str, answer: Answer[Any], findings: Sequence[Finding]
) -> Iterator[dict[str, str]]:
    if error := problem or cards.error_of(answer, stage):
        yield {"tone": "error", "text": words.capitalized(error)}
    if stand_in:
        yield {"tone": "stand-in", "text": stand_in, "stage": stage}
    for finding in findings:
        if finding.stage == stage:
            yield {"tone": finding.severity, "text": words.capitalized(finding.summary)}


def _typed(visitor: Visitor) -> dict[str, Any] | None:
    """What became of the code that was last given. Its remarks are dropped once the chain is another."""
    typed = visitor.typed
    if typed is None:
        return None
    outcome = typed.outcome
    if isinstance(outcome, Unreadable):
        problem = {"line": outcome.line, "text": str(outcome), "needsPython": outcome.needs_python}
        return {"event": typed.event, "problem": problem}
    found: dict[str, Any] = {"event": typed.event}
    if isinstance(outcome, Reading) and visitor.desk.chain == Chain(outcome.pipeline):
        found["passedOver"] = list(map(asdict, outcome.passed_over))
        found["remarks"] = list(map(asdict, outcome.remarks))
    return found
