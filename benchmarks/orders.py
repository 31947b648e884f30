"""Judging every order of the landing chain: `python -m benchmarks.orders`. With `--plain`, a plain loop too."""

import contextlib
import statistics
import sys
import time
from collections import Counter

from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.orders.request import SurveyOrders

LIMITS = Limits(run_seconds=600)
SIX = ("resize", "cache", "shuffle", "random_crop", "batch", "prefetch")


def measure(scheduler: Scheduler, request: SurveyOrders, runs: int) -> str:
    times = []
    for _ in range(runs):
        scheduler.forget(request)
        started, job = time.perf_counter(), scheduler.submit(JobLane("benchmark"), request)
        while job.result is None and not job.finished.wait(0.02):
            pass
        first = time.perf_counter() - started
        job.finished.wait()
        times.append((first, time.perf_counter() - started))
    assert job.result is not None, job.failure
    first, whole = (statistics.median(column) for column in zip(*times, strict=True))
    outcomes = dict(Counter(each.outcome for each in job.result.judged))
    ran = sum(each.ran for each in job.result.judged)
    return f"first group in {first:.2f} s, all in {whole:.1f} s; {ran} run; {outcomes}"


if __name__ == "__main__":
    landing = DocumentSubject.of(LANDING)
    with contextlib.closing(Scheduler(LIMITS)) as workers:
        usual = SurveyOrders.about(landing, Limits())
        workers.run(usual)
        print("120 orders:", measure(workers, usual, 3), flush=True)
        print(
            "720 orders:",
            measure(workers, SurveyOrders.about(landing, Limits(), named=SIX), 1),
            flush=True,
        )
        for stages in (10, 100):
            maps = "".join(f"map(expression='x + {number}'); " for number in range(stages - 5))
            chain = DocumentSubject.of(parse(f"range(stop=200); {maps}cache; shuffle; batch; prefetch"))
            print(
                f"five of {stages} stages:",
                measure(workers, SurveyOrders.about(chain, Limits()), 1),
                flush=True,
            )
        if "--plain" in sys.argv:
            print("plain loop:", measure(workers, SurveyOrders.about(landing, Limits(), infer=False), 1))
