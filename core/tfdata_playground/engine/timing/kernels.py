"""A GPU's kernels and copies as lanes, and recording them on JAX and PyTorch. It does not import TensorFlow."""

import contextlib
import importlib
import json
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tfdata_playground.engine.plain.lanes import covered
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.platforms import wall_clock_offset

COPY = re.compile(r"^mem(cpy|set)|(copy|fill)Buffer", re.IGNORECASE)
"""On AMD's cards a copy is named like a kernel."""
GPU_PLANE, STREAM = "/device:GPU:", "Stream"
"""How the names begin in an XPlane. A GPU's other lines are derived from those of its streams."""
ORIGIN = "playground_origin"


class Kernel(NamedTuple):
    """Or a copy. Its times are in seconds."""

    start: float
    end: float
    card: str
    name: str


def kernel_lanes(kernels: Iterable[Kernel], origin: float = 0) -> list[Lane]:
    """Up to two for each GPU, with times that count from `origin`."""
    groups: dict[tuple[str, bool], list[Kernel]] = {}
    for kernel in sorted(kernels):
        groups.setdefault((kernel.card, bool(COPY.search(kernel.name))), []).append(kernel)
    several = len({card for card, _ in groups}) > 1
    lanes = []
    for (card, are_copies), own in sorted(groups.items()):
        seconds = Counter[str]()
        for kernel in own:
            seconds[kernel.name] += kernel.end - kernel.start  # type: ignore[assignment]
        spans = np.array([(kernel.start, kernel.end) for kernel in own]) - origin
        name = f"{f'GPU {card}' if several else 'GPU'} {'copies' if are_copies else 'kernels'}"
        rows, ops = np.zeros(len(own), np.int64), tuple(seconds.most_common())
        lanes.append(Lane((), name, None, spans, rows, covered(spans), len(own), ops=ops))
    return lanes


def recording(backend: str, folder: Path) -> contextlib.AbstractContextManager[list[Kernel]]:
    """The list is filled when the block ends, with times by `time.perf_counter`."""
    return _on_jax(folder) if backend == "jax" else _on_torch(folder)


@contextlib.contextmanager
def _on_jax(folder: Path) -> Iterator[list[Kernel]]:
    profiler, kernels = importlib.import_module("jax.profiler"), list[Kernel]()
    options = profiler.ProfileOptions()
    options.python_tracer_level, options.host_tracer_level, options.enable_hlo_proto = 0, 1, False
    with profiler.trace(folder, profiler_options=options), profiler.TraceAnnotation(ORIGIN):
        marked = time.perf_counter()
        yield kernels
    planes = list(profiler.ProfileData.from_file(str(next(folder.rglob("*.xplane.pb")))).planes)
    events = [
        (plane.name, line.name, event) for plane in planes for line in plane.lines for event in line.events
    ]
    offset = marked - next(event.start_ns for _, _, event in events if event.name == ORIGIN) / 1e9
    for plane, line, event in events:
        if plane.startswith(GPU_PLANE) and line.startswith(STREAM):
            start = offset + event.start_ns / 1e9
            kernels.append(
                Kernel(start, start + event.duration_ns / 1e9, plane.removeprefix(GPU_PLANE), event.name)
            )


@contextlib.contextmanager
def _on_torch(folder: Path) -> Iterator[list[Kernel]]:
    """Its profiler sees no kernels of MPS."""
    torch, kernels = importlib.import_module("torch"), list[Kernel]()
    if not torch.cuda.is_available():
        yield kernels
        return
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        offset = wall_clock_offset()
        yield kernels
    profile.export_chrome_trace(str(folder / "trace.json"))
    trace = json.loads((folder / "trace.json").read_bytes())
    offset += trace.get("baseTimeNanoseconds", 0) / 1e9
    for event in trace["traceEvents"]:
        if event.get("cat") in ("kernel", "gpu_memcpy", "gpu_memset"):
            start = offset + event["ts"] / 1e6
            kernels.append(
                Kernel(start, start + event["dur"] / 1e6, str(event["args"]["device"]), event["name"])
            )
