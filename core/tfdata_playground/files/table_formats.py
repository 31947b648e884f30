"""Working out a table's dialect and column types from some of its rows. What is ambiguous is asked, not guessed."""

import contextlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.text_readers import (
    is_code,
    is_kept,
    is_missing,
    json_objects,
    json_value,
    read_cell,
    split_rows,
)

SAMPLE_ROWS, SAMPLE_LENGTH, FEWEST_ROWS = 1_000, 256_000, 5
SEPARATORS = {"comma": ",", "tab": "\t", "semicolon": ";", "bar": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
KINDS = ("int", "float", "float64", "text")
JSON_KINDS = (
    "bool",
    "int",
    "float",
    "float64",
    "int list",
    "float list",
    "float64 list",
    "text list",
    "bytes",
    "text",
)
LONGEST_NAME = 4
"""In words. Cells of the first row that are longer, like those below them, are sentences."""
Lines = Callable[[], Iterator[str]]
"""It opens the file anew."""


@dataclass(frozen=True)
class TableFormat:
    separator: str
    quotes: str
    skip_rows: int
    """The title and the header, in rows."""
    skip_columns: int
    header: list[str]
    decimal: str
    columns: dict[str, str]
    skip_last: int
    asked: list[str]
    """The columns whose type was set, and not inferred."""


@dataclass(frozen=True)
class TableSettings:
    """Each may be "auto"."""

    separator: str = "auto"
    header: str = "auto"
    decimal: str = "auto"
    quotes: str = "auto"
    types: str = ""
    skip_last: int = 0


@dataclass(frozen=True)
class TableRow:
    number: int
    line: int
    cells: list[str]


def dialect(lines: Lines, settings: TableSettings) -> tuple[str, str]:
    """The separator, and how quotes are read."""
    mark = SEPARATORS.get(settings.separator) or _separator(lines)
    if settings.quotes != "auto":
        return mark, settings.quotes
    if mark != "\t":
        return mark, "yes"
    try:  # tab-separated text often has stray quotes, which are then plain text
        rows = _rows(lines, mark, "yes")
    except PlaygroundError:
        return mark, "no"
    whole_cell = re.compile(r'(?:^|\t)"[^\r\n]*"(?:\t|[\r\n]*$)')
    return mark, "yes" if rows and any(map(whole_cell.search, _start(lines))) else "unsure"


def sniff(
    lines: Lines, settings: TableSettings, later: Sequence[TableRow] = ()
) -> tuple[TableFormat, list[str]]:
    """With a sentence for each choice that the reader should know of. `later` are rows from beyond the start."""
    mark, quotes = dialect(lines, settings)
    if not (rows := _rows(lines, mark, quotes)):
        raise PlaygroundError("the file holds no rows.")
    width = _usual_width(rows)
    full = [row for row in rows if len(row.cells) >= width]
    used = [n for n in range(width) if any(row.cells[n] for row in full)] or [0]
    left, right = used[0], used[-1] + 1
    top = _top(full, used)
    body = [TableRow(r.number, r.line, r.cells[left:right]) for r in full if r.number > top.number]
    first = top.cells[left:right]
    named, guessed = (
        (settings.header == "yes", False) if settings.header != "auto" else _is_header(first, body)
    )
    body = body if named else [TableRow(top.number, top.line, first), *body]
    if not body:
        raise PlaygroundError("the file has a header but no rows.")
    body += later
    names = _names([cell.rstrip(",") for cell in first] if named else [""] * len(first))
    chosen = _chosen(settings.types, names)
    numeric = [n for n, name in enumerate(names) if chosen.get(name) != "text" and _mostly_numbers(body, n)]
    point = DECIMALS.get(settings.decimal) or _decimal(
        [(row.line, row.cells[n]) for n in numeric for row in body], mark
    )
    kinds = {
        name: _kind(name, n, body, point) if n in numeric and name not in chosen else "text"
        for n, name in enumerate(names)
    }
    notes = []
    if titles := [row for row in rows if row.number < top.number and not row.cells[0].startswith("sep=")]:
        notes.append(f"What stands above line {top.line} was taken for a title: {_shown(titles[0].cells)}.")
    if guessed:
        taken, other = ("names", "no") if named else ("data", "yes")
        notes.append(
            f"The first row, {_shown(first)}, was taken for {taken}. If it is not, set header to {other}."
        )
    if wide := [name for name, kind in kinds.items() if kind == "float64"]:
        kinds = {
            name: "float64" if kind == "float" else kind for name, kind in kinds.items()
        }  # so that they can be mixed
        notes.append(f"Decimals are float64, because float32 would round {words.shorten(wide[0], 40)}.")
    table = TableFormat(
        mark,
        quotes,
        top.number + named,
        left,
        top.cells if named else [],
        point,
        kinds | chosen,
        settings.skip_last,
        list(chosen),
    )
    return table, notes


def json_columns(rows: Sequence[dict[str, Any]], types: str) -> dict[str, str]:
    """The narrowest kind of each key that keeps all of these values."""
    if not any(rows):
        raise PlaygroundError("the file holds no rows.")

    def fits(name: str, kind: str) -> bool:
        try:
            for row in rows:
                json_value(row.get(name), kind)
        except ValueError:
            return False
        return True

    names = dict.fromkeys(name for row in rows for name in row)
    present = {
        name
        for row in rows
        for name, value in row.items()
        if value not in (None, []) and not (isinstance(value, str) and is_missing(value))
    }
    kinds = {
        name: next(kind for kind in JSON_KINDS if fits(name, kind)) if name in present else "text"
        for name in names
    }
    return kinds | read_types(types)


def is_json_lines(lines: Lines) -> bool:
    with contextlib.suppress(ValueError):
        return bool(list(itertools.islice(json_objects(lines()), FEWEST_ROWS)))
    return False


def is_table(lines: Lines) -> bool:
    """For a file whose name does not say so. Prose has commas too, but not the same number on every line."""
    try:
        mark = _separator(lines)
    except PlaygroundError:
        return True  # it is one in two ways
    rows = _rows_anyhow(lines, mark)
    width = _usual_width(rows) if rows else 0
    full = [row for row in rows if len(row.cells) == width]
    even = len(full) >= max(2, 0.95 * len(rows))
    spaced = mark in ",;" and all(f"{mark} " in line for line in _start(lines) if line.strip())
    numbers = any(_mostly_numbers(full[1:], n) for n in range(width))
    return width > 1 and even and (numbers or not spaced)


def read_types(text: str) -> dict[str, str]:
    """`age: float, zip: text` as a dict."""
    types = {}
    for item in filter(str.strip, text.split(",")):
        name, _, kind = item.rpartition(":")
        if not name.strip() or kind.strip() not in KINDS:
            raise PlaygroundError(
                f"{item.strip()!r} should be a name and int, float, float64 or text, as in age: float."
            )
        types[name.strip()] = kind.strip()
    return types


def _chosen(types: str, names: list[str]) -> dict[str, str]:
    chosen = read_types(types)
    if unknown := chosen.keys() - set(names):
        known = words.shorten(words.listing(names), 200)
        raise PlaygroundError(f"there is no column {min(unknown)!r}. The columns are {known}.")
    return chosen


def _start(lines: Lines) -> list[str]:
    found, length = list[str](), 0
    for line in itertools.islice(lines(), SAMPLE_ROWS):
        found.append(line)
        if (length := length + len(line)) > SAMPLE_LENGTH and len(found) >= FEWEST_ROWS:
            break
    return found


def _rows(lines: Lines, mark: str, quotes: str) -> list[TableRow]:
    """The first that are not blank."""
    rows, length = list[TableRow](), 0
    try:
        for number, (line, cells) in enumerate(
            itertools.islice(split_rows(lines(), mark, quotes), SAMPLE_ROWS)
        ):
            rows += [TableRow(number, line, cells)] if any(map(str.strip, cells)) else []
            if (length := length + len(cells) + sum(map(len, cells))) > SAMPLE_LENGTH and len(
                rows
            ) >= FEWEST_ROWS:
                break
    except ValueError as error:
        raise PlaygroundError(str(error)) from None
    return rows


def _rows_anyhow(lines: Lines, mark: str) -> list[TableRow]:
    try:
        return _rows(lines, mark, "yes")
    except PlaygroundError:
        return _rows(lines, mark, "no")


def _shown(cells: list[str]) -> str:
    return words.shorten(", ".join(filter(None, cells)), 60)


def _usual_width(rows: list[TableRow]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _separator(lines: Lines) -> str:
    """The one that splits the most rows, the header included, into the same number of cells."""
    scores: dict[str, tuple[float, bool]] = {}
    for name, mark in SEPARATORS.items():
        rows = _rows_anyhow(lines, mark)
        if rows and (width := _usual_width(rows)) > 1:
            even = [row for row in rows if len(row.cells) == width]
            by_numbers = all(_is_number(cell) for row in even[1:] for cell in row.cells if cell)
            if name != "space" or (
                by_numbers and len(even) > 1 and max(scores.values(), default=(0,))[0] < 0.5
            ):
                scores[name] = (len(even) / len(rows), sum(map(bool, even[0].cells)) > 1)
    best = [name for name, score in scores.items() if score == max(scores.values()) and score[0] >= 0.5]
    if len(best) > 1 and "tab" not in best:
        options = ", or set separator to ".join(best)
        raise PlaygroundError(
            f"both {words.listing(best)} split the rows evenly. Set separator to {options}."
        )
    return SEPARATORS[best[0] if len(best) == 1 else "tab"]


def _top(rows: list[TableRow], used: list[int]) -> TableRow:
    """The first that is no title. A title fills few of the usual columns; a header may leave its first one empty."""
    usual = [n for n in used if sum(bool(row.cells[n]) for row in rows) >= len(rows) / 2] or used

    def fills(row: TableRow) -> bool:
        cells = [row.cells[n] for n in usual]
        data = any(map(_is_number, cells)) and sum(map(bool, cells)) > 1
        return all(cells[1:]) or sum(map(bool, cells)) > max(2, len(cells) / 2) or data

    return next(filter(fills, rows), rows[0])


def _number(cell: str, point: str) -> float | None:
    """NaN for a missing value, and None for text. A code such as 007 is text."""
    with contextlib.suppress(ValueError):
        return None if is_code(cell) else float(read_cell(cell, "float", point))
    return None


def _is_number(cell: str) -> bool:
    return any(
        value is not None and not math.isnan(value) for value in (_number(cell, "."), _number(cell, ","))
    )


def _mostly_numbers(body: list[TableRow], column: int) -> bool:
    cells = [row.cells[column] for row in body]
    numbers, texts = (
        sum(map(_is_number, cells)),
        [c for c in cells if not _is_number(c) and _number(c, ".") is None],
    )
    return numbers > 0 and numbers >= 4 * len(texts) and not any(text.isdigit() for text in texts)


def _is_header(first: list[str], body: list[TableRow]) -> tuple[bool, bool]:
    """Also says whether that is a guess."""
    numeric = [n for n in range(len(first)) if _mostly_numbers(body, n)]
    if any(_number(first[n], ".") is None and not _is_number(first[n]) for n in numeric):
        return True, False
    texts = [n for n in range(len(first)) if n not in numeric]
    repeated = {n for n in range(len(first)) if first[n] and any(row.cells[n] == first[n] for row in body)}
    if body and (not texts or repeated.intersection(texts)) and not _counts_columns(first, body):
        return False, False
    if not numeric:
        sentences = (
            any(_is_sentence(first[n]) and _is_sentence(body[0].cells[n]) for n in texts) if body else False
        )
        return not sentences, bool(body)
    if texts and repeated:
        return False, True
    raise PlaygroundError(
        f"the first row, {_shown(first)}, could be names or data. Set header to yes, or set header to no."
    )


def _counts_columns(first: list[str], body: list[TableRow]) -> bool:
    """As 0, 1, 2 or a run of years do, over numbers that are not like them."""
    if len(first) < 2 or not all(cell.isdecimal() and len(cell) < 6 for cell in first):
        return False
    numbers = list(map(int, first))
    unlike = any(not any(row.cells[n].isdecimal() for row in body) for n in range(len(first)))
    in_a_run = numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return in_a_run and (unlike or (len(first) > 2 and (numbers[0] == 0 or numbers[0] > 1900)))


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) > LONGEST_NAME or cell.rstrip().endswith((".", "!", "?", "。"))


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
                f"line {line} has {cell}, which is {by_point:g} or {by_comma:g}. "
                "Set decimal to point, or set decimal to comma."
            )
    return "."


def _kind(name: str, column: int, body: list[TableRow], point: str) -> str:
    for row in body:
        if _number(row.cells[column], point) is None:
            raise PlaygroundError(
                f"the column {name} holds numbers, but line {row.line} has {words.shorten(row.cells[column], 40)!r}. "
                f"Correct the cell, or set types to {name}: text."
            )
    cells = [row.cells[column] for row in body]
    with contextlib.suppress(ValueError):
        if all(is_kept(read_cell(cell, "int", point), "int") for cell in cells):
            return "int"
    values = [int(cell) if cell.isdecimal() else read_cell(cell, "float", point) for cell in cells]
    return next(
        (kind for kind in ("float", "float64") if all(is_kept(value, kind) for value in values)), "text"
    )
