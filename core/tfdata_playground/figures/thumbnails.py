"""Image values as pictures for a page."""

import base64
import io

import numpy as np
from PIL import Image

from tfdata_playground.analysis.pictures import TOLERANCE, display_range
from tfdata_playground.pipeline.layout import ValueRange
from tfdata_playground.results import Value

WARNING = (255, 0, 255)


def thumbnail(value: Value, meant: ValueRange | None) -> str:
    """A data URL. Pixels outside the range are striped in magenta, so that clipping cannot hide them."""
    low, high = display_range(value, meant)
    with np.errstate(all="ignore"):
        scaled = (value.data[..., :3].astype(np.float32) - low) / ((high - low) or 1)
    pixels = (
        np.broadcast_to(np.nan_to_num(scaled).clip(0, 1) * 255, (*scaled.shape[:2], 3))
        .round()
        .astype(np.uint8)
    )
    outside = ~((scaled >= -TOLERANCE) & (scaled <= 1 + TOLERANCE)).all(axis=-1)
    if outside.any():
        rows, columns = np.indices(outside.shape)
        period = max(2, max(outside.shape) // 16)
        pixels[outside & ((rows + columns) % period < period / 2)] = WARNING
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=88, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(content.getvalue()).decode()
