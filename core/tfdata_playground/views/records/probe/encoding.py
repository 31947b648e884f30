"""A Dataset's elements as serialized Examples."""

import contextlib
import io
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import ExifTags, Image, UnidentifiedImageError

from tfdata_playground.codegen.layout import Part
from tfdata_playground.engine.graph.labels import class_of, label_index
from tfdata_playground.engine.graph.values import dense_parts, spec_of
from tfdata_playground.engine.plain.specs import TensorInfo, leaves, looks_like_image
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.image_files import read_image, read_mask
from tfdata_playground.limits import Limits
from tfdata_playground.tfrecord.box_keys import CORNERS, MASK_KEY
from tfdata_playground.tfrecord.contents import ITEM_TYPES, opened_image
from tfdata_playground.views.records.request import ImageFormat

JPEG_QUALITY = 95
AS_FLOATS, AS_INTEGERS = ("float16", "bfloat16", "float32"), ("bool", "int", "uint8", "uint16", "uint32")
Put = Callable[[Any, str, Any], None]
"""Stores a tensor in an Example's features, under a key."""


class Encoder:
    """Every value reads back equal, but for an image that becomes a JPEG or is rounded to 8 bits."""

    def __init__(self, spec: Any, parts: Sequence[Part], images: ImageFormat) -> None:
        found = list(leaves(spec_of(spec)))
        parts = parts if len(parts) == len(found) else [Part()] * len(found)
        self._roles = [part.role for part in parts]
        self._label = None if "boxes" in self._roles else label_index(spec, 0)
        self._as_it_is = [*parts] == [Part("record", "record")] and found[0][1].shape == ()
        self._images = images
        self._puts: list[tuple[str, Put]] = []
        self.keys: dict[str, str] = {}
        """How each is stored."""
        for number, ((path, info), part) in enumerate(zip(found, parts, strict=True)):
            key = _key(path, info, part, number == self._label)
            key = key if key not in self.keys else f"{key}_{number}"
            self.keys[key], put = self._way(key, info, part)
            self._puts.append((key, put))
        if self._as_it_is:
            self.keys = {"each record": "as it is"}

    def __call__(self, element: Any) -> tuple[bytes, str | None]:
        """The record, and the example's class."""
        tensors = tf.nest.flatten(element)
        if self._as_it_is:
            return tensors[0].numpy(), None
        if "path" in self._roles and "mask path" in self._roles:
            photo, mask = self._roles.index("path"), self._roles.index("mask path")
            tensors[mask] = _fitted_mask(tensors[mask].numpy(), tensors[photo].numpy())
        example = tf.train.Example()
        for (key, put), tensor in zip(self._puts, tensors, strict=True):
            put(example.features.feature, key, tensor)
        label = None if self._label is None else class_of(tensors[self._label].numpy())
        return example.SerializeToString(deterministic=True), None if label is None else str(label)

    def _way(self, key: str, info: TensorInfo, part: Part) -> tuple[str, Put]:
        if info.kind in ("dataset", "other"):
            raise PlaygroundError(
                f"{key} is no tensor, so it cannot be written. Turn windows into batches first."
            )
        if info.kind != "tensor":
            return ("values, with row_splits" if info.kind == "ragged" else "made dense"), _put_parts
        if part.role == "boxes":
            return f"four float_lists: {', '.join(CORNERS)}", _put_boxes
        if part.role == "mask path" and "path" in self._roles:
            return "PNG, fitted to its image", _encoding("png", None)
        if part.role in ("path", "mask path") and info == TensorInfo("string", ()):
            return "the file's own bytes", _put_file
        if looks_like_image(info.shape, info.dtype) and len(info.shape or ()) == 3:
            bounds = (0, 255) if part.role == "mask" else part.value_range
            if self._images != "raw" and (info.dtype == "uint8" or bounds):
                channels = (info.shape or ())[2]
                name = "png" if part.role == "mask" or channels in (2, 4) else self._images
                said = name.upper() + (
                    ", or PNG where it has alpha" if name == "jpeg" and not channels else ""
                )
                rounded = f", with {bounds[0]:g} to {bounds[1]:g} rounded to 8 bits" if bounds else ""
                return said + (rounded if info.dtype != "uint8" else ""), _encoding(name, bounds)
            if info.dtype in ITEM_TYPES.values():
                unknown = ": its range is not known" if self._images != "raw" else ""
                return f"raw {info.dtype} pixels, with height, width and channels{unknown}", _put_raw
        if info.shape is not None and len(info.shape) <= 1 and (kind := _list_kind(info.dtype)):
            return kind, _put_list
        return "serialize_tensor", _put_tensor


def _key(path: tuple[str, ...], info: TensorInfo, part: Part, is_label: bool) -> str:
    if part.role in ("mask", "mask path") and not MASK_KEY.search("/".join(path)):
        return "mask"
    if path and not path[-1].isdecimal():
        return "/".join(step for step in path if not step.isdecimal())
    if part.name != "x":
        return "encoded" if part.name == "path" else part.name
    return "label" if is_label else "image" if looks_like_image(info.shape, info.dtype) else "x"


def _list_kind(dtype: str) -> str:
    if dtype == "string":
        return "bytes_list"
    return "float_list" if dtype in AS_FLOATS else "int64_list" if dtype.startswith(AS_INTEGERS) else ""


def _put_list(features: Any, key: str, tensor: Any) -> None:
    kind = _list_kind(tensor.dtype.name)
    array = np.asarray(tensor.numpy(), {"float_list": np.float32, "int64_list": np.int64}.get(kind, object))
    getattr(features[key], kind).value.extend(array.ravel().tolist())


def _put_tensor(features: Any, key: str, tensor: Any) -> None:
    features[key].bytes_list.value.append(tf.io.serialize_tensor(tensor).numpy())


def _put_parts(features: Any, key: str, tensor: Any) -> None:
    values, *splits = dense_parts(tensor)
    (_put_list if values.shape.rank <= 1 and _list_kind(values.dtype.name) else _put_tensor)(
        features, key, values
    )
    for number, each in enumerate(splits):
        _put_list(features, f"{key}/row_splits{f'_{number}' if number else ''}", each)


def _put_boxes(features: Any, key: str, boxes: Any) -> None:
    for name, edges in zip(CORNERS, boxes.numpy().reshape(-1, 4).T, strict=True):
        features[f"{key}/{name}"].float_list.value.extend(edges.tolist())


def _put_file(features: Any, key: str, path: Any) -> None:
    """A photo with an EXIF turn is stored upright, because TensorFlow's decoder would leave it on its side."""
    try:
        content = Path(os.fsdecode(path.numpy())).read_bytes()
    except OSError as error:
        raise PlaygroundError(f"{error.filename} cannot be read: {error.strerror}.") from None
    with contextlib.suppress(ValueError), opened_image(content) as file:
        if Image.Image.getexif(file).get(ExifTags.Base.Orientation) in range(2, 9):
            upright = Image.fromarray(read_image(path.numpy(), "RGB", Limits().pixels))
            kind = "JPEG" if file.format in ("JPEG", "MPO") else "PNG"
            upright.save(stored := io.BytesIO(), kind, quality=JPEG_QUALITY)
            content = stored.getvalue()
    features[key].bytes_list.value.append(content)


def _fitted_mask(path: bytes, photo: bytes) -> Any:
    try:
        size = np.array(read_image(photo, "L", Limits().pixels).shape[:2])
        return tf.constant(read_mask(path, size, Limits().pixels, photo))
    except UnidentifiedImageError as error:
        raise PlaygroundError(f"{error}.") from None


def _put_raw(features: Any, key: str, image: Any) -> None:
    features[key].bytes_list.value.append(image.numpy().tobytes())
    for name, size in zip(("height", "width", "channels"), image.shape, strict=True):
        features[f"{key}/{name}"].int64_list.value.append(size)


def _encoding(name: str, bounds: tuple[float, float] | None) -> Put:
    def put(features: Any, key: str, image: Any) -> None:
        if bounds and image.dtype != tf.uint8:
            scaled = (
                (np.nan_to_num(image.numpy().astype(np.float32)) - bounds[0]) * 255 / (bounds[1] - bounds[0])
            )
            image = scaled.round().clip(0, 255).astype(np.uint8)
        as_jpeg = name == "jpeg" and image.shape[2] in (1, 3)  # JPEG has no alpha
        data = tf.io.encode_jpeg(image, quality=JPEG_QUALITY) if as_jpeg else tf.io.encode_png(image)
        features[key].bytes_list.value.append(data.numpy())

    return put
