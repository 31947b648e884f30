"""The `devices` command. Without a GPU, its test of the GPU path runs on a second logical CPU, and says so."""

import importlib.util
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from tfdata_playground import words
from tfdata_playground.cli import common
from tfdata_playground.engine.plain.devices import Devices, choose, label
from tfdata_playground.engine.plain.requests import BACKENDS, FindDevices
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.notation import parse
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.blocks import Block, Note, Table
from tfdata_playground.views.timeline.pace import pace
from tfdata_playground.views.timeline.request import Timeline, TimeRun

CHAIN = 'sample(name="crops")\ndecode\nresize(height=64, width=64)\ncache\nbatch(batch_size=20)\nprefetch_to_device'
SCRIPT = """\
import keras
import tensorflow as tf

with tf.device("{scope}"):
    contrast = keras.layers.RandomContrast(0.1, seed=1)
    layers = [keras.layers.Conv2D(4, 3), keras.layers.Flatten(), keras.layers.Dense(1)]
    model = keras.Sequential([keras.Input((16, 16, 3)), *layers])
    model.compile("sgd", "mse", jit_compile=True)
images = tf.data.Dataset.range(70).map(lambda n: tf.ones([16 + n % 2, 16, 3])).map(lambda image: contrast(image))
batches = images.map(lambda image: (image[:16], 1.0)).batch(16)
with tf.device("{scope}"):
    model.fit(batches)
"""
SECONDS = 0.5


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def _checks(scheduler: Scheduler) -> Iterator[Check]:
    job = scheduler.run(FindDevices())
    if job.result is None:
        yield Check("TensorFlow starts", False, job.failure.message if job.failure else "")
        return
    found = job.result
    yield Check("TensorFlow starts", True, found.versions)
    device = "GPU:0" if found.gpus else "CPU:1"
    where = label(found, device) if found.gpus else "a second logical CPU, standing in for a GPU"
    target = DocumentSubject.of(parse(CHAIN)).target

    def timed(name: str, request: TimeRun, judge: Callable[[Timeline], tuple[bool, str]]) -> Check:
        done = scheduler.run(request)
        if done.failure or done.result is None:
            return Check(name, False, done.failure.message if done.failure else "")
        return Check(name, *judge(done.result))

    def stepped(timeline: Timeline) -> tuple[bool, str]:
        took = f"{words.duration(pace(timeline.timed).step)} a step on {timeline.device_name or where}"
        return timeline.device == device, " ".join(timeline.notes) or took

    def traced(timeline: Timeline) -> tuple[bool, str]:
        lanes = timeline.device_lanes if found.gpus else timeline.lanes
        return bool(lanes), ", ".join(lane.name for lane in lanes) or "It saw no kernels, which needs CUPTI."

    def on_backend(timeline: Timeline) -> tuple[bool, str]:
        return (
            timeline.device.startswith("GPU") or not found.gpus,
            f"{words.duration(pace(timeline.timed).step)} a step on {timeline.device_name or 'the CPU'}",
        )

    plain = DocumentSubject.of(parse(CHAIN.removesuffix("_to_device"))).target
    others = {
        backend: TimeRun(plain, seconds=SECONDS, backend=backend, once=True)
        for backend in filter(importlib.util.find_spec, BACKENDS[1:])
    }
    gpus = found.gpus or _gpus_of(scheduler, others)
    yield Check(
        "A GPU is listed", bool(gpus), ", ".join(gpus) or f"{found.why_no_gpu} {found.how_to_get_one}"
    )
    built_in = TimeRun(target, device, seconds=SECONDS)
    yield timed("A model trains on prefetched batches", built_in, stepped)
    yield timed("The profiler sees the work", built_in, traced)
    with tempfile.TemporaryDirectory() as folder:
        source = SCRIPT.format(scope=f"/{device.lower()}")
        script = Script(Path(folder, "check.py"), "", source=source)
        request = TimeRun(script, device, seconds=SECONDS, device_chosen=True)
        yield timed("A script fits with XLA, and a seed on the device", request, stepped)
    for backend, request in others.items():
        yield timed(f"A model trains on {backend}", request, on_backend)


def _gpus_of(scheduler: Scheduler, runs: dict[str, TimeRun]) -> list[str]:
    """On a Mac and on Windows, another backend can have a GPU where TensorFlow has none."""
    timelines = {backend: scheduler.run(request).result for backend, request in runs.items()}
    return [
        f"{timeline.device_name}, for {backend} alone"
        for backend, timeline in timelines.items()
        if timeline and timeline.device.startswith("GPU")
    ]


def _listed(devices: Devices) -> tuple[dict[str, Any], list[Block]]:
    data = {
        "device": label(devices, choose(devices, None)),
        "cores": devices.cores,
        "gpus": devices.gpus,
        "why_no_gpu": devices.why_no_gpu or None,
        "how_to_get_one": devices.how_to_get_one or None,
    }
    lines = [label(devices, device) for device in ["CPU:0", *(f"GPU:{n}" for n in range(len(devices.gpus)))]]
    if not devices.gpus:
        lines.append(f"No GPU. {devices.why_no_gpu} {devices.how_to_get_one}")
    return data, [Note(*lines)]


def devices(
    output: common.Printing,
    test: Annotated[
        bool, typer.Option("--test", help="Run the GPU path end to end, for a bug report.")
    ] = False,
) -> None:
    """List the devices, or say why there is no GPU."""
    with common.scheduler(Limits()) as scheduler:
        if not test:
            output.show(*_listed(common.answer(scheduler, FindDevices())[1]))
            return
        checks = list(_checks(scheduler))
    rows = [(check.name, "passed" if check.passed else "FAILED", check.detail) for check in checks]
    output.show({"checks": list(map(asdict, checks))}, [Table(("Check", "Result", "Detail"), rows)])
    raise typer.Exit(0 if all(check.passed for check in checks) else 1)
