"""Many examples of an op as tables, to find out where their values came from."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.graph.values import fixed_bytes
from tfdata_playground.engine.lab.elements import MOST_BYTES
from tfdata_playground.engine.lab.runs import Runs, TooSlow, one_pass, unshuffled
from tfdata_playground.engine.ops.pairs import as_written, not_rewritten
from tfdata_playground.engine.source.origins import Dataset

CHUNK, CHUNK_BYTES = 256, 1_000_000


@dataclass(frozen=True)
class ValueTable:
    columns: dict[int, Array]
    """By the tensor's place, with the examples along the first axis. Only tensors that keep one shape."""
    ids: Array
    complete: bool

    def __len__(self) -> int:
        return len(self.ids)


class Rows:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs

    def table(
        self, op: Op, places: list[int], most: int, as_split: bool = True, batched: bool = False
    ) -> ValueTable:
        """The first examples of one pass. Unless `as_split`, no shuffle runs, not even one that decides a split.

        `batched` says that its elements are batches, although no stage has made them so.
        """
        key = "table", tuple(places), most, as_split, batched
        return self._runs.once(key, op, lambda: self._read(op, places, most, as_split, batched))

    def of_data(self, data: Any, most: int) -> tuple[list[Array], bool]:
        """The pieces of an array or of a Dataset that is no part of the pipeline, and whether they are all."""
        if not isinstance(data, tf.data.Dataset):
            values = np.asarray(data)
            return [values[:most]], len(values) <= most
        pieces, size = [], 0
        with contextlib.suppress(TooSlow):
            for element in self._runs.read(data, 1 / 2):
                pieces.append(np.asarray(tf.nest.flatten(element)[0]))
                size += pieces[-1].nbytes
                if size > MOST_BYTES or len(pieces) >= most:
                    return pieces, False
            return pieces, True
        return pieces, False

    def _read(self, op: Op, places: list[int], most: int, as_split: bool, batched: bool) -> ValueTable:
        replay = self._runs.replay(one_pass(op), {} if as_split else unshuffled(op))
        specs = tf.nest.flatten(op.dataset.element_spec)
        places = [place for place in places if isinstance(specs[place], tf.TensorSpec)]
        picked = replay.build(op).map(
            as_written(lambda ids, x: (ids[0] if ids else 0, tuple(tf.nest.flatten(x)[n] for n in places)))
        )
        dataset, has_axis = _in_chunks(picked, bool(op.batch_dims or batched))
        chunks, ids, size, complete = list[list[Array]](), list[Array](), 0, False
        with contextlib.suppress(TooSlow):
            for some_ids, tensors in self._runs.read(not_rewritten(replay.finish(dataset, op)), 1 / 2):
                chunks.append([np.asarray(tensor)[() if has_axis else None] for tensor in tensors])
                rows = max((len(array) for array in chunks[-1] if array.ndim), default=1)
                ids.append(np.resize(np.ravel(some_ids), rows))
                size += sum(array.nbytes for array in chunks[-1])
                if sum(map(len, ids)) > most or size > MOST_BYTES:
                    break
            else:
                complete = True
        columns = {
            place: np.concatenate(parts)
            for place, parts in zip(places, zip(*chunks, strict=True), strict=False)
            if all(
                part.shape == (len(own), *parts[0].shape[1:]) for part, own in zip(parts, ids, strict=True)
            )
        }
        return ValueTable(columns, np.concatenate(ids) if ids else np.zeros(0, np.int64), complete)


def _in_chunks(dataset: Dataset, batched: bool) -> tuple[Dataset, bool]:
    """Also says whether an element has the examples along its first axis."""
    specs = tf.nest.flatten(dataset.element_spec)
    if batched or not all(spec.shape.is_fully_defined() for spec in specs):
        return dataset, batched
    return dataset.batch(max(1, min(CHUNK, CHUNK_BYTES // max(1, fixed_bytes(specs))))), True
