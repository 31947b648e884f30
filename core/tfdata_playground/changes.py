"""Changes to a pipeline, by stage. The same values edit a document, a script's Datasets and a script's text."""

from dataclasses import dataclass

Scalar = bool | int | float | str | None


class FunctionText(str):
    """A function that a fix has written, as the argument of a new stage. It may use `tf` and nothing else."""


@dataclass(frozen=True)
class Place:
    """After a stage, everything that read it reads the newcomer. Before a stage, only that stage does."""

    stage: str
    before: bool = False


@dataclass(frozen=True)
class Move:
    stage: str
    to: Place


@dataclass(frozen=True)
class Remove:
    stage: str


@dataclass(frozen=True)
class Set:
    stage: str
    name: str
    value: Scalar


@dataclass(frozen=True)
class Insert:
    kind: str
    at: Place
    params: tuple[tuple[str, Scalar], ...] = ()


@dataclass(frozen=True)
class Keep:
    """Use the result of a call that a script threw away."""

    stage: str


@dataclass(frozen=True)
class Rewrite:
    """Replace characters in the source of a stage's Python function, or of a function that it calls.

    Without a stage it puts a literal in place of an argument, and the script is run with that.
    """

    stage: str
    file: str
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Subset:
    """In place of a `take` or `skip` below a Keras directory utility, call that with `validation_split`."""

    stage: str
    subset: str
    share: float

    def arguments(self, seed: int | None) -> dict[str, Scalar]:
        return {"validation_split": self.share, "subset": self.subset, "seed": seed or 0}


@dataclass(frozen=True)
class Shift:
    """Leave out the first values of an array that a Keras utility is given."""

    stage: str
    name: str
    start: int


@dataclass(frozen=True)
class Give:
    """Give an argument to a script's call of `fit`, `evaluate` or `predict`. `None` takes it away."""

    file: str
    end: tuple[int, int]
    """The line and column just after the call's closing bracket."""
    name: str
    value: int | None


Change = Move | Remove | Set | Insert | Keep | Rewrite | Subset | Shift | Give


def insert(kind: str, at: Place, **params: Scalar) -> Insert:
    return Insert(kind, at, tuple(params.items()))


def extended(changes: tuple[Change, ...], more: tuple[Change, ...]) -> tuple[Change, ...]:
    """A new `Rewrite` takes the place of an earlier one of the same characters."""
    spans = {(each.file, each.start, each.end) for each in more if isinstance(each, Rewrite)}
    kept = (c for c in changes if not (isinstance(c, Rewrite) and (c.file, c.start, c.end) in spans))
    return (*kept, *more)
