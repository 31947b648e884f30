"""Timeline totals against an untraced stopwatch on the exported code: `python -m benchmarks.timeline`."""

import contextlib
import statistics
import time
from typing import Any

from tfdata_playground.engine.plain.targets import Generated
from tfdata_playground.engine.timing.models import fit_to
from tfdata_playground.engine.timing.steps import keras_step, simulated_step
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.presets import LANDING, SLOW_READ
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages.base import Card
from tfdata_playground.views.timeline.request import TimeRun
from tfdata_playground.views.timeline.totals import totals

PAIRS = 11
THIRTY: Card = ("range", {"stop": 30})
FOUR_CALLS: Card = ("map", {**SLOW_READ[1], "num_parallel_calls": 4})
ONE_AHEAD: Card = ("prefetch", {"buffer_size": 1})
CHAINS: list[tuple[str, Pipeline, float | None]] = [
    ("map", straight(THIRTY, SLOW_READ), 5),
    ("map, prefetch(1)", straight(THIRTY, SLOW_READ, ONE_AHEAD), 5),
    ("map with 4 calls, prefetch(1)", straight(THIRTY, FOUR_CALLS, ONE_AHEAD), 5),
    ("map with 4 calls, cache, prefetch(1)", straight(THIRTY, FOUR_CALLS, "cache", ONE_AHEAD), 5),
    ("photos", LANDING, None),
    ("photos without prefetch", edits.remove(LANDING, LANDING.nodes[-1].id), None),
]


def stopwatch(source: str, step_ms: float | None) -> float:
    namespace: dict[str, Any] = {"__name__": "exported"}
    exec(source, namespace)
    dataset = namespace["build"]()
    step = (
        simulated_step(step_ms) if step_ms else keras_step(fit_to(dataset.element_spec, 1, "auto"), "/cpu:0")
    )
    started = time.perf_counter()
    for _ in range(2):
        for batch in dataset:
            step.run(batch)
    return time.perf_counter() - started


def compare(scheduler: Scheduler, pipeline: Pipeline, step_ms: float | None) -> str:
    """The two alternate, and the first pair warms up."""
    program = generate(pipeline)
    request = TimeRun(Generated.of(pipeline, program), step_ms=step_ms)
    rows = []
    for _ in range(PAIRS + 1):
        scheduler.forget(request)
        timeline = scheduler.run(request).result
        assert timeline is not None
        rows.append((timeline.timed.seconds, stopwatch(program.source, step_ms), totals(timeline).wait_share))
    timed, plain, waited = (statistics.median(column) for column in zip(*rows[1:], strict=True))
    return f"timeline {timed:.3f} s, stopwatch {plain:.3f} s ({timed / plain - 1:+.1%}); waiting {waited:.0%}"


if __name__ == "__main__":
    with contextlib.closing(Scheduler(warm=False)) as running:
        for name, chain, milliseconds in CHAINS:
            print(f"{name}: {compare(running, chain, milliseconds)}", flush=True)
