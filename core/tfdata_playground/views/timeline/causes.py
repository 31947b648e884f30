"""Why a step waits: the cause, and the stage that is to blame for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.engine.plain.specs import INFINITE, StageInfo
from tfdata_playground.views.timeline.pace import FEWEST_RECURRING, Pace, compile_seconds, pace, paces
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
HIDEABLE = 1.5
"""An input of up to this many steps loses two thirds of its wait to a prefetch, or all of it."""


@dataclass(frozen=True)
class Verdict:
    cause: CauseKind | None
    lane: Lane | None = None
    """The stage at work during the waits, or the buffer that fills. It is known once the run has been traced."""
    seconds: float = 0
    """What a cause that comes once in a run or an epoch costs each time."""


def verdict(timeline: Timeline) -> Verdict:
    run, now = timeline.timed, pace(timeline.timed)
    first, last = paces(run)[0], paces(run)[-1]
    compiling = compile_seconds(run, timeline.alone.step_seconds)
    if len(run.compiled) >= FEWEST_RECURRING and compiling >= SEVERE * run.seconds:
        return Verdict("recompiling", seconds=compiling)
    batches = timeline.epoch_steps or len(now.steps) + 1
    waiting = now.wait * batches if waits(timeline, now) else 0
    ends = timeline.epoch_steps is not None or len(run.epoch_starts) > 1
    # A busy machine can hold up any one batch, so the traced run has to stall too.
    stall = min(last.startup, paces(timeline.traced)[-1].startup) - now.wait if ends else 0
    if stall >= max(SHORTEST_STALL, SEVERE * (stall + batches * now.seconds), waiting):
        filling = _slowest(timeline, timeline.traced.waits[timeline.traced.epoch_starts[-1:]], last.epoch)
        if last.epoch == 0 and _is_cached(timeline, filling):
            return Verdict("first-epoch", filling, stall)
        return Verdict("epoch-start", _largest_shuffle(timeline) or filling, stall)
    if waiting:
        lane = _blamed(timeline, now)
        if now.epoch == 0 and _is_cached(timeline, lane):
            return Verdict("first-epoch", lane, waiting)
        if not timeline.prefetched and now.wait <= HIDEABLE * now.step:
            return Verdict("no-overlap", lane)
        return Verdict("slow-stage", lane)
    extra = first.startup - now.startup + (first.wait - now.wait) * batches if now.epoch else 0
    has_cache = any(stage.name in ("cache", "snapshot") for stage in timeline.stages)
    if has_cache and extra >= max(SHORTEST_STALL, SEVERE * (extra + batches * now.seconds)):
        in_first = timeline.traced.waits[: (*timeline.traced.epoch_starts, None)[1]]
        return Verdict("first-epoch", _slowest(timeline, in_first, 0), extra)
    return Verdict(None)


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
    traced = paces(timeline.traced)
    same = traced[min(now.epoch, len(traced) - 1)]
    spans = timeline.traced.waits[same.steps]
    if timeline.lanes_end is not None and spans[0, 1] > timeline.lanes_end:  # the trace was not read that far
        spans = timeline.traced.waits[traced[0].steps]
    return _slowest(timeline, spans, now.epoch)


def _slowest(timeline: Timeline, spans: Floats, epoch: int) -> Lane | None:
    """The traced run may end in an earlier epoch than `epoch`, in which the stages above a cache still work."""
    seen = len(timeline.traced.epoch_starts) > epoch and timeline.lanes_end is None
    lanes = [lane for lane in timeline.lanes if seen or not (epoch and _is_cached(timeline, lane))]
    run = timeline.traced
    crowded = (
        run.cpu_seconds > 0.8 * timeline.cores * run.seconds
    )  # then the cores are the limit, for all alike
    return at_work_during(lanes, spans, None if crowded else timeline.threads)


def _is_cached(timeline: Timeline, lane: Lane | None) -> bool:
    by_key = {stage.key: stage for stage in timeline.stages}
    caches = [
        stage
        for stage in timeline.stages
        if stage.name in ("cache", "snapshot") and stage.cardinality != INFINITE
    ]
    above = [key for cache in caches for key in cache.inputs]
    for key in above:
        above += [source for source in by_key[key].inputs if source not in above]
    return lane is not None and lane.stages[0] in above


def _largest_shuffle(timeline: Timeline) -> Lane | None:
    def size(stage: StageInfo) -> int:
        return int(dict(stage.settings).get("buffer_size", 0))

    shuffles = sorted((stage for stage in timeline.stages if stage.name == "shuffle"), key=size, reverse=True)
    lanes = (lane for stage in shuffles for lane in timeline.lanes if stage.key in lane.stages)
    return next((lane for lane in lanes if not _is_cached(timeline, lane)), None)
