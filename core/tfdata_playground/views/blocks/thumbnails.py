"""Image values as pictures for a page."""

import base64
import io
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageOps

from tfdata_playground.codegen.layout import ValueRange
from tfdata_playground.engine.plain.values import TOLERANCE, Value, likely_range
from tfdata_playground.views.blocks.palette import CLASSES
from tfdata_playground.views.blocks.signals import signal_picture

WARNING = (255, 0, 255)
BOX = "#f0e442"
MASK_COLOURS = np.array([(0, 0, 0, 0), *((*ImageColor.getrgb(c), 140) for c in CLASSES)], np.uint8)


def thumbnail(
    value: Value,
    meant: ValueRange | None,
    side: int,
    mask: Value | None = None,
    boxes: NDArray[Any] | None = None,
    likely: ValueRange | None = None,
) -> str:
    """A data URL. Pixels outside `meant` are striped in magenta, so that clipping cannot hide them.

    Without `meant`, it is drawn in the `likely` range and nothing is marked but NaN. `boxes` are from `as_shares`.
    """
    if value.form:
        return signal_picture(value, side)
    data = value.data[..., :3]
    overlay = None if mask is None else (mask.data[..., 0].astype(np.float32).tobytes(), mask.data.shape[:2])
    corners = () if boxes is None else tuple(map(tuple, boxes.tolist()))
    bounds = meant or likely or likely_range([value])
    return _encoded(data.tobytes(), data.dtype, data.shape, bounds, meant is not None, side, overlay, corners)


@lru_cache(maxsize=256)  # most stages, and most edits, leave most pictures as they were
def _encoded(
    content: bytes,
    dtype: np.dtype,
    shape: tuple[int, ...],
    bounds: ValueRange,
    strict: bool,
    side: int,
    mask: tuple[bytes, tuple[int, ...]] | None,
    boxes: tuple[tuple[float, ...], ...],
) -> str:
    low, high = bounds
    with np.errstate(all="ignore"):
        scaled = (np.frombuffer(content, dtype).reshape(shape).astype(np.float32) - low) / ((high - low) or 1)
        clipped = scaled.clip(0, 1)
        scaled = scaled if strict else clipped
        pixels = (clipped * 255 + 0.5).astype(np.uint8)
    if shape[2] == 1:
        pixels = pixels.repeat(3, axis=-1)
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
    if boxes:
        image = _with_boxes(ImageOps.contain(image, (side, side), Image.Resampling.NEAREST), boxes)
    image.save(jpeg, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


def _with_boxes(image: Image.Image, boxes: tuple[tuple[float, ...], ...]) -> Image.Image:
    """A light line on a dark one, which shows on any photo."""
    pen, thin = ImageDraw.Draw(image), max(1, max(image.size) // 80)
    for colour, width in (("black", thin + 2), (BOX, thin)):
        for box in boxes:
            corners = np.clip(box, -1, 2) * [
                image.width - 1,
                image.height - 1,
                image.width - 1,
                image.height - 1,
            ]
            grown = corners + np.array([-1, -1, 1, 1]) * (width - thin) / 2
            pen.rectangle(grown.round().tolist(), outline=colour, width=width)
    return image


def _tint(mask: np.ndarray) -> Image.Image:
    """A colour for each class but 0. A value between two classes gets the warning colour."""
    classes = np.nan_to_num(mask).round().astype(np.int64)
    colours = MASK_COLOURS[np.where(classes == 0, 0, (classes - 1) % len(CLASSES) + 1)]
    colours[np.abs(mask - classes) > TOLERANCE] = (*WARNING, 255)
    return Image.fromarray(colours)
