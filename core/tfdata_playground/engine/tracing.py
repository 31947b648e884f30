"""Recording tf.data's events with TensorFlow's profiler, and reading them back."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from tfdata_playground.analysis.lanes import Event, event_kind

MAX_EVENTS = 60_000
"""For each thread. Reading more would take longer than the run."""
ORIGIN = "playground_origin"
STATS = ("name", "id", "parent_id")


@dataclass
class Trace:
    events: list[Event] = field(default_factory=list)
    """Timed in seconds from the start of the `with` block."""
    cut_at: float | None = None


@contextlib.contextmanager
def tracing(scratch: str) -> Iterator[Trace]:
    """The trace is filled when the block ends."""
    trace, folder = Trace(), tempfile.mkdtemp(dir=scratch)
    profiler = tf.profiler.experimental
    options = profiler.ProfilerOptions(host_tracer_level=2, python_tracer_level=0, device_tracer_level=0)
    profiler.start(folder, options)
    try:
        with profiler.Trace(ORIGIN):
            yield trace
    finally:
        profiler.stop()
    space = xplane_pb2.XSpace.FromString(next(Path(folder).rglob("*.xplane.pb")).read_bytes())
    for plane in space.planes:
        if plane.name.startswith("/host:CPU"):
            _read_plane(plane, trace)


def _read_plane(plane: Any, trace: Trace) -> None:
    names = {number: metadata.name for number, metadata in plane.event_metadata.items()}
    kinds = {number: kind for number, name in names.items() if (kind := event_kind(name))}
    stat_names = {number: stat.name for number, stat in plane.stat_metadata.items()}
    wanted = {number: name for number, name in stat_names.items() if name in STATS}
    origin_id = next(number for number, name in names.items() if name == ORIGIN)
    origin = next(
        line.timestamp_ns * 1000 + event.offset_ps
        for line in sorted(plane.lines, key=lambda line: not line.name.startswith("python"))
        for event in line.events
        if event.metadata_id == origin_id
    )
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
