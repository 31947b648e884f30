"""Reading a table to its end, for its types and its columns' values. A large one is read in the background."""

import contextlib
import itertools
import math
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.table_formats import (
    SAMPLE_ROWS,
    TableFormat,
    TableRow,
    TableSettings,
    json_columns,
    sniff,
)
from tfdata_playground.files.text_readers import (
    is_missing,
    json_value,
    plain_number,
    read_cell,
    read_kept,
    read_lines,
    split_rows,
    without_last,
)

CHUNK_ROWS = 2_000
IDLE_SECONDS = 10
SWITCH_SECONDS = 0.0001
"""While a scan runs, every other thread waits this long after each system call. Python's default is 5 ms."""
MOST_VALUES = 1_000
"""A column with more different ones is no label."""
LIKE_A_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
TOTAL = re.compile(
    r"(grand )?(totals?|totale|totaal|sum|summe|suma|gesamt|итого|всего|合計|合计|总计)\W*", re.IGNORECASE
)


@dataclass(frozen=True)
class WholeTable:
    """Until it is `done`, this holds for the rows that have been read."""

    columns: dict[str, str]
    format: TableFormat | None = None
    notes: Sequence[str] = ()
    values: dict[str, tuple[Any, ...]] = field(default_factory=dict)
    """Sorted, for the columns of whole numbers or text that have few. It is empty unless every row was read."""
    total_line: int = 0
    """The last row's, if that looks like the sum of the others."""
    done: bool = False


class _Scan:
    def __init__(self, steps: Iterator[WholeTable]) -> None:
        self.latest = next(steps)
        self._error: PlaygroundError | None = None
        self._over = threading.Event()
        self._waited = False
        self._wanted_until = math.inf
        threading.Thread(target=self._run, args=(steps,), daemon=True).start()

    def _run(self, steps: Iterator[WholeTable]) -> None:
        sys.setswitchinterval(SWITCH_SECONDS)
        try:
            for self.latest in steps:
                while (
                    self._waited and time.monotonic() > self._wanted_until and self in list(_scans.values())
                ):
                    time.sleep(0.2)  # nobody is looking at the table
                if self._waited and self not in list(_scans.values()):
                    break
        except PlaygroundError as error:
            self._error = error
        except (ValueError, OSError):  # the chain stops at that row, and names it
            pass
        finally:
            self.latest = replace(self.latest, done=True)
            self._over.set()

    def result(self, patience: float | None) -> WholeTable:
        self._wanted_until = math.inf
        self._over.wait(0 if self._waited and patience is not None else patience)
        self._wanted_until = time.monotonic() + IDLE_SECONDS
        self._waited = True
        if self._error:
            raise PlaygroundError(str(self._error))
        return self.latest


MOST_SCANS = 32
_scans: dict[object, _Scan] = {}


def scanned(key: object, steps: Callable[[], Iterator[WholeTable]], patience: float | None) -> WholeTable:
    """`key` changes with the files and the settings. It waits for the end once, for `patience` seconds."""
    try:
        scan = _scans.get(key) or _Scan(steps())
    except (ValueError, OSError) as error:
        raise PlaygroundError(str(error)) from None
    _scans.pop(key, None)
    _scans[key] = scan
    for old in list(_scans)[:-MOST_SCANS]:
        _scans.pop(old, None)
    return scan.result(patience)


def forget_scans() -> None:
    _scans.clear()


def table_steps(paths: Sequence[str], encoding: str, settings: TableSettings) -> Iterator[WholeTable]:
    """A row that the types do not keep is added to those from which they are worked out."""

    def lines(path: str = paths[0]) -> Iterator[str]:
        every = read_lines(path, encoding)
        return without_last(every, settings.skip_last) if settings.skip_last else every

    table, notes = sniff(lines, settings)
    yield WholeTable(table.columns, table, notes)
    later: list[TableRow] = []
    seen = {name: Counter[str]() for name in table.columns}
    last = TableRow(0, 0, [])
    for path in paths:
        rows = itertools.islice(split_rows(lines(path), table.separator, table.quotes), table.skip_rows, None)
        for chunk in _chunks(rows, table):
            last = chunk[-1]
            for number, name in enumerate(table.columns):
                cells = [row.cells[number] for row in chunk]
                while (odd := _misfit(name, set(cells), table, seen.get(name))) is not None:
                    if (row := chunk[cells.index(odd)]) in later:
                        break
                    later.append(row)
                    try:
                        table, notes = sniff(lines, settings, later)
                    except PlaygroundError as error:
                        raise PlaygroundError(f"{Path(path).name}: {error}") from None
                _count(seen, name, cells)
            yield WholeTable(table.columns, table, notes)
    values = {
        name: tuple(sorted({read_cell(cell, table.columns[name], table.decimal) for cell in counts}))
        for name, counts in seen.items()
        if table.columns[name] in ("int", "text")
    }
    yield WholeTable(table.columns, table, notes, values, last.line if _is_total(last, table, seen) else 0)


def object_steps(
    paths: Sequence[str], objects_in: Callable[[str], Iterator[tuple[int, dict[str, Any]]]], types: str
) -> Iterator[WholeTable]:
    """For JSON Lines and Parquet."""
    rows = (row for path in paths for _, row in objects_in(path))
    telling = list(itertools.islice(rows, SAMPLE_ROWS // 10))
    columns = json_columns(telling, types)
    yield WholeTable(columns)
    seen = {name: Counter[Any]() for name in columns}
    filled = set[str]()
    for row in itertools.chain(list(telling), rows):
        present = {name for name, value in row.items() if value not in (None, "", [])}
        if not (row.keys() <= columns.keys() and present <= filled and _fit(row, columns)):
            telling.append(row)
            filled |= present
            columns = json_columns(telling, types)
            yield WholeTable(columns)
        for name in list(seen):
            value = row.get(name)
            if isinstance(value, str | int | None):
                _count(seen, name, [value])
            else:
                del seen[name]
    values = {
        name: tuple(sorted({json_value(value, columns[name]) for value in counts}))
        for name, counts in seen.items()
        if columns[name] in ("int", "text", "bool")
    }
    yield WholeTable(columns, values=values)


def _fit(row: dict[str, Any], columns: dict[str, str]) -> bool:
    with contextlib.suppress(ValueError):
        for name, kind in columns.items():
            json_value(row.get(name), kind)
        return True
    return False


def _count(seen: dict[str, Counter[Any]], name: str, cells: Iterable[Any]) -> None:
    if name in seen:
        seen[name].update(cells)
        if len(seen[name]) > MOST_VALUES:
            del seen[name]


def _chunks(rows: Iterator[tuple[int, list[str]]], table: TableFormat) -> Iterator[list[TableRow]]:
    left, right = table.skip_columns, table.skip_columns + len(table.columns)
    filled = (TableRow(0, line, cells[left:right]) for line, cells in rows if any(cells))
    while chunk := list(itertools.islice(filled, CHUNK_ROWS)):
        if any(len(row.cells) < right - left for row in chunk):
            raise ValueError("a row is too short")
        yield chunk


def _misfit(name: str, cells: set[str], table: TableFormat, earlier: Counter[str] | None) -> str | None:
    """A cell that may change the column's type. One that was empty so far was taken for text."""
    kind = table.columns[name]
    if name in table.asked:
        return None
    if kind == "text":
        was_empty = earlier is not None and len(earlier) < 10 and all(map(is_missing, earlier))
        return min(filter(LIKE_A_NUMBER.fullmatch, cells), default=None) if was_empty else None
    plain = re.compile(plain_number(kind, table.decimal))
    one_column = {"columns": {name: kind}, "decimal": table.decimal, "asked": []}
    for cell in sorted(itertools.filterfalse(plain.fullmatch, cells)):
        try:
            read_kept(cell, name, one_column)
        except ValueError:
            return cell
    return None


def _is_total(last: TableRow, table: TableFormat, seen: dict[str, Counter[str]]) -> bool:
    """It says so, or it has no name and holds the sums."""
    cells = dict(zip(table.columns, last.cells, strict=False))
    texts = {name: cell for name, cell in cells.items() if table.columns[name] == "text"}
    if any(TOTAL.fullmatch(cell) and seen.get(name, Counter())[cell] <= 1 for name, cell in texts.items()):
        return True

    def is_sum(name: str) -> bool:
        numbers = [(read_cell(cell, "float", table.decimal), count) for cell, count in seen[name].items()]
        whole = sum(number * count for number, count in numbers if not math.isnan(number))
        return (
            len(numbers) > 3
            and whole != 0
            and math.isclose(whole, 2 * read_cell(cells[name], "float", table.decimal))
        )

    return bool(texts) and not any(texts.values()) and any(map(is_sum, seen.keys() - texts.keys()))
