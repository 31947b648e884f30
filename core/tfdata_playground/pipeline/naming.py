"""Stages as people refer to them: by number and name."""

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline


def caption(node: Node) -> str:
    try:
        return node.definition.parse(node.params).caption()
    except PlaygroundError:
        return ""


def summary(pipeline: Pipeline, output: str | None = None) -> str:
    return " → ".join(node.kind for node in pipeline.chain(output) if node.enabled)


def stage_place(stage: str | None, pipeline: Pipeline, output: str | None = None) -> str:
    """As in "Stage 3, batch". Empty if there is no such stage."""
    for name in dict.fromkeys([pipeline.output(output), *pipeline.outputs]):
        side = "" if name == pipeline.output(output) else f" of {name}"
        for number, node in enumerate(pipeline.chain(name), 1):
            if node.id == stage:
                return f"Stage {number}{side}, {node.kind}"
            second = pipeline.ancestors(*node.inputs[1:])
            within = [
                inner for other in pipeline.nodes if other.id in {node.id, *second} for inner in other.walk()
            ]
            if found := next((inner for inner in within if inner.id == stage), None):
                return f"Inside stage {number}{side}, {found.kind}"
    return ""
