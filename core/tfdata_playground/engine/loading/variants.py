"""A request's pipeline with changes made to it."""

from tfdata_playground.access import Access
from tfdata_playground.changes import Change
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.loading.loader import Purpose, load
from tfdata_playground.engine.ops.nests import opened
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.targets import Generated, Target, first_problem
from tfdata_playground.engine.replay.rearrange import rearranged
from tfdata_playground.errors import Misfit
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.program import generate


def changed(
    chain: Chain,
    targets: tuple[Target, ...],
    document: tuple[str, Access] | None,
    purpose: Purpose,
    changes: tuple[Change, ...],
) -> Chain:
    """A document is changed as a click would change it, and its code is written and run anew."""
    chain.reset()
    if document is None:
        result = rearranged(chain.closed, changes, purpose.scratch)
        return result if chain.closed is chain else opened(result)
    pipeline = applied(Pipeline.from_json(document[0]), changes)
    program = generate(pipeline, document[1])
    outputs = [target.output for target in targets if isinstance(target, Generated)]
    loaded = load([Generated.of(pipeline, program, output) for output in outputs], purpose)
    if (failure := first_problem(program) or loaded.failure) or loaded.chain is None:
        failure = failure or Failure("the changed chain has no stage that can run.")
        raise Misfit(failure.message, failure.stage)
    return loaded.chain
