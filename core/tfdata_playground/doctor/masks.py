"""Telling a picture from its mask, and whether the two line up."""

from collections.abc import Sequence

import numpy as np

from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.plain.specs import looks_like_image

MOST_CLASSES = 64
GRID = 24


def is_picture(array: Array) -> bool:
    return array.dtype.kind in "biuf" and array.ndim in (2, 3) and min(array.shape[:2]) >= 4


def is_mask(array: Array) -> bool:
    """It has few values, for its size."""
    return len(np.unique(array)) <= min(MOST_CLASSES, max(2, array.shape[0] * array.shape[1] // 8))


def among(pictures: Sequence[Array]) -> bool:
    """Whether some of them are masks, and the others images."""
    kinds = {is_mask(picture) and np.atleast_3d(picture).shape[2] != 3 for picture in pictures}
    return len(kinds) == 2 or len(set(map(is_mask, pictures))) == 2


def image_and_mask(example: Sequence[Array]) -> tuple[int, int] | None:
    """Their places among an example's tensors. The mask is the second picture that has fewest values."""
    pictures = [place for place, array in enumerate(example) if is_picture(array)]
    if len(pictures) < 2:
        return None
    ranked = sorted(
        pictures, key=lambda n: (np.atleast_3d(example[n]).shape[2] != 3, -len(np.unique(example[n])))
    )
    image = example[ranked[0]]
    return (ranked[0], ranked[-1]) if looks_like_image(np.atleast_3d(image).shape, image.dtype.name) else None


def agreement(first: Array, second: Array) -> float:
    """How closely two pictures of any sizes show the same shapes, from 0 to 1. NaN if one is blank."""
    grids = []
    for picture in map(np.atleast_3d, (first, second)):
        rows, columns = ((np.arange(GRID) + 0.5) * side // GRID for side in picture.shape[:2])
        grids.append(picture[rows.astype(int)[:, None], columns.astype(int), 0].astype(np.float64).ravel())
    return abs(float(np.corrcoef(*grids)[0, 1])) if all(np.ptp(grid) > 1e-6 for grid in grids) else np.nan
