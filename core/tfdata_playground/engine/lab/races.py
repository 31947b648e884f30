"""Timing a pipeline against a changed one."""

import contextlib
import statistics
import time
from dataclasses import dataclass

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.lab.runs import Runs, unshuffled
from tfdata_playground.engine.source.origins import Dataset

PAIRS = 3
LAP_SECONDS, LONGEST_LAP_SECONDS = 0.15, 1.5
FEWEST_ELEMENTS = 8
CLEAR_GAIN = 1.15
"""Every pair of runs must show this, or the difference may be noise."""


@dataclass(frozen=True)
class Race:
    before: float
    after: float
    """Elements a second: the medians."""
    faster: bool


def race(original: Runs, changed: Runs, output: str, step_seconds: float = 0) -> Race:
    """Alternating runs, each feeding a simulated step of this length."""
    datasets = [_as_it_runs(runs, runs.chain.ends[output]) for runs in (original, changed)]
    pairs: list[list[float]] = []
    while len(pairs) < PAIRS and all(after >= CLEAR_GAIN * before for before, after in pairs):
        original.session.check()
        pairs.append([_rate(dataset, step_seconds) for dataset in datasets])
    before, after = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    return Race(before, after, all(b >= CLEAR_GAIN * a > 0 for a, b in pairs))


def rate(runs: Runs, output: str) -> float:
    return _rate(_as_it_runs(runs, runs.chain.ends[output]), 0)


def _as_it_runs(runs: Runs, end: Op) -> Dataset:
    """With its own options and no ids, but with nothing to wait for before the first element."""
    changes = unshuffled(end)
    changes |= {op: {"count": min(op.args["count"], 10)} for op in above(end, Kind.SKIP)}
    replay = runs.session.replay(runs.chain, ids=False, changes=changes)
    return replay.finish(replay.build(end), end)


def _rate(dataset: Dataset, step_seconds: float) -> float:
    """From the first element on, so without the iterator's start-up."""
    iterator, count = iter(dataset), 0
    next(iterator, None)
    started = now = time.perf_counter()
    with contextlib.suppress(StopIteration):
        while now - started < (LAP_SECONDS if count >= FEWEST_ELEMENTS else LONGEST_LAP_SECONDS):
            if step_seconds:
                time.sleep(step_seconds)
            next(iterator)
            count, now = count + 1, time.perf_counter()
    return count / (now - started) if count > 1 else 0
