"""Stages that regroup, number or thin out elements."""

import re
from itertools import pairwise
from typing import Self

from pydantic import model_validator

from tfdata_playground.codegen.layout import Flow, Part, parts
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.base import INT64_MAX, Count, Stage, param
from tfdata_playground.stages.elements import Filter
from tfdata_playground.stages.order import Batch


class UnevenBatch(Batch):
    """A batch of elements that may differ in length."""

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return flow.has("tokens") or None


class PaddedBatch(UnevenBatch):
    """Batch elements of different lengths, filling each up with zeros to the longest in its batch."""

    kind = "padded_batch"
    is_one_call = True
    signature = None
    example = "[1] and [1 2 3] give [[1 0 0] [1 2 3]]"

    pad_to: Count | None = param(None, "Pad to this length always. Empty: to the batch's longest.")

    def arguments(self, out: StageWriter) -> dict[str, object]:
        if self.pad_to:
            fixed = f"lambda spec: [size or {self.pad_to} for size in spec.shape]"
            out.line(f"shapes = tf.nest.map_structure({fixed}, {out.ds}.element_spec)")
        padding = _box_padding(out) if out.flow.has("boxes") else None
        return {"padded_shapes": Raw("shapes") if self.pad_to else None, "padding_values": padding}


def _box_padding(out: StageWriter) -> Raw | None:
    if out.flow.has("image") and not out.flow.image_size:
        raise PlaygroundError("a padded picture no longer fits its boxes. Put a resize above it.")
    labels = [
        path for path, part in parts(out.flow.layout) if path[-1:] == ("labels",) and part.role == "value"
    ]
    if not labels:
        return None
    out.line(f"padding = tf.nest.map_structure(lambda spec: tf.zeros([], spec.dtype), {out.ds}.element_spec)")
    for path in labels:
        out.line(f"padding{''.join(f'[{literal(step)}]' for step in path)} -= 1  # 0 is a class")
    return Raw("padding")


class RaggedBatch(UnevenBatch):
    """Batch elements of different lengths into a RaggedTensor, with no padding."""

    kind = "ragged_batch"
    example = "[1] and [1 2 3] give [[1] [1 2 3]]"


class BucketByLength(UnevenBatch):
    """Batch elements of similar length together, so that little padding is needed."""

    kind = "bucket_by_sequence_length"
    signature = None
    example = "with the boundary 4, lengths 1 to 3 share batches, and so do 4 and up"

    boundaries: str = param("6, 12", "The lengths at which a new bucket starts.")
    part: str = param("", "The part whose length counts. Empty: the tokens, or the first.", rare=True)

    def caption(self) -> str:
        return f"{self.batch_size:,}"

    def emit(self, out: StageWriter) -> None:
        bounds = [int(text) for text in re.findall(r"\d{1,9}", self.boundaries)]
        if (
            not bounds
            or re.search(r"[^\d,\s\[\]]", self.boundaries)
            or any(a >= b for a, b in pairwise([0, *bounds]))
        ):
            raise PlaygroundError(
                f"boundaries should be rising lengths, as in 6, 12, but they are {self.boundaries!r}."
            )
        function = out.function("length")
        sequence = function.pick(self.part, "tokens", "value", "text")
        function.returns(f"tf.shape({sequence.name})[0]", Part())
        sizes, drop = [self.batch_size] * (len(bounds) + 1), self.drop_remainder or None
        bucketed = call(f"{out.ds}.{self.kind}", out.define(function), bounds, sizes, drop_remainder=drop)
        out.assign(bucketed, batch_dims=out.flow.batch_dims + 1)


class Rebatch(Batch):
    """Cut and join batches to another size."""

    kind = "rebatch"
    example = "rebatch(2) turns [0 1 2] [3 4 5] into [0 1] [2 3] [4 5]"

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return None if flow.batch_dims else False

    def emit(self, out: StageWriter) -> None:
        out.call("rebatch", self.batch_size, drop_remainder=self.drop_remainder or None)


class Unbatch(Stage):
    """Split each element along its first axis."""

    kind = "unbatch"
    signature = (), {}
    family = "structure"
    example = "[0 1] [2] becomes 0 1 2"

    @classmethod
    def fits(cls, flow: Flow) -> bool | None:
        return None if flow.batch_dims else False

    def emit(self, out: StageWriter) -> None:
        out.assign(f"{out.ds}.unbatch()", batch_dims=max(0, out.flow.batch_dims - 1))


class Window(Stage):
    """Group elements into windows, which may overlap. Each is a Dataset: follow it with flat_map."""

    kind = "window"
    signature = ("size",), {"shift": None, "stride": 1, "drop_remainder": False}
    family = "structure"
    example = "size 3 and shift 1 turn 0 1 2 3 into [0 1 2] [1 2 3]"

    size: Count = param(3, "Elements in a window.")
    shift: Count | None = param(1, "How far each window starts after the last. Empty: by its size.")
    stride: Count = param(1, "The step between a window's elements.", rare=True)
    drop_remainder: bool = param(True, "Drop the shorter windows at the end.")

    def caption(self) -> str:
        return f"{self.size:,}, shift {self.shift or self.size:,}"

    def emit(self, out: StageWriter) -> None:
        stride, drop = None if self.stride == 1 else self.stride, self.drop_remainder or None
        windows = call(f"{out.ds}.window", self.size, shift=self.shift, stride=stride, drop_remainder=drop)
        out.assign(windows, window_size=self.size)


class Enumerate(Stage):
    """Pair each element with its position."""

    kind = "enumerate"
    signature = (), {"start": 0}
    family = "structure"
    example = "a b becomes (0, a) (1, b)"

    start: int = param(0, "The first number.", ge=-(2**62), le=2**61)

    def emit(self, out: StageWriter) -> None:
        numbered = call(f"{out.ds}.enumerate", start=self.start or None)
        out.assign(numbered, layout=(Part("index"), out.flow.layout))


class Shard(Stage):
    """Keep every n-th element, so that n workers can each take a share. Do it before any shuffle."""

    kind = "shard"
    signature = ("num_shards", "index"), {}
    family = "order"
    example = "shard 1 of 2 turns 0 1 2 3 into 1 3"

    num_shards: Count = param(2, "How many shares there are.")
    index: int = param(0, "Which share to keep, from 0.", ge=0, le=INT64_MAX)

    @model_validator(mode="after")
    def _exists(self) -> Self:
        if self.index >= self.num_shards:
            raise ValueError(f"index ({self.index}) must be less than num_shards ({self.num_shards}).")
        return self

    def caption(self) -> str:
        return f"{self.index:,} of {self.num_shards:,}"

    def emit(self, out: StageWriter) -> None:
        out.call("shard", self.num_shards, self.index)


class Unique(Stage):
    """Drop elements that have come before. They must be single whole numbers or strings."""

    kind = "unique"
    signature = (), {}
    family = "structure"
    example = "1 2 1 3 becomes 1 2 3"

    def emit(self, out: StageWriter) -> None:
        out.call(self.kind)


class IgnoreErrors(Unique):
    """Drop, in silence, every element for which a stage above fails."""

    kind = "ignore_errors"
    example = "after decode, broken images vanish, however many there are"


class TakeWhile(Filter):
    """Keep elements until an expression is first false, then end."""

    kind = "take_while"
    example = "x < 2 turns 0 1 2 1 into 0 1"
    function_name = "go_on"
