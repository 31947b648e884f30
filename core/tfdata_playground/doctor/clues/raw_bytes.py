"""Telling from raw bytes which type of number was written into them."""

from collections.abc import Sequence

import numpy as np

FEWEST_VALUES = 24
"""Of those that are not 0."""
SMALLEST, LARGEST = 1e-12, 1e12
"""Measurements lie between these. Bytes that are read as the wrong float land all over a far wider range."""
NEARLY_ALL, SENSELESS = 0.97, 0.9


def sensible_share(chunks: Sequence[bytes], dtype: str) -> float:
    """Of the values that are not 0, when they are read as this float."""
    with np.errstate(all="ignore"):
        sizes = np.abs(_read(chunks, dtype).astype(np.float64))
    sizes = sizes[~(sizes == 0)]
    return float(((sizes > SMALLEST) & (sizes < LARGEST)).mean()) if len(sizes) else 1


def are_floats(chunks: Sequence[bytes], dtype: str) -> bool:
    """Whether they could have been written as this float. A NaN that was meant always has the same bits."""
    if any(len(chunk) % np.dtype(dtype).itemsize for chunk in chunks):
        return False
    values = _read(chunks, dtype)
    kinds_of_nan = np.unique(values[np.isnan(values)].view(f"u{values.itemsize}"))
    return (
        len(kinds_of_nan) <= 2 and sensible_share([values[~np.isnan(values)].tobytes()], dtype) >= SENSELESS
    )


def narrow_type(chunks: Sequence[bytes]) -> str:
    """For bytes that are none of the wider types. Of a 16-bit number, the upper byte changes far less."""
    if any(len(chunk) % 2 for chunk in chunks):
        return "uint8"
    low, high = np.abs(np.diff(_read(chunks, "int8").reshape(-1, 2).astype(int), axis=0)).mean(axis=0)
    return "int16" if high < low / 2 else "uint8"


def written_as(chunks: Sequence[bytes]) -> str | None:
    """A type of four or eight bytes that they plainly are. `None` for narrower types, and if it cannot be told."""
    if any(len(chunk) % 4 for chunk in chunks) or np.count_nonzero(_read(chunks, "int32")) < FEWEST_VALUES:
        return None
    if not any(len(chunk) % 8 for chunk in chunks):
        low, high = _read(chunks, "int32").reshape(-1, 2).T
        if (high == low >> 31).all():
            return "int64"
        # The lower half of a float64 is the end of its fraction: nothing, or noise.
        fractions = not low.any() or sensible_share([low.tobytes()], "float32") < 0.8
        if fractions and _is_float(chunks, "float64"):
            return "float64"
    if np.abs(_read(chunks, "int32").astype(np.int64)).max() < 2**20:
        return "int32"
    return "float32" if _is_float(chunks, "float32") else None


def _is_float(chunks: Sequence[bytes], dtype: str) -> bool:
    """Dim pixels read as sensible floats too, but their bytes are all alike, and a float's are not."""
    lanes = _read(chunks, "uint8").reshape(-1, np.dtype(dtype).itemsize)
    lanes = lanes[lanes.any(axis=1)]
    exponents, fractions = lanes[:, -1] & 0x7F, lanes[:, -2] if dtype == "float32" else lanes[:, -3]
    unlike = fractions.std() > 4 * exponents.std() + 1 or not lanes[:, 0].any()
    return bool(unlike) and sensible_share(chunks, dtype) >= NEARLY_ALL


def _read(chunks: Sequence[bytes], dtype: str) -> np.ndarray:
    return np.frombuffer(b"".join(chunks), dtype)
