"""Reading lines, tables, JSON Lines and Parquet. Whatever cannot be read as it stands is an error, with its line.

These functions are copied into generated code, so they use nothing else in this package.
"""

import csv
import decimal
import gzip
import io
import itertools
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np


def read_lines(path: str, encoding: str) -> Iterator[str]:
    """With their ends, read as needed, so that the file's size does not matter. It may be gzipped."""
    longest, number = 16_000_000, 0
    with open(path, "rb") as start:
        opener: Any = gzip.open if start.read(2) == b"\x1f\x8b" else open
    try:
        with opener(path, "rt", encoding=encoding, errors="surrogateescape", newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(longest), ""), 1):
                if len(line) == longest:
                    raise ValueError(f"line {number}: it is longer than the limit of {longest:,} characters.")
                if not line.isascii() and re.search("[\udc80-\udcff]", line):
                    raise ValueError(
                        f"line {number}: it is not {encoding}. If it is from Windows, set encoding to cp1252."
                    )
                yield line.removeprefix("\ufeff") if number == 1 else line
    except (UnicodeError, EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"line {number + 1}: the file is damaged from about here on ({error}).") from None


def read_text(path: bytes, encoding: bytes) -> Iterator[str]:
    """The lines of a file that TextLineDataset cannot read: it is not UTF-8, or ends its lines with CR."""
    try:
        for line in read_lines(os.fsdecode(path), encoding.decode()):
            yield line.rstrip("\r\n")
    except ValueError as error:
        raise ValueError(f"{os.path.basename(os.fsdecode(path))}, {error}") from None


def read_document(path: bytes, encoding: bytes) -> bytes:
    return "\n".join(read_text(path, encoding)).encode()


def without_last(lines: Iterable[str], count: int) -> Iterator[str]:
    """Without the last `count` lines that are not blank."""
    held: list[str] = []
    for line in lines:
        if line.strip(" \t\r\n,;|") or not held:
            held.append(line)
            if len(held) > count:
                yield from io.StringIO(held.pop(0), newline="")
        else:
            held[-1] += line


def split_rows(lines: Iterable[str], separator: str, quotes: str) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells. `quotes` is "yes", "no", or "unsure" where the start has shown none."""
    taken: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    mark, padding = re.escape(separator), "" if separator == " " else " *+"
    cell = rf' *+(?:"[^"]*+(?:""[^"]*+)*+"{padding}|(?!")[^{mark}\r\n]*+)'
    well_formed = re.compile(rf"{cell}(?:{mark}{cell})*+[\r\n]*")
    csv.field_size_limit(16_000_000)
    quoting: Any = csv.QUOTE_NONE if quotes == "no" else csv.QUOTE_MINIMAL
    line, cure = 1, "If quotes are plain text here, set quotes to no."
    try:
        for cells in csv.reader(remembered(), delimiter=separator, quoting=quoting, skipinitialspace=True):
            text = "".join(taken) if quotes != "no" else ""
            quoted = '"' in text
            if quoted and not well_formed.fullmatch(text):
                raise ValueError(f"line {line}: a quote is not closed at the end of its cell. {cure}")
            if (
                quotes == "unsure"
                and len(taken) > 1
                and all(len(each.split(separator)) == len(cells) for each in taken)
            ):
                raise ValueError(
                    f"line {line}: a quote joins {len(taken)} lines that each look like a row. {cure} "
                    "If not, set quotes to yes."
                )
            # Spaces around a cell are layout, unless they stand inside its quotes.
            if quoted:
                yield (
                    line,
                    [each if '"' + each.replace('"', '""') + '"' in text else each.strip() for each in cells],
                )
            else:
                yield line, list(map(str.strip, cells))
            line += len(taken)
            taken.clear()
    except csv.Error:
        raise ValueError(f"line {line}: a quote is never closed. {cure}") from None


def is_missing(text: str) -> bool:
    return text.lower() in ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")


def read_cell(text: str, kind: str, decimal: str) -> Any:
    """A cell as "text", "int", "float" or "float64". A missing float is NaN."""
    if kind == "text":
        return text.replace("\r\n", "\n")
    text = text.strip()
    if kind != "int" and is_missing(text):
        return float("nan")
    text, thousands = text.replace("\u2212", "-"), "[ '\u2019\xa0\u202f" + (",]" if decimal == "." else ".]")
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?", text):
        text = re.sub(thousands, "", text)
    if "_" in text or (decimal == "," and "." in text):
        raise ValueError(text)
    return int(text) if kind == "int" else float(text.replace(decimal, "."))


def is_kept(value: float, kind: str) -> bool:
    """Whether a tensor of this kind gives the number back as it was written."""
    if kind == "int":
        return abs(value) < 2**63
    if value != value or abs(value) == float("inf"):
        return True
    if kind == "float64":
        return abs(value) <= 2**53 if isinstance(value, int) else True
    single = np.float32(value if abs(value) < 3e38 else 0)
    return (float(single) if abs(value) > 2**24 else float(str(single))) == value


def is_code(text: str) -> bool:
    """Digits that a number would not keep, as those of 00501 or of a long id."""
    return text.isdigit() and ((len(text) > 1 and text[0] == "0") or len(text) > 18)


def read_kept(cell: str, name: str, table: dict[str, Any]) -> Any:
    """A number. A type that was inferred may not change it. One that was asked for may round it."""
    kind = table["columns"][name]
    try:
        value = read_cell(cell, kind, table["decimal"])
        whole = int(cell) if cell.isdecimal() else value
        if name in table["asked"] or (is_kept(whole, kind) and not is_code(cell)):
            return value
        wider = "float64" if is_kept(whole, "float64") and not is_code(cell) else "text"
    except ValueError:
        wider = "float64" if kind == "int" and re.fullmatch(r"[-+]?[\d.,]*|NA|NaN", cell) else "text"
    raise ValueError(f"{name} is {cell[:60]!r}, which is no {kind}. Set types to {name}: {wider}.")


def plain_number(kind: str, decimal: str) -> str:
    """A pattern for the cells that Python reads as they stand, and that a tensor of this kind surely keeps."""
    return {
        "int": r"-?[1-9]\d{0,17}+|0",
        "float": rf"-?(?:(?=[\d{decimal}]{{3,7}}+(?!\d))\d++[{decimal}]\d++|[1-9]\d{{0,5}}+|0)",
        "float64": rf"-?(?:\d++[{decimal}]\d++|[1-9]\d{{0,14}}+|0)",
    }[kind]


def read_column(cells: tuple[str, ...], name: str, table: dict[str, Any]) -> list[Any]:
    kind, decimal = table["columns"][name], table["decimal"]
    if kind == "text":
        return [cell.replace("\r\n", "\n") for cell in cells]
    plain, number = plain_number(kind, decimal), int if kind == "int" else float
    lines = "\n".join(cells) + "\n"
    if lines.count("\n") == len(cells) and re.fullmatch(rf"(?:(?:{plain})\n)*+", lines):
        return list(map(number, lines.replace(decimal, ".").split()))
    is_plain = re.compile(plain).fullmatch
    return [
        number(cell.replace(decimal, ".")) if is_plain(cell) else read_kept(cell, name, table)
        for cell in cells
    ]


def read_columns(rows: list[list[str]], table: dict[str, Any]) -> dict[str, list[Any]]:
    left, width = table["skip_columns"], len(table["columns"])
    for cells in rows:
        if len(cells) < left + width or any(cells[:left]) or any(cells[left + width :]):
            raise ValueError(
                f"it has {len(cells)} cells, which do not fit the table's {width} columns. Correct or delete the row."
            )
    columns = itertools.islice(zip(*rows, strict=False), left, left + width)
    return {
        name: read_column(cells, name, table) for name, cells in zip(table["columns"], columns, strict=True)
    }


def table_rows(path: str, table: dict[str, Any]) -> Iterator[tuple[int, list[str]]]:
    """Those below the header that are not blank, each with its line."""
    lines = read_lines(path, table["encoding"])
    if table["skip_last"]:
        lines = without_last(lines, table["skip_last"])
    rows = split_rows(lines, table["separator"], table["quotes"])
    for number, (line, cells) in enumerate(itertools.islice(rows, table["skip_rows"]), 1):
        if number == table["skip_rows"] and table["header"] and cells != table["header"]:
            raise ValueError(f"line {line}: its header is not that of the first file. Open it by itself.")
    return (row for row in rows if any(map(str.strip, row[1])))


def in_lists(rows: Iterable[Any], size: int) -> Iterator[list[Any]]:
    """A generator costs TensorFlow as much for many rows as for one. Those before an error come before it."""
    chunk = []
    try:
        for row in rows:
            chunk.append(row)
            if len(chunk) == size:
                yield chunk
                chunk = []
    except ValueError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def read_table(paths: list[str], table: dict[str, Any], size: int) -> Iterator[dict[str, list[Any]]]:
    """The columns of `size` rows at a time."""
    for path in paths:
        try:
            for chunk in in_lists(table_rows(path, table), size):
                try:
                    yield read_columns([cells for _, cells in chunk], table)
                except ValueError:
                    for line, cells in chunk:
                        try:
                            yield read_columns([cells], table)
                        except ValueError as error:
                            raise ValueError(f"line {line}: {error}") from None
        except ValueError as error:
            raise ValueError(f"{os.path.basename(path)}, {error}") from None


def json_value(value: Any, kind: str, exact: bool = True) -> Any:
    """As a column of this kind holds it. Text takes anything, as its JSON."""
    if kind.endswith(" list"):
        if not isinstance(value, list | None) or (
            kind == "text list" and not all(isinstance(each, str) for each in value or ())
        ):
            raise ValueError(value)
        return [json_value(item, kind.removesuffix(" list"), exact) for item in value or ()]
    if kind == "text":
        return (
            value
            if isinstance(value, str)
            else ""
            if value is None
            else json.dumps(value, ensure_ascii=False, default=str)
        )
    if kind == "bytes":
        if not isinstance(value, bytes | None):
            raise ValueError(value)
        return value or b""
    if kind.startswith("float") and (value is None or (isinstance(value, str) and is_missing(value))):
        return float("nan")
    fitting = {"bool": (bool,), "int": (int,)}.get(kind, (int, float))
    if type(value) not in fitting or (exact and kind != "bool" and not is_kept(value, kind)):
        raise ValueError(value)
    return value


def json_objects(lines: Iterable[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        try:
            found = json.loads(line) if line.strip() else None
        except (ValueError, RecursionError):
            found = line
        if isinstance(found, dict):
            yield number, found
        elif line.strip():
            raise ValueError(f"line {number}: it is not one JSON object. Correct or delete it.")


def json_file(path: str, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    return json_objects(read_lines(path, encoding))


def parquet_file(path: str, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """A picture that is stored with its path is taken as its bytes, and a date as text."""
    import pyarrow.parquet

    def plain(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"bytes", "path"}:
            return value["bytes"]
        if hasattr(value, "isoformat"):
            return value.isoformat()
        return float(value) if isinstance(value, decimal.Decimal) else value

    with pyarrow.parquet.ParquetFile(path) as file:
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        rows = (row for batch in file.iter_batches(256, columns=names) for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield number, {name: plain(value) for name, value in row.items()}


def read_objects(paths: list[str], table: dict[str, Any], objects_in: Any) -> Iterator[dict[str, Any]]:
    """`objects_in` reads one file."""
    for path in paths:
        try:
            for line, found in objects_in(path, table["encoding"]):
                if new := found.keys() - table["columns"].keys():
                    raise ValueError(
                        f"line {line}: the key {min(new)} is new. Set types to {min(new)}: text."
                    )
                row = {}
                for name, kind in table["columns"].items():
                    try:
                        row[name] = json_value(found.get(name), kind, name not in table["asked"])
                    except ValueError:
                        value = repr(found.get(name))[:60]
                        raise ValueError(
                            f"line {line}: {name} is {value}, which is no {kind}. Set types to {name}: text."
                        ) from None
                yield row
        except ValueError as error:
            raise ValueError(f"{os.path.basename(path)}, {error}") from None


def in_chunks(rows: Iterator[dict[str, Any]], size: int) -> Iterator[dict[str, list[Any]]]:
    for chunk in in_lists(rows, size):
        yield {name: [row[name] for row in chunk] for name in chunk[0]}
