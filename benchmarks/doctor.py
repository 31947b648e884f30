"""The Doctor's verdicts, time and memory: `python -m benchmarks.doctor [FOLDER OF CASES]...`."""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.requests import FindOutputs
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.queues import JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.views.doctor.request import Diagnose

MILLION = """
import os, shutil
import numpy as np
import tensorflow as tf

N = 1_000_000
x, y = np.random.rand(N, 8).astype("float32"), np.random.randint(0, 10, N)
data = tf.data.Dataset.from_tensor_slices((x, y))
by_class = tf.data.Dataset.from_tensor_slices((x, np.sort(y)))

folder = os.path.dirname(__file__)
shards, copy = [f"{folder}/{number}.tfrecord" for number in range(1000)], f"{folder}/copy.tfrecord"
for path, rows in () if os.path.exists(copy) else zip(shards, np.split(x, 1000)):
    with tf.io.TFRecordWriter(path) as writer:
        for row in rows:
            writer.write(row.tobytes())
shutil.copy(shards[899], copy)
def read(paths):
    records = tf.data.Dataset.from_tensor_slices(paths).interleave(tf.data.TFRecordDataset, cycle_length=4)
    return records.batch(256).map(lambda batch: tf.io.decode_raw(batch, tf.float32))
def noisy(row, label):
    return row + tf.random.normal([8], 0, 0.1), label
"""
LARGE = {
    "A correct split, augmented": (
        None,
        "data = data.shuffle(N, seed=1, reshuffle_each_iteration=False)\n"
        "train = data.take(800_000).shuffle(10_000).map(noisy).batch(256)\n"
        "val = data.skip(800_000).batch(256)",
    ),
    "A shuffle above the split": (
        "split-leak",
        "data = data.shuffle(N)\ntrain, val = data.take(800_000).batch(256), data.skip(800_000).batch(256)",
    ),
    "Sorted classes, a small buffer": ("weak-shuffle", "train = by_class.shuffle(1000).batch(256)"),
    "Sorted classes, split": (
        "skewed-split",
        "train, val = by_class.take(800_000).shuffle(N).batch(256), by_class.skip(800_000).batch(256)",
    ),
    "Shuffle, then cache": ("frozen-order", "train = data.shuffle(N).cache().batch(256)"),
    "Augment, then cache": ("frozen-augmentation", "train = data.map(noisy).cache().shuffle(N).batch(256)"),
    "Endless and correct": (None, "train = data.shuffle(N).repeat().map(noisy).batch(256)"),
    "Endless, split below the repeat": (
        "split-leak",
        "data = data.repeat()\ntrain, val = data.skip(200_000).batch(256), data.take(200_000).batch(256)",
    ),
    "Two sources, 1,000 rows in both": (
        "split-leak",
        "train = tf.data.Dataset.from_tensor_slices((x[:901_000], y[:901_000])).shuffle(10_000).batch(256)\n"
        "val = tf.data.Dataset.from_tensor_slices((x[900_000:], y[900_000:])).batch(256)",
    ),
    "Two sources, apart": (
        None,
        "train = tf.data.Dataset.from_tensor_slices((x[:900_000], y[:900_000])).shuffle(10_000).batch(256)\n"
        "val = tf.data.Dataset.from_tensor_slices((x[900_000:], y[900_000:])).batch(256)",
    ),
    "1,000 shards, one on both sides": ("split-leak", "train, val = read(shards[:901]), read(shards[900:])"),
    "1,000 shards, one of them a copy": (
        "split-leak",
        "train, val = read(shards[:900]), read([*shards[900:], copy])",
    ),
    "1,000 shards, apart": (None, "train, val = read(shards[:900]), read(shards[900:])"),
    "An endless generator": (
        None,
        "def rows():\n    while True:\n        yield np.random.rand(8), np.random.randint(10)\n"
        "train = tf.data.Dataset.from_generator(rows, output_signature=data.element_spec).shuffle(1000).batch(32)",
    ),
}


def measure(scheduler: Scheduler, path: Path, names: list[str]) -> tuple[Diagnosis, float, int]:
    """The diagnosis, the seconds from asking to the answer, and the worker's peak resident memory."""
    first, *others = (Script(path, name) for name in names)
    started, peak = time.perf_counter(), 0
    job = scheduler.submit(
        JobLane("benchmark"),
        Diagnose(
            first, tuple(others), shards=names[0].startswith("worker"), pass_seconds=Limits().run_seconds
        ),
    )
    while not job.finished.wait(0.05):
        with contextlib.suppress(psutil.Error):
            peak = max([peak, *(psutil.Process(pid).memory_info().rss for pid in scheduler.worker_pids())])
    assert job.failure is None, (path, job.failure)
    assert job.result is not None
    return job.result, time.perf_counter() - started, peak


def right(diagnosis: Diagnosis, rule: str | None) -> bool:
    """The rule fired, and no other error or warning did."""
    found = {
        finding.rule for finding in diagnosis.findings if finding.severity != "note" or finding.rule == rule
    }
    return found == {rule} - {None}


def cases(scheduler: Scheduler, folder: Path) -> None:
    expected = json.loads((folder / "expected.json").read_text())
    expected = {name: case for name, case in expected.items() if "fails" not in case}
    results = {
        name: measure(scheduler, folder / name, case.get("targets") or [case["command"].partition(":")[2]])
        for name, case in expected.items()
    }
    for label, faulty in (("Faulty", True), ("Correct", False)):
        names = [name for name in expected if (expected[name]["rule"] is not None) == faulty]
        wrong = [name for name in names if not right(results[name][0], expected[name]["rule"])]
        seconds = [results[name][1] for name in names]
        unchecked = {name: results[name][0].not_checked for name in names if results[name][0].not_checked}
        print(f"{label}, with a rule that was not checked: {unchecked}")
        fixes = [finding.fix for name in names for finding in results[name][0].findings]
        print(
            f"{label}: {len(names) - len(wrong)} of {len(names)} right {wrong or ''}; median "
            f"{statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s; of {len(fixes)} fixes, "
            f"{sum(f.verified for f in fixes)} were run again and {sum(bool(f.diff) for f in fixes)} have a diff"
        )


def main() -> None:
    with (
        contextlib.closing(Scheduler(warm=False)) as scheduler,
        tempfile.TemporaryDirectory() as temp,
    ):
        path = Path(temp) / "first.py"
        path.write_text("import tensorflow as tf\ntrain = tf.data.Dataset.range(3)")
        measure(scheduler, path, ["train"])  # imports TensorFlow
        path.write_text(MILLION + "train = tf.data.Dataset.range(3)")
        scheduler.run(FindOutputs(Script(path, "train")))  # writes the shards
        for folder in sys.argv[1:]:
            cases(scheduler, Path(folder).resolve())
        print("| A million rows | Found | Not checked | Time | Peak memory |\n|---|---|---|---|---|")
        for number, (name, (rule, body)) in enumerate(LARGE.items()):
            path = Path(temp) / f"large_{number}.py"
            path.write_text(MILLION + body)
            diagnosis, seconds, peak = measure(
                scheduler, path, ["train", "val"] if "val" in body else ["train"]
            )
            found = ", ".join(f"`{finding.rule}`" for finding in diagnosis.findings) or "Nothing"
            unsettled = ", ".join(f"`{item.rule}`" for item in diagnosis.not_checked)
            mark = "" if right(diagnosis, rule) else " (wrong)"
            print(
                f"| {name} | {found}{mark} | {unsettled} | {seconds:.1f} s | {peak / 1e9:.2f} GB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
