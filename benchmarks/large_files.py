"""The first preview of large data, and the memory that it takes: `python -m benchmarks.large_files`.

It writes about 2 GB to a temporary folder. With `--tables` it times a whole table instead, and needs pandas.
"""

import contextlib
import os
import shutil
import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from tfdata_playground.access import SAMPLES, Access
from tfdata_playground.engine.plain.targets import Generated
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.files.whole_tables import forget_scans
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.pipeline.document import Pipeline, straight
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.pipeline.program import generate
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.server import TABLE_SECONDS
from tfdata_playground.views.build.flow import flow_html
from tfdata_playground.views.build.request import PreviewStages

RUNS, PAIRS = 5, 11


def image_folder(root: Path, count: int) -> Path:
    for number, photo in enumerate(sorted((SAMPLES / "crops").glob("*/0[0-4].jpg"))[:10]):
        (folder := root / f"class_{number}").mkdir(parents=True)
        first = shutil.copy(photo, folder / "0.jpg")
        for n in range(1, count // 10):
            os.link(first, folder / f"{n}.jpg")
    return root


def text_file(path: Path, size: int) -> Path:
    header, rows = (SAMPLES / "sentences.tsv").read_bytes().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        file.writelines(rows for _ in range(size // len(rows)))
    return path


def first_preview(scheduler: Scheduler, chain: Pipeline, data: Path) -> float:
    """From the path to the page's HTML, as the app does it, with nothing remembered from the last time."""
    forget_surveys()
    forget_scans()
    access, started = Access((data.parent,), patience=TABLE_SECONDS), time.perf_counter()
    new = starter(str(data), access)
    pipeline = on_new_data(chain, new, access) or new
    program = generate(pipeline, access)
    job = scheduler.run(PreviewStages(Generated.of(pipeline, program)))
    assert job.result is not None, job.failure
    assert job.failure is None, job.failure
    flow_html(job.result, program.flows)
    scheduler.forget(job.request)
    return time.perf_counter() - started


def measure(scheduler: Scheduler, chain: Pipeline, data: Path) -> str:
    times = [first_preview(scheduler, chain, data) for _ in range(RUNS)]
    worker, app = (
        psutil.Process(pid).memory_full_info().uss / 1e6 for pid in (*scheduler.worker_pids(), os.getpid())
    )
    median = statistics.median(times)
    return f"median {median:.2f} s, slowest {max(times):.2f} s; worker {worker:.0f} MB, app {app:.0f} MB"


def table_speeds(folder: Path) -> None:
    """Exported code against pandas, each reading a table to its end in batches of 256, in alternating pairs."""
    import pandas  # type: ignore[import-untyped]
    import tensorflow as tf

    def seconds(build: Callable[[], tf.data.Dataset]) -> float:
        return timeit.timeit(lambda: sum(1 for _ in build()), number=1)

    random, path = np.random.default_rng(0), folder / "table.csv"

    def with_pandas() -> tf.data.Dataset:
        return tf.data.Dataset.from_tensor_slices(dict(pandas.read_csv(path))).batch(256)

    makers: list[Callable[[int], Any]] = [
        lambda rows: random.integers(1000, size=rows),
        lambda rows: np.round(random.normal(size=rows), 3),
        lambda rows: random.normal(size=rows),
        lambda rows: random.choice(["red", "green", "blue"], rows),
    ]
    for rows, columns in ((100_000, 12), (2_000, 500)):
        frame = pandas.DataFrame({f"c{n}": makers[n % len(makers)](rows) for n in range(columns)})
        frame.to_csv(path, index=False)
        exported: dict[str, Any] = {}
        exec(
            generate(straight(("table", {"path": str(path)}), ("batch", {"batch_size": 256}))).source,
            exported,
        )
        pairs = [(seconds(exported["build"]), seconds(with_pandas)) for _ in range(PAIRS)]
        own, plain = (statistics.median(column) for column in zip(*pairs, strict=True))
        print(
            f"{rows:,} rows of {columns}: {own:.2f} s, {own / rows / columns * 1e6:.1f} µs a cell; pandas {plain:.2f} s"
        )


if __name__ == "__main__" and "--tables" in sys.argv:
    with tempfile.TemporaryDirectory() as name:
        table_speeds(Path(name).resolve())
elif __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Scheduler()) as running:
        folder = Path(name).resolve()
        cases = [
            (
                f"{size // 10**6:,} MB {suffix}",
                straight((kind, {"path": "sample:sentences.tsv"}), "shuffle", "batch"),
                text_file(folder / f"{size}{suffix}", size),
            )
            for kind, suffix in (("text_lines", ".txt"), ("table", ".tsv"))
            for size in (10**6, 10**9)
        ]
        cases += [
            (f"{count:,} images", LANDING, image_folder(folder / str(count), count))
            for count in (1000, 100_000)
        ]
        os.sync()
        running.run(PreviewStages(Generated.of(LANDING, generate(LANDING))))
        time.sleep(3)  # lets the spare worker finish starting
        for label, start, path in cases:
            print(f"{label}: {measure(running, start, path)}", flush=True)
