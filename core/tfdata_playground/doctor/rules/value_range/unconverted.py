"""Floats of 0 to 255 given to `convert_image_dtype`, which leaves floats as they are."""

import numpy as np

from tfdata_playground.doctor.rule import Found, Lab
from tfdata_playground.doctor.rules.value_range import pixels
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above

UNSCALED_ABOVE = 20
"""Scaled or standardized pixels stay far below this, and even a dark picture of 0 to 255 passes it."""


def unconverted(lab: Lab, output: str, end: Op, final: list[Array]) -> Found | None:
    still_unscaled = pixels.highest(final) > UNSCALED_ABOVE
    if not still_unscaled:
        return None
    for op in above(end, Kind.MAP):
        if "convert_image_dtype" not in lab.calls.reach(op).names:
            continue
        for call in lab.calls.watched(op, "image.convert_image_dtype"):
            if call.given is not None and call.given.dtype.kind == "f" and call.given.max() > UNSCALED_ABOVE:
                return Found(
                    output,
                    op,
                    "convert_image_dtype takes floats to be 0 to 1 already, "
                    f"but it is given {pixels.range_text([call.given])}. "
                    f"The pixels come out as {pixels.range_text(final)}.",
                    pixels.range_bars([("meant", [np.array([0, 1])]), ("at the end", final)]),
                    advice="Convert before the resize or cast, while the pixels are still uint8, or divide by 255.",
                )
    return None
