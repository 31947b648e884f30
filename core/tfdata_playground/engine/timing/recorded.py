"""Reading a profile that was recorded elsewhere, as by Keras's TensorBoard callback or by JAX."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError
from tensorflow.tsl.profiler.protobuf import xplane_pb2

from tfdata_playground import words
from tfdata_playground.engine.plain.events import Events
from tfdata_playground.engine.plain.lanes import build_lanes
from tfdata_playground.engine.plain.runs import Lane, Recording
from tfdata_playground.engine.plain.specs import UNKNOWN, StageInfo, TensorInfo
from tfdata_playground.engine.timing.tracing import Trace, device_lanes, read_host
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_PROFILE_BYTES

ASKING = re.compile(r"IteratorGetNext(AsOptional)?Op::DoCompute")


def read(path: Path) -> Recording:
    """Of a folder, the newest file."""
    files = (
        sorted(path.rglob("*.xplane.pb"), key=lambda file: (file.parent.name, file.stat().st_mtime))
        if path.is_dir()
        else [path]
    )
    if not files:
        raise PlaygroundError(f"{path.name} holds no .xplane.pb file.")
    space = _parsed(files[-1])
    origin = (
        min((line.timestamp_ns for plane in space.planes for line in plane.lines if line.events), default=0)
        * 1000
    )
    hosts = [plane for plane in space.planes if plane.name.startswith("/host:CPU")]
    trace = Trace()
    for host in hosts:
        read_host(host, origin, trace)
    waits = np.array(sorted(span for host in hosts for span in _waits(host, origin))).reshape(-1, 2)
    on_devices, lanes = device_lanes(space, origin), _stage_lanes(trace)
    spans = np.concatenate([waits, *(lane.spans for lane in on_devices)])
    if not len(spans) or not np.ptp(spans):
        raise PlaygroundError(
            f"{files[-1].name} has no events of a GPU or of tf.data. Record it while the model trains."
        )
    start = float(spans.min())

    def moved(some: list[Lane]) -> list[Lane]:
        return [replace(lane, spans=lane.spans - start) for lane in some]

    roots = {
        event.name.removeprefix("Iterator::").removeprefix("Root::")
        for event in trace.events
        if event.kind == "iterator"
    }
    prefetched = any(re.match(r"(Model::)?Prefetch", name) for name in roots)
    return Recording(
        files[-1].name,
        float(spans.max()) - start,
        moved(on_devices),
        moved(lanes),
        waits - start,
        prefetched,
        len(files) - 1,
    )


def _parsed(file: Path) -> Any:
    try:
        if file.stat().st_size > MAX_PROFILE_BYTES:
            raise PlaygroundError(
                f"{file.name} is larger than the limit of {words.size(MAX_PROFILE_BYTES)} for a profile."
            )
        return xplane_pb2.XSpace.FromString(file.read_bytes())
    except OSError as error:
        raise PlaygroundError(f"{file.name} cannot be read: {error.strerror}.") from None
    except DecodeError:
        raise PlaygroundError(
            f"{file.name} is not a profile in the XPlane format, or it is cut off."
        ) from None


def _waits(host: Any, origin: int) -> list[tuple[float, float]]:
    asking = {number for number, metadata in host.event_metadata.items() if ASKING.match(metadata.name)}
    spans = []
    for line in host.lines:
        for event in line.events:
            if event.metadata_id in asking:
                start = (line.timestamp_ns * 1000 - origin + event.offset_ps) / 1e12
                spans.append((start, start + event.duration_ps / 1e12))
    return spans


def _stage_lanes(trace: Trace) -> list[Lane]:
    """A stage goes by its path, such as Iterator::Root::Prefetch::Map, which is longer the nearer its source is."""
    paths = sorted(
        {event.name for event in trace.events if event.kind == "iterator"}, key=lambda path: -path.count("::")
    )
    keys = {path: f"s{number}" for number, path in enumerate(paths)}
    tagged = [
        replace(event, stats={**event.stats, "name": keys.get(event.name, "")}) for event in trace.events
    ]
    stages = [
        StageInfo(key, path.rpartition("::")[2], None, TensorInfo("", ()), UNKNOWN, 0, ())
        for path, key in keys.items()
    ]
    return build_lanes(Events(tagged, {key: key for key in keys.values()}), stages)
