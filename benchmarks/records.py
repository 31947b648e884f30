"""Opening, checking and jumping in large TFRecord files: `python -m benchmarks.records`. It needs 2 GB of disk."""

import contextlib
import gzip
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import tensorflow as tf

from tfdata_playground.access import ANYWHERE
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.tfrecord.framing import frame, header
from tfdata_playground.tfrecord.inspection import Inspection, inspect
from tfdata_playground.tfrecord.paths import find_records
from tfdata_playground.tfrecord.streams import tensorflow_name
from tfdata_playground.views.records.pictures import inside_html
from tfdata_playground.views.records.request import CheckRecords, PeekRecords, ViewRecord

FILES = [(100_000, 20_000, False), (5_000, 400_000, False), (60, 200_000, False), (2_000, 100_000, True)]
"""The bytes in a record's one large feature, the records, and whether they are compressed."""


def make(path: Path, size: int, count: int, packed: bool) -> None:
    records = []
    for number in range(100):
        example = tf.train.Example()
        example.features.feature["data"].bytes_list.value.append(random.Random(number).randbytes(size))
        example.features.feature["label"].int64_list.value.append(number)
        records.append(frame(example.SerializeToString()))
    with gzip.open(path, "wb", 1) if packed else path.open("wb") as file:
        file.writelines(records[number % 100] for number in range(count))


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def measure(scheduler: Scheduler, path: Path) -> str:
    files = find_records([str(path)], ANYWHERE)

    def ask(request: Request[R]) -> R:
        scheduler.forget(request)
        result = scheduler.run(request).result
        assert result is not None
        return result

    def show(found: Inspection, number: int) -> str:
        return inside_html(
            found, ask(ViewRecord(found.mark_before(number), number, Limits.pixels, files.state))
        )

    def memory() -> int:
        return sum(psutil.Process(pid).memory_full_info().uss for pid in scheduler.worker_pids())

    first = statistics.median(seconds(lambda: show(ask(PeekRecords(files)), 0)) for _ in range(5))
    found = ask(CheckRecords(files))
    used = [memory()]
    with every(0.1, lambda: used.append(memory())):
        ask(CheckRecords(files))
    check = statistics.median(seconds(lambda: ask(CheckRecords(files))) for _ in range(3))
    dataset: Any = tf.data.TFRecordDataset(str(path), tensorflow_name(found.marks[0].compression))
    iterating = seconds(lambda: sum(1 for _ in dataset))
    jumps = [seconds(partial(show, found, n)) for n in random.Random(0).sample(range(found.records), 30)]
    return (
        f"first records {first * 1000:.0f} ms; check {check:.2f} s, TFRecordDataset {iterating:.2f} s; "
        f"slowest of 30 jumps {max(jumps) * 1000:.0f} ms; both workers' private memory {max(used) / 1e6:.0f} MB"
    )


def refusals(path: Path) -> None:
    zeros = gzip.compress(bytes(10**7)) * 1_000
    cases = {
        "10 GB of zeros, packed": zeros,
        "the same behind a header": gzip.compress(header(10**9)) + zeros,
    }
    cases |= {
        "an absurd length": header(2**62) + bytes(10**7),
        "200 MB of noise": random.randbytes(2 * 10**8),
    }
    for name, content in cases.items():
        path.write_bytes(content)
        started = time.perf_counter()
        with contextlib.suppress(PlaygroundError):
            inspect(find_records([str(path)], ANYWHERE))
        print(f"{name}: answered in {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Scheduler()) as warm:
        file = Path(folder, "data")
        make(file, 1, 1, False)
        for kind in (PeekRecords, CheckRecords):
            warm.run(kind(find_records([str(file)], ANYWHERE)))
        for size, count, packed in FILES:
            make(file, size, count, packed)
            print(
                f"{count:,} records, {file.stat().st_size / 1e9:.2f} GB, gzip {packed}: {measure(warm, file)}"
            )
        refusals(file)
