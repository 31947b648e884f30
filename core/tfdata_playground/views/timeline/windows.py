"""The first batches of an epoch in the traced run, each followed from its making to its step."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.views.timeline.pace import Pace, pace, paces
from tfdata_playground.views.timeline.request import Timeline

BATCHES, MOST_DRAWN = 8, 40
"""The axis is made for the first. Where it has room for more, they are drawn too."""
LONG_START = 6
"""A first batch that takes this many times a usual one gets a break in the axis."""
OWN_ROWS = 0.1
"""A stage with parallel calls gets rows of its own if it does this share of the work."""
MARGIN = 1.15
STEP_LENGTHS = (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 150, 200, 300, 500)
"""In milliseconds."""
STEP_TO_INPUT = 1.5
FEWEST_IN_VIEW, NARROWEST = 3, 1 / 12
"""An axis is kept until fewer batches than this fit on it, or they take a smaller share of it than that."""


@dataclass(frozen=True)
class Work:
    """That of a stage with parallel calls, or of all the others."""

    name: str
    calls: int
    spans: Floats
    batches: Ints
    """For each span, the batch that it is for."""


@dataclass(frozen=True)
class EpochWindow:
    """Rows of start and end, in seconds from the window's own start."""

    epoch: int
    work: list[Work]
    made: Floats
    """When each batch was finished."""
    worked: Floats
    """The seconds in which any stage was working on each."""
    steps: Floats
    skipped: float
    """The part of the wait for the first batch that lies in the break."""
    total: int | None
    """The batches in the whole epoch."""

    @property
    def ready(self) -> Floats:
        return np.stack([self.made, self.steps[:, 0]], axis=1)

    @property
    def seconds(self) -> float:
        return float(self.steps[:BATCHES][-1, 1])


def windows(timeline: Timeline) -> list[EpochWindow]:
    """The last epoch that has a pace and, where a cache makes it differ, the first."""
    first, last = paces(timeline.traced)[0], pace(timeline.traced)
    cached = any(stage.name in ("cache", "snapshot") for stage in timeline.stages)
    return [_window(timeline, epoch) for epoch in ([first, last] if cached and last.epoch else [last])]


def axis_seconds(timelines: list[Timeline], earlier: float | None) -> float:
    """Long enough for input and step in turn. An `earlier` one stays if it can, so that a gain looks like one."""
    shown = [window for timeline in timelines for window in windows(timeline)]
    longest = max(window.seconds for window in shown)
    each = max(window.seconds / len(window.steps[:BATCHES]) for window in shown)
    if earlier and FEWEST_IN_VIEW * each <= earlier and longest >= NARROWEST * earlier:
        return earlier
    in_turn = (
        window.steps[0, 0] + window.worked[1:BATCHES].sum() + np.diff(window.steps[:BATCHES]).sum()
        for window in shown
    )
    return MARGIN * max(longest, float(max(in_turn)))


def _window(timeline: Timeline, epoch: Pace) -> EpochWindow:
    run = timeline.traced
    numbers = range(epoch.first, epoch.first + min(epoch.count, MOST_DRAWN))
    began, received = run.waits[epoch.first]
    is_long = epoch.count > 1 and received - began > LONG_START * epoch.seconds
    start = float(received - epoch.seconds if is_long else began)
    pieces: dict[tuple[str, ...], list[tuple[int, Floats]]] = defaultdict(list)
    made, worked = [], []
    for batch, number in enumerate(numbers):
        legs = {leg.stages: leg.spans for leg in timeline.journeys.get(number, ())}
        if not legs:  # the trace was not read that far
            legs = {(): np.empty((0, 2)) if timeline.prefetched else run.waits[number : number + 1]}
        for stages, spans in legs.items():
            pieces[stages].append((batch, spans - start))
        spans = np.concatenate(list(legs.values()))
        made.append(min(spans[:, 1].max(), run.waits[number, 1]) if len(spans) else run.waits[number, 1])
        worked.append(covered(spans[np.argsort(spans[:, 0])]))
    return EpochWindow(
        epoch.epoch,
        _work(timeline, pieces),
        np.array(made) - start,
        np.array(worked),
        run.steps[numbers.start : numbers.stop] - start,
        start - float(began),
        epoch.count if epoch.whole else timeline.epoch_steps,
    )


def _work(timeline: Timeline, pieces: dict[tuple[str, ...], list[tuple[int, Floats]]]) -> list[Work]:
    def joined(name: str, calls: int, own: list[tuple[int, Floats]]) -> Work:
        spans = np.concatenate([np.empty((0, 2)), *(spans for _, spans in own)])
        batches = np.repeat([batch for batch, _ in own], [len(spans) for _, spans in own]).astype(np.int64)
        order = np.argsort(spans[:, 0])
        return Work(name, calls, spans[order], batches[order])

    seconds = {stages: sum(np.diff(spans).sum() for _, spans in own) for stages, own in pieces.items()}
    parallel = [
        lane
        for lane in timeline.lanes
        if lane.parallelism > 1 and seconds.get(lane.stages, 0) > OWN_ROWS * sum(seconds.values())
    ]
    rest = [
        piece
        for stages, own in pieces.items()
        if all(stages != lane.stages for lane in parallel)
        for piece in own
    ]
    return [
        *(joined(lane.name, lane.parallelism, pieces[lane.stages]) for lane in parallel),
        joined("", 1, rest),
    ]


def matching_step_ms(without_step: Timeline) -> float:
    """A round length, well over the input's, with which both lanes are plain and a prefetch hides every wait."""
    wanted = STEP_TO_INPUT * 1000 * pace(without_step.timed).seconds
    return next((length for length in STEP_LENGTHS if length >= wanted), STEP_LENGTHS[-1])
