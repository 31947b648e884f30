"""Pixels that a random augmentation pushes out of their range."""

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import insert
from tfdata_playground.doctor import masks
from tfdata_playground.doctor.augmentation import random_maps
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.places import after
from tfdata_playground.doctor.rule import Found, Lab, fix
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.ops import Op

Versions = list[list[Array]]
"""For each picture, what each random draw made of it."""

USUAL_RANGES = ((0, 1), (-1, 1), (0, 255))
"""Those that models expect, the narrowest first so that the closest fit is taken."""
SHIFT_IN_SPANS = 5
"""No intended change of brightness is this many times a picture's own span. One for 0 to 255 on 0 to 1 is."""
LEAST_FILLED = 0.5
"""Pictures that use less than this share of a range are no evidence that it is the one meant."""
LEAST_CHANGE = 0.2
"""Of the overshoot, by which draws move a picture's mean or its spread. Noise on single pixels moves them less."""

# Each margin is a share of the range's width, allowed at both of its ends.
ROUNDING_MARGIN = 0.001
"""Pixels that were clipped to the range may still leave it by a rounding error."""
MILDEST_DRAW_MARGIN = 0.002
"""The mildest of a few draws still moves a picture a little."""
HARMLESS_MARGIN = 0.03
"""An overshoot this small is not worth a finding."""
MEDIAN_DRAW_MARGIN = 0.2
"""The median draw may overshoot too. If it is further out, the pictures are on another scale."""
SAME_SCALE_MARGIN = 1
"""Final pixels that lie further out were scaled again after the augmentation, so its range no longer holds."""


def pushed_out(lab: Lab, output: str, end: Op, final: list[Array]) -> Found | None:
    for _, op in random_maps(lab, {output: end}):
        versions = _versions(lab, op)
        if not versions:
            continue
        results = [picture for pictures in versions for picture in pictures]
        shift = np.median([np.ptp([picture.mean() for picture in pictures]) for pictures in versions])
        shifted = shift > SHIFT_IN_SPANS * pixels.span(results)
        final_limits = pixels.limits(final)
        if shifted and np.ptp(final_limits) > SHIFT_IN_SPANS * pixels.span(final):  # no later stage undoes it
            evidence = (
                f"Its draws shift pixels over {pixels.range_text(results)}, "
                f"though a picture spans only {words.number(pixels.span(results))}."
            )
            advice = "Tell the augmentation the images' range, as in value_range=(0, 1), or scale after it."
            return Found(output, op, evidence, _bars((0, 1), op, results), advice=advice)
        meant = _range_left(versions)
        if meant is None or _within(final_limits, meant, ROUNDING_MARGIN):
            continue
        if _within(final_limits, meant, SAME_SCALE_MARGIN):
            low, high = meant
            evidence = f"Its draws push pixels of {low} to {high} out to {pixels.range_text(results)}."
            advice = f"Clip after it: tf.clip_by_value(image, {low}, {high})."
            fixes = [] if shifted else [fix("Clip the pixels to their range.", insert("clip", after(op)))]
            return Found(output, op, evidence, _bars(meant, op, results), fixes, advice)
    return None


def _versions(lab: Lab, op: Op) -> Versions:
    """Empty unless the map gives pictures of floats."""
    draws = lab.calls.draws(op)
    first = draws[0].after[0]
    place = next((n for n, array in enumerate(first) if masks.is_picture(array)), None)
    if place is None or first[place].dtype.kind != "f":
        return []
    return [[arrays[place] for arrays in draw.after] for draw in draws]


def _range_left(versions: Versions) -> tuple[int, int] | None:
    """The usual range that pictures fill with a median draw, keep to with some and clearly leave with others."""
    lows = [[float(picture.min()) for picture in pictures] for pictures in versions]
    highs = [[float(picture.max()) for picture in pictures] for pictures in versions]
    median = (_median([_median(row) for row in lows]), _median([_median(row) for row in highs]))
    mildest = (_median([max(row) for row in lows]), _median([min(row) for row in highs]))
    extreme = (min(map(min, lows)), max(map(max, highs)))
    for meant in USUAL_RANGES:
        fills = median[1] - median[0] > LEAST_FILLED * (meant[1] - meant[0])
        if (
            fills
            and _within(median, meant, MEDIAN_DRAW_MARGIN)
            and _within(mildest, meant, MILDEST_DRAW_MARGIN)
        ):
            overshoot = max(meant[0] - extreme[0], extreme[1] - meant[1])
            is_noise = _whole_change(versions) < LEAST_CHANGE * overshoot
            return None if is_noise or _within(extreme, meant, HARMLESS_MARGIN) else meant
    return None


def _whole_change(versions: Versions) -> float:
    """How far the draws move a picture's mean or its spread."""
    moments = [[(picture.mean(), picture.std()) for picture in pictures] for pictures in versions]
    return _median([float(np.ptp(each, axis=0).max()) for each in moments])


def _median(values: list[float]) -> float:
    return float(np.median(values))


def _within(limits: tuple[float, float], meant: tuple[int, int], margin: float) -> bool:
    slack = (meant[1] - meant[0]) * margin
    return meant[0] - slack <= limits[0] and limits[1] <= meant[1] + slack


def _bars(meant: tuple[int, int], op: Op, results: list[Array]) -> Bars:
    return pixels.range_bars([("meant", [np.array(meant)]), (f"after {op.name}", results)])
