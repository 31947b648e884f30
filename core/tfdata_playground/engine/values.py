"""Tensors and specs as plain values."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.results import Spec, TensorInfo, Value

WINDOW_ITEMS = 64
"""How much of an element that is itself a Dataset is looked at."""
FIRST_VALUES = 64
LONGEST_TEXT = 300
Array = np.ndarray


def spec_of(spec: Any) -> Spec:
    if isinstance(spec, dict):
        return {str(key): spec_of(item) for key, item in spec.items()}
    if isinstance(spec, tuple | list):
        return tuple(map(spec_of, spec))
    if isinstance(spec, tf.data.DatasetSpec):
        inner = spec_of(tf.nest.flatten(spec.element_spec)[0])
        return TensorInfo(inner.dtype, inner.shape, "dataset") if isinstance(inner, TensorInfo) else inner
    if not isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec | tf.SparseTensorSpec):
        return TensorInfo(type(spec).__name__.removesuffix("TensorSpec"), (), "other")
    shape = None if spec.shape.rank is None else tuple(spec.shape.as_list())
    if isinstance(spec, tf.TensorSpec):
        return TensorInfo(spec.dtype.name, shape)
    return TensorInfo(spec.dtype.name, shape, "ragged" if isinstance(spec, tf.RaggedTensorSpec) else "sparse")


def dense_parts(leaf: Any) -> list[Any]:
    """Plain tensors that hold a leaf of an element: its values, then a ragged tensor's row splits."""
    if isinstance(leaf, tf.data.Dataset):
        first = leaf.take(WINDOW_ITEMS).ragged_batch(WINDOW_ITEMS).get_single_element()
        leaf = tf.nest.flatten(first)[0]
    if isinstance(leaf, tf.SparseTensor):
        leaf = tf.sparse.to_dense(tf.sparse.reorder(leaf))
    if isinstance(leaf, tf.RaggedTensor):
        return [leaf.flat_values, *leaf.nested_row_splits]
    return [leaf if tf.is_tensor(leaf) else tf.constant(str(leaf))]


def assemble(parts: list[Any]) -> Array:
    """The inverse of `dense_parts`. Ragged rows become an array of arrays."""
    array = np.asarray(parts[0], dtype=object if isinstance(parts[0], bytes) else None)
    for splits in reversed(parts[1:]):
        rows = np.empty(len(splits) - 1, dtype=object)
        for number in range(len(rows)):
            rows[number] = array[splits[number] : splits[number + 1]]
        array = rows
    return array


def arrays_of(element: Any) -> list[Array]:
    """One array for each leaf of an eager element."""
    return [assemble([part.numpy() for part in dense_parts(leaf)]) for leaf in tf.nest.flatten(element)]


def to_plain(element: Any) -> Any:
    """An eager element as nested lists and dicts that JSON can hold."""
    if isinstance(element, dict):
        return {str(key): to_plain(item) for key, item in element.items()}
    if isinstance(element, tuple | list):
        return list(map(to_plain, element))
    return None if element is None else _listed(arrays_of(element)[0])


def _listed(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biu":
            return value.tolist()
        return list(map(_listed, value)) if value.ndim else _listed(value[()])
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    # Through text, so that a float32 of 0.1 reads 0.1. JSON has no NaN or infinity.
    return float(str(value)) if np.isrealobj(value) and math.isfinite(value) else str(value)


def _pieces(array: Array) -> Iterator[bytes | Array]:
    if array.dtype != object:
        yield array
        return
    for item in array.flat:
        yield from [item] if isinstance(item, bytes) else _pieces(item)


def nbytes(arrays: Iterable[Array]) -> int:
    return sum(len(p) if isinstance(p, bytes) else p.nbytes for array in arrays for p in _pieces(array))


def digest(arrays: Iterable[Array]) -> str:
    hasher = hashlib.sha1(usedforsecurity=False)
    for array in arrays:
        hasher.update(repr(array.shape).encode())
        for piece in _pieces(array):
            hasher.update(piece if isinstance(piece, bytes) else piece.tobytes())
    return hasher.hexdigest()


def looks_like_image(shape: tuple[int | None, ...] | None, dtype: str) -> bool:
    """Judged on one example's shape, in which `None` is a size not known yet."""
    if shape is None or dtype in ("string", "object", "bool"):
        return False
    if len(shape) == 3:
        return shape[2] in (1, 3, 4, None) and all(side is None or side > 3 for side in shape[:2])
    return len(shape) == 2 and all(side is not None and side >= 16 for side in shape)


def readable(content: bytes) -> str:
    """Text on one line. Of binary data, the words in it, with a dot for what lies between."""
    text = content.decode(errors="replace")
    if re.search(r"[\x00-\x08\x0e-\x1f]", text):
        return "·" + "".join(f"{word}·" for word in re.findall(r"[\w/.-]{2,}", text, re.ASCII))
    return re.sub(r"\r?\n|[\r\v\f]", "↵", text)


def summarize(array: Any, longest_side: int) -> Value:
    """Keep enough of one example's tensor to draw it."""
    array = assemble([array])
    dtype = "string" if array.dtype == object else array.dtype.name
    if looks_like_image(array.shape, dtype):
        stride = max(1, max(array.shape[:2]) // longest_side)
        small = np.atleast_3d(array[::stride, ::stride]).copy()
        return Value(array.shape, dtype, small, True, float(array.min()), float(array.max()))
    first = array.flat[:FIRST_VALUES]
    if array.dtype == object:
        texts = [
            item[:LONGEST_TEXT] if isinstance(item, bytes) else str(_listed(item)).encode() for item in first
        ]
        first = np.array([readable(text) for text in texts], dtype=object)
    return Value(array.shape, dtype, first)
