"""A class that is drawn from a stream of its own, and ends before the epoch does."""

import numpy as np

from tfdata_playground.engine.plain.identity import COINCIDENCE
from tfdata_playground.engine.plain.ids import Ints

LEAST_REST = 0.2
"""Of the epoch. Streams that are drawn in proportion to their sizes never end quite together."""


def first_to_run_out(labels: Ints) -> tuple[int, int] | None:
    """The class, and the examples up to its last. Going on so long without it must be beyond chance."""
    classes, from_end, counts = np.unique(labels[::-1], return_index=True, return_counts=True)
    until = len(labels) - from_end
    chance = (1 - (counts - 1) / until) ** from_end * len(classes)
    ended = np.flatnonzero((from_end >= LEAST_REST * len(labels)) & (chance < COINCIDENCE))
    if not len(ended):
        return None
    first = ended[until[ended].argmin()]
    return int(classes[first]), int(until[first])
