"""Edits to a document. Each returns a new, valid document and leaves the ids of other nodes alone."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any

from pydantic import ValidationError

from tfdata_playground.changes import Change, Insert, Move, Place, Remove, Scalar, Set
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline, first_problem
from tfdata_playground.stages import STAGES


def trains_only(node: Node) -> bool:
    """Whether it is left off the val side of a new split."""
    return node.kind in ("shuffle", "repeat", "balance") or node.definition.family == "augment"


def add(
    pipeline: Pipeline,
    kind: str,
    after: str,
    params: dict[str, Scalar] | None = None,
    flow: Flow | None = None,
) -> Pipeline:
    """Insert a new stage. Whatever read `after` now reads it. `flow`, if known, shapes a nested chain."""
    stage = STAGES.get(kind)
    if stage is None or stage.input_count == 0:
        raise PlaygroundError(f"{kind!r} is not a stage that can follow another.")
    if (stage.forks or stage.input_count > 1) and _is_nested(pipeline, after):
        raise PlaygroundError(f"A nested chain cannot hold {kind}.")
    ids = free_ids(pipeline)
    new = Node.model_construct(
        id=next(ids),
        kind=kind,
        params={**stage.defaults(), **_unused_seed(pipeline, kind), **(params or {})},
        body=tuple(Node(id=next(ids), kind=k, params=p) for k, p in stage.starting_body(flow or Flow())),
    )
    if stage.forks:
        return _fork(pipeline, new, after, ids)
    if stage.input_count > 1:
        model = pipeline.chain_to(after) if stage.copies_chain else [Node(id="new", kind="range")]
        second = copies(model, None, ids)
        pipeline = pipeline.model_copy(update={"nodes": (*pipeline.nodes, *second)})
        return _insert(pipeline, new.model_copy(update={"inputs": (after, second[-1].id)}), after)
    return _insert(pipeline, new, after)


def remove(pipeline: Pipeline, node_id: str) -> Pipeline:
    """A join takes its second chain with it, and a split its other side."""
    if twins := _twins(pipeline, node_id)[1:]:
        kept = {
            name: end for name, end in pipeline.outputs.items() if twins[0].id not in pipeline.ancestors(end)
        }
        outputs = {"ds": next(iter(kept.values()))} if len(kept) == 1 else kept
        pipeline = pipeline.model_copy(update={"outputs": outputs})
    return checked(_without(pipeline, node_id))


def move(pipeline: Pipeline, node_id: str, after: str) -> Pipeline:
    if pipeline.node(node_id).definition.forks:
        raise PlaygroundError("A split stays in place. Move the other stages across it instead.")
    if node_id == after:
        return pipeline
    node = pipeline.node(node_id)
    moved = _insert(_without(pipeline, node_id), node, after)
    for output in pipeline.outputs:
        before = {other.id: other for other in pipeline.chain(output)}
        if node_id not in before and node_id in (other.id for other in moved.chain(output)):
            # It has crossed a split, and now does the work of the other side's copy.
            shared = pipeline.ancestors(node_id)
            own = (
                other for other in before.values() if other.id not in shared and not other.definition.forks
            )
            copy = next(
                (other for other in own if (other.kind, other.params) == (node.kind, node.params)), None
            )
            moved = _without(moved, copy.id) if copy else moved
    return moved


def update(pipeline: Pipeline, node_id: str, **params: Scalar) -> Pipeline:
    for node in _twins(pipeline, node_id):
        pipeline = _changed(pipeline, node.id, params={**node.params, **params}, stand_in="")
    return pipeline


def switch(pipeline: Pipeline, node_id: str, enabled: bool) -> Pipeline:
    for node in _twins(pipeline, node_id):
        pipeline = _changed(pipeline, node.id, enabled=enabled)
    return pipeline


def change_source(
    pipeline: Pipeline, node_id: str, kind: str, params: dict[str, Scalar] | None = None, stand_in: str = ""
) -> Pipeline:
    return _changed(pipeline, node_id, kind=kind, params=params or {}, stand_in=stand_in)


def free_ids(pipeline: Pipeline) -> Iterator[str]:
    """The first is the id that the next stage added will have."""
    taken = {node.id for node in pipeline.walk()}
    return (name for number in count(len(taken) + 1) if (name := f"s{number}") not in taken)


def _unused_seed(pipeline: Pipeline, kind: str) -> dict[str, Scalar]:
    """Two stages with one seed would make the same draws: the brightest image would be the sharpest too."""
    default = STAGES[kind].defaults().get("seed")
    taken = {node.params.get("seed") for node in pipeline.walk()}
    return {} if default is None else {"seed": next(seed for seed in count(default) if seed not in taken)}


def _is_nested(pipeline: Pipeline, node_id: str) -> bool:
    return pipeline.node(node_id) not in pipeline.nodes


def _twins(pipeline: Pipeline, node_id: str) -> list[Node]:
    """The node and, for a split, its other side: the two are edited as one."""
    node = pipeline.node(node_id)
    same = (other for other in pipeline.nodes if (other.kind, other.inputs) == (node.kind, node.inputs))
    return [node, *(other for other in same if node.definition.forks and other.id != node_id)]


def _fork(pipeline: Pipeline, split: Node, after: str, ids: Iterator[str]) -> Pipeline:
    chain = pipeline.chain()
    if any(node.definition.forks for node in pipeline.nodes) or pipeline.node(after) not in chain:
        raise PlaygroundError("A chain can be split once, on its main line.")
    _, *others = pipeline.outputs
    if held_out := [name for name in others if not name.startswith("test")]:
        raise PlaygroundError(f"This chain has a side to validate on already: {held_out[0]}.")
    below = chain[chain.index(pipeline.node(after)) + 1 :]
    shared = [node for node in below if not trains_only(node)]
    val = copies([split.model_copy(update={"params": {**split.params, "side": "val"}}), *shared], after, ids)
    train = _insert(pipeline, split, after)
    outputs = {"train": next(iter(train.outputs.values())), "val": val[-1].id}
    outputs |= {name: train.outputs[name] for name in others}
    return checked(train.model_copy(update={"nodes": (*train.nodes, *val), "outputs": outputs}))


def copies(chain: Iterable[Node], after: str | None, ids: Iterator[str]) -> list[Node]:
    """The chain again under new ids, reading `after` if it does not begin with a source."""

    def renamed(node: Node) -> Node:
        return node.model_copy(update={"id": next(ids), "body": tuple(map(renamed, node.body))})

    copies: list[Node] = []
    for node in chain:
        copies.append(renamed(node).model_copy(update={"inputs": (after, *node.inputs[1:]) if after else ()}))
        after = copies[-1].id
    return copies


def _changed(pipeline: Pipeline, node_id: str, **changes: Any) -> Pipeline:
    changed = pipeline.node(node_id).model_copy(update=changes)
    nodes = _rewritten(pipeline.nodes, lambda node: [changed if node.id == node_id else node])
    return checked(pipeline.model_copy(update={"nodes": nodes}))


def _without(pipeline: Pipeline, node_id: str) -> Pipeline:
    node = pipeline.node(node_id)
    if node.definition.input_count == 0:
        raise PlaygroundError("A chain needs its source. Change the source instead of removing it.")
    nodes = _rewritten(pipeline.nodes, lambda other: [] if other.id == node_id else [other])
    pipeline = pipeline.model_copy(update={"nodes": nodes})
    return _rewired(pipeline, node_id, node.inputs[0]) if node.inputs else pipeline


def _insert(pipeline: Pipeline, new: Node, after: str) -> Pipeline:
    new = new.model_copy(update={"inputs": () if _is_nested(pipeline, after) else (after, *new.inputs[1:])})
    pipeline = _rewired(pipeline, after, new.id)
    nodes = _rewritten(pipeline.nodes, lambda node: [node, new] if node.id == after else [node])
    return checked(pipeline.model_copy(update={"nodes": nodes}))


def _rewritten(nodes: Iterable[Node], rewrite: Callable[[Node], list[Node]]) -> tuple[Node, ...]:
    """Replace each node, nested ones too, by what `rewrite` makes of it."""
    with_bodies = (node.model_copy(update={"body": _rewritten(node.body, rewrite)}) for node in nodes)
    return tuple(result for node in with_bodies for result in rewrite(node))


def _rewired(pipeline: Pipeline, old: str, new: str) -> Pipeline:
    def swap(node_id: str) -> str:
        return new if node_id == old else node_id

    nodes = tuple(
        node.model_copy(update={"inputs": tuple(map(swap, node.inputs))}) for node in pipeline.nodes
    )
    outputs = {name: swap(node_id) for name, node_id in pipeline.outputs.items()}
    return pipeline.model_copy(update={"nodes": nodes, "outputs": outputs})


def checked(pipeline: Pipeline) -> Pipeline:
    """List each node after its inputs, drop those that lead to no output, and validate."""
    unlisted, nodes = {node.id: node for node in pipeline.nodes}, []

    def visit(node_id: str) -> None:
        if node := unlisted.pop(node_id, None):
            for source in node.inputs:
                visit(source)
            nodes.append(node)

    for end in pipeline.outputs.values():
        visit(end)
    try:
        return Pipeline.model_validate(pipeline.model_copy(update={"nodes": tuple(nodes)}).model_dump())
    except ValidationError as error:
        raise PlaygroundError(f"That edit is not possible: {first_problem(error)}.") from None


def applied(pipeline: Pipeline, changes: tuple[Change, ...]) -> Pipeline:
    for change in changes:
        match change:
            case Move(stage, to):
                pipeline = move(pipeline, stage, _after(pipeline, to))
            case Remove(stage):
                pipeline = remove(pipeline, stage)
            case Set(stage, name, value):
                pipeline = update(pipeline, stage, **{name: value})
            case Insert(kind, at, params):
                pipeline = add(pipeline, kind, _after(pipeline, at), dict(params))
            case _:
                raise PlaygroundError("Only a script can be changed in that way.")
    return pipeline


def _after(pipeline: Pipeline, place: Place) -> str:
    inputs = pipeline.node(place.stage).inputs if place.before else (place.stage,)
    if not inputs:
        raise PlaygroundError("Nothing can come before a source.")
    return inputs[0]
