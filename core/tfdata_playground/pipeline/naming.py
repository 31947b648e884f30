"""Stages as people refer to them: by number and name."""

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import Program
from tfdata_playground.results.failures import Failure


def caption(node: Node) -> str:
    try:
        return node.definition.parse(node.params).caption()
    except PlaygroundError:
        return ""


def summary(pipeline: Pipeline, output: str | None = None) -> str:
    return " → ".join(node.kind for node in pipeline.chain(output) if node.enabled)


def first_problem(program: Program) -> Failure | None:
    return next((Failure(message, node_id) for node_id, message in program.problems.items()), None)


def located(failure: Failure, pipeline: Pipeline, output: str | None = None) -> str:
    """As in "Stage 3, batch: the elements of a batch must share one shape"."""
    place = stage_place(failure.stage, pipeline, output)
    return f"{place}: {failure.message}" if place else words.capitalized(failure.message)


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
