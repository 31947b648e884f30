"""Timed runs, and the lanes of their traces."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from tfdata_playground.engine.plain.ids import Floats, Ints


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
    """Seconds by type of op, or by kernel, the costliest first."""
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
    ended_with_epoch: bool = False
    """It was cut short, but between two epochs."""
    waits_inferred: bool = False
    """The step reads its batches inside a graph, so a wait is the time beyond what the step takes alone."""
    steps_at_once: int = 1
    """With `steps_per_execution`, this many steps share one reading of the clock."""

    started: float = 0
    """By `time.perf_counter`."""

    @property
    def rate(self) -> float:
        """Batches a second. A run that was cut short is a sample of a long epoch, so its start-up is left out."""
        if not self.truncated or len(self.steps) < 2:
            return len(self.steps) / self.seconds
        return (len(self.steps) - 1) / float(self.steps[-1, 1] - self.steps[0, 1])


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
