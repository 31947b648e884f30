"""From the stages that were found to a document: which Datasets are its outputs, and what each stage is called."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from tfdata_playground.chain_code.graph import Draft, Graph
from tfdata_playground.chain_code.values import Data
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.splits import is_for_evaluation, is_for_training
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.typed_values import read_values

EXPRESSIONS = {
    "map": ("expression",),
    "filter": ("expression",),
    "take_while": ("expression",),
    "each_slice": ("expression",),
    "each_repeat": ("value", "count"),
    "each_range": ("start", "stop"),
}
LONGEST_NAME = 28


def train_first(names: list[str]) -> list[str]:
    """The pages take the first output for the one that is trained on."""
    return sorted(names, key=lambda name: not is_for_training(name))


def outputs(graph: Graph) -> dict[str, Data]:
    """Those in a dict, those that the code looks at, and those that nothing comes from but a look with `take`."""
    every = [Data(number) for number in range(len(graph.drafts))]
    main = [data for data in every if not STAGES[graph.source_of(data).kind].inner]
    read = {source for data in main for source in graph[data].inputs}
    peeks = {data for data in graph.shown if graph[data].kind == "take" and data not in graph.names}
    kept = {*graph.names, *(data for _, data in graph.keyed), *graph.shown} - graph.unused
    above = [
        source
        for data in kept
        for source in graph[data].inputs
        if data not in peeks or source not in graph.names
    ]
    continued = _ancestors(graph, above)
    last = {data for data in main if data not in read or (data in graph.names and data not in continued)}
    wanted = [data for data in main if data in graph.shown or data in last - graph.unused]
    if not wanted and not graph.keyed:
        wanted = [data for data in main if data not in read]
    found: dict[str, Data] = {}
    for key, data in graph.keyed:
        if data in main and data not in graph.unused:
            found[_free(key, found)] = data
    others: dict[str, Data] = {}
    seen = {_signature(graph, data) for data in found.values()}
    for data in wanted:
        signature = _signature(graph, data)
        if data not in found.values() and (signature not in seen or data in graph.names):
            others[_free(_name(graph, data), found | others)] = data
        seen.add(signature)
    return found | {name: others[name] for name in train_first(list(others))}


def _ancestors(graph: Graph, ends: list[Data]) -> set[Data]:
    found, waiting = set(), list(ends)
    while waiting:
        if (data := waiting.pop()) not in found:
            found.add(data)
            waiting += graph[data].inputs
    return found


def _signature(graph: Graph, data: Data) -> str:
    """The same for what a loop makes again."""
    drafts = [graph[each] for each in graph.upwards(data)]
    return repr(
        [(d.kind, d.params, d.line, d.inputs[1:], [graph[inner].params for inner in d.body]) for d in drafts]
    )


def _name(graph: Graph, data: Data) -> str:
    if data in graph.names:
        return graph.names[data]
    base = next((graph.names[each] for each in graph.upwards(data) if each in graph.names), "ds")
    kind = graph[data].kind
    return (
        f"{base} {graph[data].turn}"
        if graph[data].turn
        else f"{base}_{kind}"
        if base != "ds" or graph.names
        else base
    )


def _free(wanted: str, taken: dict[str, Data]) -> str:
    name = re.sub(r"[^a-z0-9_]+", "_", wanted.lower().strip())
    name = name if re.match("[a-z]", name) else f"ds_{name.lstrip('_')}"
    numbered = (f"{name[:LONGEST_NAME]}_{number}" for number in count(2))
    return name[:32] if name[:32] not in taken else next(each for each in numbered if each not in taken)


def same_settings(draft: Draft, node: Node) -> bool:
    """Expressions and values may be spelt in another way."""

    def meaning(name: str, value: Any) -> Any:
        try:
            if name in EXPRESSIONS.get(node.kind, ()) and draft.given and isinstance(value, str):
                return translate(value, draft.given.layout).source
            if name == "values" and node.kind != "generator" and isinstance(value, str):
                return repr(read_values(value)[0])
        except PlaygroundError:
            pass
        return value

    return draft.kind == node.kind and all(
        value == node.params[name] or meaning(name, value) == meaning(name, node.params[name])
        for name, value in draft.params.items()
    )


def document(
    graph: Graph, ends: dict[str, Data], current: Pipeline | None
) -> tuple[Pipeline, dict[str, int]]:
    """With the line of each node. A stage that `current` has keeps its id, its spelling and its stand-in."""
    order = _in_order(graph, list(ends.values()))
    unmatched = list(current.walk()) if current else []
    matches: dict[Data, Node] = {}
    same: set[Data] = set()
    for exact in (True, False):
        for data in (each for each in order if each not in matches):
            fitting = (
                n
                for n in unmatched
                if (same_settings(graph[data], n) if exact else n.kind == graph[data].kind)
            )
            if node := next(fitting, None):
                matches[data] = node
                unmatched.remove(node)
                same.update([data] if exact else [])
    taken = {node.id for node in matches.values()}
    free: Iterator[str] = (name for number in count(1) if (name := f"s{number}") not in taken)
    ids = {data: matches[data].id if data in matches else next(free) for data in order}

    def as_data(data: Data, nested: bool = False) -> dict[str, Any]:
        draft, old = graph[data], matches[data] if data in same else None
        return {
            "id": ids[data],
            "kind": draft.kind,
            "params": old.params if old else draft.params,
            "inputs": [] if nested else [ids[source] for source in draft.inputs],
            "enabled": draft.enabled,
            "body": [as_data(inner, nested=True) for inner in draft.body],
            "stand_in": draft.stand_in or (old.stand_in if old else ""),
        }

    inside = {inner for data in order for inner in graph[data].body}
    pipeline = Pipeline.from_data(
        {
            "nodes": [as_data(data) for data in order if data not in inside],
            "outputs": {name: ids[data] for name, data in ends.items()},
            "alone": [name for name in list(ends)[1:] if _stands_alone(name, current)],
            "optimize": bool(current and current.optimize),
        }
    )
    return pipeline, {ids[data]: graph[data].line for data in order}


def _stands_alone(name: str, current: Pipeline | None) -> bool:
    if current and name in list(current.outputs)[1:]:
        return name in current.alone
    return "_take" in name or not is_for_evaluation(name)


def _in_order(graph: Graph, ends: list[Data]) -> list[Data]:
    """As a document lists them: each after its inputs, and followed by its nested chain."""
    order: dict[Data, None] = {}

    def nested(data: Data) -> None:
        order[data] = None
        for inner in graph[data].body:
            nested(inner)

    waiting = ends[::-1]
    while waiting:
        missing = [source for source in graph[waiting[-1]].inputs if source not in order]
        if missing:
            waiting.append(missing[0])
        else:
            nested(waiting.pop())
    return list(order)
