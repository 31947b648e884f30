"""Recording tf.data's events with TensorFlow's profiler, and reading them back."""

import contextlib
import re
import tempfile
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from tfdata_playground.engine.plain.events import STATS, Event, event_kind
from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.polling import every
from tfdata_playground.engine.plain.runs import Lane

MAX_EVENTS = 40_000
"""For each thread of the host. Reading more would take longer than the run."""
COPY = re.compile(r"^mem(cpy|set)|(copy|fill)Buffer", re.IGNORECASE)
"""On AMD's cards a copy is named like a kernel."""
ORIGIN = "playground_origin"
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
def tracing(scratch: str, on_gpu: bool) -> Iterator[Trace]:
    """The trace is filled when the block ends."""
    trace, folder = Trace(), tempfile.mkdtemp(dir=scratch)
    profiler = tf.profiler.experimental
    options = profiler.ProfilerOptions(
        host_tracer_level=2, python_tracer_level=0, device_tracer_level=int(on_gpu)
    )
    profiler.start(folder, options)
    try:
        with _watching_memory(trace, on_gpu), profiler.Trace(ORIGIN):
            marked = trace.started = time.perf_counter()
            yield trace
    finally:
        profiler.stop()
    content = next(Path(folder).rglob("*.xplane.pb")).read_bytes()
    trace.xplane = zlib.compress(content, 1)
    read_space(xplane_pb2.XSpace.FromString(content), trace, trace.started - marked)


@contextlib.contextmanager
def _watching_memory(trace: Trace, on_gpu: bool) -> Iterator[None]:
    process = psutil.Process()
    devices = {"tensors": "CPU:0", **({"GPU": "GPU:0"} if on_gpu else {})}
    rows: list[list[float]] = []

    def note() -> None:
        rows.append([time.perf_counter(), process.memory_info().rss, *map(_in_use, devices.values())])

    note()
    with every(MEMORY_SECONDS, note):
        yield
    table = np.array(rows, float)
    table[:, 0] -= trace.started
    trace.memory = {name: table[:, [0, column]] for column, name in enumerate(["process", *devices], 1)}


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
    planes = [
        plane
        for plane in space.planes
        if plane.name.startswith("/device:GPU") and any(line.events for line in plane.lines)
    ]
    lanes = []
    for plane in planes:
        copies = [number for number, metadata in plane.event_metadata.items() if COPY.search(metadata.name)]
        rows = [
            (line.timestamp_ns * 1000 - origin + event.offset_ps, event.duration_ps, event.metadata_id)
            for line in plane.lines
            if line.name.startswith("Stream")  # the others are derived from these
            for event in line.events
        ]
        table = np.array(sorted(rows), np.int64).reshape(-1, 3)
        spans, copying = np.cumsum(table[:, :2], axis=1) / 1e12, np.isin(table[:, 2], copies)
        name = "GPU" if len(planes) == 1 else plane.name.removeprefix("/device:").replace(":", " ")
        for kind, chosen in (("kernels", ~copying), ("copies", copying)):
            if len(own := spans[chosen]):
                row = np.zeros(len(own), np.int64)
                ops = _seconds_by_name(plane, table[chosen])
                lanes.append(Lane((), f"{name} {kind}", None, own, row, covered(own), len(own), ops=ops))
    return lanes


def _seconds_by_name(plane: Any, events: Ints) -> tuple[tuple[str, float], ...]:
    picoseconds = Counter[str]()
    for _, duration, number in events.tolist():
        picoseconds[plane.event_metadata[number].name] += duration
    return tuple((name, total / 1e12) for name, total in picoseconds.most_common())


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
