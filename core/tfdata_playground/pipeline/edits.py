"""Edits to a document. Each returns a new, valid document and leaves the ids of other nodes alone."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from pydantic import ValidationError

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline, Scalar, first_problem
from tfdata_playground.stages import STAGES


def add(pipeline: Pipeline, kind: str, after: str, params: dict[str, Scalar] | None = None) -> Pipeline:
    """Insert a new stage. Whatever read `after` now reads it."""
    if kind not in STAGES or STAGES[kind].input_count == 0:
        raise PlaygroundError(f"{kind!r} is not a stage that can follow another.")
    params = {**STAGES[kind].defaults(), **_unused_seed(pipeline, kind), **(params or {})}
    return _insert(pipeline, Node(id=free_id(pipeline), kind=kind, params=params), after)


def remove(pipeline: Pipeline, node_id: str) -> Pipeline:
    node = pipeline.node(node_id)
    if node.definition.input_count == 0:
        raise PlaygroundError("A chain needs its source. Change the source instead of removing it.")
    nodes = _rewritten(pipeline.nodes, lambda other: [] if other.id == node_id else [other])
    if not node.inputs:
        return _checked(pipeline, nodes, pipeline.outputs)
    return _checked(pipeline, *_rewired(nodes, pipeline.outputs, node_id, node.inputs[0]))


def move(pipeline: Pipeline, node_id: str, after: str) -> Pipeline:
    if node_id == after:
        return pipeline
    return _insert(remove(pipeline, node_id), pipeline.node(node_id), after)


def update(pipeline: Pipeline, node_id: str, **params: Scalar) -> Pipeline:
    return _changed(pipeline, node_id, params={**pipeline.node(node_id).params, **params})


def switch(pipeline: Pipeline, node_id: str, enabled: bool) -> Pipeline:
    return _changed(pipeline, node_id, enabled=enabled)


def change_source(pipeline: Pipeline, node_id: str, kind: str) -> Pipeline:
    return _changed(pipeline, node_id, kind=kind, params={})


def free_id(pipeline: Pipeline) -> str:
    taken = {node.id for node in pipeline.walk()}
    return next(name for number in count(len(taken) + 1) if (name := f"s{number}") not in taken)


def _unused_seed(pipeline: Pipeline, kind: str) -> dict[str, Scalar]:
    """Two stages with one seed would make the same draws: the brightest image would be the sharpest too."""
    default = STAGES[kind].defaults().get("seed")
    taken = {node.params.get("seed") for node in pipeline.walk()}
    return {} if default is None else {"seed": next(seed for seed in count(default) if seed not in taken)}


def _changed(pipeline: Pipeline, node_id: str, **changes: Any) -> Pipeline:
    changed = pipeline.node(node_id).model_copy(update=changes)
    nodes = _rewritten(pipeline.nodes, lambda node: [changed if node.id == node_id else node])
    return _checked(pipeline, nodes, pipeline.outputs)


def _insert(pipeline: Pipeline, new: Node, after: str) -> Pipeline:
    nested = pipeline.node(after) not in pipeline.nodes
    new = new.model_copy(update={"inputs": () if nested else (after, *new.inputs[1:])})
    nodes, outputs = _rewired(pipeline.nodes, pipeline.outputs, after, new.id)
    return _checked(pipeline, _rewritten(nodes, lambda n: [n, new] if n.id == after else [n]), outputs)


def _rewritten(nodes: Iterable[Node], rewrite: Callable[[Node], list[Node]]) -> tuple[Node, ...]:
    """Replace each node, nested ones too, by what `rewrite` makes of it."""
    with_bodies = (node.model_copy(update={"body": _rewritten(node.body, rewrite)}) for node in nodes)
    return tuple(result for node in with_bodies for result in rewrite(node))


def _rewired(
    nodes: Iterable[Node], outputs: dict[str, str], old: str, new: str
) -> tuple[tuple[Node, ...], dict[str, str]]:
    def swap(node_id: str) -> str:
        return new if node_id == old else node_id

    return (
        tuple(node.model_copy(update={"inputs": tuple(map(swap, node.inputs))}) for node in nodes),
        {name: swap(node_id) for name, node_id in outputs.items()},
    )


def _checked(pipeline: Pipeline, nodes: tuple[Node, ...], outputs: dict[str, str]) -> Pipeline:
    try:
        return Pipeline.model_validate(
            pipeline.model_copy(update={"nodes": nodes, "outputs": outputs}).model_dump()
        )
    except ValidationError as error:
        raise PlaygroundError(f"That edit is not possible: {first_problem(error)}.") from None
