"""The pictures that leave an op, and the statistics of their pixels."""

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import masks
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.ops import Op

PICTURES_SAMPLED = 16
"""A wrong scale shows in every picture. Several are read so that one blank picture does not decide."""
FEWEST_VALUES = 48
"""Those of a 4×4 RGB picture. A smaller tensor is taken for a label or a row of features."""
UINT8_MAX = 255
"""The brightest pixel of an image file."""
DECIMALS_SHOWN = 4
"""Enough for pixels that were divided by 255 twice, which end at 0.0039."""


def pictures_after(lab: Lab, op: Op) -> list[Array]:
    """From each of the first examples: the image beside a mask, or else the first large tensor of numbers."""
    examples = lab.elements.examples(op, PICTURES_SAMPLED)
    pair = masks.image_and_mask(examples[0])
    large = (
        n for n, array in enumerate(examples[0]) if array.dtype.kind in "iuf" and array.size >= FEWEST_VALUES
    )
    place = pair[0] if pair else next(large, None)
    return [] if place is None else finite([example[place] for example in examples])


def finite(pictures: list[Array]) -> list[Array]:
    """NaN and infinity have a rule of their own. Here other pixels of their picture take their place."""
    mended = []
    for picture in pictures:
        usable = np.isfinite(picture)
        if usable.all():
            mended.append(picture)
        elif usable.any():
            mended.append(np.where(usable, picture, np.resize(picture[usable], picture.shape)))
    return mended


def span(pictures: list[Array]) -> float:
    """The widest range within one channel of one picture, so that a shift for each channel does not add to it."""
    channels = (p.reshape(-1, p.shape[-1] if p.ndim == 3 else 1).T for p in pictures)
    # NumPy is much quicker along a few long rows than down a few long columns.
    return float(max(np.ptp(values.astype(np.float64, order="C"), axis=1).max() for values in channels))


def limits(pictures: list[Array]) -> tuple[float, float]:
    return float(min(p.min() for p in pictures)), float(max(p.max() for p in pictures))


def highest(pictures: list[Array]) -> float:
    return limits(pictures)[1]


def commonest_share(pictures: list[Array]) -> float:
    """The share of a picture's pixels that have its commonest value, averaged over the pictures."""
    return float(np.mean([np.unique(p, return_counts=True)[1].max() / p.size for p in pictures]))


def range_text(pictures: list[Array]) -> str:
    return " to ".join(words.number(round(limit, DECIMALS_SHOWN)) for limit in limits(pictures))


def range_bars(rows: list[tuple[str, list[Array]]]) -> Bars:
    """The last row is marked as the faulty one."""
    bars = tuple((name, float(np.ptp(limits(pictures))), range_text(pictures)) for name, pictures in rows)
    return Bars("The range of the pixels", bars, (len(bars) - 1,))
