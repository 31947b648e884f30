"""The steps and the stopwatch against the device's own timers: `python -m benchmarks.gpu [BACKEND]...`.

It needs no TensorFlow, only the package's other requirements and JAX or PyTorch.
Each backend gets a process of its own.
"""

import contextlib
import importlib
import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from tfdata_playground.engine.plain.messages import Assignment
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.engine.timing.backends import BackendStep, device_in_use
from tfdata_playground.engine.timing.stopwatch import Stopwatch

STEPS, WARM_UP, BATCH, SHORT_BATCH = 20, 5, 32, 19
WAITS = (0.0, 0.02)
Step = Callable[[Any], object]


def batch_of(size: int) -> tuple[np.ndarray, np.ndarray]:
    return np.ones((size, 96, 96, 3), "float32"), np.zeros(size, "int32")


def slowly(wait: float, slept: list[float]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """It notes how long each batch really took."""
    batch = batch_of(BATCH)
    for _ in range(STEPS):
        started = time.perf_counter()
        time.sleep(wait)
        slept.append(time.perf_counter() - started)
        yield batch


@contextlib.contextmanager
def cuda_events(step: Step, seconds: list[float]) -> Iterator[Step]:
    """From the stream's first work in a step to its last."""
    cuda, pairs = importlib.import_module("torch").cuda, []

    def timed(batch: Any) -> None:
        pairs.append((cuda.Event(enable_timing=True), cuda.Event(enable_timing=True)))
        pairs[-1][0].record()
        step(batch)
        pairs[-1][1].record()

    yield timed
    cuda.synchronize()
    seconds += [start.elapsed_time(end) / 1000 for start, end in pairs]


@contextlib.contextmanager
def jax_kernels(step: Step, seconds: list[float]) -> Iterator[Step]:
    """The mean time of a step's kernels and copies, which is less than the step's own."""
    profiler = importlib.import_module("jax.profiler")
    with tempfile.TemporaryDirectory() as folder:
        with profiler.trace(folder):
            yield step
        planes = profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb")))).planes
        lines = [
            line for plane in planes if "GPU" in plane.name for line in plane.lines if "Stream" in line.name
        ]
        if lines:
            seconds.append(sum(event.duration_ns for line in lines for event in line.events) / 1e9 / STEPS)


def milliseconds(seconds: list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.2f} ms" if seconds else "none"


def measure(backend: str) -> None:
    device = " ".join(device_in_use()).strip()
    task = Task(Assignment(FindDevices(), seconds=600, memory_bytes=0), threading.Event(), lambda _: None)
    for kind in ("cnn", "resnet") if device.startswith("GPU") else ("cnn",):
        train = BackendStep(kind, 3)

        def step(batch: Any, train: BackendStep = train) -> None:
            train(*batch)

        Stopwatch(task).read([batch_of(BATCH)] * WARM_UP, lambda: False, step)
        has_events = backend == "torch" and importlib.import_module("torch").cuda.is_available()
        timer = jax_kernels if backend == "jax" else cuda_events if has_events else None
        for wait in WAITS:
            slept, own = list[float](), list[float]()
            with timer(step, own) if timer else contextlib.nullcontext(step) as timed:
                watch = Stopwatch(task)
                watch.read(slowly(wait, slept), lambda: False, timed)
            waits = [tick.received - tick.asked for tick in watch.ticks]
            steps = [tick.done - tick.received for tick in watch.ticks]
            cells = [backend, device, kind, *map(milliseconds, (waits, slept, steps, own))]
            print(f"| {' | '.join(cells)} |", flush=True)
        short = Stopwatch(task)
        short.read([batch_of(SHORT_BATCH)], lambda: False, step)
        print(f"| {backend} | {device} | {kind}, a new shape | | | {milliseconds([short.ticks[0].done])} | |")


def main(*backends: str) -> None:
    wanted = backends or [name for name in ("jax", "torch") if importlib.util.find_spec(name)]
    if not wanted:
        sys.exit("It needs JAX or PyTorch.")
    print("| Backend | Device | Model | Wait | The generator's own | Step | The device's own |")
    print("|---|---|---|---|---|---|---|", flush=True)
    for backend in wanted:
        program = f"import sys; sys.modules['tensorflow'] = None; import benchmarks.gpu as g; g.measure({backend!r})"
        subprocess.run(
            [sys.executable, "-c", program], env=os.environ | {"KERAS_BACKEND": backend}, check=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
