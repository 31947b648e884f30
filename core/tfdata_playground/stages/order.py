"""Stages that choose which elements come, in what order and in what groups."""

from dataclasses import replace
from typing import ClassVar

from tfdata_playground.codegen.literals import call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.stages.base import INT64_MAX, Count, Seed, Signature, Stage, param


class Shuffle(Stage):
    """Fill a buffer, then keep drawing from it at random. Elements mix only within the buffer's reach."""

    kind = "shuffle"
    signature = ("buffer_size",), {"seed": None, "reshuffle_each_iteration": True}
    family = "order"
    example = "with buffer_size 1 nothing moves; with the dataset's size, anything can come first"

    buffer_size: Count = param(
        100,
        "How many elements wait in the buffer.",
        presets={"1": 1, "4": 4, "32": 32, "150": 150, "1,000": 1000},
        wide=True,
    )
    seed: Seed | None = param(0, "The same seed gives the same orders. Empty: new ones on every run.")
    reshuffle_each_iteration: bool = param(True, "Draw a new order for every epoch.")

    def caption(self) -> str:
        return f"buffer {self.buffer_size:,}" + ("" if self.reshuffle_each_iteration else ", once")

    def emit(self, out: StageWriter) -> None:
        reshuffle = None if self.reshuffle_each_iteration else False
        shuffled = call(
            f"{out.ds}.shuffle", self.buffer_size, seed=self.seed, reshuffle_each_iteration=reshuffle
        )
        out.assign(shuffled, remembers=out.flow.remembers or self.reshuffle_each_iteration)


class Batch(Stage):
    """Stack consecutive elements along a new first axis. They must share one shape."""

    kind = "batch"
    signature: ClassVar[Signature | None] = ("batch_size",), {"drop_remainder": False}
    family = "order"
    example = "batch(3) turns 0 1 2 3 4 into [0 1 2] [3 4]"

    batch_size: Count = param(4, "Elements in each batch.")
    drop_remainder: bool = param(False, "Drop a last, smaller batch, so that the batch size is known.")

    def caption(self) -> str:
        return f"{self.batch_size:,}" + (", drop remainder" if self.drop_remainder else "")

    def arguments(self, out: StageWriter) -> dict[str, object]:
        return {}

    def emit(self, out: StageWriter) -> None:
        arguments = {**self.arguments(out), "drop_remainder": self.drop_remainder or None}
        out.assign(
            call(f"{out.ds}.{self.kind}", self.batch_size, **arguments), batch_dims=out.flow.batch_dims + 1
        )


class Repeat(Stage):
    """Run everything above again, a number of times or for ever."""

    kind = "repeat"
    signature = (), {"count": None}
    family = "order"
    example = "repeat(2) turns 0 1 into 0 1 0 1"

    count: int | None = param(
        2, "How many passes. Empty: for ever.", presets={"2": 2, "for ever": None}, ge=0, le=INT64_MAX
    )

    def caption(self) -> str:
        return "for ever" if self.count is None else f"{self.count:,} times"

    def emit(self, out: StageWriter) -> None:
        out.call("repeat", *([] if self.count is None else [self.count]))
        out.flow = replace(out.flow, endless=out.flow.endless or self.count is None)


class Take(Stage):
    """Keep only the first elements."""

    kind = "take"
    signature = ("count",), {}
    family = "order"
    example = "take(2) turns 0 1 2 3 into 0 1"

    count: int = param(5, "How many elements. -1 means all.", ge=-1, le=INT64_MAX)

    def caption(self) -> str:
        return f"{self.count:,}"

    def emit(self, out: StageWriter) -> None:
        out.call(self.kind, self.count)
        if self.kind == "take" and self.count >= 0:
            out.flow = replace(out.flow, endless=False)


class Skip(Take):
    """Drop the first elements. They are still read and computed."""

    kind = "skip"
    example = "skip(2) turns 0 1 2 3 into 2 3"
