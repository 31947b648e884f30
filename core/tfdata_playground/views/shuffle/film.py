"""A shuffle's run as a list of moves. What the buffer held follows from what went in and what came out."""

from collections import defaultdict, deque
from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.views.shuffle.request import BufferRun, Epoch

LARGEST_BUFFER, MOST_DRAWS, WAITING = 2_000, 300, 40
"""`WAITING` elements are shown beyond the last that goes in."""
DROPPED = -1


@dataclass(frozen=True)
class Film:
    buffer_size: int
    inputs: Epoch
    """The first example of each element, in the order in which they go in."""
    sizes: Ints
    """Examples in each: more than one where whole batches are shuffled."""
    draws: list[int]
    """The input that each draw took."""
    batches: list[int]
    """The element of the chain's end that each draw became part of, or `DROPPED`."""
    batched: bool
    whole: bool


def film(run: BufferRun) -> Film:
    before, after, end = run.places
    starts, sizes = _elements(before)
    held = len(starts) if run.buffer_size < 0 else min(run.buffer_size, len(starts))
    if held > LARGEST_BUFFER:
        raise PlaygroundError(f"A buffer of {held:,} is too large to draw. Try {LARGEST_BUFFER:,} or fewer.")
    starts, sizes = starts[: held + MOST_DRAWS + WAITING], sizes[: held + MOST_DRAWS + WAITING]
    inputs, landings = (
        _queues(before.positions[starts], np.arange(len(starts))),
        _queues(end.positions, end.batches),
    )
    drawn = after.positions[_elements(after)[0]].tolist()
    seen = MOST_DRAWS if run.whole else min(MOST_DRAWS, len(starts) - held)
    draws, batches = [], []
    for number, position in enumerate(drawn[:seen]):
        if not inputs[position] or inputs[position][0] >= number + held:
            raise PlaygroundError(
                "The shuffle's input comes in another order on every run, so its buffer cannot be followed."
            )
        draws.append(inputs[position].popleft())
        batches.append(landings[position].popleft() if landings[position] else DROPPED)
    labels = None if before.labels is None else before.labels[starts]
    firsts = Epoch(before.positions[starts], starts, labels, before.class_names)
    return Film(held, firsts, sizes, draws, batches, run.batched, run.whole and len(draws) == len(drawn))


def _elements(epoch: Epoch) -> tuple[Ints, Ints]:
    """Each element's first row, and its number of rows."""
    _, starts, sizes = np.unique(epoch.batches, return_index=True, return_counts=True)
    return starts, sizes


def _queues(keys: Ints, values: Ints) -> defaultdict[int, deque[int]]:
    """After a repeat, one position comes several times."""
    queues = defaultdict[int, deque[int]](deque)
    for key, value in zip(keys.tolist(), values.tolist(), strict=True):
        queues[key].append(value)
    return queues
