"""A timed run's pace, epochs and totals."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.events import PYTHON_OPS
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.runs import Lane, Run
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.request import Timeline

FEWEST_STEPS = 7
"""An epoch that was cut off sooner than this after its start says little, and the one before it speaks."""
RECURRING_SHARE, FEWEST_RECURRING = 0.2, 4
"""A first batch and a short last one are compiled once. This many of an epoch's steps are part of its pace."""


@dataclass(frozen=True)
class Pace:
    """Means over the steps of one epoch, without its first and those that compiled."""

    epoch: int
    steps: Ints
    """Their numbers in the run."""
    wait: float
    step: float
    startup: float
    """The wait for the epoch's first batch."""

    @property
    def seconds(self) -> float:
        return self.wait + self.step

    @property
    def rate(self) -> float:
        return 1 / self.seconds

    @property
    def wait_share(self) -> float:
        return self.wait / self.seconds


def paces(run: Run) -> list[Pace]:
    """One for each epoch that was reached."""
    waits, steps = np.diff(run.waits).ravel(), np.diff(run.steps).ravel()
    found = []
    for epoch, numbers in enumerate(np.split(np.arange(len(steps)), run.epoch_starts[1:])):
        starting = numbers[: run.steps_at_once]
        running = numbers[len(starting) :] if len(numbers) > len(starting) else numbers
        compiling = np.isin(running, run.compiled)
        if not (compiling.all() or compiling.sum() >= max(FEWEST_RECURRING, RECURRING_SHARE * len(running))):
            running = running[~compiling]
        wait = float(waits[running].mean())
        startup = max(0.0, float(waits[starting].sum()) - wait * (len(starting) - 1))
        found.append(Pace(epoch, running, wait, float(steps[running].mean()), startup))
    return found


def pace(run: Run) -> Pace:
    """That of the last epoch which ran long enough to have one."""
    *earlier, last = paces(run)
    too_short = run.truncated and earlier and len(last.steps) < min(FEWEST_STEPS, len(earlier[-1].steps))
    return earlier[-1] if too_short else last


def compile_seconds(run: Run, step_seconds: float) -> float:
    """What the steps that compiled took beyond a usual one."""
    return float(np.maximum(0, np.diff(run.steps[list(run.compiled)]) - step_seconds).sum())


@dataclass(frozen=True)
class Totals:
    wait_share: float
    """Once running. Each epoch's first wait is start-up, which no prefetch can hide."""
    wait_share_with_startup: float
    startup_seconds: float
    batches_per_second: float
    examples_per_second: float
    """Both rates are over the whole run, as a stopwatch would give them."""


@dataclass(frozen=True)
class EpochTime:
    startup_seconds: float
    """The first wait: building the iterator and filling buffers."""
    seconds_per_batch: float
    wait_share: float
    """Both once running."""
    steps: int


def epochs(run: Run) -> list[EpochTime]:
    counts = np.diff([*run.epoch_starts, len(run.steps)]).tolist()
    return [
        EpochTime(each.startup, each.seconds, each.wait_share, count)
        for each, count in zip(paces(run), counts, strict=True)
    ]


def totals(timeline: Timeline) -> Totals:
    waits, steps = np.diff(timeline.timed.waits).ravel(), np.diff(timeline.timed.steps).ravel()
    running = np.concatenate([each.steps for each in paces(timeline.timed)])
    overall = float(1 - steps.sum() / timeline.timed.seconds)
    share = float(waits[running].sum() / (waits + steps)[running].sum())
    return Totals(
        wait_share=share,
        wait_share_with_startup=overall,
        startup_seconds=float(waits[timeline.timed.epoch_starts].sum()),
        batches_per_second=len(steps) / timeline.timed.seconds,
        examples_per_second=timeline.timed.examples / timeline.timed.seconds,
    )


def tracing_slowdown(timeline: Timeline) -> float:
    """How much longer the same steps took with the profiler on. One pair of runs, so it holds their noise too."""
    last = min(len(timeline.timed.steps), len(timeline.traced.steps)) - 1
    timed, traced = (
        run.steps[last, 1] - (run.steps[0, 1] if last else 0) for run in (timeline.timed, timeline.traced)
    )
    return float(traced / timed - 1)


def input_bound(timeline: Timeline) -> bool:
    """In any of its epochs."""
    return any(
        causes.waits(timeline, each)
        for each in paces(timeline.timed)
        if each.epoch <= pace(timeline.timed).epoch
    )


def op_shares(lane: Lane, most: int = 3) -> list[tuple[str, float]]:
    """The costliest types of op in a stage, with their shares of its ops' time."""
    total = sum(seconds for _, seconds in lane.ops)
    names = dict.fromkeys(PYTHON_OPS, "Python")
    return [
        (names.get(op, op), seconds / total) for op, seconds in lane.ops[:most] if seconds >= 0.02 * total > 0
    ]


def three_timings(timeline: Timeline) -> dict[str, float]:
    """Seconds for each batch, once running, in the last epoch that was reached."""
    gaps = timeline.alone.input_gaps
    return {
        **({"input alone": float(gaps.mean())} if len(gaps) else {}),
        "step alone": timeline.alone.step_seconds,
        "together": pace(timeline.timed).seconds,
    }
