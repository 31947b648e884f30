"""Pictures at the point where they enter a pipeline: read there, or replaced by a test pattern."""

import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, upstream
from tfdata_playground.engine.lab.elements import Elements, Item
from tfdata_playground.engine.lab.overtaking import overtaken, with_threads
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.marker import with_marker
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unsettled

CELLS, REPLAYED, CYCLED = 6, 8, 6
RACING_BATCH = 2
"""A race needs many calls, and a map of large batches would make few."""
PATTERN = np.random.default_rng(5).permutation(CELLS * CELLS).reshape(CELLS, CELLS) % 2
"""Half of it is set, and it is like none of its mirror images."""
Change = Callable[[Op, Array], Array]


class Pixels:
    def __init__(self, runs: Runs, elements: Elements) -> None:
        self._runs, self._elements = runs, elements

    def places(self, op: Op) -> list[int]:
        """Which of an op's tensors may be pictures or masks, going by their shapes."""
        return [
            place
            for place, info in enumerate(self._elements.tensors(op))
            if info.kind == "tensor" and info.dtype != "string" and _may_be_picture(info.shape, op.batch_dims)
        ]

    def count(self, end: Op) -> int:
        """How many pictures enter for each example. Two views of one picture are not two."""
        return sum(len(op.traced.decoded if _decodes(op) else self.places(op)) for op in self._entries(end))

    def entering(self, end: Op) -> list[tuple[Op, Array]]:
        """Some pictures as they are when they come out of a source or a decoder, with the op."""
        entries = self._entries(end)

        def read() -> list[tuple[int, Array]]:
            seen: list[tuple[int, Array]] = []

            def keep(op: Op, array: Array) -> Array:
                if sum(number == entries.index(op) for number, _ in seen) < 32 // len(entries) + 1:
                    seen.append((entries.index(op), array.copy()))
                return array

            self._through(last, keep, 8)
            return seen

        if not entries:
            return []
        last = entries[0] if self._runs.in_any_order and len(entries) == 1 else end
        return [(entries[number], array) for number, array in self._runs.once("entering", last, read)]

    def painted(self, end: Op, count: int, racing: Collection[Op] = ()) -> list[Item]:
        """What comes out if each picture is one and the same pattern, in 0 and its own highest value.

        The calls of the `racing` maps are made to overtake each other.
        """
        return self._through(end, lambda _, array: _painted(array), count, alike=True, racing=racing)

    def marked(self, end: Op, count: int) -> list[Item]:
        """What comes out if a few examples come round and round, each picture blank but for one bright marker."""
        return self._through(end, lambda _, array: with_marker(array), count, cycling=True)

    def _entries(self, end: Op) -> list[Op]:
        making = above(end, Ids.START, Kind.MAP, Ids.RECORDS)
        holding = [op for op in making if self.places(op) or (op.is_a(Kind.MAP) and op.traced.decoded)]
        return [op for op in holding if not set(upstream(*op.inputs)).intersection(holding) or _decodes(op)]

    def _through(
        self,
        end: Op,
        change: Change,
        count: int,
        alike: bool = False,
        cycling: bool = False,
        racing: Collection[Op] = (),
    ) -> list[Item]:
        """If `change` makes all pictures alike, a few are replayed, so that they come fast enough to overlap."""
        entries = self._entries(end)

        def changed(op: Op, tensor: Any) -> Any:
            def each(array: Array) -> Array:
                pictures = array.reshape(-1, *array.shape[op.batch_dims :])
                if not 2 <= pictures.ndim - 1 <= 3 or min(pictures.shape[1:3]) < 4:
                    return array
                return np.stack([change(op, picture) for picture in pictures]).reshape(array.shape)

            return tf.ensure_shape(tf.numpy_function(each, [tensor], tensor.dtype, False), tensor.shape)

        def after(op: Op, ds: Dataset) -> Dataset:
            def element(ids: Any, x: Any) -> Any:
                tensors = [
                    changed(op, t) if n in self.places(op) else t for n, t in enumerate(tf.nest.flatten(x))
                ]
                return ids, tf.nest.pack_sequence_as(x, tensors)

            ds = with_threads(ds) if op in racing else ds
            if cycling and op.is_a(Ids.START, Ids.RECORDS) and not op.inside:
                ds = ds.take(CYCLED).repeat()
            if op not in entries or _decodes(op):
                return ds
            ds = ds.map(as_written(element))
            return ds.take(REPLAYED).cache().repeat() if alike else ds

        def function(op: Op) -> Callable[[Any], Any]:
            traced = self._elements.function(op)
            traced = overtaken(traced) if op in racing else traced
            if op in entries and _decodes(op):
                return functools.partial(traced.with_decoded, functools.partial(changed, op))
            return traced.inlined

        inside = {op: {"function": function(op)} for op in (*filter(_decodes, entries), *racing)}
        changes: dict[Op, dict[str, Any]] = {**inside}
        for batch in (
            op for racer in racing for op in above(racer, Kind.BATCH) if not op.args["drop_remainder"]
        ):
            changes[batch] = {"batch_size": min(batch.args["batch_size"], RACING_BATCH)}
        for op in _below_in_readers([*entries, *racing], end):
            changes.setdefault(op, {"function": function(op)} if op.is_a(Kind.MAP) else {"left_out": True})
        return self._elements.changed(end, count, changes, after)


def _below_in_readers(changed: Sequence[Op], end: Op) -> list[Op]:
    """The ops that must be taken out of a reader's function for a change inside it to reach `end`."""
    below = [
        op
        for first in changed
        if first.inside
        for op in between(first, end, Kind.MAP, Ids.RECORDS)
        if first.inside in (op.inside, op.key)
    ]
    for op in below:
        if not op.is_a(Kind.MAP) and op.dataset.element_spec != op.inputs[0].dataset.element_spec:
            raise Unsettled(f"pictures cannot be followed through {op.name} inside interleave or flat_map")
    return below


def _decodes(op: Op) -> bool:
    return op.is_a(Kind.MAP) and bool(op.traced.decoded)


def _may_be_picture(shape: tuple[int | None, ...] | None, batch_dims: int) -> bool:
    if shape is None:
        return True
    own = shape[batch_dims:]
    return len(own) in (2, 3) and all(side is None or side >= 4 for side in own[:2])


def _painted(picture: Array) -> Array:
    height, width = picture.shape[:2]
    columns = np.arange(width) * CELLS // width
    # Staggered, so that some borders fall inside the pixels of a picture that is shrunk by a whole factor.
    rows = (np.arange(height)[:, None] + columns % 2) * CELLS // (height + 1)
    pattern = PATTERN[rows, columns].reshape(height, width, *[1] * (picture.ndim - 2))
    return np.broadcast_to(pattern * (picture.max() or 1), picture.shape).astype(picture.dtype)
