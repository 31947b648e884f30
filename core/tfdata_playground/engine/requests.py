"""What a worker can be asked. Requests are hashable: each is the key of its own cached result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from tfdata_playground import results
from tfdata_playground.pipeline.codegen import Program
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.layout import parts

R = TypeVar("R")


@dataclass(frozen=True)
class Generated:
    """A document's code."""

    source: str
    output: str | None
    lines: tuple[tuple[int, str], ...]
    names: tuple[tuple[str, str], ...]
    path: tuple[str, ...]
    """The nodes that lead to the output, for when the code fails part of the way."""
    file_state: str
    model_input: int | None = None
    """If the model starts with layers of its own, the place of the image among the element's tensors."""

    @classmethod
    def of(cls, pipeline: Pipeline, program: Program, output: str | None = None) -> "Generated":
        chain = [node.id for node in pipeline.chain(output) if node.id in program.flows]
        roles = [part.role for _, part in parts(program.flows[chain[-1]].layout)] if chain else []
        return cls(
            source=program.source,
            output=pipeline.output(output) if len(pipeline.outputs) > 1 else None,
            lines=tuple(program.lines.items()),
            names=tuple((node.id, node.kind) for node in pipeline.walk() if node.id in program.flows),
            path=tuple(chain),
            file_state=program.file_state,
            model_input=roles.index("image") if "image" in roles and program.in_model & set(chain) else None,
        )


@dataclass(frozen=True)
class Script:
    """A user's file, and the Dataset in it or a function that returns one."""

    path: Path
    name: str


Target = Generated | Script


@dataclass(frozen=True)
class Request(Generic[R]):
    """A request whose answer has type R."""


@dataclass(frozen=True)
class FindDevices(Request[results.Devices]):
    pass


@dataclass(frozen=True)
class Probe(Request[R]):
    target: Target


@dataclass(frozen=True)
class PreviewStages(Probe[results.Preview]):
    follow: int | None = None
    patience: float = 1.5
    """After this many seconds a few elements will do, and the check against the untouched pipeline is left out."""


@dataclass(frozen=True)
class TakeElements(Probe[list[Any]]):
    count: int = 10


@dataclass(frozen=True)
class ReadOrder(Probe[results.Order]):
    epochs: int = 3


@dataclass(frozen=True)
class WatchPictures(Probe[results.Pictures]):
    epochs: int = 3
    count: int = 4
    patience: float = 2.5
    """If whole epochs take longer than this many seconds, only the pictures shown go through the chain."""


@dataclass(frozen=True)
class TimeRun(Probe[results.Timeline]):
    device: str = "CPU:0"
    step_ms: float | None = None
    """The length of a simulated step. Without it the step is a real Keras one."""
    epochs: int = 2
