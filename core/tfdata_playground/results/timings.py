"""What timed probes return: plain data that needs no TensorFlow to read."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tfdata_playground.changes import Change
from tfdata_playground.results.ids import Floats, Ints
from tfdata_playground.results.specs import StageInfo


@dataclass(frozen=True)
class Lane:
    stages: tuple[str, ...]
    """More than one where TensorFlow fused them."""
    name: str
    line: int | None
    spans: Floats
    """Start and end of each piece of the stage's own work, in seconds from the start of the run."""
    rows: Ints
    """Spans that overlap get different rows."""
    busy: float
    """Seconds in which at least one call was working."""
    calls: int = 0
    elements: int = 0
    ops: tuple[tuple[str, float], ...] = ()
    """Seconds by type of op, the costliest first."""
    parallelism: int = 0
    buffer: int = 0
    """Both as TensorFlow last had them. They are 0 for a stage without a thread of its own."""
    series: Mapping[str, Floats] = field(default_factory=dict)
    """Rows of time and value: "fill" for its buffer, and the settings that AUTOTUNE chose."""
    element_bytes: int = 0
    per_batch: float = 1
    """How many of its elements go into one batch."""

    @property
    def work(self) -> float:
        """Its own time: that of all its calls, added up."""
        return float(np.diff(self.spans).sum())


@dataclass(frozen=True)
class Leg:
    """A stage's work on one batch."""

    name: str
    spans: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Alone:
    input_gaps: Floats = field(default_factory=lambda: np.zeros(0))
    """The seconds from each batch to the next, with no step."""
    step_seconds: float = 0
    step_cpu_seconds: float = 0
    """Of a step on a batch that is already there."""


@dataclass(frozen=True)
class Run:
    waits: Floats
    steps: Floats
    """Start and end of each wait for a batch, and of the step after it."""
    epoch_starts: list[int]
    """The number of each epoch's first step."""
    examples: int
    seconds: float
    truncated: bool
    cpu_seconds: float = 0
    compiled: tuple[int, ...] = ()
    """The steps in which the model was traced or compiled for a new shape."""
    prepared: Floats | None = None
    """Start and end of the making of each batch, where a prefetch does that ahead of the step's asking."""
    waits_inferred: bool = False
    """The step reads its batches inside a graph, so a wait is the time beyond what the step takes alone."""
    steps_at_once: int = 1
    """With `steps_per_execution`, this many steps share one reading of the clock."""

    @property
    def rate(self) -> float:
        """Batches a second. A run that was cut short is a sample of a long epoch, so its start-up is left out."""
        if not self.truncated or len(self.steps) < 2:
            return len(self.steps) / self.seconds
        return (len(self.steps) - 1) / float(self.steps[-1, 1] - self.steps[0, 1])


@dataclass(frozen=True)
class Timeline:
    device: str
    step: str
    step_simulated: bool
    batched: bool
    timed: Run
    """Without the profiler. The totals are from this."""
    traced: Run
    """With it. The lanes are from this."""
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
    journey: list[Leg] = field(default_factory=list)
    """That of the batch of step number `followed`, in the traced run."""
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
    detailed: bool = True
    """If not, there has been only the timed run so far, and there are no lanes."""


@dataclass(frozen=True)
class Recording:
    """A profile that was recorded elsewhere. Times count from its first event of a GPU or of tf.data."""

    file: str
    seconds: float
    device_lanes: list[Lane]
    lanes: list[Lane]
    """tf.data's stages."""
    waits: Floats
    """When the program was asking for a batch."""
    prefetched: bool
    other_files: int = 0
    """Those of other hosts or runs in the same folder."""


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
class Rung:
    """A rate, from runs that took turns with those of the other rungs."""

    name: str
    runs: tuple[float, ...]

    @classmethod
    def of(cls, name: str, rates: Sequence[float]) -> "Rung":
        return cls(name, tuple(rates))

    @property
    def rate(self) -> float:
        return statistics.median(self.runs)

    @property
    def low(self) -> float:
        return min(self.runs)

    @property
    def high(self) -> float:
        return max(self.runs)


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
