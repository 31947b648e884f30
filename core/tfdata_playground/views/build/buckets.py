"""The padding that buckets would leave, and the boundaries that leave the least."""

import itertools
from collections.abc import Sequence

import numpy as np

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.views.build.epoch import Lengths

MOST_CANDIDATES = 48


def padding_with(lengths: Ints, boundaries: Sequence[int], batch_size: int) -> float:
    """For examples that come in this order."""
    buckets, room = np.searchsorted(boundaries, lengths, "right"), 0
    for bucket in np.unique(buckets):
        own = lengths[buckets == bucket]
        starts = np.arange(0, len(own), batch_size)
        room += int(np.maximum.reduceat(own, starts) @ np.diff(starts, append=len(own)))
    return 1 - int(lengths.sum()) / room if room else 0


def best_boundaries(lengths: Ints, count: int, batch_size: int) -> list[int]:
    """Up to `count`, for examples in a random order. A batch is as wide as the longest of its draws from its bucket."""
    values, counts = np.unique(lengths, return_counts=True)
    even = np.searchsorted(
        np.cumsum(counts), np.linspace(0, len(lengths), MOST_CANDIDATES, endpoint=False), "right"
    )
    cuts = np.unique([*even, *np.linspace(0, len(values), MOST_CANDIDATES).astype(int)]).tolist()

    def room(first: int, end: int) -> float:
        total = counts[first:end].sum()
        widest = np.diff((np.cumsum(counts[first:end]) / total) ** min(batch_size, total), prepend=0)
        return float(total * widest @ values[first:end])

    rooms = {pair: room(*pair) for pair in itertools.combinations(cuts, 2)}
    best: dict[int, tuple[float, list[int]]] = {end: (rooms[0, end], []) for end in cuts[1:]}
    for _ in range(count):
        best = {
            end: min(
                [
                    best[end],
                    *((best[cut][0] + rooms[cut, end], [*best[cut][1], cut]) for cut in best if cut < end),
                ]
            )
            for end in best
        }
    return [int(values[cut]) for cut in best[len(values)][1]]


def usual_batch(found: Lengths) -> int:
    return int(np.bincount(found.batches).max())


def seen_boundaries(found: Lengths) -> list[int]:
    """The lengths that never share a batch with a shorter one."""
    starts = np.flatnonzero(np.diff(found.batches, prepend=-1))
    lows, highs = (reduce.reduceat(found.lengths, starts) for reduce in (np.minimum, np.maximum))
    order = np.argsort(lows)
    return list(map(int, lows[order][1:][lows[order][1:] > np.maximum.accumulate(highs[order])[:-1]]))
