"""Naming, predicting and tuning on twenty chains: `python -m benchmarks.bottlenecks [name|predict|tune] [PATTERN]`."""

import contextlib
import re
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.chains import Case, ahead, real, simulated
from tfdata_playground.changes import Change, Set
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.views.timeline import prediction
from tfdata_playground.views.timeline.causes import verdict
from tfdata_playground.views.timeline.request import Timeline, TimeRun, Tune
from tfdata_playground.views.timeline.totals import epochs, tracing_slowdown

TRACED_PAIRS, ROUNDS = 5, 3


class Bench:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler

    def answer(self, request: Request[R]) -> R:
        self._scheduler.forget(request)
        job = self._scheduler.run(request)
        assert job.result is not None, job.failure
        return job.result

    def time(self, case: Case, changes: tuple[Change, ...] = (), seconds: float = 1.5) -> Timeline:
        return self.answer(TimeRun(case.target(changes), step_ms=case.step_ms, seconds=seconds))

    def name(self, cases: list[Case]) -> None:
        right, seconds, slowdowns = 0, [], []
        for case in cases:
            started, timeline = time.perf_counter(), self.time(case)
            seconds.append(time.perf_counter() - started)
            lane = verdict(timeline).lane
            right += (named := lane is not None and case.planted in lane.stages)
            runs = [timeline, *(self.time(case) for _ in range(TRACED_PAIRS - 1 if case.images else 0))]
            slowdown = statistics.median(map(tracing_slowdown, runs))
            slowdowns += [slowdown] * case.images
            print(
                f"{case.name}: {lane and lane.name}{'' if named else ' (wrong)'}, "
                f"{seconds[-1]:.1f} s, tracing {slowdown:+.1%}"
            )
        print(
            f"Named {right} of {len(cases)}, in a median of {statistics.median(seconds):.1f} s and "
            f"at most {max(seconds):.1f} s."
        )
        if slowdowns:
            print(
                f"Tracing, on images: a median of {statistics.median(slowdowns):+.1%}, at most {max(slowdowns):+.1%}."
            )

    def predict(self, cases: list[Case]) -> None:
        errors: dict[bool, list[float]] = {False: [], True: []}
        for case in cases:
            timeline, shown = self.time(case), []
            for label, scenario in _scenarios(case, timeline).items():
                request = TimeRun(
                    case.target(prediction.changes_for(timeline, scenario)),
                    step_ms=scenario.step_seconds * 1000 if label == "step" else case.step_ms,
                    seconds=1.5 if case.real or len(timeline.timed.epoch_starts) > 1 else 0.5,
                    cores=scenario.cores,
                )
                ratio = (
                    prediction.predict(timeline, scenario)
                    * epochs(self.answer(request).timed)[-1].seconds_per_batch
                )
                errors[case.real].append(ratio)
                shown.append(f"{label} {ratio:.2f}")
            print(f"{case.name}: predicted over measured: {', '.join(shown)}")
        for label, ratios in (
            ("All", errors[False] + errors[True]),
            ("Simulated", errors[False]),
            ("Real", errors[True]),
        ):
            if ratios:
                median, worst = (
                    statistics.median(abs(r - 1) for r in ratios),
                    max(max(r, 1 / r) for r in ratios),
                )
                print(f"{label}, {len(ratios)} predictions: median error {median:.0%}, worst {worst:.2f}x.")

    def tune(self, cases: list[Case]) -> None:
        against: list[list[float]] = []
        for case in cases:
            started = time.perf_counter()
            tuning = self.answer(
                Tune(case.target(), step_ms=case.step_ms, seconds=0.7, document=case.document)
            )
            seconds, stages = time.perf_counter() - started, self.time(case, seconds=0.1).stages
            automatic: list[Change] = [
                Set(s.key, "num_parallel_calls", "AUTOTUNE") for s in stages if s.parallelizable
            ]
            automatic.append(replace(ahead(stages[-1].key), params=(("buffer_size", "AUTOTUNE"),)))
            rivals = (tuning.changes, case.reasoned, tuple(automatic))
            rounds = [[self.time(case, changes, 0.7).timed.rate for changes in rivals] for _ in range(ROUNDS)]
            against.append(
                [statistics.median(rates[0] / rates[other] for rates in rounds) for other in (1, 2)]
            )
            print(
                f"{case.name}: {tuning.speedup:.2f}x in {seconds:.0f} s; {against[-1][0]:.2f} of reasoned, "
                f"{against[-1][1]:.2f} of AUTOTUNE. {' '.join(tuning.descriptions)}"
            )
        for label, ratios in zip(
            ("the reasoned chain", "AUTOTUNE everywhere"), zip(*against, strict=True), strict=True
        ):
            near = sum(ratio >= 0.95 for ratio in ratios)
            print(
                f"Against {label}: median {statistics.median(ratios):.2f}, "
                f"least {min(ratios):.2f}; {near} of {len(ratios)} at 0.95 or more."
            )


def _scenarios(case: Case, timeline: Timeline) -> dict[str, prediction.Scenario]:
    now = prediction.as_measured(timeline)
    more = tuple((key, 2 * count if key == case.planted else count) for key, count in now.calls)
    scenarios = {
        "calls": replace(now, calls=more),
        "prefetch": replace(now, prefetch=4 if now.prefetch < 2 else 0),
        "cores": replace(now, cores=1),
        "step": replace(now, step_seconds=epochs(timeline.timed)[-1].seconds_per_batch),
    }
    if len(timeline.timed.epoch_starts) > 1:
        scenarios["cache"] = replace(now, cache_after=case.planted)
    return {
        label: s
        for label, s in scenarios.items()
        if label in ("cores", "step") or prediction.changes_for(timeline, s)
    }


def main() -> None:
    parts, pattern = sys.argv[1:2] or ["name", "predict", "tune"], "".join(sys.argv[2:3])
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    with (
        contextlib.closing(Scheduler(warm=False)) as scheduler,
        tempfile.TemporaryDirectory() as folder,
    ):
        cases = [case for case in simulated() + real(Path(folder)) if re.search(pattern, case.name)]
        bench = Bench(scheduler)
        bench.time(cases[0], seconds=0.1)  # imports TensorFlow
        for part in parts:
            getattr(bench, part)(cases)


if __name__ == "__main__":
    main()
