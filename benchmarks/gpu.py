"""The steps and the stopwatch against the device's own timers: `python -m benchmarks.gpu [BACKEND]...`.

It needs no TensorFlow, only the package's other requirements and JAX or PyTorch.
Each backend gets a process of its own.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.messages import Assignment
from tfdata_playground.engine.plain.requests import FindDevices
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.engine.timing.backends import BackendStep, claim_memory_as_needed, device_in_use
from tfdata_playground.engine.timing.kernels import Kernel, recording
from tfdata_playground.engine.timing.stopwatch import Stopwatch

STEPS, WARM_UP, WAIT = 20, 5, 0.02
SHORT_BATCH = 19
ON_A_GPU = (("cnn", 32, 96), ("resnet", 32, 96), ("resnet", 256, 224))
"""Each model with the size of its batch and of its pictures. On a CPU, only the first runs."""
COLUMNS = (
    "Backend",
    "Device",
    "Model",
    "Wait",
    "The generator's own",
    "Step",
    "Step, traced",
    "First to last kernel",
    "Kernels and copies",
    "Outside the steps",
    "A new shape",
)
Batch = tuple[np.ndarray, np.ndarray]


def batch_of(size: int, side: int) -> Batch:
    return np.random.default_rng(0).random((size, side, side, 3), "float32"), np.zeros(size, "int32")


def slowly(batch: Batch, slept: list[float]) -> Iterator[Batch]:
    """It notes how long each batch really took."""
    for _ in range(STEPS):
        started = time.perf_counter()
        time.sleep(WAIT)
        slept.append(time.perf_counter() - started)
        yield batch


def ticks_of(train: BackendStep, batches: Iterator[Batch] | list[Batch]) -> Floats:
    """When each batch was asked for, had come and had been used, by `time.perf_counter`."""
    task = Task(Assignment(FindDevices(), seconds=600, memory_bytes=0), threading.Event(), lambda _: None)
    watch = Stopwatch(task)
    watch.read(batches, lambda: False, lambda batch: train(*batch))
    return np.array([[watch.started + moment for moment in tick] for tick in watch.ticks])


def milliseconds(seconds: Floats | list[float]) -> str:
    return f"{statistics.median(seconds) * 1000:.2f} ms"


def by_the_device(kernels: list[Kernel], ticks: Floats) -> list[str]:
    """If the stopwatch is right, no kernel runs outside a step."""
    if not kernels:
        return ["none"] * 3
    spans = np.array(sorted((kernel.start, kernel.end) for kernel in kernels))
    steps = [spans[(spans[:, 0] >= received) & (spans[:, 1] <= done)] for _, received, done in ticks]
    return [
        milliseconds([float(np.ptp(step)) for step in steps]),
        milliseconds([covered(step) for step in steps]),
        f"{len(spans) - sum(map(len, steps))} of {len(spans):,}",
    ]


def measure(backend: str) -> None:
    claim_memory_as_needed()
    device = " ".join(device_in_use()).strip()
    for kind, size, side in ON_A_GPU if device.startswith("GPU") else ON_A_GPU[:1]:
        train, batch, slept = BackendStep(kind, 3), batch_of(size, side), list[float]()
        ticks_of(train, [batch] * WARM_UP)
        waits, steps = np.diff(ticks_of(train, slowly(batch, slept))).T
        with tempfile.TemporaryDirectory() as folder, recording(backend, Path(folder)) as kernels:
            traced = ticks_of(train, slowly(batch, []))
        short = ticks_of(train, [batch_of(SHORT_BATCH, side)])
        cells = [
            backend,
            device,
            f"{kind}, {size} of {side} px",
            *map(milliseconds, (waits, slept, steps, np.diff(traced)[:, 1])),
            *by_the_device(kernels, traced),
            milliseconds(np.diff(short)[:, 1]),
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main(*backends: str) -> None:
    wanted = backends or [name for name in ("jax", "torch") if importlib.util.find_spec(name)]
    if not wanted:
        sys.exit("It needs JAX or PyTorch.")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)
    for backend in wanted:
        program = f"import sys; sys.modules['tensorflow'] = None; import benchmarks.gpu as g; g.measure({backend!r})"
        subprocess.run(
            [sys.executable, "-c", program], env=os.environ | {"KERAS_BACKEND": backend}, check=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
