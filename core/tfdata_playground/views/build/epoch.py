"""What Build asks about a whole epoch and about a series, and the answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.specs import StageInfo, leaves
from tfdata_playground.engine.plain.targets import Target
from tfdata_playground.subject import Subject

MOST_COUNTED = 100_000
PARTS = 40


@dataclass(frozen=True)
class Classes:
    """Each array has a row for each of `labels`."""

    labels: Ints
    names: Mapping[int, str]
    """For labels that are text."""
    stored: Ints | None
    """The examples in the source. `None` if it was not read to its end."""
    through: Ints
    """By part of the epoch."""
    different: Ints
    most_repeats: Ints
    ran_out: tuple[int, float] | None
    """A class that is drawn from a stream of its own, and the share of the epoch after which it has ended."""
    complete: bool


@dataclass(frozen=True)
class Lengths:
    lengths: Ints
    """In the order in which the examples came."""
    widths: Ints
    """The room that each has in its batch."""
    batches: Ints
    """The number of each one's batch."""
    stage: str
    """The key of the one that pads."""
    was_padded: bool
    """The lengths are told from the zeros at the end, so what was cut off is not known."""
    complete: bool


@dataclass(frozen=True)
class Buffer:
    name: str
    room: float
    """In elements. A cache's is infinite."""
    elements: float
    """Those that reach it for each example of the source. Infinite if they never end."""
    element_bytes: int
    own_bytes: int
    """Less the data that it shares with a cache above."""


@dataclass(frozen=True)
class Memory:
    buffers: Sequence[Buffer]
    examples: int
    counted: bool
    """Whether those are all of the source's."""
    machine_bytes: int


@dataclass(frozen=True)
class WholeEpoch:
    """Each part is there only if it applies."""

    classes: Classes | None
    lengths: Lengths | None
    memory: Memory | None
    unsettled: tuple[str, ...] = ()
    """Why one that applies could not be measured."""


@dataclass(frozen=True)
class SurveyEpoch(Probe[WholeEpoch]):
    pass


@dataclass(frozen=True)
class Side:
    """One output's windows, by their places in the series."""

    name: str
    starts: Ints
    span: int
    """The steps from a window's first to its last."""
    ahead: tuple[int, ...]
    """How far after that last step its targets lie. Empty if they were not found."""


@dataclass(frozen=True)
class Series:
    values: Floats
    sides: Sequence[Side]
    """The training data first."""
    complete: bool = True
    problem: str = ""
    """Why there are no sides."""


@dataclass(frozen=True)
class FindWindows(Probe[Series]):
    keeps_validation = True

    others: tuple[Target, ...] = ()

    @classmethod
    def of(cls, subject: Subject) -> Self:
        first, *others = subject.targets
        return cls(first, tuple(others))

    @staticmethod
    def applies(stages: Sequence[StageInfo]) -> bool:
        return (
            bool(stages)
            and stages[-1].form == "line"
            and any("float" in leaf.dtype and leaf.kind == "tensor" for _, leaf in leaves(stages[-1].spec))
        )

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.others)
