"""How long a whole epoch's figures take, and how near the predicted memory is: `python -m benchmarks.whole_epoch`."""

import contextlib
import re
import statistics
import subprocess
import sys
import time

from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.pipeline.program import generate
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.build.epoch import SurveyEpoch, WholeEpoch
from tfdata_playground.views.build.epoch_figure import epoch_blocks
from tfdata_playground.views.build.epoch_verdict import memory_verdict

RUNS = 3
LABELLED = "range(stop=100000); map(expression='(x, int(x % 20 == 0))')"
UNEVEN = "range(stop=100000); map(expression='range(x * 7919 % 61 + 1)')"
TIMED = {
    "Classes, shuffled": f"{LABELLED}; shuffle(buffer_size=10000); batch(batch_size=32)",
    "Classes, balanced": f"{LABELLED}; balance(classes=2, repeat=False); batch(batch_size=32)",
    "Lengths, padded": f"{UNEVEN}; padded_batch(batch_size=32)",
    "Lengths, in buckets": f"{UNEVEN}; bucket_by_sequence_length(batch_size=32, boundaries='15, 30')",
}
HELD = (
    "cache",
    "shuffle(buffer_size={count})",
    "cache; shuffle(buffer_size={count})",
    "batch(batch_size=32); cache",
)
GROWTH = """
import sys, psutil
namespace = {"__name__": "exported"}
exec(sys.stdin.read(), namespace)
namespace["build"]().take(0).cardinality(), list(namespace["tf"].data.Dataset.range(9).map(abs).cache())
dataset, process = namespace["build"](), psutil.Process()
before, most = process.memory_info().rss, 0
for number, _ in enumerate(dataset):
    most = max(most, process.memory_info().rss) if number % 50 == 0 or number < 3000 else most
print(most - before)
"""


def surveyed(scheduler: Scheduler, chain: str) -> tuple[WholeEpoch, float]:
    subject = DocumentSubject.of(parse(chain))
    request = SurveyEpoch(subject.target)
    scheduler.forget(request)
    started, job = time.perf_counter(), scheduler.run(request)
    assert job.result is not None, job.failure
    epoch_blocks(Shown(job.result, subject, job.stages), None)
    return job.result, time.perf_counter() - started


def main() -> None:
    with contextlib.closing(Scheduler()) as scheduler:
        surveyed(scheduler, "range; cache")
        print("| 100,000 examples | Median | Counted to the end |\n|---|---|---|")
        for name, chain in TIMED.items():
            runs = [surveyed(scheduler, chain) for _ in range(RUNS)]
            whole = sum(
                bool(part and part.complete) for found, _ in runs for part in (found.classes, found.lengths)
            )
            print(
                f"| {name} | {statistics.median(seconds for _, seconds in runs):.2f} s | {whole} of {RUNS} |",
                flush=True,
            )
        print("\n| Element | Buffers | Predicted | The process's growth |\n|---|---|---|---|")
        for floats, count in ((256, 150_000), (25_000, 3_000)):
            for stages in HELD:
                chain = f"range(stop={count}); map(expression='fill({floats}, float(x))'); {stages.format(count=count)}"
                memory = surveyed(scheduler, chain)[0].memory
                assert memory is not None
                source = generate(parse(chain)).source
                grown = int(
                    subprocess.check_output(
                        [sys.executable, "-c", GROWTH], input=source.encode(), stderr=subprocess.DEVNULL
                    )
                )
                sizes = f"{memory_verdict(memory, count).total / 1e6:.0f} MB | {grown / 1e6:.0f} MB"
                print(f"| {floats * 4:,} B | {re.sub(r'[(].*?[)]', '', stages)} | {sizes} |", flush=True)


if __name__ == "__main__":
    main()
