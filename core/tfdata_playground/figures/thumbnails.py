"""Image values as pictures for a page."""

import base64
import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageColor

from tfdata_playground.analysis.pictures import TOLERANCE, display_range
from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.figures.palette import CLASSES
from tfdata_playground.results.probes import Value

WARNING = (255, 0, 255)
MASK_COLOURS = np.array([(0, 0, 0, 0), *((*ImageColor.getrgb(c), 140) for c in CLASSES)], np.uint8)


def thumbnail(value: Value, meant: ValueRange | None, side: int, mask: Value | None = None) -> str:
    """A data URL. Pixels outside the range are striped in magenta, so that clipping cannot hide them."""
    data = value.data[..., :3]
    overlay = None if mask is None else (mask.data[..., 0].astype(np.float32).tobytes(), mask.data.shape[:2])
    return _encoded(data.tobytes(), data.dtype, data.shape, display_range(value, meant), side, overlay)


@lru_cache(maxsize=256)  # most stages, and most edits, leave most pictures as they were
def _encoded(
    content: bytes,
    dtype: np.dtype,
    shape: tuple[int, ...],
    bounds: ValueRange,
    side: int,
    mask: tuple[bytes, tuple[int, ...]] | None,
) -> str:
    low, high = bounds
    with np.errstate(all="ignore"):
        scaled = (np.frombuffer(content, dtype).reshape(shape).astype(np.float32) - low) / ((high - low) or 1)
        pixels = (scaled.clip(0, 1) * 255 + 0.5).astype(np.uint8).repeat(3 // shape[2], axis=-1)
    if not -TOLERANCE <= scaled.min() <= scaled.max() <= 1 + TOLERANCE:
        outside = ~((scaled >= -TOLERANCE) & (scaled <= 1 + TOLERANCE)).all(axis=-1)
        rows, columns = np.indices(outside.shape)
        period = max(2, max(outside.shape) // 16)
        pixels[outside & ((rows + columns) % period < period / 2)] = WARNING
    image, jpeg = Image.fromarray(pixels), io.BytesIO()
    if mask is not None:
        tint = _tint(np.frombuffer(mask[0], np.float32).reshape(mask[1])).resize(
            image.size, Image.Resampling.NEAREST
        )
        image.paste(tint, mask=tint)
    image.thumbnail((side, side), Image.Resampling.BILINEAR)
    image.save(jpeg, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _tint(mask: np.ndarray) -> Image.Image:
    """A colour for each class but 0. A value between two classes gets the warning colour."""
    classes = np.nan_to_num(mask).round().astype(np.int64)
    colours = MASK_COLOURS[np.where(classes == 0, 0, (classes - 1) % len(CLASSES) + 1)]
    colours[np.abs(mask - classes) > TOLERANCE] = (*WARNING, 255)
    return Image.fromarray(colours)
