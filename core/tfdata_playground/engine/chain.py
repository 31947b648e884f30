"""A built Dataset seen as stages: what every probe starts from."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from tfdata_playground.engine.internals import Dataset, Op, Origin, describe
from tfdata_playground.engine.values import spec_of
from tfdata_playground.results import INFINITE, StageInfo

BATCHING = ("batch", "padded_batch", "group_by_window")
DROPPING = ("filter", "take", "skip", "shard", "take_while", "unique", "ignore_errors")
EXPANDING = ("flat_map", "interleave", "unbatch", "rebatch", "repeat", "concatenate", "choose", "opaque")


@dataclass(eq=False)
class Stage:
    """One card, or one call in a script. It can be several ops; the last gives its output."""

    info: StageInfo
    ops: list[Op]

    @property
    def key(self) -> str:
        return self.info.key

    @property
    def op(self) -> Op:
        return self.ops[-1]

    def has(self, *kinds: str) -> bool:
        """Whether it does this to the data. The `batch` that pairs up random seeds does not count."""
        return any(op.kind in kinds and carries_data(op) for op in self.ops)


class Chain:
    def __init__(
        self, dataset: Dataset, identify: Callable[[Origin], tuple[str, str]], made: Iterable[Origin]
    ):
        """`identify` gives a stage's key and name. `made` includes the Datasets inside functions."""
        self.dataset = dataset
        self.ops = describe(dataset)
        self.key_of_tag = {origin.tag: identify(origin)[0] for origin in made}
        self.key_of: dict[Op, str] = {}
        self.batch_dims: dict[Op, int] = {}
        groups: dict[tuple[str, str], list[Op]] = {}
        for number, op in enumerate(self.ops):
            identity = identify(op.origin) if op.origin else (f"op{number}", op.kind)
            self.key_of[op] = identity[0]
            self.batch_dims[op] = self._batch_dims(op)
            groups[identity] = [*groups.pop(identity, []), op]  # a stage is placed by its last op
        self.stages = [self._stage(key, name, ops) for (key, name), ops in groups.items()]
        self.by_key = {stage.key: stage for stage in self.stages}

    @property
    def infos(self) -> list[StageInfo]:
        return [stage.info for stage in self.stages]

    @cached_property
    def runs_generator(self) -> bool:
        return any(op.function and op.kind == "flat_map" and op.function.runs_generator for op in self.ops)

    @cached_property
    def changes_variables(self) -> bool:
        return any(op.function and op.function.changes_variables for op in self.ops)

    def paths_to(self, last: Stage) -> dict[str, int]:
        """For `last` and each stage above it, the number of ways by which its elements reach `last`."""
        paths = {last.key: 1}
        for stage in reversed(self.stages):
            for source in stage.info.inputs if stage.key in paths else ():
                paths[source] = paths.get(source, 0) + paths[stage.key]
        return paths

    def _batch_dims(self, op: Op) -> int:
        source = main_input(op)
        if source is None or op.kind in ("flat_map", "interleave", "opaque", "window"):
            return 0
        return max(0, self.batch_dims[source] + (op.kind in BATCHING) - (op.kind == "unbatch"))

    def _stage(self, key: str, name: str, ops: list[Op]) -> Stage:
        last = ops[-1]
        inputs = tuple(
            self.key_of[source] for op in ops for source in op.inputs if self.key_of[source] != key
        )
        line = next((op.origin.line for op in ops if op.origin), None)
        vocabulary = next((op.function.vocabulary for op in ops if op.kind == "map" and op.function), ())
        spec, cardinality = spec_of(last.dataset.element_spec), int(last.dataset.cardinality())
        return Stage(
            StageInfo(key, name, line, spec, cardinality, self.batch_dims[last], inputs, vocabulary), ops
        )


def carries_data(op: Op) -> bool:
    """False for random seeds and counters, and for what is made from nothing else."""
    while len(op.inputs) == 1:
        op = op.inputs[0]
    return any(map(carries_data, op.inputs)) if op.inputs else op.kind not in ("random", "counter")


def main_input(op: Op) -> Op | None:
    """The input whose ids an op's elements go by."""
    candidates = op.inputs if len(op.inputs) < 2 else [*filter(carries_data, op.inputs), *op.inputs]
    return candidates[0] if candidates else None


def most_elements(op: Op) -> float:
    """An upper bound on an op's elements: infinity if endless, NaN if nothing is known."""
    cardinality = int(op.dataset.cardinality())
    if cardinality >= 0 or cardinality == INFINITE:
        return math.inf if cardinality == INFINITE else cardinality
    if op.kind == "take" and op.args["count"] >= 0:
        return float(op.args["count"])
    source = main_input(op)
    if source is None:
        return math.nan
    bound = most_elements(source)
    return bound if op.kind not in EXPANDING or bound == math.inf else math.nan
