"""Elements as NumPy arrays."""

import hashlib
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfdata_playground.engine.plain.specs import Form, has_form, looks_like_image
from tfdata_playground.engine.plain.values import Value

FIRST_COMPARED = 64
FIRST_VALUES = 64
LONGEST_TEXT = 300
QUIETEST = 1e-4
"""Of a spectrogram's loudest value: 80 dB below it."""
Array = np.ndarray


@dataclass(frozen=True)
class PassingElement:
    """An element going by. Its arrays belong to TensorFlow: copy what is to be kept."""

    position: int
    """It starts from 0 again each time that the stage is iterated again."""
    ids: Array | None
    """One id for each example, so a scalar before batching."""
    arrays: list[Array]

    def examples(self) -> Iterator[tuple[int | None, list[Array]]]:
        if self.ids is None:
            yield None, self.arrays
            return
        for index in np.ndindex(self.ids.shape):
            yield int(self.ids[index]), self.example(index)

    def example(self, index: tuple[int, ...]) -> list[Array]:
        """One example's share of each array. A leaf without the batch's axes, a sum say, is whole."""
        assert self.ids is not None
        batch = self.ids.shape
        return [assemble([a[index]]) if a.shape[: len(batch)] == batch else a for a in self.arrays]


def assemble(parts: list[Any]) -> Array:
    """The inverse of `dense_parts`. Ragged rows become an array of arrays."""
    array = np.asarray(parts[0], dtype=object if isinstance(parts[0], bytes) else None)
    for splits in reversed(parts[1:]):
        rows = np.empty(len(splits) - 1, dtype=object)
        for number in range(len(rows)):
            rows[number] = array[splits[number] : splits[number + 1]]
        array = rows
    return array


def listed(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "biu":
            return value.tolist()
        return list(map(listed, value)) if value.ndim else listed(value[()])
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
            hasher.update(piece if isinstance(piece, bytes) else piece.ravel().view(np.uint8).data)
    return hasher.hexdigest()


def alike(first: list[list[Array]], second: list[list[Array]]) -> bool:
    """Whether two lists of examples hold the same values, but for rounding."""
    pairs = [pair for a, b in zip(first, second, strict=False) for pair in zip(a, b, strict=False)]
    return bool(pairs) and all(_close(a, b) for a, b in pairs)


def _close(a: Array, b: Array) -> bool:
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return False
    if a.dtype.kind != "f":
        return identical([a], [b])
    # Most pairs are equal or differ from the start, and either is far quicker to see than closeness.
    starts = a.flat[:FIRST_COMPARED], b.flat[:FIRST_COMPARED]
    return np.array_equal(a, b) or all(
        np.allclose(x, y, 1e-4, 1e-6, equal_nan=True) for x, y in (starts, (a, b))
    )


def readable(content: bytes) -> str:
    """Text on one line. Of binary data, the words in it, with a dot for what lies between."""
    text = content.decode(errors="replace")
    if re.search(r"[\x00-\x08\x0e-\x1f]", text):
        return "·" + "".join(f"{word}·" for word in re.findall(r"[\w/.-]{2,}", text, re.ASCII))
    return re.sub(r"\r?\n|[\r\v\f]", "↵", text)


def summarize(array: Any, longest_side: int, form: Form = "") -> Value:
    """Keep enough of one example's tensor to draw it."""
    array = assemble([array])
    dtype = "string" if array.dtype == object else array.dtype.name
    if has_form(array.shape, dtype, form) and array.size:
        return _as_signal(array, longest_side, form)
    if looks_like_image(array.shape, dtype) and form != "numbers":
        stride = max(1, max(array.shape[:2]) // longest_side)
        small = np.atleast_3d(array[::stride, ::stride]).copy()
        return Value(array.shape, dtype, small, True, float(array.min()), float(array.max()))
    first = array.flat[:FIRST_VALUES]
    if array.dtype == object:
        texts = [
            item[:LONGEST_TEXT] if isinstance(item, bytes) else str(listed(item)).encode() for item in first
        ]
        first = np.array([readable(text) for text in texts], dtype=object)
    return Value(array.shape, dtype, first)


def _as_signal(array: Array, side: int, form: Form) -> Value:
    """Of several channels or columns, it takes the first."""
    values = array.astype(np.float32).reshape(len(array), -1)
    low, high = float(values.min()), float(values.max())

    def pooled(table: Array, reduce: np.ufunc, most: int) -> Array:
        return reduce.reduceat(table, np.unique(np.arange(most) * len(table) // most))

    if form != "spectrogram":
        data = np.stack([pooled(values[:, 0], reduce, 2 * side) for reduce in (np.fmin, np.fmax)])
    else:
        if low >= 0 and high > 0:  # negative values are logarithms already
            values = np.log(np.maximum(values, high * QUIETEST))
        data = pooled(pooled(values, np.fmax, 2 * side).T, np.fmax, 2 * side)[::-1]
        data = low + (data - values.min()) / (np.ptp(values) or 1) * (high - low)
    return Value(array.shape, array.dtype.name, data[..., None], True, low, high, form=form)


def identical(first: Sequence[Array], second: Sequence[Array]) -> bool:
    """As equal digests, but arrays that differ early are told apart at once."""
    for a, b in zip(first, second, strict=True):
        plain = a.dtype != object and b.dtype != object
        if plain and (
            a.shape != b.shape or a.flat[:FIRST_COMPARED].tobytes() != b.flat[:FIRST_COMPARED].tobytes()
        ):
            return False
    return digest(first) == digest(second)
