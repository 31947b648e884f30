"""Counts over all elements of an output, taken inside the pipeline and kept in a fixed amount of memory."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.ops import Op


@dataclass
class Labels:
    low: float = np.inf
    high: float = -np.inf
    rows: int = 0
    empty_rows: int = 0
    """Those that are 0 all along the last axis."""


@dataclass
class Tally:
    """Tensors go by their place in the element."""

    examples: int = 0
    not_finite: dict[int, int] = field(default_factory=dict)
    """The examples in which a tensor holds NaN or infinity."""
    labels: dict[int, Labels] = field(default_factory=dict)


class Tallying:
    def __init__(self, end: Op, floats: bool, labels: list[int]) -> None:
        specs = tf.nest.flatten(end.dataset.element_spec)
        self._batched = end.batch_dims > 0
        self._floats = [place for place, spec in enumerate(specs) if floats and holds_floats(spec)]
        self._labels = labels
        self.tally = Tally(0, dict.fromkeys(self._floats, 0), {place: Labels() for place in labels})

    def row(self, _: Any, element: Any) -> Any:
        """Inside the pipeline: the numbers for one element."""
        tensors = tf.nest.flatten(element)
        first = next((each for each in tensors if isinstance(each, tf.Tensor | tf.RaggedTensor)), None)
        numbers = [_rows(first) if self._batched and first is not None else 1]
        numbers += [tf.math.count_nonzero(not_finite(tensors[n], self._batched)) for n in self._floats]
        for label in (tf.cast(tensors[place], tf.float32) for place in self._labels):
            filled = tf.reduce_any(label != 0, tf.range(tf.rank(label))[-1:])
            numbers += [
                tf.reduce_min(label),
                tf.reduce_max(label),
                tf.size(filled),
                tf.math.count_nonzero(filled),
            ]
        return tf.stack([tf.cast(number, tf.float64) for number in numbers])

    def add(self, rows: np.ndarray) -> None:
        columns = iter(rows.T)
        self.tally.examples += int(next(columns).sum())
        for place in self._floats:
            self.tally.not_finite[place] += int(next(columns).sum())
        for labels in self.tally.labels.values():
            labels.low = float(np.fmin.reduce(next(columns), initial=labels.low))
            labels.high = float(np.fmax.reduce(next(columns), initial=labels.high))
            total, filled = int(next(columns).sum()), int(next(columns).sum())
            labels.rows, labels.empty_rows = labels.rows + total, labels.empty_rows + total - filled


def holds_floats(spec: Any) -> bool:
    kinds = tf.TensorSpec | tf.RaggedTensorSpec | tf.SparseTensorSpec
    return isinstance(spec, kinds) and spec.dtype.is_floating


def not_finite(tensor: Any, batched: bool) -> Any:
    """For each example. A sum is finite only if its terms are, and is quicker than testing each of them."""
    if not isinstance(tensor, tf.Tensor):
        tensor, batched = tensor.flat_values if isinstance(tensor, tf.RaggedTensor) else tensor.values, False
    if tensor.dtype.size < tf.float32.size:
        tensor = tf.cast(tensor, tf.float32)
    return ~tf.math.is_finite(tf.reduce_sum(tensor, tf.range(tf.rank(tensor))[int(batched) :]))


def _rows(tensor: Any) -> Any:
    return tensor.nrows() if isinstance(tensor, tf.RaggedTensor) else tf.reduce_prod(tf.shape(tensor)[:1])
