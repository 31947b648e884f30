"""Working out a table's dialect and column types from its first rows. What is ambiguous is asked, not guessed."""

import contextlib
import csv
import io
import itertools
import math
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.readers import read_cell

SAMPLE_ROWS = 1_000
SEPARATORS = {"comma": ",", "tab": "\t", "semicolon": ";", "bar": "|"}
DECIMALS = {"point": ".", "comma": ","}
KINDS = ("int", "float", "text")


@dataclass(frozen=True)
class Table:
    separator: str
    quoted: bool
    skip_rows: int
    """The title and the header, in rows."""
    skip_columns: int
    decimal: str
    columns: dict[str, str]


@dataclass(frozen=True)
class _Row:
    number: int
    line: int
    cells: list[str]


@lru_cache(maxsize=16)
def sniff(text: str, whole: bool, separator: str, header: str, decimal: str, types: str) -> Table:
    """`text` is the file's start, or the `whole` of it. The other arguments may each be "auto" or empty."""
    mark = SEPARATORS.get(separator) or _separator(text, whole)
    quoted, rows = _rows(text, whole, mark)
    if not rows:
        raise PlaygroundError("the file holds no rows.")
    width = _usual_width(rows)
    full = [row for row in rows if len(row.cells) >= width]
    used = [n for n in range(width) if any(row.cells[n] for row in full)]
    left, right = used[0], used[-1] + 1
    top = next((row for row in full if _fills(row.cells[left:right])), full[0])
    body = [_Row(r.number, r.line, r.cells[left:right]) for r in full if r.number > top.number]
    first = top.cells[left:right]
    named = header == "yes" or (header == "auto" and _is_header(first, body))
    body = body if named else [_Row(top.number, top.line, first), *body]
    if not body:
        raise PlaygroundError("the file has a header but no rows.")
    names = _names(first if named else [""] * len(first))
    chosen = read_types(types)
    if unknown := chosen.keys() - set(names):
        known = words.shorten(words.listing(names), 200)
        raise PlaygroundError(f"there is no column {min(unknown)!r}. The columns are {known}.")
    numeric = [n for n, name in enumerate(names) if chosen.get(name) != "text" and _mostly_numbers(body, n)]
    point = DECIMALS.get(decimal) or _decimal(
        [(row.line, row.cells[n]) for n in numeric for row in body], mark
    )
    columns = {
        name: chosen.get(name) or (_kind(name, n, body, point) if n in numeric else "text")
        for n, name in enumerate(names)
    }
    return Table(mark, quoted, top.number + named, left, point, columns)


def read_types(text: str) -> dict[str, str]:
    """`age: float, zip: text` as a dict."""
    types = {}
    for item in filter(str.strip, text.split(",")):
        name, _, kind = item.rpartition(":")
        if not name.strip() or kind.strip() not in KINDS:
            raise PlaygroundError(
                f"{item.strip()!r} should be a name and int, float or text, as in age: float."
            )
        types[name.strip()] = kind.strip()
    return types


def _rows(text: str, whole: bool, mark: str) -> tuple[bool, list[_Row]]:
    """The rows that are not blank. Tab-separated text often has stray quotes, which are then plain text."""
    for quoted in (True, False):
        quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
        rows = []
        lines = io.StringIO(text, newline="")
        reader = csv.reader(
            lines, delimiter=mark, quoting=quoting, skipinitialspace=True, strict=mark == "\t"
        )
        try:
            for number, cells in enumerate(itertools.islice(reader, SAMPLE_ROWS)):
                rows.append(_Row(number, reader.line_num, [cell.strip() for cell in cells]))
        except csv.Error as error:
            if quoted and (whole or "end of data" not in str(error)):
                continue
        break
    kept = rows if whole or len(rows) in (1, SAMPLE_ROWS) else rows[:-1]  # the last may be cut off
    return quoted, [row for row in kept if any(row.cells)]


def _usual_width(rows: list[_Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _separator(text: str, whole: bool) -> str:
    """The one that splits the most rows, the header included, into the same number of cells."""
    scores = {}
    for name, mark in SEPARATORS.items():
        rows = _rows(text, whole, mark)[1]
        if rows and (width := _usual_width(rows)) > 1:
            scores[name] = sum(len(row.cells) == width for row in rows) / len(rows)
    best = [name for name, score in scores.items() if score == max(scores.values()) >= 0.5]
    if len(best) > 1 and "tab" not in best:
        raise PlaygroundError(f"both {words.listing(best)} split the rows evenly. Set separator.")
    return SEPARATORS[best[0] if len(best) == 1 else "tab"]


def _fills(cells: list[str]) -> bool:
    """A title or a note fills few of a table's columns. A header may leave its first one empty."""
    return all(cells[1:]) or sum(map(bool, cells)) > max(2, len(cells) / 2)


def _number(cell: str, point: str) -> float | None:
    """NaN for a missing value, and None for text. A code such as 007 is text."""
    with contextlib.suppress(ValueError):
        return None if re.fullmatch(r"0\d+|\d{19,}", cell) else float(read_cell(cell, "float", point))
    return None


def _is_number(cell: str) -> bool:
    return any(
        value is not None and not math.isnan(value) for value in (_number(cell, "."), _number(cell, ","))
    )


def _mostly_numbers(body: list[_Row], column: int) -> bool:
    cells = [row.cells[column] for row in body]
    numbers, texts = (
        sum(map(_is_number, cells)),
        [c for c in cells if not _is_number(c) and _number(c, ".") is None],
    )
    return numbers > 0 and numbers >= 4 * len(texts) and not any(text.isdigit() for text in texts)


def _is_header(first: list[str], body: list[_Row]) -> bool:
    numeric = [n for n in range(len(first)) if _mostly_numbers(body, n)]
    if any(_number(first[n], ".") is None and not _is_number(first[n]) for n in numeric):
        return True
    texts = [n for n in range(len(first)) if n not in numeric]
    if body and (not texts or any(row.cells[n] == first[n] for n in texts for row in body)):
        return False
    if not numeric or any(row.cells[n] == first[n] for n in numeric for row in body):
        return not numeric
    raise PlaygroundError(
        f"the first row, {words.shorten(', '.join(first), 60)}, could be names or data. Set header."
    )


def _names(cells: list[str]) -> list[str]:
    names: list[str] = []
    for number, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column_{number}"
        while name in names:
            name = f"{name}_{number}"
        names.append(name)
    return names


def _decimal(cells: list[tuple[int, str]], mark: str) -> str:
    readings = [
        (line, cell, _number(cell, "."), _number(cell, ",")) for line, cell in cells if _is_number(cell)
    ]
    points, commas = (sum(reading[other] is None for reading in readings) for other in (3, 2))
    if points or commas:
        return "." if points >= commas else ","
    for line, cell, by_point, by_comma in readings:
        if by_point != by_comma and ("," in cell or mark == ";"):
            raise PlaygroundError(
                f"line {line} has {cell}, which is {by_point:g} or {by_comma:g}. Set decimal."
            )
    return "."


def _kind(name: str, column: int, body: list[_Row], point: str) -> str:
    for row in body:
        if _number(row.cells[column], point) is None:
            raise PlaygroundError(
                f"{name} holds numbers, but line {row.line} has {words.shorten(row.cells[column], 40)!r}. "
                f"Correct the cell, or set types to {name}: text."
            )
    with contextlib.suppress(ValueError):
        if all(abs(read_cell(row.cells[column], "int", point)) < 2**63 for row in body):
            return "int"
    return "float"
