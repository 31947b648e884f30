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

from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.steps import TrainingStep
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.task import Failed
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.timings import Run

FEWEST_STEPS, STEPS_A_SECOND = 4, 1_500
"""A run goes on for this many steps however long they take, and has this many for each of its seconds."""
OVERTIME = 1.7
"""A run that can finish its epochs within this multiple of its time does so."""
REPORT_SECONDS = 0.25


def feed(
    session: Session,
    dataset: Dataset,
    end: Op,
    step: TrainingStep,
    epochs: int,
    seconds: float,
    progress: Callable[[float], None] = lambda _: None,
    steps: int | None = None,
) -> Run:
    """Until the epochs or the seconds are over or, with `steps`, for exactly that many."""
    total = end.cardinality * epochs if end.cardinality > 0 else math.inf
    most = steps or int(STEPS_A_SECOND * max(1.5, seconds))
    clock: list[tuple[float, float, float]] = []  # when each step asked for a batch, had it, and was done
    epoch_starts, examples, stopped = [], 0, False
    cpu, started = time.process_time(), time.perf_counter()
    asked = reported = started
    for _ in range(epochs):
        for number, element in enumerate(() if stopped else dataset):
            received = time.perf_counter()
            step.run(element)
            epoch_starts += [len(clock)] if number == 0 else []
            examples += _examples(element, end.batch_dims)
            session.check()
            if received - reported > REPORT_SECONDS:
                reported = received
                progress(
                    min(1, max(len(clock) / min(most, total), 0 if steps else (received - started) / seconds))
                )
            clock.append((asked, received, asked := time.perf_counter()))
            elapsed = asked - started
            late = elapsed > seconds and elapsed / len(clock) * total > OVERTIME * seconds
            if stopped := len(clock) != total and (
                len(clock) >= most or (not steps and late and len(clock) >= FEWEST_STEPS)
            ):
                cpu = time.process_time() - cpu  # before the iterator's threads are waited for
                break
    if not clock:
        raise Failed(Failure("it gives no elements, so there is nothing to time.", end.key))
    length, times = (asked if stopped else time.perf_counter()) - started, np.array(clock) - started
    cpu = cpu if stopped else time.process_time() - cpu
    return Run(times[:, :2], times[:, 1:], epoch_starts, examples, length, stopped, cpu)


def _examples(element: Any, batch_dims: int) -> int:
    shape = getattr(tf.nest.flatten(element)[0], "shape", ())[:batch_dims] if batch_dims else ()
    return math.prod(size or 1 for size in shape)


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
