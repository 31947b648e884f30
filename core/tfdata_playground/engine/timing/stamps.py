"""When each batch is made, where a prefetch makes it before the step asks. It costs two small calls for each."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, gets_a_prefetch, last_working, main_path
from tfdata_playground.engine.internals import copy_of_options, inline_map
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.source.origins import Dataset

MOST_STAMPS = 20_000
CLOCK_ERROR = 0.002


def is_prefetched(end: Op) -> bool:
    return last_working(end).is_a(Kind.PREFETCH) or gets_a_prefetch(end)


class Stamps:
    def __init__(self) -> None:
        with tf.device("/cpu:0"):
            self._times = tf.Variable(tf.zeros([MOST_STAMPS, 2], tf.float64))
            self._count = tf.Variable(0, dtype=tf.int64)

    def put_in(self, made: Dataset, end: Op, depth: int | None) -> Dataset:
        """Below `made`, which is the pipeline without its last prefetch of this `depth`."""

        def note(started: Any, element: Any) -> Any:
            row = tf.minimum(self._count.assign_add(1) - 1, MOST_STAMPS - 1)
            self._times.scatter_nd_update([[row]], [tf.stack([started, tf.timestamp()])])
            return element

        clock = inline_map(tf.data.Dataset.from_tensors(0).repeat(), as_written(lambda _: tf.timestamp()))
        stamped = inline_map(tf.data.Dataset.zip((clock, made)), as_written(note))
        if end.cardinality > 0:
            stamped = stamped.apply(tf.data.experimental.assert_cardinality(end.cardinality))
        return (stamped if depth is None else stamped.prefetch(depth)).with_options(
            copy_of_options(end.dataset)
        )

    def spans(self, started_at: float, received: Floats) -> Floats | None:
        """`None` if they cannot be matched with the batches that came, as when a model has read some for itself."""
        if not len(received) <= min(int(self._count), MOST_STAMPS - 1):
            return None
        spans: Floats = self._times.numpy()[: len(received)] - started_at
        if spans[0, 0] < -CLOCK_ERROR or (spans[:, 1] > received + CLOCK_ERROR).any():
            return None
        return np.clip(spans, 0, received[:, None])


def place_for_stamps(end: Op) -> tuple[Op, int | None] | None:
    """The op that makes the batches, and the depth of the prefetch below it. `None` where the waits show the making."""
    last = last_working(end)
    on_device = any("Device" in type(op.dataset).__name__ for op in main_path(end)[-4:])
    if not is_prefetched(end) or on_device:
        return None
    if last.is_a(Kind.PREFETCH):
        return last.inputs[0], last.args["buffer_size"]
    return None if last.is_parallel else (last, None)  # TensorFlow adds no prefetch below parallel calls
