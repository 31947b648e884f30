"""Which of a script's Datasets were taken as what."""

from dataclasses import dataclass
from typing import Literal

DataRole = Literal["training", "evaluation", "shard", "other"]
"""Other data is read by the model, but not known to be held out from its training."""


@dataclass(frozen=True)
class Taken:
    """One of a script's Datasets, and what it was taken as."""

    output: str
    role: DataRole
    description: str


@dataclass(frozen=True)
class Intake:
    """How a script's data was come by."""

    taken: tuple[Taken, ...] = ()
    notes: tuple[str, ...] = ()
    """Where it was held, and what it was not allowed to do."""
    unseen: tuple[str, ...] = ()
    """Why evaluation data that it has could not be taken."""
    unseen_calls: frozenset[str] = frozenset()
    """The methods of the model that would be given that data."""
