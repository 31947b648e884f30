"""Blocks on a terminal. Control characters in users' text are shown, and not obeyed."""

import io
import itertools
from collections.abc import Iterable, Iterator

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.views import blocks
from tfdata_playground.views.blocks import Block

UNWRAPPED = 400
"""The width for a file or a pipe."""


def print_blocks(shown: Iterable[Block], console: Console) -> None:
    """Sentences follow one another. Anything else stands between empty lines."""
    for before, block in itertools.pairwise([None, *_printed(shown)]):
        if before and not (
            isinstance(before, blocks.Headline | blocks.Note)
            and isinstance(block, blocks.Headline | blocks.Note)
        ):
            console.print()
        match block:
            case blocks.Headline(text) | blocks.Heading(text):
                console.print(Text(words.printable(text), style="bold"), soft_wrap=True)
            case blocks.Note(sentences=sentences):
                console.print(Text("\n".join(map(words.printable, sentences))), soft_wrap=True)
            case blocks.Code(text):
                print(text.removesuffix("\n"), file=console.file)  # Rich would expand the tabs in a diff
            case blocks.Table(headings, rows):
                table = Table(*(Column(Text(headings[n])) for n in block.used), box=None, pad_edge=False)
                for row in rows:
                    table.add_row(*(Text(words.printable(row[n])) for n in block.used))
                console.print(table)


def as_text(shown: Iterable[Block]) -> str:
    file = io.StringIO()
    print_blocks(shown, Console(file=file, width=UNWRAPPED, force_terminal=False, force_jupyter=False))
    return file.getvalue().rstrip("\n")


def _printed(shown: Iterable[Block]) -> Iterator[Block]:
    for block in shown:
        match block:
            case blocks.Picture(in_words=inner) | blocks.Box(inner):
                yield from _printed(inner)
            case blocks.Columns(left, right):
                yield from _printed([*left, *right])
            case blocks.Figures(values):
                yield blocks.Note("; ".join(f"{value} {name}" for name, value in values.items()))
            case (
                blocks.Headline()
                | blocks.Heading()
                | blocks.Note(sentences=[_, *_])
                | blocks.Table(rows=[_, *_])
            ):
                yield block
            case blocks.Code(text) if text:
                yield block
