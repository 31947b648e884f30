"""A replay for finding the order in which examples come out.

The real shuffles and batches run, but on ids alone from the point where the values can no longer affect
the order. That is what lets it cover a large folder of photos without decoding one. What must be known of
the values, such as the label, is noted where it is made and travels on beside the id, in a lane of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.labels import class_number
from tfdata_playground.engine.graph.ops import (
    Op,
    carries_data,
    endless,
    gives_up_order,
    main_input,
    upstream,
    zip_sides,
)
from tfdata_playground.engine.graph.values import dense_parts
from tfdata_playground.engine.internals import Traced, bookkeeping, inline_map, raw_dataset, reusable
from tfdata_playground.engine.ops.pairs import has_ids, numbered, to_variant, without_values
from tfdata_playground.engine.plain.ids import LAST_PASS, PASS_SHIFT
from tfdata_playground.engine.replay.replay import Replay
from tfdata_playground.engine.source.origins import Dataset

CHUNK = 256
LABELS = ("label", "text")


@dataclass(frozen=True)
class Tag:
    lane: Literal["label", "text", "digest", "length", "filled", "width"]
    """A "label" travels as its class number, and a "text" is a label as it is. A "length" or a "width" is the size of
    an example's first axis, and "filled" is that size without the zeros at its end."""
    index: int = 0
    """The label's place among the element's tensors. A digest is of all of them, and not of batches."""


class IdReplay(Replay):
    def __init__(
        self,
        chain: Chain,
        *args: Any,
        ends: Sequence[Op],
        notes: Sequence[tuple[Op, Tag]] = (),
        mark_passes: bool = False,
        **options: Any,
    ) -> None:
        """With `mark_passes`, each `repeat` writes the number of its pass into the ids."""
        super().__init__(chain, *args, **options)
        self._notes, self._mark_passes = list(dict.fromkeys(notes)), mark_passes
        self.lanes: dict[Op, tuple[str, ...]] = {}
        labelling = {op for op, note in notes if op.is_a(Kind.MAP) and note.lane in LABELS}
        self.with_values = {op.inputs[0] for op in labelling}
        self.with_values |= {op for op, note in notes if op not in labelling or note.lane not in LABELS}
        """The ops that really run on their values. A map that is needed only for its label is not one."""
        for op in reversed(upstream(*ends, stop_at=(Kind.OPAQUE,))):
            if op in self.with_values or _needs_values(op, ends):
                self.with_values.update([op] if op.is_a(Kind.OPAQUE) else [op, *op.inputs])

    def rows(self, end: Op, lanes: Sequence[int], chunk: int = CHUNK) -> Dataset:
        """Tables with a row for each example: the number of its element, then these lanes."""
        chosen = tuple(lanes)

        def table(number: Any, element: Any) -> Any:
            columns = [tf.zeros_like(element[0][0]) + number, *(element[0][lane] for lane in chosen)]
            return tf.stack([tf.reshape(tf.cast(column, tf.int64), [-1]) for column in columns], axis=1)

        ds, function = numbered(without_values(self.build(end))), bookkeeping(table, chosen)
        if not end.batch_dims:
            return self.finish(inline_map(ds.batch(chunk), function), end)
        tables, row = to_variant(inline_map(ds, function)), tf.TensorSpec([1 + len(chosen)], tf.int64)
        return self.finish(
            raw_dataset(tf.raw_ops.UnbatchDataset, row, input_dataset=tables).batch(chunk), end
        )

    def apply(self, op: Op, inputs: Sequence[Dataset]) -> Dataset:
        notes = [note for noted, note in self._notes if noted is op]
        # A map that is needed only for its label is left out, and the label's part of its function runs alone.
        function = op.traced if notes and op not in self.with_values else None
        ds = inputs[0] if function else self._rebuilt(op, inputs)
        self.lanes[op] = self._lanes(op)[: len(ds.element_spec[0])]
        for note in notes[:1] if function else notes:
            ds = _noted(ds, note, op.batch_dims, function)
            self.lanes[op] += (note.lane,)
        return ds

    def _rebuilt(self, op: Op, inputs: Sequence[Dataset]) -> Dataset:
        if op not in self.with_values:
            pairs = zip(op.inputs, inputs, strict=True)
            inputs = [without_values(ds) if carries_data(source) else ds for source, ds in pairs]
        job = self._job(op, inputs)
        if op.is_a(Kind.REPEAT) and self._mark_passes and not endless(op.inputs[0]):
            return _repeated_with_marks(job.input, job.args["count"])
        if job.args.get("left_out"):
            return job.input
        return job.op.type.rebuild(job) if op in self.with_values else op.type.rebuild_on_ids(job)

    def _lanes(self, op: Op) -> tuple[str, ...]:
        if op.is_a(Kind.ZIP):
            sides = [side for side in zip_sides(op) if op in self.with_values or carries_data(side)]
            return tuple(lane for side in sides for lane in self.lanes[side])
        source = None if op.is_a(Kind.OPAQUE) else main_input(op.as_reader or op)
        return self.lanes[source] if source else ("id",)


def _needs_values(op: Op, ends: Sequence[Op]) -> bool:
    """Whether the op's effect on the order can depend on the values, or on the time that they take."""
    if op.type.order_needs_values or op.as_reader or not carries_data(op):
        return True
    if op.is_a(Kind.SOURCE):
        return op.cardinality < 0
    if op.is_a(Kind.CHOOSE) and carries_data(op.inputs[0]):  # as in `rejection_resample`
        return True
    return any(gives_up_order(op, end) for end in ends)


def _repeated_with_marks(ds: Dataset, count: int) -> Dataset:
    if count in (0, 1) or not has_ids(ds):
        return ds.repeat(count)
    passes = [ds, *(_marked(ds, number) for number in range(1, LAST_PASS + 1))]
    if 0 < count <= len(passes):
        passes = passes[:count]
    else:
        passes[-1] = passes[-1].repeat(max(-1, count - LAST_PASS))
    return reduce(tf.data.Dataset.concatenate, passes)


def _noted(ds: Dataset, note: Tag, batch_dims: int, function: Traced | None) -> Dataset:
    """With a `function`, it stands in for that function's map, and only the label is computed."""

    def add(ids: tuple[Any, ...], x: Any) -> Any:
        if note.lane == "digest":
            return (*ids, _digest(x)), x
        label = function.only(note.index, x) if function else tf.nest.flatten(x)[note.index]
        lane = _lane(note, label, batch_dims)
        if batch_dims:  # a map may have changed the number of rows
            size = tf.size(ids[0], tf.int64)
            rows = tf.range(size) * tf.size(lane, tf.int64) // size
            lane = tf.reshape(tf.gather(tf.reshape(lane, [-1]), rows), tf.shape(ids[0]))
        return (*ids, lane), () if function else x

    if function and not function.can_run_inline:
        return ds.map(reusable(add, note, batch_dims, function))
    return inline_map(ds, bookkeeping(add, note, batch_dims, function))


def _lane(note: Tag, tensor: Any, batch_dims: int) -> Any:
    if note.lane in ("length", "width"):
        shape = tf.shape(tensor, tf.int64)
        return tf.fill(shape[:batch_dims], shape[batch_dims])
    if note.lane == "filled":
        places = tf.range(1, tf.shape(tensor, tf.int64)[-1] + 1)
        return tf.reduce_max(places * tf.cast(tensor != 0, tf.int64), -1)
    return tensor if note.lane == "text" else class_number(tensor, batch_dims)


def _digest(element: Any) -> Any:
    parts = [part for leaf in tf.nest.flatten(element) for part in dense_parts(leaf)]
    prints = tf.concat([tf.fingerprint(tf.reshape(part, [1, -1])) for part in parts], 1)
    return tf.bitcast(tf.fingerprint(prints), tf.int64)[0]


def _marked(ds: Dataset, number: int) -> Dataset:
    def mark(ids: tuple[Any, ...], x: Any) -> Any:
        return (ids[0] % (1 << PASS_SHIFT) + (number << PASS_SHIFT), *ids[1:]), x

    return inline_map(ds, bookkeeping(mark, number))
