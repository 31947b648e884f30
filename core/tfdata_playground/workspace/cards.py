"""What the browser is sent to draw each stage's card."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from tfdata_playground import words
from tfdata_playground.doctor.findings import Finding
from tfdata_playground.engine.plain.specs import MODEL, StageInfo, spec_text
from tfdata_playground.pipeline import naming, samples, sides
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.starters import other_readings
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.forms import form
from tfdata_playground.stages.search_words import SEARCH_WORDS
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.views.blocks.palette import stage_colour
from tfdata_playground.views.build import verdict
from tfdata_playground.workspace.answers import Answer

Card = dict[str, Any]


def of(answer: Answer[Any], findings: Sequence[Finding]) -> list[Card] | None:
    """`None` while a script is being run again after a change: the browser then keeps the cards that it has."""
    subject = answer.side.subject
    if isinstance(subject, DocumentSubject):
        differences = sides.differences(subject.pipeline)
        return [
            _card(subject, answer, node, findings) | {"difference": _difference(differences.get(node.id))}
            for node in subject.pipeline.chain(subject.output)
        ]
    if not answer.stages:
        return None if subject.script.changes and not answer.failure else []
    end = answer.built.ends.get(subject.output)
    last = next((stage for stage in answer.stages if stage.key == end), answer.stages[-1])
    if last.key == MODEL:  # Images shows the model's first layers, which are no part of the chain
        last = next(stage for stage in answer.stages if stage.key == last.inputs[0])
    return _script_cards(answer, last, findings, set())


def _card(subject: DocumentSubject, answer: Answer[Any], node: Node, findings: Sequence[Finding]) -> Card:
    info = next((stage for stage in answer.stages if stage.key == node.id), None)
    flow = subject.flows.get(node.id)
    ends = subject.pipeline.outputs.values()
    error = subject.program.problems.get(node.id, error_of(answer, node.id))
    return {
        "id": node.id,
        "kind": node.kind,
        "enabled": node.enabled,
        "caption": naming.caption(node),
        # As text: JavaScript would round a 64-bit number.
        "params": {name: _shown(value) for name, value in node.params.items()},
        "spec": spec_text(info.spec) if info else "",
        "call": _call(info, node.params.get("num_parallel_calls")) if info else "",
        "findings": _marks(findings, node.id),
        "error": words.capitalized(error),
        "note": subject.program.notes.get(node.id, ""),
        "offers": [
            [label, name, _shown(value)]
            for label, (name, value) in subject.program.offers.get(node.id, {}).items()
        ],
        "readings": other_readings(node, subject.access) if node == subject.pipeline.nodes[0] else [],
        "standIn": node.stand_in,
        "samples": samples.offered(subject.pipeline, subject.program, node, subject.access),
        "fits": {
            kind: fit for kind, stage in STAGES.items() if flow and (fit := stage.fits(flow)) is not None
        },
        "shared": len(ends) > 1 and all(node.id in subject.pipeline.ancestors(end) for end in ends),
        "inner": [
            _card(subject, answer, inner, findings)
            for inner in node.body or _second_chain(subject.pipeline, node)
        ],
    }


def _difference(found: sides.Difference | None) -> dict[str, Any] | None:
    if found is None:
        return None
    return {"sentence": found.sentence, "concern": found.concern, "mendable": bool(found.mend)}


def _script_cards(
    answer: Answer[Any], last: StageInfo, findings: Sequence[Finding], shown: set[str]
) -> list[Card]:
    """From the source down to `last`, along first inputs. Another input's stages go inside the join's card."""
    by_key = {stage.key: stage for stage in answer.stages}
    path = [last]
    while path[0].inputs and path[0].inputs[0] not in shown:
        path.insert(0, by_key[path[0].inputs[0]])
    shown.update(stage.key for stage in path)
    cards = []
    for info in (stage for stage in path if not stage.inside):
        others = [by_key[key] for key in info.inputs[1:] if key not in shown]
        inner = [card for other in others for card in _script_cards(answer, other, findings, shown)]
        inner += [
            _script_card(answer, stage, findings) | {"inner": []}
            for stage in path
            if stage.inside == info.key
        ]
        cards.append(_script_card(answer, info, findings) | {"inner": inner})
    return cards


def _script_card(answer: Answer[Any], info: StageInfo, findings: Sequence[Finding]) -> Card:
    known = catalogue().get(
        info.name, {"colour": stage_colour(info.name), "help": "", "example": "", "fields": []}
    )
    automatic = {"count": None if info.name == "repeat" else -1}
    settings = {
        name: automatic.get(name, "AUTOTUNE") if value == -1 else value for name, value in info.settings
    }
    fields = [field for field in known["fields"] if field["name"] in settings]
    values = [
        value
        for name, value in settings.items()
        if not isinstance(value, bool | None) and name != "num_parallel_calls"
    ]
    if settings.get("reshuffle_each_iteration") is False:
        values.append("once")
    error, subject = error_of(answer, info.key), answer.side.subject
    return {
        "id": info.key,
        "kind": info.name,
        "stage": known
        | {
            "fields": fields,
            "source": len(info.inputs) != 1 or bool(info.inside),
            "nested": info.name in ("interleave", "flat_map"),
            "family": "",
        },
        "enabled": True,
        "caption": info.function or ", ".join(f"{v:,}" if isinstance(v, int) else v for v in values),
        "line": verdict.where(info, str(subject.script.path) if isinstance(subject, ScriptSubject) else ""),
        "params": {name: _shown(value) for name, value in settings.items()},
        "spec": spec_text(info.spec),
        "call": _call(info, settings.get("num_parallel_calls")),
        "findings": _marks(findings, info.key),
        "error": words.capitalized(error),
    }


def _call(info: StageInfo, calls: object) -> str:
    """What it is in tf.data, as in ".map(), 4 parallel calls"."""
    methods = "".join(f".{method}()" for method in dict.fromkeys(info.methods))
    if calls:
        return f"{methods}, {calls} parallel {'call' if calls == 1 else 'calls'}"
    return f"{methods}, one call at a time" if info.parallelizable and "batch" not in info.name else methods


def error_of(answer: Answer[Any], stage: str) -> str:
    failure = answer.failure
    return (
        failure.message.partition(":\n")[0] if failure and failure.stage == stage else ""
    )  # without its list of files


def _marks(findings: Sequence[Finding], stage: str) -> list[dict[str, str]]:
    return [
        {
            "rule": f.rule,
            "severity": f.severity,
            "summary": words.capitalized(f.summary),
            "evidence": f.evidence,
        }
        for f in findings
        if f.stage == stage
    ]


def _second_chain(pipeline: Pipeline, node: Node) -> list[Node]:
    """The stages of a join's second input that its first does not also have."""
    first = pipeline.ancestors(*node.inputs[:1])
    return [other for end in node.inputs[1:] for other in pipeline.chain_to(end) if other.id not in first]


def _shown(value: object) -> bool | str:
    if isinstance(value, bool):
        return value
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return "" if value is None else str(value)


@cache
def catalogue() -> dict[str, Any]:
    return {
        kind: {
            "family": stage.family,
            "colour": stage_colour(kind),
            "help": stage.help(),
            "example": stage.example,
            "words": SEARCH_WORDS.get(kind, ""),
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
