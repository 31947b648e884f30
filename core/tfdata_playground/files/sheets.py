"""A sheet of labels for pictures: which column names them, and which columns could be their labels."""

import itertools
import os
import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.image_lists import picture_keys
from tfdata_playground.files.table_formats import TableSettings, dialect
from tfdata_playground.files.text_readers import split_rows
from tfdata_playground.files.text_surveys import text_of
from tfdata_playground.splits import SPLITS, words_of

LABEL_WORDS = ("label", "labels", "class", "category", "target", "y", "diagnosis", "dx", "breed", "species")
NAME_WORDS = {"id", "file", "filename", "image", "img", "name", "path"}
FLAGS = {"0", "1", "-1", "0.0", "1.0", "true", "false", "yes", "no", ""}
FIRST_ROWS = 200


def is_label_name(name: str) -> bool:
    return name.lower() == "y" or any(word in LABEL_WORDS and word != "y" for word in words_of(name))


@dataclass(frozen=True)
class Sheet:
    file: str
    encoding: str
    separator: str
    quotes: str
    header: int
    """The line that holds the names, or 0."""
    columns: dict[str, list[str]]
    names: str
    """The column that names the pictures."""

    def labels(self) -> list[str]:
        """The ways to take its labels, the likeliest first: a column, or several that are flags."""
        others = {name: set(cells) - {""} for name, cells in self.columns.items() if name != self.names}
        rows = len(self.columns[self.names])
        flags = [
            name for name, cells in others.items() if cells and {cell.lower() for cell in cells} <= FLAGS
        ]
        single = [
            name
            for name, cells in others.items()
            if cells
            and not {cell.lower() for cell in cells} <= set(SPLITS)
            and (is_label_name(name) or len(others) == 1 or 1 < len(cells) <= rows / 2)
        ]
        named = [
            name for name in single if is_label_name(name) and (name not in flags or len(flags) < len(others))
        ]
        are_named = bool(self.header) and not any("," in name for name in flags)
        together = [", ".join(flags)] if len(flags) > 1 and are_named else []
        return list(
            dict.fromkeys([*named, *together, *(name for name in single if not (together and name in flags))])
        )

    def settings(self, label: str) -> tuple[dict[str, Any], list[str]]:
        """Those that `label_by_sheet` takes, and the names of the flags."""
        chosen = [label] if label in self.columns else [name.strip() for name in label.split(",")]
        if unknown := [name for name in chosen if name not in self.columns]:
            known = words.shorten(words.listing(list(self.columns)), 200)
            raise PlaygroundError(
                f"{os.path.basename(self.file)} has no column {unknown[0]!r}. It has {known}."
            )
        cells = [self.columns[name] for name in chosen]
        if len(chosen) == 1:
            values = set(cells[0]) - {""}
            decimals = all(re.fullmatch(r"-?\d*\.?\d+", each) for each in values) and any(
                float(each) % 1 for each in values
            )
            kind = "number" if decimals else "class"
        elif odd := next(
            (name for name in chosen if not {cell.lower() for cell in self.columns[name]} <= FLAGS), ""
        ):
            raise PlaygroundError(f"several label columns must be flags, and {odd} holds more than 0 and 1.")
        else:
            set_in_row = (
                sum(cell.lower() in ("1", "1.0", "true", "yes") for cell in row)
                for row in zip(*cells, strict=True)
            )
            kind = "one flag" if set(set_in_row) == {1} else "flags"
        places = list(self.columns)
        settings = {
            "encoding": self.encoding,
            "separator": self.separator,
            "quotes": self.quotes,
            "header": self.header,
            "name": places.index(self.names),
            "labels": [places.index(name) for name in chosen],
            "kind": kind,
            **({"flags": chosen} if len(chosen) > 1 else {}),
        }
        return settings, chosen if len(chosen) > 1 else []


@lru_cache(16)
def sheet_of(file: str, state: str, pictures: frozenset[str], names: str = "") -> Sheet | None:
    """`pictures` are the last of their `picture_keys`. `None` if no column names them."""
    text = text_of((file,), state)
    try:
        separator, found = dialect(text.lines, TableSettings())
        quotes = "no" if found == "no" else "yes"
        first = list(itertools.islice(split_rows(text.lines(), separator, quotes), FIRST_ROWS))
        if all(len(cells) < 2 for _, cells in first):
            separator = " "
        rows = [(line, cells) for line, cells in split_rows(text.lines(), separator, quotes) if any(cells)]
    except ValueError as error:
        raise PlaygroundError(f"{os.path.basename(file)}, {error}") from None
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0] if rows else 0
    rows = list(itertools.dropwhile(lambda row: sum(map(bool, row[1])) < min(2, width), rows))  # a title
    if width < 2 or not rows:
        return None
    cells = [[row[n] if n < len(row) else "" for _, row in rows] for n in range(width)]
    step = max(1, len(rows) // FIRST_ROWS)

    def naming(column: int) -> tuple[float, bool, bool]:
        """The share of the pictures that it names, judged on some rows, then whether its cells and its name say so."""
        some = cells[column][::step]
        found = sum(picture_keys(cell)[-1] in pictures for cell in some) / len(some)
        return (
            round(min(1, found * len(set(cells[column])) / len(pictures)), 1),
            "." in cells[column][-1],
            not NAME_WORDS.isdisjoint(words_of(cells[column][0])),
        )

    heads = rows[0][1]
    best = heads.index(names) if names and names in heads[:width] else max(range(width), key=naming)
    if naming(best)[0] < 0.3 and not names:
        return None
    has_header = picture_keys(cells[best][0])[-1] not in pictures and not re.search(
        r"\.\w{3,4}$|^\d+$", cells[best][0]
    )
    titles = [column[0] if has_header and column[0] else f"column_{n}" for n, column in enumerate(cells, 1)]
    titles = [title if title not in titles[:n] else f"{title}_{n + 1}" for n, title in enumerate(titles)]
    columns = {title: column[has_header:] for title, column in zip(titles, cells, strict=True)}
    return Sheet(file, text.encoding, separator, quotes, rows[0][0] - (not has_header), columns, titles[best])


@lru_cache(8)
def names_of(pictures: tuple[str, ...]) -> frozenset[str]:
    return frozenset(picture_keys(os.path.basename(path))[-1] for path in pictures)
