"""Tools for Datasets whose elements are `(ids, element)`, with one tensor of ids for each zipped source."""

from functools import cache
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.internals import bookkeeping, inline_map
from tfdata_playground.engine.plain.ids import RECORD_MASK, SOURCE_SHIFT
from tfdata_playground.engine.source.origins import Dataset

as_written = tf.autograph.experimental.do_not_convert
to_variant = tf.data.experimental.to_variant


def with_spec(dataset: Dataset, spec: Any) -> Dataset:
    """The same tensors, nested another way. This costs nothing when it runs."""
    return tf.data.experimental.from_variant(to_variant(dataset), spec)


def has_ids(pairs: Dataset) -> bool:
    return bool(pairs.element_spec[0])


def with_no_ids(dataset: Dataset) -> Dataset:
    return with_spec(dataset, ((), dataset.element_spec))


def without_values(pairs: Dataset) -> Dataset:
    if pairs.element_spec[1] == ():
        return pairs
    return inline_map(pairs, bookkeeping(lambda ids, _: (ids, ())))


def numbered(dataset: Dataset) -> Dataset:
    """`enumerate`, built in a third of the time."""
    return tf.data.Dataset.zip(count_from(0, 1), dataset)


@cache
def count_from(start: int, step: int) -> Dataset:
    return tf.data.Dataset.range(start, start + (1 << SOURCE_SHIFT) - 1, step)


def record_step(parent: Any) -> Any:
    """1 if the id `parent` can be subdivided. The pieces of a record all keep that record's id."""
    return tf.cast(tf.bitwise.bitwise_and(parent, RECORD_MASK) == 0, tf.int64)


def record_ids(parent: Any) -> Dataset:
    """The endless ids of the records that come of one element."""
    first = tf.reshape(parent, [-1])[0]
    numbers = tf.data.Dataset.range(first + 1, first + 1 + record_step(first) * RECORD_MASK)
    return numbers.concatenate(same_ids(parent))


def same_ids(parent: Any) -> Dataset:
    return tf.data.Dataset.from_tensors(tf.reshape(parent, [-1])[0]).repeat()


def not_rewritten(dataset: Dataset) -> Dataset:
    """TensorFlow's rewrites change no value, and take longer than reading a few elements does."""
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = False
    options.autotune.enabled = False
    return dataset.with_options(options)
