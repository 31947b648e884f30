"""What a whole timed run adds up to, start-up and all. `pace` has the figures for a run that is under way."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.events import PYTHON_OPS
from tfdata_playground.engine.plain.runs import Lane, Run
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.pace import pace, paces
from tfdata_playground.views.timeline.request import Timeline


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
    untraced = timeline.untraced or timeline.traced
    last = min(len(untraced.steps), len(timeline.traced.steps)) - 1
    timed, traced = (
        run.steps[last, 1] - (run.steps[0, 1] if last else 0) for run in (untraced, timeline.traced)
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
    return {
        "input alone": timeline.alone.input_seconds,
        "step alone": timeline.alone.step_seconds,
        "together": pace(timeline.timed).seconds,
    }
