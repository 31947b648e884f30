"""Blocks on a terminal."""

from collections.abc import Sequence
from typing import Any

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from tfdata_playground import words

Report = tuple[dict[str, Any], RenderableType]


def text_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    """A terminal's control characters in a cell are shown, and not obeyed."""
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(words.printable(cell)) for cell in row))
    return table
