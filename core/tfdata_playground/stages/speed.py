"""Stages that trade memory for time."""

import re
from typing import ClassVar, Literal

from tfdata_playground import words
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.readers import cache_file
from tfdata_playground.stages.base import Count, Signature, Stage, param

SERVED = '''\
def served(ds, sharding):
    """The same elements, made by the workers of the service at DISPATCHER, if there is one."""
    if DISPATCHER is None:
        return ds.take(-1)
    return ds.apply(tf.data.experimental.service.distribute(sharding, DISPATCHER))
'''


class Cache(Stage):
    """Remember the first full pass and replay it. Nothing above runs again, random stages included."""

    kind = "cache"
    is_one_call = True
    family = "speed"
    example = "after decode it saves the decoding; after an augmentation it freezes it"

    file: str = param("", "A name, to cache in a file that outlives the program. Empty: in memory.")

    def caption(self) -> str:
        return words.shorten(f"in the file {self.file}", 30) if self.file else ""

    def emit(self, out: StageWriter) -> None:
        if not self.file:
            out.call("cache")
            return
        if not re.fullmatch(r"[\w-]{1,64}", self.file, re.ASCII):
            raise PlaygroundError(
                f"file should be a name of letters, digits, - and _, but it is {self.file!r}."
            )
        if out.module.learned.setdefault(("cache", self.file), out.node) != out.node:
            raise PlaygroundError(
                f"another cache is also called {self.file}, and would be read in its place."
            )
        out.module.helper(cache_file)
        out.call("cache", call("cache_file", self.file, *out.module.paths))

    def one_line(self, out: StageWriter, body: str) -> str:
        return "" if self.file else super().one_line(out, body)


class Prefetch(Stage):
    """Prepare the next elements in the background while the step works on this one."""

    kind = "prefetch"
    signature: ClassVar[Signature | None] = ("buffer_size",), {}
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
    signature = None
    example = "the copy to the GPU overlaps the step before"
    must_be_last = True

    def emit(self, out: StageWriter) -> None:
        out.module.constants["DEVICE"] = '"/gpu:0" if tf.config.get_visible_devices("GPU") else "/cpu:0"'
        size = out.module.tunable(self.buffer_size)
        out.call("apply", call("tf.data.experimental.prefetch_to_device", Raw("DEVICE"), size))


class Service(Stage):
    """Have a tf.data service run the stages above it. In the app that happens only on the Timeline's Tune tab."""

    kind = "service"
    family = "speed"
    example = "with sharding OFF, two workers give every element twice; with DYNAMIC, once"

    sharding: Literal["OFF", "DYNAMIC"] = param(
        "DYNAMIC", "Whether the workers share the data out, or each gives all."
    )
    address: str = param(
        "", "The host:port of a running dispatcher, for the exported code. Empty: no service."
    )

    def caption(self) -> str:
        return f"sharding {self.sharding}"

    def emit(self, out: StageWriter) -> None:
        if "DISPATCHER" in out.module.constants:
            raise PlaygroundError("a chain can have only one service.")
        out.module.constants["DISPATCHER"] = literal(self.address.strip() or None)
        out.module.helper(SERVED)
        out.assign(
            call("served", out.ds, Raw(f"tf.data.experimental.service.ShardingPolicy.{self.sharding}"))
        )


class Options(Stage):
    """Settings for the whole pipeline, wherever the stage stands."""

    kind = "options"
    family = "speed"
    example = "without determinism, parallel stages may hand on whichever element is ready first"

    deterministic: bool = param(True, "Keep the order in parallel stages.")
    autotune: Literal["default", "on", "off"] = param("default", "Let TensorFlow choose the AUTOTUNE values.")
    threads: int | None = param(
        None, "A private thread pool of this size. Empty: one for each core.", ge=1, le=256
    )

    def emit(self, out: StageWriter) -> None:
        settings = {
            "options.deterministic": self.deterministic,
            "options.autotune.enabled": {"on": True, "off": False}.get(self.autotune),
            "options.threading.private_threadpool_size": self.threads,
        }
        out.line("options = tf.data.Options()")
        for name in (name for name, value in settings.items() if value is not None):
            out.line(f"{name} = {settings[name]}")
            out.module.options_set.add(name)
        out.call("with_options", Raw("options"))
