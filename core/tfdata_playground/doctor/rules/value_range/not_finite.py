"""A map that turns finite numbers into NaN or infinity."""

import numpy as np

from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import on_path
from tfdata_playground.doctor.rule import Found, Lab
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op

EXAMPLES_SAMPLED = 64
"""More than for a wrong scale, because a division by zero may hit only a few examples."""


def not_finite(lab: Lab, output: str, end: Op) -> Found | None:
    bad, total = _count_not_finite(lab, end)
    if not bad:
        return None
    op = next((op for op in on_path(end, Kind.MAP) if _gives_not_finite(lab, op)), None)
    if op is None:
        return None
    # A map that parses strings may only be reading a NaN that the data holds.
    parses = any(info.dtype == "string" for info in lab.elements.tensors(op.inputs[0]))
    if parses or _gives_not_finite(lab, op.inputs[0]):
        return None
    return Found(
        output,
        op,
        f"{bad} of {total} examples hold NaN or infinity, which they did not before this map.",
        exhibits.counts("Examples", ("with NaN or infinity", bad), ("without", total - bad)),
        advice="Look for a division by zero, or a logarithm or root of a value that is not positive.",
    )


def _count_not_finite(lab: Lab, op: Op) -> tuple[int, int]:
    """The examples that hold NaN or infinity, and all that were read."""
    examples = lab.elements.examples(op, EXAMPLES_SAMPLED)
    return sum(any(map(_holds_not_finite, example)) for example in examples), len(examples)


def _gives_not_finite(lab: Lab, op: Op) -> bool:
    bad, _ = _count_not_finite(lab, op)
    return bad > 0


def _holds_not_finite(array: Array) -> bool:
    return array.dtype.kind == "f" and not np.isfinite(array).all()
