"""Finding the image in an example, with its label, its mask and its boxes."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfdata_playground.engine.graph.arrays import Array, summarize
from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.labels import class_of, label_index
from tfdata_playground.engine.graph.ops import Op, carries_data
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.plain.specs import Form, has_form, leaves, looks_like_image
from tfdata_playground.views.images.request import Shot

PICTURE_SIDE = 160
MOST_BOXES = 100
LEAST_SHARE = 0.005
"""A class with less than this of a mixed label is not named."""
Camera = Callable[[Sequence[Array]], Shot | None]


def picture_stages(chain: Chain) -> list[BuiltStage]:
    """Those that can change an image, and the last that holds one."""

    def holds_image(stage: BuiltStage) -> bool:
        dims = stage.info.batch_dims
        return any(
            t.shape is None
            or looks_like_image(t.shape[dims:], t.dtype)
            or has_form(t.shape[dims:], t.dtype, _heard(stage.op))
            for _, t in leaves(stage.info.spec)
        )

    holding = [stage for stage in chain.stages if holds_image(stage) and carries_data(stage.op)]
    changing = (Ids.START, Kind.MAP, Ids.RECORDS)
    return [stage for stage in holding if stage.has(*changing) or stage is holding[-1]]


def camera(op: Op) -> Camera:
    """For one example of this op. It takes the first image, and a second one with one channel for its mask."""
    spec = op.dataset.element_spec
    label_at = label_index(spec, op.batch_dims)
    names = ["/".join(path).lower() for path, _ in leaves(spec_of(spec))]

    def shoot(arrays: Sequence[Array]) -> Shot | None:
        boxes_at = next((n for n, array in enumerate(arrays) if _are_boxes(array, names[n])), None)
        others = (
            summarize(array, PICTURE_SIDE, _heard(op)) for n, array in enumerate(arrays) if n != boxes_at
        )
        images = [value for value in others if value.is_image]
        if not images:
            return None
        mask = next((value for value in images[1:] if value.data.shape[2] == 1 and not value.form), None)
        if boxes_at is not None:  # the labels are then the boxes', not the picture's
            boxes = np.array(arrays[boxes_at], np.float32).reshape(-1, 4)[:MOST_BOXES]
            return Shot(images[0], None, mask, boxes)
        if label_at is None:
            return Shot(images[0], None, mask)
        return Shot(images[0], class_of(arrays[label_at]), mask, mix=_mix(arrays[label_at]))

    return shoot


def _heard(op: Op) -> Form:
    """Windows of a series are Build's to draw."""
    return "" if op.form == "line" else op.form


def _are_boxes(array: Any, name: str) -> bool:
    """Four numbers alone could be a one-hot label, so those need a name."""
    shape, numbers = np.shape(array), np.asarray(array).dtype.kind in "fiu"
    return numbers and shape[-1:] == (4,) and (len(shape) == 2 or (len(shape) == 1 and "box" in name))


def _mix(label: Any) -> tuple[tuple[int, float], ...]:
    """The classes of a label that is shared among several, the largest share first."""
    shares = np.asarray(label)
    if shares.ndim != 1 or shares.size < 2 or shares.dtype.kind != "f":
        return ()
    if not (shares.min() >= 0 and abs(shares.sum() - 1) < 0.01 and shares.max() < 1):
        return ()
    order = np.argsort(-shares, kind="stable")
    return tuple((int(n), float(shares[n])) for n in order if shares[n] >= LEAST_SHARE or n == order[0])
