"""Noting what a page draws, to offer it as one HTML file."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any

from tfdata_playground.views.blocks.file import Block

_blocks = ContextVar[list[Block] | None]("blocks", default=None)
_column = ContextVar("column", default="")


@contextlib.contextmanager
def _holding(variable: ContextVar[Any], value: object) -> Iterator[None]:
    before = variable.get()
    variable.set(value)
    try:
        yield
    finally:
        variable.set(before)


def recording(blocks: list[Block]) -> contextlib.AbstractContextManager[None]:
    _column.set("")
    return _holding(_blocks, blocks)


def column(name: str) -> contextlib.AbstractContextManager[None]:
    return _holding(_column, name)


def note(content: Any) -> None:
    """HTML, or a chart."""
    if (blocks := _blocks.get()) is not None:
        blocks.append((_column.get(), content))
