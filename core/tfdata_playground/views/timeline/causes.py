"""Why a step waits: the cause, and the stage that is to blame for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Lane, Recording, Run
from tfdata_playground.engine.plain.specs import INFINITE, StageInfo
from tfdata_playground.views.timeline.pace import FEWEST_RECURRING, Pace, compile_seconds, pace, paces
from tfdata_playground.views.timeline.quiet import least_work
from tfdata_playground.views.timeline.request import Timeline

CauseKind = Literal["slow-stage", "no-overlap", "first-epoch", "epoch-start", "recompiling"]
FINE, SEVERE = 0.05, 0.20
"""Shares of the time spent waiting for input."""
SHORTEST_WAIT = 0.001
"""Asking for a batch that is ready takes a fraction of this."""
LONGEST_HANDOVER = 0.003
"""On a slow or busy machine, taking a batch from a full buffer can take this long."""
SHORTEST_STALL = 0.1
"""Starting any iterator takes a few hundredths of a second."""
SHORTEST_FILLING = 0.02
"""What a cache must spare epoch 2. That epoch has an iterator to start too."""
HIDEABLE = 1.5
"""An input of up to this many steps loses two thirds of its wait to a prefetch, or all of it."""


@dataclass(frozen=True)
class Verdict:
    cause: CauseKind | None
    lane: Lane | None = None
    """The stage whose own work fills the waits."""
    seconds: float = 0
    """What a cause that comes once in a run or an epoch costs each time."""
    buffer: Lane | None = None
    """The shuffle that has to be filled before an epoch's first batch."""
    doubt: str = ""
    """Why no cause is given, although there may be one."""


def verdict(timeline: Timeline) -> Verdict:
    if timeline.stepless:
        return Verdict(None, limiting(timeline), doubt="the step is too slow for the time limit")
    found = _as_measured(timeline)
    if found.cause and timeline.is_busy and not survives_a_quiet_machine(timeline, found):
        return Verdict(None, doubt="other programs may have caused the waits")
    return found


def _as_measured(timeline: Timeline) -> Verdict:
    run, now = timeline.timed, pace(timeline.timed)
    compiling = compile_seconds(run, timeline.alone.step_seconds)
    if len(run.compiled) >= FEWEST_RECURRING and compiling >= SEVERE * run.seconds:
        return Verdict("recompiling", seconds=compiling)
    batches = epoch_length(timeline, now) or now.count
    waiting = now.wait * batches if waits(timeline, now) else 0
    steady = _blamed(timeline, now) if waiting else None
    found = _stall(timeline, now, waiting, steady)
    if not found and waiting:
        found = Verdict("no-overlap" if _prefetch_would_do(timeline, now) else "slow-stage", steady)
    if found and now.epoch == 0 and is_cached(timeline, found.lane):
        return Verdict("first-epoch", found.lane)
    return found or _slow_first_epoch(timeline, now) or Verdict(None)


def epoch_length(timeline: Timeline, now: Pace) -> int | None:
    return now.count if now.whole else timeline.epoch_steps


def _stall(timeline: Timeline, now: Pace, waiting: float, steady: Lane | None) -> Verdict | None:
    """`waiting` is what the rest of the epoch waits for `steady`."""
    batches = epoch_length(timeline, now)
    if batches is None and timeline.stages and timeline.stages[-1].cardinality == INFINITE:
        return None
    # Anything can hold up one batch, so the other run has to stall too.
    runs = [timeline.timed, timeline.traced, timeline.untraced or timeline.timed]
    stall = min(_same_epoch(run, now).startup for run in runs) - now.wait
    if stall < max(SHORTEST_STALL, SEVERE * (stall + (batches or now.count) * now.seconds), waiting):
        return None
    first = _same_epoch(timeline.traced, now).first
    lane = _slowest(timeline, timeline.traced.waits[first : first + 1], now.epoch)
    if batches is None and waiting and lane is steady:
        return None
    return Verdict("epoch-start", lane, now.startup, _shuffle_below(timeline, lane))


def _prefetch_would_do(timeline: Timeline, now: Pace) -> bool:
    """Whether one would take two thirds of the wait away. Stages that work ahead already would not get quicker."""
    if timeline.prefetched:
        return False
    slowest = max((seconds for seconds, _ in _seconds_by_lane(timeline)), default=0) if ahead(timeline) else 0
    return max(now.wait, (1 + SEVERE) * slowest) - now.step <= now.wait / 3


def _slow_first_epoch(timeline: Timeline, now: Pace) -> Verdict | None:
    if now.epoch == 0:
        return None
    first = paces(timeline.timed)[0]
    waited = float(np.diff(timeline.timed.waits[: first.count]).sum())
    extra = waited - now.startup - now.wait * (first.count - 1)
    lane = _slowest(timeline, timeline.traced.waits[: paces(timeline.traced)[0].count], 0)
    if is_cached(timeline, lane) and extra >= max(
        SHORTEST_FILLING, SEVERE * (extra + first.count * now.seconds)
    ):
        return Verdict("first-epoch", lane, waited)
    return None


def survives_a_quiet_machine(timeline: Timeline, found: Verdict) -> bool:
    """Whether the quickest of the stage's calls would still give this cause."""
    if found.cause == "recompiling":
        return found.seconds / len(timeline.timed.compiled) >= SHORTEST_STALL
    if found.lane is None:
        return False
    run = timeline.traced
    epoch = paces(run)[0] if found.cause == "first-epoch" else _same_epoch(run, pace(timeline.timed))
    began, received = run.waits[epoch.first]
    ended, stepping = run.steps[epoch.first + epoch.count - 1, 1], epoch.step * (epoch.count - 1)
    at_start = least_work(timeline, found.lane, began, received)
    is_stall = at_start >= max(SHORTEST_STALL, SEVERE * (at_start + stepping) + epoch.seconds)
    if found.cause == "epoch-start" or (found.cause == "first-epoch" and is_stall):
        return is_stall
    work = least_work(timeline, found.lane, received, ended)
    if found.cause == "no-overlap":
        in_turn = [lane for lane in timeline.lanes if not (lane.parallelism or lane.buffer)]
        work = max(work, sum(least_work(timeline, lane, received, ended) for lane in in_turn))
        return work >= max(FINE * stepping, SHORTEST_WAIT * (epoch.count - 1))
    return work >= max(
        (1 + FINE if timeline.prefetched else HIDEABLE) * stepping, SHORTEST_WAIT * (epoch.count - 1)
    )


def ahead(timeline: Timeline) -> list[Lane]:
    """The stages that work on a thread of their own, in the epoch that the figures are from."""
    later = pace(timeline.timed).epoch > 0
    threaded = (lane for lane in timeline.lanes if lane.parallelism or lane.buffer)
    return [lane for lane in threaded if not (later and is_cached(timeline, lane))]


def limiting(timeline: Timeline) -> Lane | None:
    """The stage that accounts for half or more of the input's own time."""
    seconds, lane = max(_seconds_by_lane(timeline), key=lambda pair: pair[0], default=(0, None))
    return lane if seconds >= timeline.alone.input_seconds / 2 else None


def _seconds_by_lane(timeline: Timeline) -> list[tuple[float, Lane]]:
    """What each stage needs for a batch, with its parallel calls."""
    later = pace(timeline.timed).epoch > 0
    running = (lane for lane in timeline.lanes if lane.elements and not (later and is_cached(timeline, lane)))
    return [(lane.work / lane.elements * lane.per_batch / max(1, lane.parallelism), lane) for lane in running]


def _same_epoch(run: Run, now: Pace) -> Pace:
    """Or the last that this run has reached."""
    return paces(run)[: now.epoch + 1][-1]


def waits(timeline: Timeline, now: Pace) -> bool:
    shortest = LONGEST_HANDOVER if _runs_ahead(timeline, 1) else SHORTEST_WAIT
    return now.wait >= shortest and now.wait_share >= (SEVERE if shares_cores(timeline) else FINE)


def shares_cores(timeline: Timeline) -> bool:
    """A step that computes on the CPU makes even a fast, prefetched input wait for a core now and then."""
    return _runs_ahead(timeline, 2) and timeline.device.startswith("CPU") and not timeline.step_simulated


def _runs_ahead(timeline: Timeline, factor: float) -> bool:
    """Alone, the input is this many times quicker than the step, and it has a buffer to fill."""
    gaps = timeline.alone.input_gaps
    return timeline.prefetched and len(gaps) > 0 and factor * gaps.mean() < timeline.alone.step_seconds


def recorded_verdict(recording: Recording) -> Verdict | None:
    """`None` if it has no events of tf.data."""
    if not len(recording.waits):
        return None
    waited = covered(recording.waits)
    if waited < max(FINE * recording.seconds, SHORTEST_WAIT * len(recording.waits)):
        return Verdict(None)
    if not recording.prefetched and waited <= HIDEABLE * (recording.seconds - waited):
        return Verdict("no-overlap")
    return Verdict("slow-stage", at_work_during(recording.lanes, recording.waits, threads=None))


def at_work_during(lanes: Sequence[Lane], spans: Floats, threads: int | None) -> Lane | None:
    """The stage that works for most of these spans. Of several that nearly always do, the one with most work.

    With `threads`, a stage's work is shared among its parallel calls, up to that many.
    """
    if not len(spans):
        return None
    edges, within = spans.ravel(), np.repeat(np.append(0, np.cumsum(np.diff(spans))), 2)[1:-1]
    loads = []
    for lane in lanes:
        clipped = np.interp(lane.spans, edges, within)  # on a clock that runs only during the spans
        calls = max(1, min(lane.parallelism, threads or 1))
        loads.append((covered(clipped), float(np.diff(clipped).sum()) / calls, lane))
    busiest = max((busy for busy, _, _ in loads), default=0)
    rivals = [(work, lane) for busy, work, lane in loads if busy >= 0.8 * busiest > 0]
    return max(rivals, key=lambda rival: rival[0])[1] if rivals else None


def _blamed(timeline: Timeline, now: Pace) -> Lane | None:
    spans = timeline.traced.waits[_same_epoch(timeline.traced, now).steps]
    if timeline.lanes_end is not None and spans[0, 1] > timeline.lanes_end:  # the trace was not read that far
        spans = timeline.traced.waits[paces(timeline.traced)[0].steps]
    if (
        timeline.prefetched
    ):  # the input works all the time, and the waits see only the end of each batch's making
        spans = np.array([[spans[0, 0], spans[-1, 1]]])
    return _slowest(timeline, spans, now.epoch)


def _slowest(timeline: Timeline, spans: Floats, epoch: int) -> Lane | None:
    """The traced run may end in an earlier epoch than `epoch`, in which the stages above a cache still work."""
    seen = len(timeline.traced.epoch_starts) > epoch and timeline.lanes_end is None
    lanes = [lane for lane in timeline.lanes if seen or not (epoch and is_cached(timeline, lane))]
    run = timeline.traced
    crowded = (
        run.cpu_seconds > 0.8 * timeline.cores * run.seconds
    )  # then the cores are the limit, for all alike
    return at_work_during(lanes, spans, None if crowded else timeline.threads)


def is_cached(timeline: Timeline, lane: Lane | None) -> bool:
    caches = (stage for stage in timeline.stages if stage.name in ("cache", "snapshot"))
    return any(_is_above(timeline, lane, cache) for cache in caches if cache.cardinality != INFINITE)


def _is_above(timeline: Timeline, lane: Lane | None, stage: StageInfo) -> bool:
    by_key, above = {each.key: each for each in timeline.stages}, list(stage.inputs)
    for key in above:
        above += [source for source in by_key[key].inputs if source not in above]
    return lane is not None and lane.stages[0] in above


def _shuffle_below(timeline: Timeline, slow: Lane | None) -> Lane | None:
    """Of several, the largest."""

    def size(stage: StageInfo) -> int:
        return int(dict(stage.settings).get("buffer_size", 0))

    shuffles = [
        stage for stage in timeline.stages if stage.name == "shuffle" and _is_above(timeline, slow, stage)
    ]
    largest = max(shuffles, key=size, default=None)
    return next((lane for lane in timeline.lanes if largest and largest.key in lane.stages), None)
