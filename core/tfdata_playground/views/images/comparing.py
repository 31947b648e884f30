"""Which pictures repeat, and which leave their range."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.values import TOLERANCE, Value, likely_range
from tfdata_playground.views.images.request import Pictures, Shot

Ranges = Mapping[str, ValueRange | None]
"""For each stage, the range that its images are meant to have, where the chain says."""


def grey_levels(first: Value, second: Value, meant: ValueRange | None) -> float:
    """The largest difference between two pictures, where black to white is 255."""
    if first.shape != second.shape:
        return math.inf
    low, high = meant or likely_range([first, second])
    with np.errstate(all="ignore"):
        gaps = np.abs(np.subtract(first.data, second.data, dtype=np.float32))
    return float(np.fmax.reduce(gaps, axis=None, initial=0)) * 255 / ((high - low) or 1)


def look_alike(first: Shot, second: Shot, meant: ValueRange | None) -> bool:
    return grey_levels(first.value, second.value, meant) < 1 - TOLERANCE


def repeats(pictures: Pictures, example_id: int, epoch: int, ranges: Ranges | None = None) -> int | None:
    """The earliest epoch before this one whose picture looks the same."""
    now, meant = pictures.final(example_id, epoch), (ranges or {}).get(pictures.stages[-1].key)
    earlier = (pictures.final(example_id, each) for each in range(epoch))
    return next((n for n, shot in enumerate(earlier) if now and shot and look_alike(now, shot, meant)), None)


def at_stage(pictures: Pictures, key: str) -> list[Shot | None]:
    """In the first epoch shown, one for each id."""
    return [pictures.seen.get((key, 0, example_id)) for example_id in pictures.ids]


def equal(first: Iterable[Shot | None], second: Iterable[Shot | None]) -> bool:
    """To the last digit, and with their boxes."""

    def same(a: Shot | None, b: Shot | None) -> bool:
        if a is None or b is None:
            return a is b
        boxes = np.array_equal(a.boxes, b.boxes)  # type: ignore[arg-type]
        alike = (a.value.shape, a.value.dtype) == (b.value.shape, b.value.dtype)
        return boxes and alike and a.value.data.tobytes() == b.value.data.tobytes()

    return all(map(same, first, second))


def changing_stages(pictures: Pictures) -> list[StageInfo]:
    """The stages before the last whose first epoch shows something new."""
    kept: list[StageInfo] = []
    for stage in pictures.stages[:-1]:
        shots = at_stage(pictures, stage.key)
        if any(shots) and not (kept and equal(shots, at_stage(pictures, kept[-1].key))):
            kept.append(stage)
    return kept


def later_epochs(pictures: Pictures) -> list[tuple[int, int]]:
    """The ids and epochs of the final pictures after the first epoch."""
    return [(i, e) for i in pictures.ids for e in range(1, pictures.epochs) if pictures.final(i, e)]


def boxes_stand_still(pictures: Pictures) -> bool:
    pairs = [(pictures.final(i, 0), pictures.final(i, e)) for i, e in later_epochs(pictures)]
    return all(
        a.boxes is None or b.boxes is None or np.array_equal(a.boxes, b.boxes) for a, b in pairs if a and b
    )


def mask_values(pictures: Pictures) -> int:
    """How many different numbers the final masks hold."""
    shots = (pictures.final(example_id, 0) for example_id in pictures.ids)
    return len({value for shot in shots if shot and shot.mask for value in np.unique(shot.mask.data)})


def frozen(pictures: Pictures) -> bool:
    later = later_epochs(pictures)
    return bool(later) and all(repeats(pictures, i, e) is not None for i, e in later)
