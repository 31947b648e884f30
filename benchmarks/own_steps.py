"""A script's time for a batch against a stopwatch on its own `model.fit`: `python -m benchmarks.own_steps`.

Set KERAS_BACKEND=jax for the same scripts on JAX.
"""

import contextlib
import runpy
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import keras

from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import TimeRun

PAIRS = 5
SCRIPT = """\
import time
import keras
import numpy as np
import tensorflow as tf
from keras import layers

def slow(seconds):
    def wait(x, y):
        late = tf.numpy_function(lambda value: time.sleep(seconds) or value, [y], y.dtype)
        return x, tf.ensure_shape(late, y.shape)
    return wait

def made(count, *shape, dtype="float32"):
    values = (np.random.rand(count, *shape) * 200).astype(dtype)
    return tf.data.Dataset.from_tensor_slices((values, np.arange(count) % 2))

train = {data}
model = keras.Sequential([keras.Input({shape}), {body}, layers.Dense(2, activation="softmax")])
model.compile("adam", "sparse_categorical_crossentropy", {compiled})
settings = dict(verbose=0, shuffle=False, {fit})
model.fit(train, **settings)
"""
MLP = "layers.Dense(512, activation='relu'), layers.Dense(512, activation='relu')"
CNN = "layers.Conv2D(16, 3, 2), layers.Conv2D(32, 3, 2), layers.GlobalAveragePooling2D()"


class Case(NamedTuple):
    data: str
    shape: tuple[int, ...]
    body: str
    compiled: str = ""
    fit: str = ""


CASES = {
    "an MLP, fed from memory": Case("made(60_000, 64).batch(512).prefetch(2)", (64,), MLP),
    "a CNN, fed from memory": Case("made(2_560, 48, 48, 3).batch(32).prefetch(2)", (48, 48, 3), CNN),
    "a CNN, with augmentation": Case(
        "made(1_280, 48, 48, 3).map(lambda x, y: (tf.image.random_hue(tf.image.resize(x, [64, 64]), 0.1), y))"
        ".batch(32).repeat(4).prefetch(2)",
        (64, 64, 3),
        CNN,
    ),
    "a slow read": Case("made(1_600, 64).batch(32).map(slow(0.03)).prefetch(1)", (64,), MLP),
    "a slow read in parallel": Case("made(3_200, 64).batch(32).map(slow(0.03), 2).prefetch(2)", (64,), MLP),
    "XLA, with a short last batch": Case(
        "made(1_610, 64).batch(32).map(slow(0.03)).prefetch(1)", (64,), MLP, "jit_compile=True"
    ),
    "an LSTM on tokens": Case(
        "made(1_920, 40, dtype='int32').shuffle(500).batch(32).prefetch(2)",
        (40,),
        "layers.Embedding(200, 32), layers.LSTM(32)",
    ),
    "class weights": Case(
        "made(40_000, 64).batch(512).prefetch(2)", (64,), MLP, fit="class_weight={0: 1.0, 1: 3.0}"
    ),
    "steps_per_execution": Case(
        "made(2_048, 64).batch(32).map(slow(0.02)).prefetch(1)", (64,), MLP, "steps_per_execution=4"
    ),
    "run_eagerly": Case("made(1_280, 64).batch(32).prefetch(2)", (64,), MLP, "run_eagerly=True"),
}


def seconds_for_a_batch(script: dict[str, Any]) -> float:
    """From the end of `fit`'s first batch to the end of its last.

    The whole call is no measure of a short epoch: with autotuning, it now and then ends with a wait that is
    nearly as long as the epoch.
    """
    ends: dict[int, float] = {}
    stopwatch = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda batch, logs: ends.setdefault(batch, time.perf_counter())
    )
    script["model"].fit(script["train"], callbacks=[stopwatch], **script["settings"])
    first, last = min(ends), max(ends)
    return (ends[last] - ends[first]) / (last - first)


def compare(scheduler: Scheduler, path: Path) -> str:
    """Running the script warms its model up."""
    script = runpy.run_path(str(path))
    request = TimeRun(Script(path, ""))
    rows = []
    for _ in range(PAIRS):
        plain = seconds_for_a_batch(script)
        scheduler.forget(request)
        job = scheduler.run(request)
        assert job.result is not None, job.failure
        rows.append((pace(job.result.timed).seconds, plain))
    timed, plain = (statistics.median(column) * 1000 for column in zip(*rows, strict=True))
    low, *_, high = sorted(1000 * seconds for _, seconds in rows)
    return f"timeline {timed:.1f} ms ({timed / plain - 1:+.1%}); stopwatch {plain:.1f} ms, {low:.1f} to {high:.1f}"


if __name__ == "__main__":
    print(f"On {keras.backend.backend()}")
    with (
        contextlib.closing(Scheduler(warm=False)) as running,
        tempfile.TemporaryDirectory() as folder,
    ):
        for name, case in CASES.items():
            file = Path(folder, "train.py")
            file.write_text(SCRIPT.format(**case._asdict()))
            print(f"{name}: {compare(running, file)}", flush=True)
