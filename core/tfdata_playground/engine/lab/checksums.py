"""Whether a changed pipeline gives every tensor of every element as before, over two whole epochs."""

import contextlib
import functools
import zlib
from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.graph.arrays import Array, digest
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, is_constant
from tfdata_playground.engine.graph.values import arrays_of
from tfdata_playground.engine.lab.runs import Runs, TooSlow
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.errors import Unsettled

EPOCHS = 2


@dataclass(frozen=True)
class Checksums:
    sums: Floats
    """By element and tensor: a sum that weighs each value by its place, and the size of those terms."""
    complete: bool


def checksums(runs: Runs, end: Op) -> Checksums:
    endless = [op for op in above(end, Kind.REPEAT) if op.args["count"] < 0 and not is_constant(op)]
    replay = runs.replay({op: {"count": EPOCHS} for op in endless}, ids=False)
    dataset, rows, complete = replay.finish(replay.build(end), end), [], False
    with contextlib.suppress(TooSlow):
        for _ in range(1 if endless else EPOCHS):
            for _, element in runs.read(dataset, 1 / 2):
                rows.append(list(map(_sums, arrays_of(element))))
        complete = True
    if not rows:
        raise Unsettled("no element came in time to compare its values")
    return Checksums(np.array(rows), complete)


def same_values(first: Checksums, again: Checksums, changed: Checksums) -> tuple[bool, int | None]:
    """But for rounding, in the tensors on which two runs of the original agree. Also how many, if not all."""
    count = min(len(each.sums) for each in (first, again, changed))
    if first.complete and changed.complete and first.sums.shape != changed.sums.shape:
        return False, None

    def agree(other: Checksums) -> np.ndarray:
        sums, sizes = first.sums[:count, :, 0], first.sums[:count, :, 1]
        close = np.isclose(sums, other.sums[:count, :, 0], 0, 1e-5 * sizes, equal_nan=True)
        return np.asarray(close.all(axis=0))

    whole = first.complete and again.complete and changed.complete
    return bool(agree(changed)[agree(again)].all()), None if whole else count


def _sums(array: Array) -> tuple[float, float]:
    if array.dtype.kind not in "biuf":
        return zlib.crc32(digest([array]).encode()), 0
    values = np.nan_to_num(array.astype(np.float64).ravel(), posinf=1, neginf=-1)
    terms = values * _weights(len(values))
    return float(terms.sum()), float(np.linalg.norm(terms)) if array.dtype.kind == "f" else 0


@functools.lru_cache(maxsize=4)
def _weights(count: int) -> Floats:
    return np.random.default_rng(0).normal(size=count)
