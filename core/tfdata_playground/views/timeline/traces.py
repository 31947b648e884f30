"""A traced run as files for other tools."""

import io
import json
import zipfile
import zlib

from tfdata_playground.views.timeline.request import Timeline


def for_perfetto(timeline: Timeline) -> bytes:
    """In Chrome's trace format: a process for each lane, and a thread for each of its parallel calls."""
    run = timeline.traced
    lanes = [
        (lane.name, lane.spans, lane.rows.tolist()) for lane in [*timeline.lanes, *timeline.device_lanes]
    ]
    lanes += [("wait for input", run.waits, [0] * len(run.waits)), ("step", run.steps, [0] * len(run.steps))]
    events: list[dict[str, object]] = []
    for pid, (name, spans, rows) in enumerate(lanes, 1):
        events.append({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}})
        events += [
            {"ph": "X", "name": name, "pid": pid, "tid": pid * 1000 + row, "ts": start, "dur": end - start}
            for (start, end), row in zip((spans * 1e6).round(1).tolist(), rows, strict=True)
        ]
    return json.dumps({"traceEvents": events}, separators=(",", ":")).encode()


def for_tensorboard(timeline: Timeline) -> bytes:
    """A log directory, zipped, with the profiler's own file in it."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/plugins/profile/run/host.xplane.pb", zlib.decompress(timeline.xplane))
    return packed.getvalue()
