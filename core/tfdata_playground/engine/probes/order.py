"""The order in which examples come out, epoch by epoch.

The real shuffles and batches run, but on ids and labels alone from the point where the values can no
longer affect the order. That is what lets it cover a large folder of photos without decoding one.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.chain import Chain, carries_data, main_input, most_elements
from tfdata_playground.engine.guards import checked_chain
from tfdata_playground.engine.internals import Dataset, Op, bookkeeping, inline_map, raw_dataset
from tfdata_playground.engine.replay import numbered, to_variant
from tfdata_playground.engine.requests import ReadOrder
from tfdata_playground.engine.session import Session
from tfdata_playground.results import RECORD_BITS, RECORD_MASK, SOURCE_SHIFT, Epoch, Ints, Order

MAX_EXAMPLES = 50_000
EPOCH_SECONDS = 2.0
CHUNK = 256
REARRANGING = ("shuffle", "batch", "repeat", "take", "skip", "shard")
SKIPPABLE = ("map", "zip", "cache", "prefetch", "options", "same")


@dataclass(frozen=True)
class Rows:
    """One row for each example that came out: its id, its element's number and its label."""

    table: Ints
    complete: bool

    @property
    def ids(self) -> Ints:
        return self.table[:, 0]


class OrderReader:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.chain = session.chain()
        self.endless = most_elements(self.chain.ops[-1]) == math.inf
        self.label = _label_origin(self.chain)

    def dataset(self, buffer_size: int | None = None) -> Dataset:
        """Chunks of rows. `buffer_size` replaces that of the last shuffle."""
        chain = self.chain = self.session.chain()
        label, shuffle = _label_origin(chain), last_shuffle(chain)
        tail, cut = [], chain.ops[-1]
        while _blind(cut) and not (label and cut is label[0]):
            tail.append(cut)
            cut = main_input(cut) or cut

        def after(op: Op, ds: Dataset) -> Dataset:
            if label and op is label[0]:  # it travels on beside the id
                ds = inline_map(ds, bookkeeping(lambda ids, x: ((ids[0], _label(x, label[1])), x), label[1]))
            return ds

        changes = {shuffle: {"buffer_size": buffer_size}} if shuffle and buffer_size else {}
        replay = self.session.replay(chain, after=after, changes=changes)
        ds = inline_map(
            replay.build(cut), bookkeeping(lambda ids, _: (ids[: 2 if label else 1], ()), bool(label))
        )
        for op in reversed(tail):
            if op.kind in REARRANGING or op.kind == "cache":
                ds = replay.apply(op, ds)
            elif op.kind != "options":
                ds = ds.take(2**62)  # holds the op's place, or its neighbours could be fused
        if not chain.batch_dims[chain.ops[-1]]:
            return replay.finish(inline_map(numbered(ds).batch(CHUNK), bookkeeping(_rows)))
        tables, row = to_variant(inline_map(numbered(ds), bookkeeping(_rows))), tf.TensorSpec([3], tf.int64)
        return replay.finish(raw_dataset(tf.raw_ops.UnbatchDataset, row, input_dataset=tables).batch(CHUNK))

    def read(self, dataset: Dataset, limit: int = MAX_EXAMPLES) -> Rows:
        chunks, deadline = [np.zeros((0, 3), np.int64)], self.session.elapsed + EPOCH_SECONDS
        for number, chunk in enumerate(dataset, 1):
            self.session.check()
            chunks.append(chunk.numpy())
            if number * CHUNK > limit or (self.session.elapsed > deadline and len(chunk) == CHUNK):
                return Rows(np.concatenate(chunks)[:limit], complete=False)
        return Rows(np.concatenate(chunks), complete=True)

    def epochs(self, count: int, buffer_size: int | None = None) -> list[Rows]:
        """An endless chain has no epochs, so it is cut into runs as long as one pass over its data."""
        dataset = self.dataset(buffer_size)
        if self.endless:
            source = most_elements(next(op for op in self.chain.ops if carries_data(op)))
            rows = self.read(
                dataset, int(min(MAX_EXAMPLES, (count + 3) * source if source > 1 else math.inf))
            )
            length = len(np.unique(rows.ids))
            if not 0 < length * 2 <= len(rows.ids):
                return [rows]
            whole = min(count, len(rows.ids) // length)
            return [Rows(table, True) for table in np.split(rows.table[: whole * length], whole)]
        epochs = [self.read(dataset)]
        while len(epochs) < count and epochs[-1].complete:  # an unfinished pass would not fill a cache
            epochs.append(self.read(dataset))
        return epochs[:1] + [rows for rows in epochs[1:] if rows.complete]


def run(request: ReadOrder, session: Session) -> Order:
    chain, reader = checked_chain(session), OrderReader(session)
    if not carries_data(chain.ops[-1]):
        return Order([], False, reader.endless, False, None, None, {})
    epochs = reader.epochs(request.epochs)
    shuffle, varied = last_shuffle(chain), {}
    if shuffle and len(epochs[0].ids):
        available = most_elements(shuffle.inputs[0])
        for size in _buffer_sizes(int(available) if available <= MAX_EXAMPLES else len(epochs[0].ids)):
            if session.elapsed < 3 * EPOCH_SECONDS:
                varied[size] = reader.epochs(1, size)[0]
    known = np.unique(np.concatenate([rows.ids for rows in [*epochs, *varied.values()]]))

    # Numbers that hardly ever repeat are ids or measurements, not classes.
    labelled = reader.label and len(np.unique(epochs[0].table[:, 2])) <= max(2, len(epochs[0].ids) // 2)

    def epoch(rows: Rows) -> Epoch:
        return Epoch(_positions(rows.ids, known), rows.table[:, 1], rows.table[:, 2] if labelled else None)

    return Order(
        epochs=list(map(epoch, epochs)),
        batched=chain.batch_dims[chain.ops[-1]] > 0,
        endless=reader.endless,
        truncated=not epochs[0].complete,
        shuffle=chain.key_of[shuffle] if shuffle else None,
        buffer_size=shuffle.args["buffer_size"] if shuffle else None,
        by_buffer_size={size: epoch(rows) for size, rows in varied.items()},
    )


def last_shuffle(chain: Chain) -> Op | None:
    op: Op | None = chain.ops[-1]
    while op is not None and op.kind not in ("shuffle", "opaque"):
        op = main_input(op)
    return op if op and op.kind == "shuffle" else None


def _buffer_sizes(elements: int) -> list[int]:
    return sorted({max(2, round(elements / share)) for share in (30, 8, 3, 1)})


def _blind(op: Op) -> bool:
    """Whether an op's effect on the order is the same whatever the values are."""
    if op.kind == "zip":
        return sum(map(carries_data, op.inputs)) == 1
    return op.kind in REARRANGING + SKIPPABLE and op.args.get("deterministic") is not False


def _label_origin(chain: Chain) -> tuple[Op, int] | None:
    """The op that makes the label, and the label's place among its tensors.

    The label is the last single whole number in an element of several tensors.
    """
    op: Op | None = chain.ops[-1]
    while op is not None and (index := label_index(op.dataset.element_spec, chain.batch_dims[op])) is None:
        op = main_input(op) if op.kind != "opaque" else None
    while op is not None and index is not None:
        source = main_input(op)
        passed = op.function.passed_input(index) if op.function and op.kind == "map" else index
        if source is None or passed is None or not (_blind(op) or op.kind in ("filter", "padded_batch")):
            return op, index
        if op.kind == "zip" and (source is not op.inputs[0] or passed >= _width(source)):
            return op, index
        op, index = source, passed
    return None


def label_index(spec: Any, batch_dims: int) -> int | None:
    specs = tf.nest.flatten(spec)
    single = [
        index
        for index, leaf in enumerate(specs)
        if isinstance(leaf, tf.TensorSpec) and leaf.dtype.is_integer and leaf.shape.rank == batch_dims
    ]
    return single[-1] if single and len(specs) > 1 else None


def _width(op: Op) -> int:
    return len(tf.nest.flatten(op.dataset.element_spec))


def _label(element: Any, index: int) -> Any:
    return tf.cast(tf.nest.flatten(element)[index], tf.int64)


def _rows(number: Any, element: Any) -> Any:
    ids = element[0]
    columns = [ids[0], tf.zeros_like(ids[0]) + number, ids[-1]]
    return tf.stack([tf.reshape(column, [-1]) for column in columns], axis=1)


def _positions(ids: Ints, known: Ints) -> Ints:
    """Positions in the source. With several sources or files, an id's rank among the ids seen."""
    if not (known & RECORD_MASK).any() and not (known >> SOURCE_SHIFT).any():
        return ids >> RECORD_BITS
    if not (known >> RECORD_BITS).any():
        return ids - 1
    return np.searchsorted(known, ids).astype(np.int64)
