"""The pictures in a record, with their boxes and masks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from tfdata_playground import words
from tfdata_playground.engine.plain.specs import looks_like_image
from tfdata_playground.engine.plain.values import Value
from tfdata_playground.tfrecord.box_keys import MASK_KEY, MOST_SHARE, class_keys, corner_keys
from tfdata_playground.tfrecord.contents import Content, opened_image, recognise
from tfdata_playground.tfrecord.protos import Decoded, decode_tensor

SIDE, MOST_PICTURES, MOST_MASKS, MOST_BOXES = 480, 4, 32, 100


@dataclass(frozen=True)
class LabelledBox:
    corners: tuple[float, ...]
    """Top, left, bottom and right, as shares of the picture."""
    label: str


@dataclass(frozen=True)
class StoredImage:
    key: str
    caption: str
    value: Value | None
    """`None` if it cannot be shown, which the caption then explains."""
    mask: Value | None = None
    boxes: tuple[LabelledBox, ...] = ()


def pictures(record: Decoded, max_pixels: int) -> list[StoredImage]:
    """Masks and boxes go on the first picture."""
    shots, masks = list[StoredImage](), list[StoredImage]()
    for key, data in _byte_strings(record):
        is_mask = bool(MASK_KEY.search(key))
        if len(masks if is_mask else shots) < (MOST_MASKS if is_mask else MOST_PICTURES):
            shot = _shot(key, data, recognise(key, data, record.features), is_mask, max_pixels)
            (masks if is_mask else shots).extend([shot] if shot else [])
    if not (shots and (first := shots[0].value)):
        return (shots + masks)[:MOST_PICTURES]
    layers = [m.value for m in masks if m.value and m.value.shape == (*first.shape[:2], 1)]
    boxes, guessed = _boxes(record, first.shape), len(corner_keys(list(record.features))) == 1
    caption = shots[0].caption + (
        ", with boxes read as top, left, bottom, right" if boxes and guessed else ""
    )
    shots[0] = replace(shots[0], caption=caption, mask=_merged(layers), boxes=boxes)
    return (shots + [mask for mask in masks if not any(mask.value is layer for layer in layers)])[
        :MOST_PICTURES
    ]


def _byte_strings(record: Decoded) -> Iterator[tuple[str, bytes]]:
    steps = [(key, step) for key, each in (record.lists or {}).items() for step in each[:MOST_PICTURES]]
    for key, (kind, values) in [*sorted(record.features.items(), key=lambda item: item[0]), *steps][:200]:
        yield from ((key, value) for value in values[:MOST_MASKS] if kind == "string")


def _shot(key: str, data: bytes, content: Content, is_mask: bool, max_pixels: int) -> StoredImage | None:
    caption = f"{content}, {words.shape(content.shape)}" + (
        ", a guess from its size" if content.guessed else ""
    )
    if content.kind == "image":
        if math.prod(content.shape) > max_pixels:
            return StoredImage(key, f"{caption}: more than the limit of {max_pixels:,} pixels", None)
        try:
            array, shape = _decoded(data, is_mask)
        except ValueError as error:
            return StoredImage(key, f"{caption}, which cannot be decoded: {error}", None)
    elif content.kind == "pixels":
        array, shape = np.frombuffer(data, content.type).reshape(content.shape), content.shape
    elif (
        content.kind == "tensor"
        and looks_like_image(content.shape, content.type)
        and "complex" not in content.type
    ):
        array = np.atleast_3d(np.asarray(decode_tensor(data)))
        shape = array.shape
    else:
        return None
    stride = -(-max(array.shape[:2]) // SIDE)
    with np.errstate(all="ignore"):
        small = np.nan_to_num(array[::stride, ::stride, : 1 if shape[2] < 3 else 3])
    return StoredImage(
        key, caption, Value(shape, array.dtype.name, small, True, float(small.min()), float(small.max()))
    )


def _decoded(data: bytes, is_mask: bool) -> tuple[np.ndarray, tuple[int, ...]]:
    """As stored, without any EXIF turn: that is what TensorFlow decodes, and what boxes refer to."""
    with opened_image(data) as file:
        sides = (file.height, file.width)
        file.thumbnail((SIDE, SIDE), Image.Resampling.NEAREST if is_mask else Image.Resampling.BILINEAR)
        array = np.atleast_3d(np.asarray(file if is_mask else file.convert("RGB")))
    if is_mask and (array[..., :3] == array[..., :1]).all():
        array = array[..., :1].astype(np.int32)
    return array, (*sides, array.shape[2])


def _merged(layers: list[Value]) -> Value | None:
    """One mask holds classes. Several hold an object each."""
    layers = [layer for layer in layers if layer.data.shape == layers[0].data.shape]
    if len(layers) < 2:
        return next(iter(layers), None)
    numbers = np.max([(layer.data > 0) * number for number, layer in enumerate(layers, 1)], axis=0)
    return replace(layers[0], data=numbers)


def _boxes(record: Decoded, shape: tuple[int, ...]) -> tuple[LabelledBox, ...]:
    numbers = {key: values for key, (kind, values) in record.features.items() if kind in ("float32", "int64")}
    keys = corner_keys(list(numbers))
    if len(keys) == 4 and len({len(numbers[key]) for key in keys}) == 1:
        corners = np.array([list(numbers[key]) for key in keys], float).T
    elif len(keys) == 1 and len(numbers[keys[0]]) % 4 == 0:
        corners = np.array(list(numbers[keys[0]]), float).reshape(-1, 4)
        if (corners > MOST_SHARE).any() or (corners[:, 2:] < corners[:, :2]).any():
            return ()  # not as TensorFlow Datasets writes them, so the format is not known
    else:
        return ()
    corners = np.nan_to_num(corners)
    if corners.max(initial=0) > MOST_SHARE:
        corners /= np.tile(shape[:2], 2)
    names = class_keys(
        [key for key, (_, values) in record.features.items() if len(values) == len(corners)], keys
    )
    names.sort(key=lambda key: key in numbers)  # a class's name says more than its number
    labels = record.features[names[0]][1] if names else [""] * len(corners)
    return tuple(
        LabelledBox(
            tuple(box),
            words.shorten(label.decode(errors="replace") if isinstance(label, bytes) else str(label), 24),
        )
        for box, label in zip(corners[:MOST_BOXES].clip(0, 1).tolist(), labels, strict=False)
    )
