"""A tensor cut down for showing, and the range that a picture's values should have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.engine.plain.specs import Form


@dataclass(frozen=True)
class Value:
    """One tensor of one example, cut down to what a page can show."""

    shape: tuple[int, ...]
    dtype: str
    data: NDArray[Any]
    """An image at reduced size, or else the first values, flattened."""
    is_image: bool = False
    low: float = 0
    high: float = 0
    """`low` and `high` are of the whole image, not of `data`."""
    length: int | None = None
    """How much of its first axis is not padding, where that is known."""
    form: Form = ""
    """For a line or a sound, `data` has two rows: the least and the greatest value in each stretch. For a
    spectrogram, it is the logarithm, scaled to run from `low` to `high`. All three count as images."""
    samples: NDArray[Any] | None = None
    """The start of a sound, to be played."""


TOLERANCE = 1e-3
OVERSHOOT = 0.35
"""Pictures that leave a usual range by up to this share of it are still taken to have that range."""


def likely_range(values: Sequence[Value]) -> ValueRange:
    """What to draw as black and as white, where the chain does not say. It is one range for all of them."""
    finite = [value for value in values if math.isfinite(value.low) and math.isfinite(value.high)]
    if not finite or finite[0].dtype == "uint8":
        return 0, 255
    least, most = min(value.low for value in finite), max(value.high for value in finite)
    for low, high in ((0, 1), (-1, 1), (0, 255)):
        spare = OVERSHOOT * (high - low)
        if low - spare <= least and most <= high + spare and (high == 1 or most > high / 25):
            return low, high
    return least, most


def range_fault(value: Value, meant: ValueRange | None) -> str:
    """What is wrong with an image's values, or nothing."""
    if value.low != value.low:
        return "holds NaN"
    if meant is None:
        return ""
    (low, high), span = meant, meant[1] - meant[0]
    if value.low < low - TOLERANCE * span or value.high > high + TOLERANCE * span:
        return f"outside {low:g} to {high:g}"
    squashed = "float" in value.dtype and value.low < value.high <= low + span / 200
    return f"barely uses {low:g} to {high:g}" if squashed else ""
