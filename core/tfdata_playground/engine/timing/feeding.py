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
from tfdata_playground.engine.timing.stopwatch import Stopwatch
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
    epoch_starts: list[int] = []
    examples = 0
    reported = 0.0
    cpu_at_start = cpu_at_end = time.process_time()
    watch = Stopwatch(session)

    def use(element: Any) -> None:
        nonlocal examples
        step.run(element)
        examples += _examples(element, end.batch_dims)

    def is_over() -> bool:
        nonlocal reported, cpu_at_end
        count, elapsed = len(watch.ticks), watch.ticks[-1].done
        if elapsed - reported > REPORT_SECONDS:
            reported = elapsed
            progress(min(1, max(count / min(most, total), 0 if steps else elapsed / seconds)))
        late = elapsed > seconds and elapsed / count * total > OVERTIME * seconds
        over = count != total and (count >= most or (not steps and late and count >= FEWEST_STEPS))
        if over:
            cpu_at_end = time.process_time()  # before the iterator's threads are waited for
        return over

    stopped = False
    for _ in range(epochs):
        first = len(watch.ticks)
        stopped = watch.read(dataset, is_over, use)
        if len(watch.ticks) > first:
            epoch_starts.append(first)
        if stopped:
            break
    if not watch.ticks:
        raise Failed(Failure("it gives no elements, so there is nothing to time.", end.key))
    if stopped:
        length = watch.ticks[-1].done
    else:
        length, cpu_at_end = watch.now(), time.process_time()
    times = np.array(watch.ticks)
    return Run(times[:, :2], times[:, 1:], epoch_starts, examples, length, stopped, cpu_at_end - cpu_at_start)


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
