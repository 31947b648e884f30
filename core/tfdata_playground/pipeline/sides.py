"""Train and val side by side: where they differ, and making val follow train."""

from dataclasses import dataclass

from tfdata_playground.changes import Change, Place, Set, insert
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits, naming
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.splits import TRAINING
from tfdata_playground.stages.augment import Augmentation
from tfdata_playground.stages.base import Card, MapStage

OWN_SETTINGS = {"seed", "name", *MapStage.model_fields}
"""These change no value, or must differ."""
HARMLESS_FAMILIES = ("order", "speed", "augment")
"""In these the two sides often differ on purpose."""


@dataclass(frozen=True)
class Difference:
    sentence: str
    concern: bool = False
    """The model would get other data from val than it was trained on."""
    mend: tuple[Change, ...] = ()
    """What makes val follow train."""


def differences(pipeline: Pipeline) -> dict[str, Difference]:
    """By node. With more than two outputs, a train stage has its first difference."""
    found: dict[str, Difference] = {}
    train = pipeline.output()
    for val in _evaluation_outputs(pipeline):
        twins = _twins(pipeline, val)
        for node in _own(pipeline, train, val):
            twin, mend = twins.get(node.id), _following(pipeline, node, val)
            if twin is None and not mend:
                found.setdefault(node.id, Difference(f"only on {train}"))
            elif twin is None:
                concern = node.definition.family != "speed" and node.kind != "take"
                found.setdefault(node.id, Difference(f"not on {val}", concern, mend))
            elif mend:
                concern = twin.definition.family not in HARMLESS_FAMILIES
                found.setdefault(node.id, Difference(f"{val} has {_settings(twin, node)}", concern, mend))
                found[twin.id] = Difference(f"{train} has {_settings(node, twin)}", concern, mend)
        for node in _own(pipeline, val, train):
            if node not in twins.values():
                concern = node.definition.family not in ("order", "speed")
                found[node.id] = Difference(f"only on {val}", concern)
    return found


def following(pipeline: Pipeline, node_id: str) -> tuple[Change, ...]:
    """The changes that give each evaluation output what it needs for this train stage."""
    node, train = pipeline.node(node_id), pipeline.output()
    outputs = [val for val in _evaluation_outputs(pipeline) if node in _own(pipeline, train, val)]
    return tuple(change for val in outputs for change in _following(pipeline, node, val))


def twins_of(pipeline: Pipeline, node_id: str) -> list[Node]:
    """A train stage's like on each evaluation output."""
    found = (_twins(pipeline, val).get(node_id) for val in _evaluation_outputs(pipeline))
    return list(filter(None, found))


def skipping_errors(pipeline: Pipeline, node_id: str) -> tuple[Change, ...]:
    """The changes that drop what fails in this stage, and in its like on the other outputs."""
    failing = pipeline.node(node_id)
    guarded = {node.inputs[0] for node in pipeline.nodes if node.kind == "ignore_errors" and node.enabled}
    twins = (node for node in pipeline.nodes if node.kind == failing.kind and node.id not in guarded)
    return tuple(
        insert("ignore_errors", Place(each)) for each in dict.fromkeys([node_id, *(n.id for n in twins)])
    )


def for_validation(node: Node) -> Card | None:
    """What val needs in place of a train stage."""
    if not edits.trains_only(node):
        return node.kind, node.params
    try:
        stage = node.definition.parse(node.params)
    except PlaygroundError:
        return None
    return stage.for_validation() if isinstance(stage, Augmentation) else None


def _evaluation_outputs(pipeline: Pipeline) -> list[str]:
    first, *others = pipeline.together()
    return others if first in TRAINING else []


def _own(pipeline: Pipeline, output: str, other: str) -> list[Node]:
    """The stages of an output, below its source or its split, that the other does not share."""
    shared = pipeline.ancestors(pipeline.outputs[other])
    return [
        node for node in pipeline.chain(output) if node.id not in shared and node.enabled and _is_stage(node)
    ]


def _is_stage(node: Node) -> bool:
    return (
        node.definition.input_count > 0 and not node.definition.forks and node.kind not in ("skip", "shard")
    )


def _twins(pipeline: Pipeline, val: str) -> dict[str, Node]:
    """For each train stage, val's stage of the same kind, or the one that stands in for it."""
    train, twins = pipeline.output(), dict[str, Node]()
    unpaired = _own(pipeline, val, train)
    for standing_in in (False, True):
        for node in _own(pipeline, train, val):
            kind = (for_validation(node) or ("",))[0] if standing_in else node.kind
            twin = next((other for other in unpaired if other.kind == kind), None)
            if twin and node.id not in twins:
                twins[node.id] = twin
                unpaired.remove(twin)
    return twins


def _following(pipeline: Pipeline, node: Node, val: str) -> tuple[Change, ...]:
    twins = _twins(pipeline, val)
    twin = twins.get(node.id)
    wanted = (node.kind, node.params) if twin and twin.kind == node.kind else for_validation(node)
    if wanted is None:
        return ()
    kind, params = wanted
    if twin:
        differing = (
            name for name in params if name not in OWN_SETTINGS and twin.params[name] != params[name]
        )
        return tuple(Set(twin.id, name, params[name]) for name in differing)
    if node.body or len(node.inputs) > 1:
        return ()
    train_chain, val_chain = pipeline.chain(), pipeline.chain(val)
    earlier = [twins[other.id] for other in train_chain[: train_chain.index(node)] if other.id in twins]
    start = next((other for other in val_chain if other not in train_chain), None)
    if start is None:
        return ()
    return (insert(kind, Place((earlier[-1] if earlier else start).id), **params),)


def _settings(node: Node, other: Node) -> str:
    if node.kind != other.kind:
        return f"{node.kind} {naming.caption(node)}"
    if naming.caption(node) != naming.caption(other):
        return naming.caption(node) or "the default"
    names = (
        name for name in node.params if name not in OWN_SETTINGS and node.params[name] != other.params[name]
    )
    return ", ".join(f"{name} {node.params[name]}" for name in names)
