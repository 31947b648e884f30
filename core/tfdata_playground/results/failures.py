"""Why a job failed, and places in a user's code."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Failure:
    message: str
    stage: str | None = None
    kind: Literal["error", "limit", "lost", "cancelled", "refused"] = "error"
    """A change that a script's pipeline cannot take is "refused". A worker that dies is "lost"."""
    line: int | None = None
    target: int = 0
    """Which of several targets it is in."""


@dataclass(frozen=True)
class Site:
    """A call in a Python file."""

    file: str
    line: int
    end: tuple[int, int]
    """The line and column just after its closing bracket."""
