"""Adding a card as a person does. It starts with values that suit what is above it, and val follows train.

Lessons, presets and the Doctor's fixes use `edits.add`, which does only what it is told.
"""

from collections.abc import Mapping
from dataclasses import replace

from tfdata_playground.access import Access
from tfdata_playground.changes import Set
from tfdata_playground.codegen.layout import Flow
from tfdata_playground.pipeline import edits, sides
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import MapStage
from tfdata_playground.stages.keras_layers import MixingLayer
from tfdata_playground.stages.order import Batch


def add_card(pipeline: Pipeline, kind: str, after: str, access: Access) -> Pipeline:
    """The card has the first of `edits.free_ids`."""
    flows, stage = generate(pipeline, access).flows, STAGES.get(kind)
    if stage and stage.forks and after == pipeline.chain()[-1].id:
        after = _place_for_split(pipeline.chain(), flows)
    is_series = any(node.kind == "windows" for node in pipeline.chain())
    if stage and stage.forks and is_series:  # its windows would overlap, wherever they were divided
        after = next(node for node in pipeline.chain() if node.kind == "windows").inputs[0]
        return edits.add(pipeline, kind, after, {"method": "by time"})
    flow, new = _flow_after(pipeline, after, flows), next(edits.free_ids(pipeline))
    pipeline = edits.add(pipeline, kind, after, stage.starting_params(flow) if stage else None, flow)
    assert stage is not None
    if stage.forks:
        for node in pipeline.chain():
            if node.definition.family == "augment":
                pipeline = edits.applied(pipeline, sides.following(pipeline, node.id))
    if issubclass(stage, MixingLayer) and flow.classes and flow.has("label"):
        pipeline = add_card(pipeline, "one_hot", after, access)
    return edits.applied(pipeline, sides.following(pipeline, new))


def with_followers(pipeline: Pipeline, change: Set, access: Access) -> tuple[Set, ...]:
    """The features and the label are the same on every side, and a split by class goes by that label."""
    node = next((node for node in pipeline.nodes if node.id == change.stage), None)
    if node is None or node.kind != "features":
        return (change,)
    followers = [twin.id for twin in sides.twins_of(pipeline, node.id)]
    for above in pipeline.chain_to(node.id) if change.name == "label" else ():
        flow = (
            generate(pipeline, access).flows.get(above.id)
            if above.params.get("method") == "by class"
            else None
        )
        if flow and isinstance(flow.layout, dict) and change.value in flow.layout:
            followers.append(above.id)
    return (change, *(replace(change, stage=stage) for stage in followers))


def _flow_after(pipeline: Pipeline, node_id: str, flows: Mapping[str, Flow]) -> Flow:
    return flows.get(pipeline.active(node_id), Flow())


def _place_for_split(chain: list[Node], flows: Mapping[str, Flow]) -> str:
    """At the end of labelled data it would leak, and val would be augmented. So it goes as high as it can."""
    place = len(chain) - 1
    while place > 0 and _works_on_either_side(chain[place]):
        above = flows.get(chain[place - 1].id)
        if (
            above
            and not any(part.name == "label" or part.one_hot for part in above.parts)
            and not above.has("mask", "mask path", "boxes")
        ):
            break
        place -= 1
    return chain[place].id


def _works_on_either_side(node: Node) -> bool:
    if node.kind == "shuffle":
        return bool(node.params["reshuffle_each_iteration"])
    plain = node.kind in ("cache", "prefetch", "repeat", "ignore_errors", "balance")
    return plain or not node.enabled or issubclass(node.definition, MapStage | Batch)
