"""The one test of whether a change makes a pipeline faster."""

import statistics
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


def beyond_noise(pairs: Sequence[Pair]) -> bool:
    """For a gain that is reported as a figure: it is more than the runs without the change differ among themselves."""
    rates = [before for before, _ in pairs]
    return is_faster(pairs) and statistics.median(after / before for before, after in pairs) > max(
        rates
    ) / min(rates)
