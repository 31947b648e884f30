"""Making the pictures that go with a finding."""

from collections.abc import Iterable, Sequence

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor.findings import Bars, Cell, Strips
from tfdata_playground.engine.graph.arrays import Array, summarize
from tfdata_playground.engine.plain.identity import Examples, Flags
from tfdata_playground.engine.plain.ids import Ints

CHIPS, PICTURES, SIDE = 24, 6, 96


def counts(title: str, *rows: tuple[str, int], marked: tuple[int, ...] = (0,)) -> Bars:
    return Bars(title, tuple((label, amount, f"{amount:,}") for label, amount in rows), marked)


def sizes(title: str, *rows: tuple[str, float]) -> Bars:
    return Bars(title, tuple((label, amount, words.size(amount)) for label, amount in rows))


def strips(title: str, *rows: tuple[str, Iterable[Cell]]) -> Strips:
    return Strips(title, tuple((label, tuple(cells)) for label, cells in rows))


def chips(numbers: Ints, marked: Flags | None = None) -> list[Cell]:
    return [Cell(str(n), marked is not None and bool(marked[i])) for i, n in enumerate(numbers[:CHIPS])]


def positions(examples: Examples, marked: Flags | None = None) -> list[Cell]:
    """Examples by their place in the source."""
    return chips(examples.positions(), marked)


def class_names(labels: Ints) -> dict[int, str]:
    """Text labels arrive as hashes, so they go by letter."""
    known = np.unique(labels).tolist()
    return {
        label: str(label) if abs(label) < 2**32 else f"{chr(65 + n % 26)}" for n, label in enumerate(known)
    }


def cell(arrays: Sequence[Array], marked: bool = False) -> Cell:
    """An example as its picture, or else as its first values."""
    values = [summarize(array, SIDE) for array in arrays]
    if picture := next((value for value in values if value.is_image), None):
        return Cell(picture, marked)
    texts = []
    for value in values[:3]:
        shown = " ".join(f"{item:.3g}" if "float" in value.dtype else str(item) for item in value.data[:3])
        texts.append(
            f"[{shown}{' …' if len(value.data) > 3 else ''}]"
            if value.shape
            else ("…" if len(shown) > 22 else "") + shown[-22:]
        )
    return Cell(", ".join(texts), marked)


def cells(examples: Iterable[Sequence[Array]], marked: bool = False) -> list[Cell]:
    found = [cell(arrays, marked) for arrays, _ in zip(examples, range(PICTURES), strict=False)]
    return found[:3] if found and isinstance(found[0].content, str) else found


def picture(array: Array, marked: bool = False) -> Cell:
    """Any 2D or 3D array as a picture, however small."""
    pixels = np.atleast_3d(array).astype(np.float32) if array.dtype == bool else np.atleast_3d(array)
    pixels = pixels if pixels.shape[2] in (1, 3, 4) else pixels[..., :1]
    return cell([pixels], marked)
