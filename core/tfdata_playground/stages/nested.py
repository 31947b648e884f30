"""Stages that run a chain of their own for each element, and the sources that such a chain starts from."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

from pydantic import Field

from tfdata_playground import words
from tfdata_playground.codegen.expressions import translate
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import (
    INT64_MAX,
    Count,
    Parallelism,
    Source,
    Stage,
    Steps,
    as_lambda,
    cost_param,
    parallel_arguments,
    parallel_param,
    param,
    slow_map,
    written_out,
)
from tfdata_playground.stages.sources.files import SLICES, read_tfrecords
from tfdata_playground.stages.sources.tables import read_lines
from tfdata_playground.tfrecord.streams import holds_records


class FlatMap(Stage):
    """Turn each element into a Dataset, and give those Datasets' elements one Dataset after another."""

    kind = "flat_map"
    family = "structure"
    example = "repeating each number itself times turns 3 2 into 3 3 3 2 2"
    nested = True

    @classmethod
    def starting_body(cls, flow: Flow) -> Steps:
        if flow.window_size:
            return [("each_window", {}), ("batch", {"batch_size": flow.window_size})]
        if flow.first_file and flow.has("path"):
            return [("each_tfrecord" if holds_records(flow.first_file) else "each_line", {})]
        return [("each_slice", {})] if flow.batch_dims else [("each_repeat", {})]

    def arguments(self, out: StageWriter) -> dict[str, object]:
        return {}

    def emit(self, out: StageWriter) -> None:
        inner = out.write_body()
        function = out.define_chain("expand", inner)
        flow = {
            field.name: getattr(inner.flow, field.name) for field in fields(Flow) if field.name != "remembers"
        }
        out.assign(call(f"{out.ds}.{self.kind}", function, **self.arguments(out)), **flow)

    def one_line(self, out: StageWriter, body: str) -> str:
        return body and call(f"{out.ds}.flat_map", as_lambda(out, body))


class Interleave(FlatMap):
    """Like flat_map, but keep several of the Datasets open and take a block from each in turn."""

    kind = "interleave"
    example = "with two open, a a a and b b b give a b a b a b"

    cycle_length: Annotated[int, Field(ge=1, le=1024)] = param(2, "How many Datasets are open at once.")
    block_length: Count = param(1, "How many elements to take from one before moving on.")
    num_parallel_calls: Parallelism = parallel_param()
    deterministic: bool = param(True, "Keep the order when reading in parallel.", rare=True)

    def caption(self) -> str:
        return f"cycle {self.cycle_length}, block {self.block_length:,}"

    def arguments(self, out: StageWriter) -> dict[str, object]:
        calls = self.num_parallel_calls
        if isinstance(calls, int) and calls > self.cycle_length:
            raise PlaygroundError(
                f"num_parallel_calls ({calls}) must not exceed cycle_length ({self.cycle_length})."
            )
        return {
            "cycle_length": self.cycle_length,
            "block_length": self.block_length,
            **parallel_arguments(out, calls, self.deterministic),
        }

    def one_line(self, out: StageWriter, body: str) -> str:
        lengths = {"cycle_length": self.cycle_length, "block_length": self.block_length}
        parallel = written_out(self.num_parallel_calls, self.deterministic)
        return body and call(f"{out.ds}.interleave", as_lambda(out, body), **lengths, **parallel)


class InnerSource(Source):
    """Starts a nested chain from the outer element, which is what `out.flow` describes at first."""

    inner = True

    def one_line(self, out: StageWriter, body: str) -> str:
        self.emit(out)
        return out.sole_call

    def whole_number(self, expression: str, out: StageWriter) -> Raw:
        value = translate(expression, out.flow.layout)
        if not isinstance(value.layout, Part):
            raise PlaygroundError(f"{expression} must be one whole number, not a tuple or a dict.")
        return Raw(value.source if isinstance(value.constant, int) else f"tf.cast({value.source}, tf.int64)")


class EachRepeat(InnerSource):
    """A value, a number of times. Both are expressions over the outer element x."""

    kind = "each_repeat"
    example = "with value x and count x, 3 gives 3 3 3"

    value: str = param("x", "What to repeat.")
    count: str = param("2", "How many times.", presets={"twice": "2", "x times": "x"})

    def caption(self) -> str:
        return words.shorten(f"{self.value}, {self.count} times", 40)

    def read(self, out: StageWriter) -> None:
        value, count = translate(self.value, out.flow.layout), self.whole_number(self.count, out)
        out.assign(f"tf.data.Dataset.from_tensors({value.source}).repeat({count})", layout=value.layout)


class EachRange(InnerSource):
    """Whole numbers between two expressions over the outer element x."""

    kind = "each_range"
    example = "from 10 * x to 10 * x + 3, 2 gives 20 21 22"

    start: str = param("10 * x", "The first number.")
    stop: str = param("10 * x + 5", "Counting stops before this.")

    def caption(self) -> str:
        return words.shorten(f"{self.start} to {self.stop}", 40)

    def read(self, out: StageWriter) -> None:
        bounds = self.whole_number(self.start, out), self.whole_number(self.stop, out)
        out.assign(call("tf.data.Dataset.range", *bounds), layout=Part(), batch_dims=0)


class EachSlice(InnerSource):
    """The rows of an expression over the outer element x."""

    kind = "each_slice"
    example = 'split(x) turns "a b" into "a" and "b"'

    expression: str = param(
        "x", "What to slice along its first axis.", presets={"rows": "x", "words": "split(x)"}
    )

    def caption(self) -> str:
        return words.shorten(self.expression, 40)

    def read(self, out: StageWriter) -> None:
        value = translate(self.expression, out.flow.layout)
        out.assign(
            call(SLICES, Raw(value.source)), layout=value.layout, batch_dims=max(0, out.flow.batch_dims - 1)
        )


class EachWindow(InnerSource):
    """The elements of a window, which is already a Dataset."""

    kind = "each_window"
    example = "followed by batch, it turns each window into one tensor"

    def read(self, out: StageWriter) -> None:
        if not out.flow.window_size:
            raise PlaygroundError("the outer elements are not windows. Put window before this stage.")
        windows = translate("x", out.flow.layout).source
        out.assign(
            windows if isinstance(out.flow.layout, Part) else f"tf.data.Dataset.zip({windows})", window_size=0
        )


class EachFile(InnerSource):
    cost_ms: float = cost_param("file opened, as on remote storage")

    def emit(self, out: StageWriter) -> None:
        first = out.flow.first_file
        if first is None or out.flow.layout != Part("path", "path") or out.flow.batch_dims:
            raise PlaygroundError("it needs single paths, straight from the list_files source.")
        if self.cost_ms:
            out.assign("tf.data.Dataset.from_tensors(path)")
            slow_map(out, self.cost_ms)
        self.read_file(out, out.ds if self.cost_ms else None, first)

    def read_file(self, out: StageWriter, paths: Raw | None, first: Path) -> None:
        raise NotImplementedError


class EachLine(EachFile):
    """The lines of the file that the outer element names."""

    kind = "each_line"
    example = "with list_files and interleave, it reads shards side by side"

    skip_lines: int = param(0, "Lines to drop from the start of each file.", ge=0, le=INT64_MAX)

    def read_file(self, out: StageWriter, paths: Raw | None, first: Path) -> None:
        read_lines(out, paths, first, self.skip_lines)


class EachTFRecord(EachFile):
    """The records of the TFRecord file that the outer element names."""

    kind = "each_tfrecord"
    example = "with list_files and interleave, it reads shards side by side"

    def read_file(self, out: StageWriter, paths: Raw | None, first: Path) -> None:
        read_tfrecords(out, paths or Raw("path"), first)
