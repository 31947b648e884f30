"""The chains that a lesson's scene can become on a playable page: other orders, or a few edits to choose from."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.changes import Change, Move, Place, Set, insert
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.lesson_file import Scene
from tfdata_playground.pipeline import edits, naming
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.playable.states import ControlSpec, Position
from tfdata_playground.views.orders.moves import moves_between, permuted, swapped_pairs
from tfdata_playground.views.orders.request import Keys, Link

MOVED, MOST_MOVED, WRONG_EDITS = 3, 4, 3
TELLING = ("cache", "shuffle", "augment", "repeat", "batch", "padded_batch", "shard", "filter")
"""The kinds and families whose place is most worth trying, in that order."""


@dataclass(frozen=True)
class Variants:
    chains: Sequence[tuple[Position, Pipeline]]
    """The scene's own comes first."""
    movable: Keys = ()
    controls: Sequence[ControlSpec] = ()


def moves_stages(scene: Scene) -> bool:
    """Whether a task's solution has the stages that it keeps in another order."""
    nodes = _nodes(scene, scene.workspace.pipeline)
    kept = [
        twin for twin, _ in _matched(nodes, _nodes(scene, scene.solved or scene.workspace.pipeline)) if twin
    ]
    return len(kept) == len(nodes) and kept != nodes


def dragged(scene: Scene) -> Variants:
    """The orders of a few stages. For a task they are those that its solution moves, also in their places there."""
    pipeline, nodes = scene.workspace.pipeline, _nodes(scene, scene.workspace.pipeline)
    own = wanted = tuple(node.id for node in nodes)
    if scene.solved:
        solved = [twin.id for twin, _ in _matched(nodes, _nodes(scene, scene.solved)) if twin]
        wanted = tuple(solved) if len(solved) == len(own) else own
    links = _links(nodes)
    moved = {move.stage for move in moves_between(own, wanted, links)}
    passed = {key for pair in swapped_pairs(own, wanted) for key in pair}
    free = [node for node, link in zip(nodes, links, strict=True) if link.movable]
    free.sort(key=lambda node: (node.id not in moved, node.id not in passed, _rank(node)))
    movable = tuple(node.id for node in free[: min(MOST_MOVED, max(MOVED, len(moved) + 1))])
    if (
        scene.page == "Images" and not scene.task
    ):  # pictures take room, so only the two that matter to them move
        shown = sorted(free, key=lambda node: (node.definition.family != "augment", _rank(node)))
        movable = tuple(node.id for node in shown[:2])
    return in_orders(pipeline, own, [*permuted(wanted, movable), *permuted(own, movable)], links, movable)


def in_orders(
    pipeline: Pipeline, own: Keys, orders: Sequence[Keys], links: Sequence[Link], movable: Keys
) -> Variants:
    chains: list[tuple[Position, Pipeline]] = []
    for order in dict.fromkeys([own, *orders]):
        with contextlib.suppress(PlaygroundError):
            moves = moves_between(own, order, links)
            chains.append(({"order": ",".join(order)}, edits.applied(pipeline, moves) if moves else pipeline))
    return Variants(chains, movable if len(chains) > 1 else ())


def chosen(scene: Scene) -> Variants:
    """A task's solution among a few other edits. Each is judged by running it, so more than one may be right."""
    pipeline, nodes = scene.workspace.pipeline, _nodes(scene, scene.workspace.pipeline)
    assert scene.solved is not None
    edited = {_described(nodes, _nodes(scene, scene.solved)) or "Change the other output": scene.solved}
    for change in _other_edits(nodes, _nodes(scene, scene.solved)):
        with contextlib.suppress(PlaygroundError):
            other = edits.applied(pipeline, (change,))
            if len(edited) <= WRONG_EDITS and (label := _described(nodes, _nodes(scene, other))):
                edited.setdefault(label, other)
    options = {"As it is": pipeline, **dict(sorted(edited.items()))}
    control = {
        "key": "edit",
        "kind": "buttons",
        "label": "Try an edit",
        "labelled": True,
        "options": list(enumerate(options)),
    }
    return Variants([({"edit": number}, each) for number, each in enumerate(options.values())], (), [control])


def _nodes(scene: Scene, pipeline: Pipeline) -> list[Node]:
    return [node for node in pipeline.chain(scene.workspace.view.output) if node.enabled]


def _links(nodes: Sequence[Node]) -> list[Link]:
    return [
        Link(node.id, node.kind, node.kind, node.id, len(node.inputs) == 1 and not node.definition.forks)
        for node in nodes
    ]


def _rank(node: Node) -> int:
    places = (place for place, name in enumerate(TELLING) if name in (node.kind, node.definition.family))
    return next(places, len(TELLING))


def _matched(before: Sequence[Node], after: Sequence[Node]) -> list[tuple[Node | None, Node]]:
    """Each of `after`, with the stage that it was."""
    left, pairs = list(before), []
    for node in after:
        twin = next((each for each in left if each.kind == node.kind), None)
        left = [each for each in left if each is not twin]
        pairs.append((twin, node))
    return pairs


def _settings(before: Sequence[Node], after: Sequence[Node]) -> Iterator[tuple[Node, Set]]:
    for twin, node in _matched(before, after):
        for name, value in node.params.items():
            if twin and twin.params.get(name) != value:
                yield twin, Set(twin.id, name, value)


def _described(before: Sequence[Node], after: Sequence[Node]) -> str:
    pairs, kinds = _matched(before, after), {node.id: node.kind for node in before}
    kept = tuple(twin.id for twin, _ in pairs if twin)
    moves = moves_between(tuple(key for key in kinds if key in kept), kept, _links(before))
    parts = [f"remove {kind}" for key, kind in kinds.items() if key not in kept]
    parts += [f"move {kinds[move.stage]} below {kinds[move.to.stage]}" for move in moves]
    parts += [
        f"set {change.name} of {node.kind} to {words.shorten(str(change.value), 160)}"
        for node, change in _settings(before, after)
    ]
    parts += [
        f"add {f'{node.kind} {naming.caption(node)}'.strip()} below {above.kind}"
        for above, (twin, node) in zip(after, pairs[1:], strict=False)
        if twin is None
    ]
    return words.capitalized("; ".join(parts))


def _other_edits(nodes: Sequence[Node], solved: Sequence[Node]) -> Iterator[Change]:
    """The likeliest first: a part of the solution, a smaller step towards it, and what people often try."""
    for node, change in _settings(nodes, solved):
        yield change
        old, new = node.params[change.name] or 1, change.value
        if type(old) is int and type(new) is int and min(old, new) > 0:
            yield Set(change.stage, change.name, round(math.sqrt(old * new)))
    kinds, last = {node.kind for node in nodes}, nodes[-1]
    yield from (
        Set(node.id, "batch_size", 2 * size)
        for node in nodes
        if type(size := node.params.get("batch_size")) is int
    )
    if len(nodes) > 2:
        yield Move(last.id, Place(nodes[-3].id))
    yield from (
        insert(kind, Place(last.id)) for kind in ("prefetch", "cache", "shuffle") if kind not in kinds
    )
