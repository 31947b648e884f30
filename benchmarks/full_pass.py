"""The Doctor's reading of every element against bare iteration: `python -m benchmarks.full_pass`."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import tensorflow as tf
from PIL import Image

from tfdata_playground import check
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.polling import every

PAIRS = 3


def photos(folder: Path) -> Callable[[int], Any]:
    rng = np.random.default_rng(0)
    for number in range(500):
        small = Image.fromarray(rng.integers(0, 256, (12, 16, 3), dtype="uint8"))
        small.resize((400, 300), Image.Resampling.BICUBIC).save(folder / f"{number}.jpg")

    def load(number: Any) -> Any:
        file = tf.io.read_file(tf.strings.join([f"{folder}/", tf.strings.as_string(number % 500), ".jpg"]))
        return tf.image.resize(tf.io.decode_jpeg(file, 3), [128, 128]) / 255, number % 10

    return lambda count: tf.data.Dataset.range(count).map(load, tf.data.AUTOTUNE).batch(32).prefetch(2)


def records(folder: Path) -> Callable[[int], Any]:
    path = str(folder / "rows.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for row in np.random.default_rng(0).random((10_000, 32)):
            feature = {"x": {"float_list": {"value": row}}, "y": {"int64_list": {"value": [1]}}}
            writer.write(tf.train.Example(features={"feature": feature}).SerializeToString())

    def parse(batch: Any) -> Any:
        spec = {"x": tf.io.FixedLenFeature([32], tf.float32), "y": tf.io.FixedLenFeature([], tf.int64)}
        return tuple(tf.io.parse_example(batch, spec).values())

    return lambda count: (
        tf.data.TFRecordDataset([path] * (count // 10_000)).batch(256).map(parse, tf.data.AUTOTUNE)
    )


def rows(_: Path) -> Callable[[int], Any]:
    def made(number: Any) -> Any:
        return tf.fill([8], tf.cast(number, tf.float32)), number % 10

    return lambda count: tf.data.Dataset.range(count).map(made, tf.data.AUTOTUNE).batch(256)


def count_all(dataset: Any) -> int:
    return sum(1 for _ in dataset)


def timed(work: Callable[[], object]) -> tuple[float, int]:
    """The seconds, and how far the resident memory rose."""
    process = psutil.Process()
    sizes = [process.memory_info().rss]
    started = time.perf_counter()
    with every(0.05, lambda: sizes.append(process.memory_info().rss)):
        work()
    return time.perf_counter() - started, max(sizes) - sizes[0]


def main() -> None:
    print(
        "| Data | Elements | Bare | The pass | Share of the bare speed | Memory added |\n|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for name, make, count in (
            ("JPEG photos", photos, 2_000),
            ("TFRecords", records, 200_000),
            ("Single rows", rows, 50_000),
        ):
            build = make(Path(folder))
            for size in (count, 4 * count):
                dataset = build(size)
                iterate, read = (
                    partial(count_all, dataset),
                    partial(check, dataset, ignore=RULES, thorough=True),
                )
                pairs = [(timed(iterate), timed(read)) for _ in range(PAIRS)]
                bare, own = (statistics.median(pair[side][0] for pair in pairs) for side in (0, 1))
                added = max(pair[1][1] for pair in pairs)
                print(
                    f"| {name} | {size:,} | {bare:.1f} s | {own:.1f} s | {bare / own:.0%} | {added / 1e6:.0f} MB |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
