"""Telling copies of a row from rows that are equal by chance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdata_playground.doctor.clues.windows import Flags, step_hashes

NARROWEST, FEWEST_DISTINCT = 4, 100
TELLING_SHARE = 0.99
FEWEST_COPIED = 8
"""Different rows. A few that come again and again are placeholders, such as all zeros."""


def copied(rows: NDArray[Any], others: NDArray[Any]) -> Flags:
    """Which of `rows` are copies of one of `others`.

    Rows that are equal by chance have many near misses, which agree in half of their columns. Copies have none.
    """
    both = np.concatenate([rows, others])[:, None]
    whole, even, odd = (step_hashes(part)[:, 0] for part in (both, both[..., 0::2], both[..., 1::2]))
    distinct = len(np.unique(whole))
    by_a_half = min(len(np.unique(even)), len(np.unique(odd)))
    is_telling = distinct >= FEWEST_DISTINCT and by_a_half >= TELLING_SHARE * distinct
    twins = np.isin(whole[: len(rows)], whole[len(rows) :])
    return twins & (is_telling and len(np.unique(whole[: len(rows)][twins])) >= FEWEST_COPIED)
