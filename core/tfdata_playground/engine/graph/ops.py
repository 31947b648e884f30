"""A built Dataset as a graph of ops. Reading the graph needs no TensorFlow."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tfdata_playground.engine.source.origins import Dataset, Origin
from tfdata_playground.results.failures import Site
from tfdata_playground.results.specs import INFINITE

if TYPE_CHECKING:
    from tfdata_playground.engine.internals import Traced
BATCHING = ("batch", "padded_batch", "group_by_window")
DROPPING = ("filter", "take", "skip", "shard", "take_while", "unique", "ignore_errors")
READING = ("flat_map", "interleave")
"""Each element that goes in, often a file, becomes any number of records."""
EXPANDING = (*READING, "unbatch", "rebatch", "repeat", "concatenate", "choose", "opaque")


@dataclass(eq=False)
class Op:
    """One node of a built Dataset, with its arguments as plain values."""

    dataset: Dataset
    kind: str
    inputs: list["Op"]
    args: dict[str, Any] = field(default_factory=dict)
    function: "Traced | None" = None
    origin: Origin | None = None
    key: str = ""
    name: str = ""
    """`key` and `name` are those of the stage that it is part of."""

    @property
    def traced(self) -> "Traced":
        assert self.function is not None
        return self.function

    @property
    def site(self) -> Site | None:
        return self.origin.sites[0] if self.origin and self.origin.sites else None

    @cached_property
    def cardinality(self) -> int:
        return int(self.dataset.cardinality())

    @cached_property
    def batch_dims(self) -> int:
        source = main_input(self)
        if source is None or self.kind in (*READING, "opaque", "window"):
            return 0
        return max(0, source.batch_dims + (self.kind in BATCHING) - (self.kind == "unbatch"))


def upstream(*ends: Op, stop_at: tuple[str, ...] = ()) -> list[Op]:
    """These ops and all that lead to them, each after its inputs."""
    found: dict[Op, None] = {}

    def visit(op: Op) -> None:
        if op not in found:
            for source in () if op.kind in stop_at else op.inputs:
                visit(source)
            found[op] = None

    for end in ends:
        visit(end)
    return list(found)


def above(end: Op, *kinds: str) -> list[Op]:
    """The ops of these kinds that the data passes on its way to `end`, as far as they can be replayed."""
    return [op for op in upstream(end, stop_at=("opaque",)) if op.kind in kinds and carries_data(op)]


def main_path(end: Op) -> list[Op]:
    """From the op where `end`'s ids begin, down to `end`."""
    path = [end]
    while path[-1].kind != "opaque" and (source := main_input(path[-1])):
        path.append(source)
    return path[::-1]


def between(op: Op, end: Op, *kinds: str) -> list[Op]:
    """The ops of these kinds that `op`'s elements pass on their way to `end`."""
    return [other for other in above(end, *kinds) if other is not op and op in upstream(other)]


def carries_data(op: Op) -> bool:
    """False for random seeds and counters, and for what is made from nothing else."""
    while len(op.inputs) == 1:
        op = op.inputs[0]
    return any(map(carries_data, op.inputs)) if op.inputs else op.kind not in ("random", "counter")


def main_input(op: Op) -> Op | None:
    """The input whose ids an op's elements go by."""
    if len(op.inputs) < 2:
        return next(iter(op.inputs), None)
    return min(op.inputs, key=lambda source: (not carries_data(source), is_constant(source)))


def is_constant(op: Op) -> bool:
    """One element, repeated."""
    return op.kind == "repeat" and op.inputs[0].kind == "source" and op.inputs[0].cardinality == 1


def most_elements(op: Op) -> float:
    """An upper bound on an op's elements: infinity if endless, NaN if nothing is known."""
    cardinality = op.cardinality
    if cardinality >= 0 or cardinality == INFINITE:
        return math.inf if cardinality == INFINITE else cardinality
    if op.kind == "take" and op.args["count"] >= 0:
        return float(op.args["count"])
    source = main_input(op)
    if source is None:
        return math.nan
    bound = most_elements(source)
    return bound if op.kind not in EXPANDING or bound == math.inf else math.nan


def endless(op: Op) -> bool:
    return most_elements(op) == math.inf
