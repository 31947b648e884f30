"""Pixels that an augmentation clips, because it takes them to have another range."""

import numpy as np

from tfdata_playground.doctor.augmentation import random_maps
from tfdata_playground.doctor.rule import Found, Lab
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.ops import Op

LOST_SHARE = 0.1
"""Of a picture's pixels. Fewer may be an earlier stage's overshoot."""
JPEG_MARGIN = 0.25
"""A change of brightness may push floats of 0 to 1 this far out. Beyond it they are on another scale."""


def cut_off(lab: Lab, output: str, end: Op, final: list[Array]) -> Found | None:
    if pixels.commonest_share(final) < LOST_SHARE:
        return None
    for _, op in random_maps(lab, {output: end}):
        for call in lab.calls.watched(op, "image.random_jpeg_quality", "image.stateless_random_jpeg_quality"):
            given, result = call.given, call.result
            if given is None or result is None or given.dtype.kind != "f" or given.shape != result.shape:
                continue
            if call.name.endswith("jpeg_quality"):
                lost, meant = np.mean(np.abs(given - 0.5) > 0.5 + JPEG_MARGIN), "floats to be 0 to 1"
                advice = "Do it before the resize or cast, while the pixels are still uint8, or scale them to 0 to 1."
            else:
                lost, meant = np.mean(given < 0) if result.min() == 0 else 0, "0 for black"
                advice = "Do it before the pixels are scaled, or give it their range as value_range."
            if lost > LOST_SHARE:
                evidence = (
                    f"{call.name} takes {meant}, but it is given {pixels.range_text([given])}. "
                    f"It cuts off {lost:.0%} of the values."
                )
                bars = pixels.range_bars([("given", [given]), (f"after {call.name}", [result])])
                return Found(output, op, evidence, bars, advice=advice)
    return None
