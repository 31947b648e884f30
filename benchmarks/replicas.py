"""How long Replicas takes to answer: `python -m benchmarks.replicas`."""

import contextlib
import statistics
import time

from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.replicas.figure import deal_blocks
from tfdata_playground.views.replicas.request import DealOut

RUNS = 5
MILLION = parse("range(stop=1000000); shuffle(buffer_size=10000); batch(batch_size=256)")
SMALL_BATCHES = parse("range(stop=1000000); shuffle(buffer_size=10000); batch(batch_size=32)")
CASES = [
    ("The first chain", LANDING, 1, 8),
    ("The first chain", LANDING, 8, 8),
    ("A million ids, in batches of 256", MILLION, 1, 8),
    ("A million ids, in batches of 32", SMALL_BATCHES, 1, 8),
    ("A million ids, in batches of 256", MILLION, 2, 4),
]


def main() -> None:
    print(
        "| Chain | Workers | GPUs on each | Median | Slowest | Counted to the end |\n|---|---|---|---|---|---|"
    )
    with contextlib.closing(Scheduler()) as scheduler:
        scheduler.run(DealOut(DocumentSubject.of(parse("range; batch")).target))
        for name, pipeline, workers, replicas in CASES:
            request, seconds, whole = DealOut(DocumentSubject.of(pipeline).target, workers, replicas), [], 0
            for _ in range(RUNS):
                scheduler.forget(request)
                started, dealt = time.perf_counter(), scheduler.run(request).result
                assert dealt is not None
                deal_blocks(dealt, (), 380)
                seconds.append(time.perf_counter() - started)
                whole += dealt.epoch.complete
            times = f"{statistics.median(seconds):.2f} s | {max(seconds):.2f} s"
            print(f"| {name} | {workers} | {replicas} | {times} | {whole} of {RUNS} |", flush=True)


if __name__ == "__main__":
    main()
