"""The ids and class numbers that travel beside elements, and the arrays that hold them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# An element's id packs its source's number, its index in that source, and its record within a file.
RECORD_BITS = 28
SOURCE_SHIFT = 2 * RECORD_BITS
RECORD_MASK = (1 << RECORD_BITS) - 1
# The Doctor takes the top of the source's number for the pass of a `repeat`. Later passes count as the last.
PASS_SHIFT, LAST_PASS = 61, 3
NO_CLASS = -(2**63)


def source_index(ids: Any) -> Any:
    """Each element's place in its source."""
    return ids >> RECORD_BITS & RECORD_MASK


def place_in_source(example: int) -> str:
    """From 0. A record of a later file is "file.record"."""
    index, record = source_index(example), example & RECORD_MASK
    if not record:
        return str(index)
    return f"{index}.{record - 1}" if index else str(record - 1)


def related(ids: Any, other: int) -> Any:
    """Whether each id is `other`, one of its records, or the element that it is a record of."""
    return (ids == other) | (ids & ~RECORD_MASK == other) | (ids == other & ~RECORD_MASK)


def positions_among(ids: Ints, known: Ints) -> Ints:
    """Positions in the source. With several sources or files, an id's rank among the `known`, which are sorted."""
    if not (known & RECORD_MASK).any() and not (known >> SOURCE_SHIFT).any():
        return ids >> RECORD_BITS
    if not (known >> RECORD_BITS).any():
        return ids - 1
    return np.searchsorted(known, ids).astype(np.int64)
