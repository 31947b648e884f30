"""Stages that trade memory for time."""

from typing import Literal

from tfdata_playground.pipeline.literals import Raw, call
from tfdata_playground.pipeline.writer import StageWriter
from tfdata_playground.stages.base import Count, Stage, param


class Cache(Stage):
    """Remember the first full pass and replay it. Nothing above runs again, random stages included."""

    kind = "cache"
    family = "speed"
    example = "after decode it saves the decoding; after an augmentation it freezes it"

    def emit(self, out: StageWriter) -> None:
        out.call("cache")


class Prefetch(Stage):
    """Prepare the next elements in the background while the step works on this one."""

    kind = "prefetch"
    family = "speed"
    example = "with 20 ms of input and a 20 ms step, a batch takes 20 ms instead of 40"

    buffer_size: Count | Literal["AUTOTUNE"] = param(
        "AUTOTUNE", "How many elements to keep ready.", presets={"1": 1, "2": 2, "AUTOTUNE": "AUTOTUNE"}
    )

    def caption(self) -> str:
        return str(self.buffer_size)

    def emit(self, out: StageWriter) -> None:
        out.call("prefetch", out.module.tunable(self.buffer_size))


class PrefetchToDevice(Prefetch):
    """Prefetch into the memory of the device that runs the step. It must be the last stage."""

    kind = "prefetch_to_device"
    example = "the copy to the GPU overlaps the step before"
    must_be_last = True

    def emit(self, out: StageWriter) -> None:
        out.module.constants["DEVICE"] = '"/gpu:0" if tf.config.get_visible_devices("GPU") else "/cpu:0"'
        size = out.module.tunable(self.buffer_size)
        out.call("apply", call("tf.data.experimental.prefetch_to_device", Raw("DEVICE"), size))
