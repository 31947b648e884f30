"""A timed run's pace: how long a batch takes once an epoch is under way."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.runs import Run

FEWEST_STEPS = 7
"""An epoch that was cut off sooner than this after its start says little, and the one before it speaks."""
NOISE = 0.03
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
    first: int
    count: int
    """Of all of the epoch's steps that were run."""
    whole: bool
    """Whether those are all that it has."""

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
        whole = epoch + 1 < len(run.epoch_starts) or not run.truncated or run.ended_with_epoch
        step = float(steps[running].mean())
        found.append(Pace(epoch, running, wait, step, startup, int(numbers[0]), len(numbers), whole))
    return found


def pace(run: Run) -> Pace:
    """That of the last epoch which ran long enough to have one."""
    *earlier, last = paces(run)
    too_short = not last.whole and earlier and len(last.steps) < min(FEWEST_STEPS, len(earlier[-1].steps))
    return earlier[-1] if too_short else last


def compile_seconds(run: Run, step_seconds: float) -> float:
    """What the steps that compiled took beyond a usual one."""
    return float(np.maximum(0, np.diff(run.steps[list(run.compiled)]) - step_seconds).sum())


def seconds_alone(without_step: Run, epoch_steps: int | None) -> float:
    """For each batch. A wait for the first that outweighs the rest of its epoch is shared among them all."""
    now = pace(without_step)
    batches = now.count if now.whole else epoch_steps
    if batches and now.startup > now.seconds * (batches - 1):
        return (now.startup + now.seconds * (batches - 1)) / batches
    return now.seconds


def agree(traced: Run, untraced: Run) -> bool:
    """Whether the traced run has come as far as the other, and the profiler has not slowed it."""
    own, other = pace(traced), pace(untraced)
    as_far = own.epoch >= other.epoch and (own.whole or not other.whole)
    as_quick = own.seconds <= (1 + NOISE) * other.seconds
    return as_far and as_quick and own.startup <= (1 + NOISE) * other.startup + own.seconds
