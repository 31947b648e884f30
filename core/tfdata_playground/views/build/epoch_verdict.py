"""What Build says about a whole epoch, and about the windows of a series."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.identity import Flags
from tfdata_playground.engine.plain.specs import ELEMENT_BYTES, SLOT_BYTES
from tfdata_playground.views.blocks.palette import class_name
from tfdata_playground.views.build.epoch import Buffer, Classes, Lengths, Memory, Series, Side
from tfdata_playground.views.claims import Claim, Concern, CouldNotTell

WASTEFUL = 0.5
REFERENCE_BYTES = 32
"""What it costs to hold an element whose tensors are held elsewhere."""


@dataclass(frozen=True)
class RarestShare(Claim):
    name: str
    stored: float | None
    in_epoch: float
    most_repeats: int

    def sentence(self) -> str:
        share = _percent(self.in_epoch)
        again = f" One of its examples comes {self.most_repeats:,} times." if self.most_repeats > 1 else ""
        if self.stored is None or _percent(self.stored) == share:
            return f"The rarest class, {self.name}, is {share} of the epoch.{again}"
        shares = f"{_percent(self.stored)} of the source and {share} of the epoch"
        return f"The rarest class, {self.name}, is {shares}.{again}"


@dataclass(frozen=True)
class EvenClasses(Claim):
    classes: int
    each: int

    def sentence(self) -> str:
        classes = "its one class" if self.classes == 1 else f"each of {self.classes:,} classes"
        return f"The epoch has {words.count(self.each, 'example')} of {classes}."


@dataclass(frozen=True)
class RunsOut(Concern):
    name: str
    after: float

    def sentence(self) -> str:
        return f"Class {self.name} runs out after {_percent(self.after)} of the epoch."


@dataclass(frozen=True)
class Padding(Claim):
    padding: float
    cut: float | None
    """The share of the data that is cut off, if that is known."""
    trimmed: int

    def sentence(self) -> str:
        start = f"{_percent(self.padding)} of what the model gets is padding"
        if self.cut is None and self.trimmed:
            return f"{start}. {words.count(self.trimmed, 'example')} without any may have been cut off."
        if self.cut:
            trimmed = words.count(self.trimmed, "example")
            return f"{start}. Trimming {trimmed} cuts off {_percent(self.cut)} of the data."
        return f"{start}."

    def is_concern(self) -> bool:
        return max(self.padding, self.cut or 0) >= WASTEFUL


@dataclass(frozen=True)
class BuffersHold(Claim):
    examples: int
    total: float
    machine: int

    def sentence(self) -> str:
        if self.total == math.inf:
            return "Predicted: a cache of an endless stream grows until the memory is full."
        held = f"the buffers hold {words.size(self.total)}, of this machine's {words.size(self.machine)}"
        return f"Predicted: with {words.count(self.examples, 'example')}, {held}."

    def is_concern(self) -> bool:
        return self.total > self.machine / 2


@dataclass(frozen=True)
class WindowCount(Claim):
    side: Side

    def sentence(self) -> str:
        ahead = self.side.ahead
        start = (
            f"{self.side.name} has {words.count(len(self.side.starts), 'window')} of {self.side.span:,} steps"
        )
        if not ahead or ahead[0] <= 0:
            return f"{start}."
        if len(ahead) > 1:
            return f"{start}, with targets {ahead[0]:,} to {ahead[-1]:,} steps ahead."
        return f"{start}, with a target {words.count(ahead[0], 'step')} ahead."


@dataclass(frozen=True)
class TargetInside(Concern):
    def sentence(self) -> str:
        return "The target lies inside its own window."


@dataclass(frozen=True)
class Overlap(Claim):
    name: str
    sharing: int
    windows: int

    def sentence(self) -> str:
        if not self.sharing:
            return f"None of the {self.windows:,} in {self.name} shares a step with them."
        verb = "shares" if self.sharing == 1 else "share"
        return f"{self.sharing:,} of the {self.windows:,} in {self.name} {verb} steps with them."

    def is_concern(self) -> bool:
        return self.sharing > 0


def _percent(share: float) -> str:
    return f"{share:.0%}" if not 0 < share < 0.0095 else f"{share:.1%}" if share >= 0.0005 else "under 0.1%"


def names_of(found: Classes, classes: Sequence[str]) -> list[str]:
    return [class_name(classes, found.names.get(label, label)) for label in found.labels.tolist()]


def rarest(found: Classes) -> int:
    return int((found.through.sum(axis=1) if found.stored is None else found.stored).argmin())


def classes_verdict(found: Classes, classes: Sequence[str]) -> list[Claim]:
    names, counts, row = names_of(found, classes), found.through.sum(axis=1), rarest(found)
    if found.ran_out:
        return [RunsOut(names[found.labels.tolist().index(found.ran_out[0])], found.ran_out[1])]
    if not found.complete:
        return [CouldNotTell("the classes' shares", f"only the first {counts.sum():,} examples were counted")]
    if not np.ptp(counts) and found.most_repeats.max() == 1:
        return [EvenClasses(len(counts), int(counts[0]))]
    stored = None if found.stored is None else found.stored[row] / found.stored.sum()
    return [RarestShare(names[row], stored, counts[row] / counts.sum(), int(found.most_repeats[row]))]


def padding_of(found: Lengths) -> Padding:
    kept, total = np.minimum(found.lengths, found.widths), int(found.lengths.sum())
    padding = 1 - kept.sum() / found.widths.sum() if found.widths.any() else 0
    if found.was_padded:
        return Padding(padding, None, int((found.lengths == found.widths).sum()))
    return Padding(padding, 1 - kept.sum() / total if total else 0, int((kept < found.lengths).sum()))


def held(buffer: Buffer, examples: int) -> tuple[float, float]:
    """Its elements and its bytes, once it is full."""
    count = min(buffer.room, buffer.elements * examples)
    count = math.ceil(round(count, 6)) if count < math.inf else count
    reserved = count if buffer.room == math.inf else buffer.room
    slots = reserved * SLOT_BYTES if buffer.name == "shuffle" else 0
    return count, count * (
        buffer.own_bytes + (ELEMENT_BYTES if buffer.own_bytes else REFERENCE_BYTES)
    ) + slots


def memory_verdict(found: Memory, examples: int | None) -> BuffersHold:
    examples = examples or max(1, found.examples)
    return BuffersHold(
        examples, sum(held(buffer, examples)[1] for buffer in found.buffers), found.machine_bytes
    )


def reach(side: Side) -> int:
    """The steps from a window's first to its last target."""
    return side.span + max((0, *side.ahead))


def sharing(side: Side, trained: Side, steps: int) -> Flags:
    """Which of its windows hold a step that lies in a training window, or is the target of one."""
    marks = np.zeros(steps + reach(trained) + reach(side) + 1, np.int64)
    for first, end in ((0, trained.span), *((trained.span - 1 + n, trained.span + n) for n in trained.ahead)):
        np.add.at(marks, trained.starts + first, 1)
        np.add.at(marks, trained.starts + end, -1)
    used = np.concatenate([[0], np.cumsum(np.cumsum(marks) > 0)])
    parts = ((0, side.span), *((side.span - 1 + n, side.span + n) for n in side.ahead))
    return np.asarray(
        np.any([used[side.starts + end] > used[side.starts + first] for first, end in parts], axis=0)
    )


def series_verdict(found: Series) -> list[Claim]:
    if not found.sides:
        return [CouldNotTell("where the windows lie in their series", found.problem)]
    if not found.complete:
        return [CouldNotTell("how the windows overlap", "the series is too long, so only its start is drawn")]
    trained, *others = found.sides
    claims: list[Claim] = [WindowCount(trained)]
    claims += [
        Overlap(side.name, int(sharing(side, trained, len(found.values)).sum()), len(side.starts))
        for side in others
    ]
    is_inside = bool(trained.ahead) and trained.ahead[-1] <= 0 and len(trained.ahead) < trained.span
    return [*claims, TargetInside()] if is_inside else claims
