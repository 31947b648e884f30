"""Throughput with other settings, predicted from one measured run.

Each stage has a cost for each batch. Background threads cut the chain into parts that run side by side, and
the slowest part sets the pace, unless the thread pool, the cores or Python's one interpreter set a slower one.
The result is scaled so that the run's own settings give what was measured.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfdata_playground.changes import Change, Move, Place, Remove, Set, insert
from tfdata_playground.engine.plain.events import PYTHON_OPS
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import Timeline

CONTENTION = 8
"""Two limits that are close slow a run more than either alone. They are added as this norm."""
CALIBRATION = (0.4, 2.5)
ADDED_PREFETCH = 2


@dataclass(frozen=True)
class Scenario:
    calls: tuple[tuple[str, int], ...]
    """Parallel calls by stage. 1 is a plain map."""
    prefetch: int
    """At the end. 0 is none."""
    cache_after: str | None
    cores: int
    step_seconds: float


@dataclass(frozen=True)
class Cost:
    """Of one stage, for each batch that reaches the step."""

    lane: Lane
    seconds: float
    cpu: float
    python: bool


def as_measured(timeline: Timeline) -> Scenario:
    last = next((lane for lane in timeline.lanes[-1:] if lane.name.startswith("prefetch")), None)
    added = ADDED_PREFETCH if "added a prefetch" in timeline.rewrites else 0
    cache = _last(timeline, "cache")
    lanes = {key: lane for lane in timeline.lanes for key in lane.stages}
    return Scenario(
        calls=tuple((s.key, max(1, lanes[s.key].parallelism)) for s in tunable(timeline) if s.key in lanes),
        prefetch=max(1, last.buffer) if last else added,
        cache_after=cache.inputs[0] if cache else None,
        cores=timeline.cores,
        step_seconds=timeline.alone.step_seconds,
    )


def tunable(timeline: Timeline) -> list[StageInfo]:
    return [stage for stage in timeline.stages if stage.parallelizable]


def predict(timeline: Timeline, scenario: Scenario) -> float:
    """Batches a second, once running. A cache in a new place is taken to be full."""
    now = as_measured(timeline)
    measured = pace(timeline.timed).seconds
    ratio = float(np.clip(measured / _period(timeline, now), *CALIBRATION))
    return 1 / max(min(scenario.step_seconds, measured), ratio * _period(timeline, scenario))


def cores_to_feed(timeline: Timeline) -> tuple[int, Lane | None]:
    """The cores that the input needs to keep up with the step, and a stage that one thread holds back even so."""
    now = as_measured(timeline)
    running = _after_cache(timeline, now.cache_after)
    step = max(now.step_seconds, 1e-4)
    parallelizable = {stage.key for stage in tunable(timeline)}
    serial = (
        c
        for c in running
        if (c.cpu if c.python else 0) > step
        or (c.seconds > step and parallelizable.isdisjoint(c.lane.stages))
    )
    slowest = max(serial, key=lambda cost: cost.seconds, default=None)
    return max(1, math.ceil(sum(cost.cpu for cost in running) / step)), slowest.lane if slowest else None


def changes_for(timeline: Timeline, scenario: Scenario) -> tuple[Change, ...]:
    """What makes the measured pipeline into the scenario's."""
    now, changes = as_measured(timeline), list[Change]()
    for key, calls in set(scenario.calls) - set(now.calls):
        changes.append(Set(key, "num_parallel_calls", calls if calls > 1 else None))
    end = next(stage for stage in reversed(timeline.stages) if stage.name not in ("with_options", "options"))
    if scenario.prefetch != now.prefetch and end.name.startswith("prefetch"):
        changes.append(
            Set(end.key, "buffer_size", scenario.prefetch) if scenario.prefetch else Remove(end.key)
        )
    elif scenario.prefetch not in (0, now.prefetch):
        changes.append(insert("prefetch", Place(end.key), buffer_size=scenario.prefetch))
    if scenario.cache_after != now.cache_after:
        cache, place = _last(timeline, "cache"), scenario.cache_after and Place(scenario.cache_after)
        if place:
            changes.append(Move(cache.key, place) if cache else insert("cache", place))
        elif cache:
            changes.append(Remove(cache.key))
    return tuple(changes)


def costs(timeline: Timeline) -> list[Cost]:
    """A span is wall time, which crowded cores stretch and which a sleep fills. CPU time tells them apart."""
    lanes = [lane for lane in timeline.lanes if lane.elements]
    python = {
        lane.stages for lane in lanes if sum(s for op, s in lane.ops if op in PYTHON_OPS) > lane.work / 2
    }
    native = sum(lane.work for lane in lanes if lane.stages not in python)
    in_python = sum(lane.work for lane in lanes if lane.stages in python)
    cpu = max(0.0, timeline.traced.cpu_seconds - timeline.alone.step_cpu_seconds * len(timeline.traced.steps))
    shrink = min(1.0, cpu / native) if native else 1.0
    computing = min(1.0, max(0.0, cpu - native) / in_python) if in_python else 0.0
    found = []
    for lane in lanes:
        each = lane.work / lane.elements * lane.per_batch
        if lane.stages in python:  # a call's time holds its wait for the interpreter
            queueing = min(1.0, computing * lane.work / lane.busy)
            found.append(
                Cost(lane, each * (computing + 1 - max(queueing, computing)), each * computing, True)
            )
        elif not lane.ops or lane.ops[0][0] == "ReadFile":  # it may be waiting for a disk
            found.append(Cost(lane, each, each * shrink, False))
        else:
            found.append(Cost(lane, each * shrink, each * shrink, False))
    return found


def _last(timeline: Timeline, name: str) -> StageInfo | None:
    return next((stage for stage in reversed(timeline.stages) if stage.name == name), None)


def _after_cache(timeline: Timeline, cache_after: str | None) -> list[Cost]:
    by_key = {stage.key: stage for stage in timeline.stages}
    cached = [cache_after] if cache_after else []
    cached += [stage.inputs[0] for stage in timeline.stages if stage.name == "snapshot"]
    for key in cached:
        cached += by_key[key].inputs
    # A run that ended in epoch 1 was still filling its cache, for some of its batches or for all.
    filling = cache_after == as_measured(timeline).cache_after and len(timeline.timed.epoch_starts) < 2
    running = []
    for cost in costs(timeline):
        share = min(1, cost.lane.elements / cost.lane.per_batch / len(timeline.traced.steps))
        if cost.lane.stages[0] not in cached:
            running.append(cost)
        elif filling:
            running.append(replace(cost, seconds=cost.seconds * share, cpu=cost.cpu * share))
    return running


def _period(timeline: Timeline, scenario: Scenario) -> float:
    running, now = _after_cache(timeline, scenario.cache_after), as_measured(timeline)
    calls, calls_now = dict(scenario.calls), dict(now.calls)
    threads = max(timeline.threads, scenario.cores)
    if running and running[-1].lane.name.startswith("prefetch"):
        running.pop()
    limits, serial, ready = [0.0], 0.0, 0.0  # `ready` is the share of a batch that waits in the last buffer
    for cost in running:
        key, lane = cost.lane.stages[0], cost.lane
        changed = calls.get(key, 1) != calls_now.get(key, 1)
        parallel = (calls[key] if calls[key] > 1 else 0) if changed else lane.parallelism
        if parallel or lane.buffer:
            limits += [serial, cost.seconds / min(parallel or 1, threads)]
            serial, ready = 0.0, 1 if len(lane.stages) > 1 else (parallel or lane.buffer) / lane.per_batch
        else:
            serial += cost.seconds
    limits += [
        sum(c.seconds for c in running if c.lane.ops) / threads,
        sum(c.cpu for c in running if c.python),
    ]
    upstream, step = max(limits), scenario.step_seconds
    if scenario.prefetch:
        paced = _buffered(timeline, max(upstream, serial), step, scenario.prefetch)
    else:
        paced = max(upstream, step + max(serial, upstream * max(0, 1 - ready)))
    step_cpu = timeline.alone.step_cpu_seconds if step == now.step_seconds else 0
    cpu = (sum(cost.cpu for cost in running) + step_cpu) / scenario.cores
    return float(np.linalg.norm([paced, cpu], CONTENTION))


def _buffered(timeline: Timeline, input_seconds: float, step: float, depth: int) -> float:
    """A buffer's depth matters only if batches are uneven, so the measured ones are played through it."""
    gaps = timeline.alone.input_gaps
    if len(gaps) < 4 or not input_seconds:
        return max(input_seconds, step)
    gaps = np.resize(gaps * input_seconds / gaps.mean(), 400)
    made, taken, done = 0.0, [0.0] * depth, 0.0
    for gap in gaps.tolist():
        made = max(made, taken[-depth]) + gap
        taken.append(max(made, done))
        done = taken[-1] + step
    return done / len(gaps)
