"""A bright spot in a blank picture, which shows where a pipeline's geometry puts things."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

CENTRE = (0.31, 0.37)
"""As shares of the height and width: on no axis of a flip, and inside all but the smallest crops."""
SIDE = 0.12
LARGEST_SPOT = 0.2
"""Of the picture. A larger patch is not the marker."""


def with_marker(picture: NDArray[Any]) -> NDArray[Any]:
    marked = np.zeros_like(picture)
    rows, columns = (
        slice(start := round((centre - SIDE / 2) * side), start + max(1, round(SIDE * side)))
        for centre, side in zip(CENTRE, picture.shape, strict=False)
    )
    marked[rows, columns] = picture.max() or 1
    return marked


def marker_in(picture: NDArray[Any]) -> NDArray[np.float64] | None:
    """Its centre, as shares of the height and width. `None` if it has left the picture, or cannot be told."""
    grey = np.atleast_3d(picture).astype(np.float64).mean(axis=2)
    standing_out = np.abs(grey - np.median(grey))
    spot = standing_out > 0.6 * standing_out.max()
    places = np.argwhere(spot)
    if not len(places) or np.prod(np.ptp(places, axis=0) + 1) > LARGEST_SPOT * spot.size:
        return None
    return np.asarray((places.mean(axis=0) + 0.5) / grey.shape)
