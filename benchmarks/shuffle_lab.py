"""The shuffle lab's predictions against real runs, and what each shipped mistake costs.

python -m benchmarks.shuffle_lab [memory] [mixing] [costs]
"""

import contextlib
import subprocess
import sys
import time

from tfdata_playground import words
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.doctor import costs
from tfdata_playground.views.doctor.request import Train
from tfdata_playground.views.shuffle import sizing
from tfdata_playground.views.shuffle.request import ReadOrder, Stored
from tfdata_playground.views.shuffle.verdict import mix

FILL = """
import sys, time, psutil, tensorflow as tf
count, size = map(int, sys.argv[1:])
ds = tf.data.Dataset.range(2 * count).map(lambda n: tf.fill([size], tf.cast(n % 256, tf.uint8)))
next(iter(ds.shuffle(2)))
started = time.perf_counter()
ds.take(count).skip(count - 1).get_single_element()
rate, before, started = count / (time.perf_counter() - started), psutil.Process().memory_info().rss, time.perf_counter()
filled = iter(ds.shuffle(count))
next(filled)
print(psutil.Process().memory_info().rss - before, time.perf_counter() - started, count / rate)
"""


def memory() -> None:
    for count, size in ((1_000_000, 8), (300_000, 200), (200_000, 3_072), (50_000, 12_288), (5_000, 150_528)):
        command = [sys.executable, "-c", FILL, str(count), str(size)]
        grown, seconds, foreseen = map(
            float, subprocess.check_output(command, stderr=subprocess.DEVNULL).split()
        )
        predicted = sizing.buffer_bytes(count, size)
        print(
            f"{count:,} of {words.size(size)}: predicted {words.size(predicted)}, measured {words.size(grown)} "
            f"({predicted / grown - 1:+.1%}); fills in {seconds:.1f} s, predicted {foreseen:.1f} s"
        )
    for classes, batch in ((10, 32), (1_000, 256), (20_000, 4_096)):
        started = time.perf_counter()
        sizing.options(Stored(elements=10_000_000, classes=classes, batch_size=batch))
        print(
            f"10 million elements, {classes:,} classes, batch {batch:,}: {time.perf_counter() - started:.2f} s"
        )


def mixing(scheduler: Scheduler) -> None:
    for classes in (10, 100):
        data = Stored(elements=32_768, classes=classes)
        for option in sizing.options(data)[:2]:
            layout, length = option.layout, data.elements // option.layout.shards
            shard = f'each_range(start="x * {length}", stop="(x + 1) * {length}")'
            chain = parse(f"""
                range(stop={layout.shards})
                shuffle(buffer_size={layout.shards})
                interleave([{shard}], cycle_length={layout.cycle_length})
                map(expression="(x, x * {classes} // {data.elements})")
                shuffle(buffer_size={layout.buffer_size}, seed=1)
                batch(batch_size=32)
            """)
            order = scheduler.run(ReadOrder(DocumentSubject.of(chain).target, epochs=1)).result
            assert order is not None
            measured = mix(order.epochs[0], True).classes_per_batch
            print(
                f"{classes} classes, {layout}: predicted {option.classes_per_batch:.2f}, measured {measured:.2f}"
            )


def what_mistakes_cost(scheduler: Scheduler) -> None:
    for name, pair in MISTAKES.items():
        requests, started = (
            [Train.of(DocumentSubject.of(chain)) for chain in pair],
            time.perf_counter(),
        )
        scheduler.forget(requests[0])  # two pairs share their A
        jobs = [scheduler.run(request) for request in requests]
        trainings = [job.result for job in jobs if job.result and not job.failure]
        assert len(trainings) == 2, [job.failure for job in jobs]
        print(f"{name}, {time.perf_counter() - started:.0f} s: {costs.verdict(trainings)[0]}")
        for side, training in zip("AB", trainings, strict=True):
            reported = f", reported {costs.Spread.of(training.reported)}" if training.reported else ""
            print(f"  {side}: true {costs.Spread.of(training.true)}{reported}")


if __name__ == "__main__":
    wanted = sys.argv[1:] or ["memory", "mixing", "costs"]
    if "memory" in wanted:
        memory()
    with contextlib.closing(Scheduler(Limits(preview_seconds=60))) as shared:
        for part, run in (("mixing", mixing), ("costs", what_mistakes_cost)):
            if part in wanted:
                run(shared)
