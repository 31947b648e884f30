"""Why a job failed, and places in a user's code."""

import os
from dataclasses import dataclass
from typing import Literal

from tfdata_playground.files import notebooks

GENERATED_FILE = "<pipeline>"
"""The file of a call in a built chain's code."""


@dataclass(frozen=True)
class Failure:
    message: str
    stage: str | None = None
    kind: Literal["error", "limit", "lost", "cancelled", "refused"] = "error"
    """A change that a script's pipeline cannot take is "refused". A worker that dies is "lost"."""
    line: int | None = None
    target: int = 0
    """Which of several targets it is in."""
    broken_file: bool = False
    """One file that should hold a picture or a sound does not."""


@dataclass(frozen=True)
class Site:
    """A call in a Python file."""

    file: str
    line: int
    end: tuple[int, int]
    """The line and column just after its closing bracket."""


@dataclass(frozen=True)
class Spot:
    """A line of a user's code, as they count it. In a notebook it is a line of its cell."""

    file: str
    line: int
    cell: int | None = None

    @classmethod
    def of(cls, file: str, line: int, text: str) -> "Spot":
        """`line` is one of `text`, which is the file as `read_script` gives it."""
        if not notebooks.is_notebook(file):
            return cls(file, line)
        cell, line_of_cell = notebooks.cell_and_line(text, line)
        return cls(file, line_of_cell, cell)

    @property
    def in_file(self) -> str:
        return f"line {self.line}" if self.cell is None else f"cell {self.cell}, line {self.line}"

    def __str__(self) -> str:
        name = os.path.basename(self.file)
        return f"{name}:{self.line}" if self.cell is None else f"{name}, {self.in_file}"
