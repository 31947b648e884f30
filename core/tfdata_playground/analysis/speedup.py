"""The one test of whether a change makes a pipeline faster."""

from collections.abc import Sequence

Pair = tuple[float, float]
"""The rates without and with the change, from two runs in a row, so that a drift of the machine hits both."""

CLEAR_GAIN = 1.1
"""Two runs of one pipeline on a quiet machine differ by a few percent. A smaller gain may be that."""
PAIRS_FOR_A_MISS = 5
"""Of this many pairs, one may fall short: something else may have run just then."""


def is_faster(pairs: Sequence[Pair]) -> bool:
    misses = sum(not after >= CLEAR_GAIN * before > 0 for before, after in pairs)
    return bool(pairs) and misses <= len(pairs) // PAIRS_FOR_A_MISS
