"""A Dataset feeding a step, against the clock."""

import contextlib
import math
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import psutil
import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.task import Failed
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.stopwatch import Stopwatch
from tfdata_playground.engine.timing.training_step import TrainingStep
from tfdata_playground.errors import PlaygroundError

FEWEST_STEPS, STEPS_A_SECOND = 4, 1_500
"""A run goes on for this many steps however long they take, and has this many for each of its seconds."""
OVERTIME = 1.7
"""A run that can finish its epochs within this multiple of its time does so."""
REPORT_SECONDS = 0.25
SHOWN_OF_EPOCH = 8
CACHE_OVERTIME = 4
"""One with a cache may take this multiple to reach its second epoch."""
COMPILE_OVERTIME = 4
SLOW_FACTOR, SLOW_SECONDS = 3, 0.02
"""A step on a new shape that takes this many times a usual one, and this much more, was being compiled."""


class NothingToTime(Failed):
    pass


def feed(
    session: Session,
    dataset: Dataset,
    end: Op,
    step: TrainingStep,
    epochs: int,
    seconds: float,
    progress: Callable[[float], None] = lambda _: None,
    most_examples: float = math.inf,
) -> Run:
    """Until the epochs are over, or the seconds, which count from the first batch."""
    feeding = _Feeding(session, end, step, epochs, seconds, progress, most_examples)
    stopped = step.train(dataset, epochs, feeding)
    watch = feeding.watch
    if not watch.ticks:
        raise NothingToTime(Failure("it gives no elements, so there is nothing to time.", end.key))
    times = np.array(watch.ticks)
    return Run(
        times[:, :2],
        times[:, 1:],
        feeding.epoch_starts,
        feeding.examples,
        watch.ticks[-1].done,
        stopped,
        feeding.cpu_seconds,
        tuple(feeding.compiled),
        feeding.ended_with_epoch,
        feeding.waits_inferred,
        step.at_once,
        watch.started,
    )


class _Feeding:
    def __init__(
        self,
        session: Session,
        end: Op,
        step: TrainingStep,
        epochs: int,
        seconds: float,
        progress: Callable[[float], None],
        most_examples: float,
    ) -> None:
        self._end, self._step, self._progress = end, step, progress
        self._epochs, self._seconds, self._most_examples = epochs, seconds, most_examples
        self._epoch = step.epoch_steps or (end.cardinality if end.cardinality > 0 else math.inf)
        self._total, self._most = self._epoch * epochs, int(STEPS_A_SECOND * max(1.5, seconds))
        self._cached = epochs > 1 and bool(above(end, Kind.CACHE))
        self._latest: Any = None
        self._shapes: set[object] = set()
        self._new_epoch, self._reported, self._compiling = False, 0.0, 0.0
        self._cpu_at_start = time.process_time()
        self.ended_with_epoch = False
        self.epoch_starts: list[int] = []
        self.compiled: list[int] = []
        self.examples, self.cpu_seconds, self.waits_inferred = 0, 0.0, False
        self.watch = Stopwatch(session)

    def begin_epoch(self) -> None:
        self._new_epoch = True

    def took(self, element: Any) -> None:
        if self._new_epoch:
            self.epoch_starts.append(len(self.watch.ticks))
        self._new_epoch, self._latest = False, element
        self.examples += _examples(element, self._end.batch_dims)

    def is_over(self) -> bool:
        self._note_compiling()
        count, elapsed = len(self.watch.ticks), self.watch.ticks[-1].done - self.watch.ticks[0].received
        # Before the iterator's threads are waited for.
        self.cpu_seconds = time.process_time() - self._cpu_at_start
        if elapsed - self._reported > REPORT_SECONDS:
            self._reported = elapsed
            self._progress(min(1, max(count / min(self._most, self._total), elapsed / self._seconds)))
        if count == self._total or count < FEWEST_STEPS:
            return False
        return count >= self._most or self.examples >= self._most_examples or self._is_late(count, elapsed)

    def ends_between_epochs(self) -> bool:
        """Without a cache, the next epoch would start with the same long wait."""
        if self.watch.ticks and len(self.epoch_starts) < self._epochs and not self._cached:
            self.ended_with_epoch = self.watch.ticks[0].received > self._seconds
        return self.ended_with_epoch

    def _is_late(self, count: int, elapsed: float) -> bool:
        running = elapsed - self._compiling
        if running <= self._seconds:
            return elapsed > COMPILE_OVERTIME * self._seconds
        if self._cached and count < self._epoch + SHOWN_OF_EPOCH:
            steady = self.watch.steady_seconds / max(1, count - 1)
            return running + steady * max(0, self._epoch - count) > CACHE_OVERTIME * self._seconds
        return running / count * self._total > OVERTIME * self._seconds

    def _note_compiling(self) -> None:
        """Only the first step on a shape can be slow for that reason."""
        if not self._step.is_real or self.waits_inferred:
            return
        tick = self.watch.ticks[-1]
        took = tick.done - tick.received
        shapes = tuple(tuple(getattr(leaf, "shape", ())) for leaf in _leaves(self._latest))
        if shapes not in self._shapes and took > SLOW_FACTOR * self._step.seconds + SLOW_SECONDS:
            self.compiled.append(len(self.watch.ticks) - 1)
            self._compiling += took - self._step.seconds
        self._shapes.add(shapes)


def _leaves(element: Any) -> list[Any]:
    """A strategy gives a part for each replica."""
    leaves = tf.nest.flatten(element)
    return [
        part
        for leaf in leaves
        for part in (leaf.values if isinstance(leaf, tf.distribute.DistributedValues) else [leaf])
    ]


def _examples(element: Any, batch_dims: int) -> int:
    parts = _leaves(tf.nest.flatten(element)[:1]) if batch_dims else [None]
    return sum(math.prod(size or 1 for size in getattr(part, "shape", ())[:batch_dims]) for part in parts)


@contextlib.contextmanager
def on_cores(count: int | None) -> Iterator[None]:
    """While this holds, all of the process's threads share that many cores."""
    if count is None:
        yield
        return
    if not hasattr(os, "sched_setaffinity"):
        raise PlaygroundError("a run can be held to fewer cores only on Linux.")
    allowed = os.sched_getaffinity(0)
    if count > len(allowed):
        raise PlaygroundError(f"this machine has {len(allowed)} cores, so {count} cannot be measured.")

    def confine(cores: set[int]) -> None:
        for thread in psutil.Process().threads():
            with contextlib.suppress(OSError):  # it has ended
                os.sched_setaffinity(thread.id, cores)

    confine(set(sorted(allowed)[:count]))
    try:
        yield
    finally:
        confine(allowed)
