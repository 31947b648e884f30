"""Timing a pipeline against a changed one."""

import statistics
import time
from dataclasses import dataclass

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.lab.runs import Runs, unshuffled
from tfdata_playground.engine.plain.speedup import Pair, is_faster
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.stopwatch import Stopwatch, other_cpu_seconds
from tfdata_playground.platforms import usable_cores

PAIRS = 3
LAP_SECONDS, LONGEST_LAP_SECONDS = 0.15, 1.5
FEWEST_ELEMENTS = 8
CACHED_ELEMENTS, CACHED_BATCHES = 32, 4
BUSY_SHARE = 0.25
"""Of the cores. With more of them taken by others, parallel calls may have none to gain from."""


@dataclass(frozen=True)
class Race:
    before: float
    after: float
    """Elements a second: the medians."""
    faster: bool
    doubt: str
    """Why a gain could have been missed."""


def race(original: Runs, changed: Runs, output: str, step_seconds: float = 0, later: bool = False) -> Race:
    """Alternating runs, each feeding a simulated step of this length. `later` is as in an epoch after the first."""
    datasets = [_as_it_runs(runs, runs.chain.ends[output], later) for runs in (original, changed)]
    pairs: list[Pair] = []
    started, others = time.perf_counter(), other_cpu_seconds()
    while not pairs or (len(pairs) < PAIRS and is_faster(pairs)):
        before, after = (_rate(original, dataset, step_seconds) for dataset in datasets)
        pairs.append((before, after))
    before, after = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    busy_cores = (other_cpu_seconds() - others) / (time.perf_counter() - started)
    doubt = ""
    if not (before and after):
        doubt = "too few elements came in time to compare two speeds"
    elif busy_cores > usable_cores() * BUSY_SHARE:
        doubt = "other programs kept the machine too busy to compare two speeds"
    elif len(pairs) > 1:
        doubt = "a change was faster in one run and not in the next"
    return Race(before, after, is_faster(pairs), doubt)


def rate(runs: Runs, output: str, later: bool = False) -> float:
    return _rate(runs, _as_it_runs(runs, runs.chain.ends[output], later), 0)


def _as_it_runs(runs: Runs, end: Op, later: bool) -> Dataset:
    return runs.once(("to be timed", later, end), end, lambda: _built(runs, end, later))


def _built(runs: Runs, end: Op, later: bool) -> Dataset:
    """With its own options and no ids, but with nothing to wait for before the first element."""
    changes = unshuffled(end)
    changes |= {op: {"count": min(op.args["count"], 10)} for op in above(end, Kind.SKIP)}
    caches = above(end, Kind.CACHE) if later else []

    def as_if_full(op: Op, ds: Dataset) -> Dataset:
        """A cache is filled with a few elements before the first comes out, and then gives them for ever."""
        if op in caches:
            ds = ds.repeat().skip(CACHED_ELEMENTS)
        if any(op is cache.inputs[0] for cache in caches):
            ds = ds.take(CACHED_BATCHES if op.batch_dims else CACHED_ELEMENTS)
        return ds

    replay = runs.session.replay(runs.chain, ids=False, changes=changes, after=as_if_full)
    return replay.finish(replay.build(end), end)


def _rate(runs: Runs, dataset: Dataset, step_seconds: float) -> float:
    watch = Stopwatch(runs.session)

    def is_over() -> bool:
        enough = len(watch.ticks) > FEWEST_ELEMENTS
        return watch.steady_seconds >= (LAP_SECONDS if enough else LONGEST_LAP_SECONDS)

    watch.read(dataset, is_over, (lambda _: time.sleep(step_seconds)) if step_seconds else None)
    return watch.rate() if len(watch.ticks) > 2 else 0
