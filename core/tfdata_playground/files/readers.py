"""Finding files and reading tables.

These functions are copied into generated code, so they use nothing else in this package.
"""

import csv
import fnmatch
import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from typing import Any


def find_files(root: str, pattern: str) -> list[str]:
    """The files under `root` that match, sorted. Unlike in a glob, `root` is never read as a pattern."""
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        for name in files:
            clutter = name.startswith(".") or name in ("Thumbs.db", "desktop.ini")
            if not clutter and fnmatch.fnmatchcase((prefix + name).lower(), pattern.lower()):
                found.append(folder + os.sep + name)
    return sorted(found)


def path_inside(folder: str, name: bytes) -> bytes:
    """A path found in data, which may not lead out of `folder`."""
    path = os.path.realpath(os.path.join(folder, os.fsdecode(name).replace("\\", "/")))
    if not path.startswith(os.path.join(folder, "")):
        raise ValueError(f"{os.fsdecode(name)} leads outside {folder}")
    return os.fsencode(path)


def cache_file(name: str) -> str:
    """Where a file cache is kept. Delete its files after changing a stage above it, or it will be stale."""
    folder = os.path.join(tempfile.gettempdir(), "tfdata_cache")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, name)


def read_text(path: bytes, encoding: bytes) -> Iterator[str]:
    """The lines of a file that TextLineDataset cannot read: it is not UTF-8, or ends its lines with CR."""
    with open(path, encoding=encoding.decode()) as file:
        for line in file:
            yield line.removesuffix("\n")


def read_cell(text: str, kind: str, decimal: str) -> Any:
    """A cell as "text", "int" or "float". A missing float is NaN."""
    if kind == "text":
        return text.replace("\r\n", "\n")
    if kind == "float" and text.lower() in ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"):
        return float("nan")
    text, thousands = text.replace("\u2212", "-"), "[ '\u2019\xa0\u202f" + (",]" if decimal == "." else ".]")
    if re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+([{decimal}]\d*)?", text):
        text = re.sub(thousands, "", text)
    if "_" in text or (decimal == "," and "." in text):
        raise ValueError(text)
    return int(text) if kind == "int" else float(text.replace(decimal, "."))


def read_table(path: str, table: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One dict for each row, read as needed, so that the file's size does not matter."""
    columns, name = table["columns"], os.path.basename(path)
    with open(path, encoding=table["encoding"], newline="") as file:
        quoting: Any = csv.QUOTE_MINIMAL if table["quoted"] else csv.QUOTE_NONE
        reader = csv.reader(file, delimiter=table["separator"], quoting=quoting, skipinitialspace=True)
        try:
            for row in itertools.islice(reader, table["skip_rows"], None):
                cells = [cell.strip() for cell in row[table["skip_columns"] :]]
                if not any(cells):
                    continue
                if len(cells) < len(columns) or any(cells[len(columns) :]):
                    raise ValueError(f"it has {len(cells)} cells, but the table has {len(columns)} columns")
                values = {}
                for (column, kind), cell in zip(columns.items(), cells, strict=False):
                    try:
                        values[column] = read_cell(cell, kind, table["decimal"])
                    except ValueError:
                        raise ValueError(
                            f"{column} is {cell!r}, which is no {kind}. Change its type"
                        ) from None
                yield values
        except UnicodeDecodeError:
            raise ValueError(f"{name} is not {table['encoding']} after line {reader.line_num}") from None
        except (csv.Error, ValueError) as error:
            raise ValueError(f"{name}, line {reader.line_num}: {error}") from None
