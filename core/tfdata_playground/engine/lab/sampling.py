"""A smaller pipeline that stands in for a large or slow one: the same stages on fewer examples."""

import math
from dataclasses import dataclass, field
from typing import Any

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import (
    Op,
    carries_data,
    endless,
    main_path,
    splits_elements,
    upstream,
    zip_sides,
)
from tfdata_playground.engine.source.origins import Dataset

HEADER_LINES = 10
"""A skip of up to this many is taken to drop a header, and is kept in a sample."""
MOST_SKIPPED = 1_000_000
"""A sample of values is spread over no more than this many elements, because each must be read to be skipped."""
FEWEST_RECORDS = SMALLEST_BUFFER = 8
FEWEST_WINDOWS, MOST_IN_WINDOWS = 20, 200_000
"""The elements of all windows together take about a second to copy."""


@dataclass
class SamplePlan:
    changes: dict[Op, dict[str, Any]] = field(default_factory=dict)
    stride: int = 1
    """The largest of its sources' strides."""
    scaled: bool = True
    """Whether every take and skip cuts it where it cuts the whole."""


class Sampler:
    def __init__(self) -> None:
        self._parts: dict[tuple[int, int, int], Dataset] = {}

    def plan(self, chain: Chain, size: int, scale: bool) -> SamplePlan:
        """About `size` examples from each source, evenly spread where its length is known.

        With `scale`, counts and buffers shrink with the data. Otherwise all of it goes to every output.
        """
        sample = SamplePlan()
        windows = {
            op: stride for op in chain.ops if op.is_a(Kind.WINDOW) and (stride := _window_stride(op, size))
        }
        series = upstream(*(window.inputs[0] for window in windows))  # a window needs all of its neighbours
        for op in (op for op in chain.ops if carries_data(op) and op not in series):
            root, *path = main_path(op)
            stride = _stride(_shortest_beside(root, chain), size, math.inf if scale else MOST_SKIPPED)
            records = any(other.is_a(Ids.RECORDS) for other in path)
            if window := next((other for other in path if other in windows), None):
                stride, records = windows[window], False
            sample.stride = max(sample.stride, stride)
            if op is root and (stride > 1 or op.cardinality < 0):
                sample.changes[op] = {"part": self._part(op, stride, size), "stride": stride}
            elif op is window:
                sample.changes[op] = {"shift": op.args["shift"] * stride}
            elif records and (splits_elements(op) or op.as_reader):
                files = root.cardinality // stride if root.cardinality > 0 else size
                sample.changes[op] = {"most": max(FEWEST_RECORDS, 2 * size // max(1, files))}
            elif records or root.cardinality < 0 or (stride > 1 and not scale):
                if passing := _passing_all(op):
                    sample.changes[op], sample.scaled = passing, False
            elif stride > 1 and (name := op.type.amount):
                least = min(op.args[name], SMALLEST_BUFFER if op.is_a(Kind.SHUFFLE) else 1)
                sample.changes[op] = {name: max(least, -(-op.args[name] // stride)) if least > 0 else least}
        return sample

    def _part(self, op: Op, stride: int, size: int) -> Dataset:
        """Kept, because skipping through a million elements takes a second."""
        if op.cardinality < 0:
            return op.dataset.take(2 * size)
        if (key := (id(op.dataset), stride, size)) not in self._parts:
            most = size if op.cardinality > MOST_SKIPPED else -1
            self._parts[key] = op.dataset.shard(stride, 0).take(most).cache()
        return self._parts[key]


def _shortest_beside(source: Op, chain: Chain) -> Op:
    """Sources that are zipped get one stride, or the pairs would be others, and fewer than a skip counts on."""
    zipped = ([main_path(side)[0] for side in zip_sides(op)] for op in chain.ops if op.is_a(Kind.ZIP))
    beside = [root for roots in zipped if source in roots for root in roots if root.cardinality > 0]
    return min(beside, key=lambda root: root.cardinality) if source in beside else source


def _stride(source: Op, size: int, most: float) -> int:
    stride = 1 if source.cardinality <= 2 * size else math.ceil(min(most, source.cardinality) / size)
    while stride > 10 and math.gcd(stride, 210) > 1:  # or labels that go round in a cycle would all be one
        stride += 1
    return stride


def _window_stride(window: Op, size: int) -> int:
    """Of how many windows one is kept. 0 if their number is not known, or their series is too long to read."""
    length = window.inputs[0].cardinality
    if not 0 < length <= MOST_SKIPPED:
        return 0
    wanted = min(size, max(FEWEST_WINDOWS, MOST_IN_WINDOWS // int(window.args["size"])))
    return math.ceil(length / int(window.args["shift"]) / wanted)


def _passing_all(op: Op) -> dict[str, Any]:
    if op.is_a(Kind.SKIP) and not 0 <= op.args["count"] <= HEADER_LINES:
        return {"count": 0}
    return {"count": -1} if op.is_a(Kind.TAKE) and not endless(op.inputs[0]) else {}
