"""Changes to a pipeline, by stage. The same values edit a document, a script's Datasets and a script's text."""

from dataclasses import dataclass

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline, Scalar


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
    """Replace characters in the source of a stage's Python function, or of a function that it calls."""

    stage: str
    file: str
    start: int
    end: int
    text: str


Change = Move | Remove | Set | Insert | Keep | Rewrite


def insert(kind: str, at: Place, **params: Scalar) -> Insert:
    return Insert(kind, at, tuple(params.items()))


def applied(pipeline: Pipeline, changes: tuple[Change, ...]) -> Pipeline:
    for change in changes:
        match change:
            case Move(stage, to):
                pipeline = edits.move(pipeline, stage, _after(pipeline, to))
            case Remove(stage):
                pipeline = edits.remove(pipeline, stage)
            case Set(stage, name, value):
                pipeline = edits.update(pipeline, stage, **{name: value})
            case Insert(kind, at, params):
                pipeline = edits.add(pipeline, kind, _after(pipeline, at), dict(params))
            case _:
                raise PlaygroundError("Only a script can be changed in that way.")
    return pipeline


def _after(pipeline: Pipeline, place: Place) -> str:
    inputs = pipeline.node(place.stage).inputs if place.before else (place.stage,)
    if not inputs:
        raise PlaygroundError("Nothing can come before a source.")
    return inputs[0]
