"""The samples that a source which stands in for pasted code's data can be changed to."""

from tfdata_playground.access import Access
from tfdata_playground.changes import Scalar
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.pipeline.program import Program, generate

SAMPLES: dict[str, tuple[str, dict[str, Scalar]]] = {
    "Photos": ("sample", {"name": "crops"}),
    "Fashion-MNIST": ("sample", {"name": "fashion"}),
    "Sentences": ("table", {"path": "sample:sentences.tsv"}),
    "Penguins": ("table", {}),
    "Numbers": ("range", {"stop": 60}),
}


def with_sample(pipeline: Pipeline, node_id: str, name: str) -> Pipeline:
    kind, params = SAMPLES[name]
    return edits.change_source(
        pipeline, node_id, kind, params, f"The sample {name} takes the place of the code's data."
    )


def offered(pipeline: Pipeline, program: Program, node: Node, access: Access) -> list[str]:
    """The other samples, if the stages below can be written for them."""
    if not node.stand_in or node.inputs or node.definition.input_count or node.definition.inner:
        return []
    changed = {name: with_sample(pipeline, node.id, name) for name in SAMPLES}
    return [
        name
        for name, other in changed.items()
        if (other.node(node.id).kind, other.node(node.id).params) != (node.kind, node.params)
        and generate(other, access).problems.keys() <= program.problems.keys()
    ]
