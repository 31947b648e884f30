"""The Timeline's settings, what it asks of a worker, and the answers."""

import statistics
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field

from tfdata_playground.access import Access
from tfdata_playground.changes import Change, Scalar
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.requests import R, Request, Timed
from tfdata_playground.engine.plain.runs import Lane, Recording, Run, Rung
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.limits import MAX_RUN_SECONDS, MAX_STAGES, RUN_SECONDS, Limits
from tfdata_playground.pipeline.document import Strict
from tfdata_playground.subject import Subject
from tfdata_playground.views.settings import Offered, Page, Settings, Word

MAX_STEP_MS = 10_000
INPUT_SECONDS = 0.4
BUSY_SHARE, FULL_SHARE = 0.45, 0.85


class SwitchedOff(Strict):
    """A stage that one of the Timeline's switches has turned off, or has taken these parallel calls from."""

    switch: Word
    stage: Word
    calls: Scalar = None


class TimelineSettings(Settings):
    step: Literal["keras", "simulated", "auto"] = "keras"
    """"auto" is real on a GPU and for a script. Otherwise it is simulated, at a length that suits the chain."""
    step_ms: float = Field(5, ge=0, le=MAX_STEP_MS)
    model: Literal["auto", "mlp", "cnn", "text", "resnet"] = "auto"
    backend: Annotated[
        Literal["tensorflow", "jax", "torch"],
        Offered(flag="--backend", help="For a built-in model. A script has its own."),
    ] = "tensorflow"
    epochs: Annotated[int, Offered("Epochs", "--epochs", "How many passes to time.")] = Field(
        2, ge=1, le=10**6
    )
    seconds: Annotated[
        float,
        Offered("Seconds at most", "--run-seconds", "How long a run goes on if its epochs have not ended."),
    ] = Field(RUN_SECONDS, ge=0.1, le=MAX_RUN_SECONDS)
    switched_off: Annotated[tuple[SwitchedOff, ...], Offered(of_one_chain=True)] = Field(
        (), max_length=MAX_STAGES
    )


PAGE = Page(
    "Timeline",
    50,
    TimelineSettings,
    ("Overlap", "Detail", "What if", "Tune"),
    {
        "Stages": "Detail",
        "Look inside": "Detail",
        "Open a profile": "Detail",
        "Ladder": "Tune",
        "Service": "Tune",
    },
)


@dataclass(frozen=True)
class Leg:
    """A stage's work on one batch."""

    name: str
    spans: Floats
    stages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Alone:
    input_gaps: Floats = field(default_factory=lambda: np.zeros(0))
    """The seconds from each batch to the next, with no step."""
    step_seconds: float = 0
    step_cpu_seconds: float = 0
    """Of a step on a batch that is already there."""
    input_seconds: float = 0
    """For each batch with no step, with its share of a long wait for the first."""


@dataclass(frozen=True)
class Remedy:
    """A change to this chain that would shorten the wait."""

    label: str
    """To follow "You could"."""
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Timeline:
    device: str
    step: str
    step_simulated: bool
    batched: bool
    timed: Run
    """The figures are from this. It is the traced run, unless the profiler has slowed that or cut it short."""
    traced: Run
    """The lanes are from this."""
    lanes: list[Lane]
    lanes_end: float | None
    """Where the lanes stop, if the trace was too long to read whole."""
    rewrites: list[str]
    other_cores: float
    """Cores that other processes kept busy during the run."""
    other_jobs: int = 0
    stages: list[StageInfo] = field(default_factory=list)
    alone: Alone = field(default_factory=Alone)
    cores: int = 1
    threads: int = 1
    """In the pool that runs the stages' functions."""
    build_seconds: float = 0
    step_build_seconds: float = 0
    """Both are mostly tracing, and come before the clock starts."""
    followed: int = 0
    """The step whose batch Detail follows."""
    journeys: Mapping[int, list[Leg]] = field(default_factory=dict)
    """By the step's number in the traced run: for that one, and for the first of an epoch."""
    device_lanes: list[Lane] = field(default_factory=list)
    """A GPU's kernels and copies, if the profiler could see them."""
    memory: Mapping[str, Floats] = field(default_factory=dict)
    """Rows of time and bytes, for the process and for a GPU."""
    xplane: bytes = b""
    """The profiler's file, compressed."""
    prefetched: bool = False
    """Whether the chain ends in a prefetch, its own or one that TensorFlow adds."""
    epoch_steps: int | None = None
    """The batches in a whole epoch, if that is known."""
    device_name: str = ""
    """As the step's backend has it. It is empty for the CPU."""
    notes: tuple[str, ...] = ()
    """What was done in another way than was asked for, as sentences."""
    untraced: Run | None = None
    pending: bool = False
    """There has been only the traced run so far."""
    stepless: bool = False
    """It is a run of the input alone, which comes before a step that may be slow."""
    remedies: tuple[Remedy, ...] = ()

    @property
    def is_busy(self) -> bool:
        """Other programs took much of the cores, and left none idle."""
        in_use = self.other_cores + self.timed.cpu_seconds / self.timed.seconds
        return self.other_cores >= BUSY_SHARE * self.cores and in_use >= FULL_SHARE * self.cores

    def stage_of(self, lane: Lane | None) -> StageInfo | None:
        return next((stage for stage in self.stages if lane and stage.key in lane.stages), None)


@dataclass(frozen=True)
class Trial:
    description: str
    rate: float | None
    outcome: str


@dataclass(frozen=True)
class Tuning:
    step: str
    changes: tuple[Change, ...]
    """Empty if there was no gain."""
    descriptions: list[str]
    pairs: list[tuple[float, float]]
    """Batches a second of the original and of the winner, in alternating runs."""
    original: float
    trials: list[Trial]
    whole_epochs: bool
    diff: str

    @property
    def gains(self) -> list[float]:
        return [after / before for before, after in self.pairs] if self.changes else [1.0]

    @property
    def speedup(self) -> float:
        return statistics.median(self.gains)


@dataclass(frozen=True)
class Ladder:
    step: str
    rungs: list[Rung]
    whole_epochs: bool
    fit_model: str
    in_fit: list[Rung]
    """Empty if the batches do not fit in one array."""


@dataclass(frozen=True)
class Delivery:
    """One epoch through a service, in examples."""

    policy: str
    expected: int
    received: int
    duplicates: int
    missing: int
    ended: bool
    """False if the reader was still waiting when it was given up."""


@dataclass(frozen=True)
class Served:
    rates: list[Rung]
    batched: bool
    deliveries: list[Delivery]
    """For each sharding policy. Empty if an epoch is too long to compare."""
    after_death: Delivery | None


@dataclass(frozen=True)
class Fed(Timed[R]):
    """It feeds a step for some epochs."""

    epochs: int = 2
    seconds: float = RUN_SECONDS
    """How long one run goes on, if its epochs have not ended."""


@dataclass(frozen=True)
class TimeRun(Fed[Timeline]):
    cores: int | None = None
    reports_early: bool = False
    """Report the traced run, and pause for it to be drawn."""
    once: bool = False
    """There is only the traced run."""

    @classmethod
    def of(cls, subject: Subject, view: Settings, device: str, own_step: Script | None = None) -> Self:
        own = TimelineSettings.of(view)
        without_gpu = own.step == "auto" and not (
            device.startswith("GPU") or isinstance(subject.target, Script)
        )
        simulated = (own.step == "simulated" or without_gpu) and own_step is None
        return cls(
            subject.target,
            device,
            step_ms=own.step_ms if simulated else None,
            model=own.model,
            step=own_step,
            backend="tensorflow" if simulated else own.backend,
            epochs=own.epochs,
            seconds=own.seconds,
            reports_early=True,
        )

    @classmethod
    def of_input(cls, subject: Subject, device: str) -> Self:
        """A short run with no step, to see how long a batch takes to make."""
        return cls(subject.target, device, step_ms=0, seconds=INPUT_SECONDS, once=True)

    def so_far(self, result: Timeline | None, failure: Failure | None) -> Timeline | None:
        """A run that has met its limit still has what it measured by then."""
        if result is None or failure is None:
            return result
        return replace(result, pending=False) if failure.kind == "limit" else None

    def with_overlap(self, result: Timeline, previews: int) -> Timeline:
        return replace(result, other_jobs=previews)


@dataclass(frozen=True)
class Comparison(Fed[R]):
    """It times changed copies of the pipeline."""

    document: tuple[str, Access] | None = None
    time_budget: float = 6
    """As for `Examining`."""

    @classmethod
    def like(cls, timing: TimeRun, subject: Subject, limits: Limits) -> Self:
        """With the step and the length of that run."""
        shared = {each.name: getattr(timing, each.name) for each in fields(Fed)}
        return cls(**shared, document=subject.document, time_budget=limits.experiment_seconds)


@dataclass(frozen=True)
class Tune(Comparison[Tuning]):
    pass


@dataclass(frozen=True)
class ClimbLadder(Comparison[Ladder]):
    pass


@dataclass(frozen=True)
class Serve(Timed[Served]):
    places_on_device = False  # a simulated cost is Python, and cannot be served

    workers: int = 2
    address: str = ""
    """That of a running dispatcher. Without it, a service is started on this machine."""
    stage: str | None = None
    """The last stage that the service runs, if not the chain's last."""

    @classmethod
    def of(cls, subject: Subject, workers: int, address: str = "") -> Self:
        stage = next((node.id for node in subject.nodes if node.kind == "service"), None)
        return cls(subject.target, workers=workers, address=address, stage=stage)

    @property
    def spoils_worker(self) -> bool:
        """A dispatcher lives as long as its process does."""
        return True

    @property
    def starts_service(self) -> bool:
        return not self.address


@dataclass(frozen=True)
class ReadProfile(Request[Recording]):
    role = "background"
    path: Path
    """An `.xplane.pb`, or a folder that holds some."""
    saved_at: float
