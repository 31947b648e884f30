"""Recording tf.data's events with TensorFlow's profiler, and reading them back."""

import contextlib
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from tfdata_playground.engine.plain.events import STATS, Event, event_kind
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.engine.timing.backends import memory_in_use
from tfdata_playground.engine.timing.kernels import GPU_PLANE, ORIGIN, STREAM, Kernel, kernel_lanes, recording

MAX_EVENTS = 40_000
"""For each thread of the host. Reading more would take longer than the run."""
MEMORY_SECONDS = 0.03


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list)
    """Timed in seconds from `started`."""
    started: float = 0
    """By `time.perf_counter`. It is the start of the `with` block, unless it is set there."""
    cut_at: float | None = None
    device_lanes: list[Lane] = field(default_factory=list)
    memory: dict[str, Floats] = field(default_factory=dict)
    xplane: bytes = b""


@contextlib.contextmanager
def tracing(scratch: str, gpu_backend: str | None) -> Iterator[Trace]:
    """The trace is filled when the block ends. `gpu_backend` runs the step, if that is on a GPU."""
    trace, folder = Trace(), Path(tempfile.mkdtemp(dir=scratch))
    profiler, kernels = tf.profiler.experimental, list[Kernel]()
    options = profiler.ProfilerOptions(
        host_tracer_level=2, python_tracer_level=0, device_tracer_level=int(gpu_backend == "tensorflow")
    )
    with contextlib.ExitStack() as running:
        if gpu_backend and gpu_backend != "tensorflow":
            kernels = running.enter_context(recording(gpu_backend, Path(tempfile.mkdtemp(dir=scratch))))
        profiler.start(str(folder), options)
        running.callback(profiler.stop)
        with _watching_memory(trace, gpu_backend), profiler.Trace(ORIGIN):
            marked = trace.started = time.perf_counter()
            yield trace
    content = next(folder.rglob("*.xplane.pb")).read_bytes()
    trace.xplane = zlib.compress(content, 1)
    read_space(xplane_pb2.XSpace.FromString(content), trace, trace.started - marked)
    trace.device_lanes += kernel_lanes(kernels, trace.started)


@contextlib.contextmanager
def _watching_memory(trace: Trace, gpu_backend: str | None) -> Iterator[None]:
    process = psutil.Process()
    gauges: dict[str, Callable[[], int]] = {"tensors": lambda: _in_use("CPU:0")}
    if gpu_backend == "tensorflow":
        gauges["GPU"] = lambda: _in_use("GPU:0")
    elif gpu_backend:
        gauges["GPU"] = lambda: memory_in_use(gpu_backend)
    rows: list[list[float]] = []

    def note() -> None:
        rows.append([time.perf_counter(), process.memory_info().rss, *(read() for read in gauges.values())])

    note()
    with every(MEMORY_SECONDS, note):
        yield
    table = np.array(rows, float)
    table[:, 0] -= trace.started
    trace.memory = {name: table[:, [0, column]] for column, name in enumerate(["process", *gauges], 1)}


def _in_use(device: str) -> int:
    try:
        return int(tf.config.experimental.get_memory_info(device)["current"])
    except ValueError:  # an allocator that keeps no count
        return 0


def read_space(space: Any, trace: Trace, delay: float = 0) -> None:
    """Times count from `delay` seconds after the origin's mark."""
    host = next(plane for plane in space.planes if plane.name.startswith("/host:CPU"))
    origin_id = next(number for number, metadata in host.event_metadata.items() if metadata.name == ORIGIN)
    origin = next(
        line.timestamp_ns * 1000 + event.offset_ps
        for line in sorted(host.lines, key=lambda line: not line.name.startswith("python"))
        for event in line.events
        if event.metadata_id == origin_id
    )
    origin += round(delay * 1e12)
    read_host(host, origin, trace)
    trace.device_lanes = device_lanes(space, origin)


def device_lanes(space: Any, origin: int) -> list[Lane]:
    """Kernels and copies of each GPU that has any. `origin` is in picoseconds."""
    kernels = []
    for plane in (plane for plane in space.planes if plane.name.startswith(GPU_PLANE)):
        card = plane.name.removeprefix(GPU_PLANE)
        names = {number: metadata.name for number, metadata in plane.event_metadata.items()}
        for line in (line for line in plane.lines if line.name.startswith(STREAM)):
            for event in line.events:
                start = line.timestamp_ns * 1000 - origin + event.offset_ps
                kernels.append(
                    Kernel(start / 1e12, (start + event.duration_ps) / 1e12, card, names[event.metadata_id])
                )
    return kernel_lanes(kernels)


def read_host(plane: Any, origin: int, trace: Trace) -> None:
    names = {number: metadata.name for number, metadata in plane.event_metadata.items()}
    kinds = {number: kind for number, name in names.items() if (kind := event_kind(name))}
    stat_names = {number: stat.name for number, stat in plane.stat_metadata.items()}
    wanted = {number: name for number, name in stat_names.items() if name in STATS}
    for thread, line in enumerate(plane.lines):
        offset, kept = line.timestamp_ns * 1000 - origin, 0
        for event in line.events:
            if event.metadata_id not in kinds:
                continue
            start = (offset + event.offset_ps) / 1e12
            if (kept := kept + 1) > MAX_EVENTS:
                trace.cut_at = min(start, trace.cut_at or start)
                break
            stats = {
                wanted[s.metadata_id]: _value(s, stat_names) for s in event.stats if s.metadata_id in wanted
            }
            end = start + event.duration_ps / 1e12
            trace.events.append(
                Event(kinds[event.metadata_id], names[event.metadata_id], thread, start, end, stats)
            )


def _value(stat: Any, stat_names: dict[int, str]) -> str:
    field_name = stat.WhichOneof("value")
    return stat_names[stat.ref_value] if field_name == "ref_value" else str(getattr(stat, field_name))
