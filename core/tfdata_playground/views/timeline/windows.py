"""The first batches of an epoch, each followed from its making to its step."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.views.timeline.pace import pace, paces
from tfdata_playground.views.timeline.request import Timeline

BATCHES = 8
LONG_START = 3
"""A first batch that takes this many times a usual one is start-up, and would push the others out of the picture."""
MARGIN = 1.15
STEP_LENGTHS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500)
"""In milliseconds."""
STEP_TO_INPUT = 1.3
FEWEST_IN_VIEW, NARROWEST = 3, 1 / 12
"""An axis is kept until fewer batches than this fit on it, or they take a smaller share of it than that."""


@dataclass(frozen=True)
class EpochWindow:
    """Rows of start and end, in seconds from the window's own start."""

    epoch: int
    prepared: Floats
    steps: Floats
    skipped: float
    """The start-up that lies before it."""

    @property
    def ready(self) -> Floats:
        return np.stack([self.prepared[:, 1], self.steps[:, 0]], axis=1)

    @property
    def seconds(self) -> float:
        return float(self.steps[-1, 1])


def windows(timeline: Timeline) -> list[EpochWindow]:
    """The epoch that the figures are from and, where a cache makes it differ, the first."""
    epoch = pace(timeline.timed).epoch
    cached = any(stage.name in ("cache", "snapshot") for stage in timeline.stages)
    return [_window(timeline, number) for number in sorted({epoch, 0 if cached else epoch})]


def axis_seconds(timelines: list[Timeline], earlier: float | None) -> float:
    """Long enough for input and step in turn. An `earlier` one stays if it can, so that a gain looks like one."""
    shown = [window for timeline in timelines for window in windows(timeline)]
    longest = max(window.seconds for window in shown)
    each = max(window.seconds / len(window.steps) for window in shown)
    if earlier and FEWEST_IN_VIEW * each <= earlier and longest >= NARROWEST * earlier:
        return earlier
    in_turn = max(float(np.diff(window.prepared).sum() + np.diff(window.steps).sum()) for window in shown)
    return MARGIN * max(longest, in_turn)


def _window(timeline: Timeline, epoch: int) -> EpochWindow:
    run = timeline.timed
    first, end = (*run.epoch_starts, len(run.steps))[epoch : epoch + 2]
    shown = slice(first, min(end, first + BATCHES))
    prepared = (run.waits if run.prepared is None else run.prepared)[shown].copy()
    start = float(run.waits[first, 0])
    usual = float(np.median(np.diff(prepared[1:]))) if len(prepared) > 1 else np.inf
    if prepared[0, 1] - start > LONG_START * max(usual, paces(run)[epoch].step):
        start = float(prepared[0, 1]) - usual
    return EpochWindow(
        epoch, np.maximum(0, prepared - start), run.steps[shown] - start, start - float(run.waits[first, 0])
    )


def matching_step_ms(without_step: Timeline) -> float:
    """A round length, somewhat over the input's, with which both lanes are plain and a prefetch hides every wait."""
    wanted = STEP_TO_INPUT * 1000 * pace(without_step.timed).seconds
    return next((length for length in STEP_LENGTHS if length >= wanted), STEP_LENGTHS[-1])
