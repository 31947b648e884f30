"""Bounding boxes in the ways that people write them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

BoxOrder = Literal["yxyx", "xyxy", "xywh", "center_xywh"]


ORDERS: dict[BoxOrder, str] = {
    "yxyx": "top, left, bottom, right",
    "xyxy": "left, top, right, bottom",
    "xywh": "left, top, width, height",
    "center_xywh": "centre x, centre y, width, height",
}
LARGEST_SHARE = 2
"""Boxes with a larger number are in pixels."""


def in_pixels(boxes: NDArray[Any]) -> bool:
    return bool(boxes.size and boxes.max() > LARGEST_SHARE)


def usual_order(boxes: Sequence[NDArray[Any]]) -> BoxOrder:
    """TensorFlow writes shares with y first, and Keras pixels with x first."""
    return "xyxy" if any(map(in_pixels, boxes)) else "yxyx"


def as_shares(boxes: NDArray[Any], order: BoxOrder, size: Sequence[int]) -> NDArray[Any]:
    """Left, top, right and bottom, as shares of an image of this height and width. Padding is left out."""
    corners = np.array(boxes[:, [1, 0, 3, 2]] if order == "yxyx" else boxes, np.float64)
    if order == "center_xywh":
        corners[:, :2] -= corners[:, 2:] / 2
    if order.endswith("wh"):
        corners[:, 2:] += corners[:, :2]
    if in_pixels(boxes):
        corners /= [size[1], size[0]] * 2
    real: NDArray[Any] = corners[
        (corners[:, 2:] > corners[:, :2]).all(axis=1) & np.isfinite(corners).all(axis=1)
    ]
    return real
