"""Finding an element's label, and the op that makes it."""

from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.arrays import assemble, readable
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, carries_data, main_path
from tfdata_playground.engine.plain.ids import NO_CLASS

LABEL_KEYS = ("label", "labels", "target", "class", "y")
LONGEST_NAME = 60


def label_index(spec: Any, batch_dims: int) -> int | None:
    """The label's place among an element's tensors.

    As Keras reads an element, it is in the second part of a tuple. In a dict, the usual names come first.
    """
    specs = tf.nest.flatten(spec)
    places = tf.nest.pack_sequence_as(spec, range(len(specs)))
    if isinstance(places, tuple) and len(places) > 1:
        candidates = tf.nest.flatten(places[1])
    elif isinstance(places, dict) and (named := _label_keys(places)):
        candidates = tf.nest.flatten(places[named[0]])
    elif isinstance(places, dict) and _last_whole_number(specs, batch_dims) is None:
        candidates = [n for n, leaf in enumerate(specs) if getattr(leaf, "dtype", None) == tf.string][::-1]
    else:
        candidates = []
    dense = [(index, specs[index]) for index in candidates if isinstance(specs[index], tf.TensorSpec)]
    fitting = [
        index
        for index, leaf in dense
        if leaf.shape.rank == batch_dims or (leaf.shape.rank == batch_dims + 1 and leaf.dtype != tf.string)
    ]
    return fitting[0] if fitting else _last_whole_number(specs, batch_dims)


def _label_keys(element: dict[Any, Any]) -> list[Any]:
    """One such as `coarse_label` counts only where none has a usual name."""
    usual = [key for key in element if str(key).split("/")[-1] in LABEL_KEYS]
    return usual or [key for key in element if str(key).endswith("_label")]


def _last_whole_number(specs: list[Any], batch_dims: int) -> int | None:
    """An element of one tensor has no label."""
    single = [
        index
        for index, leaf in enumerate(specs)
        if isinstance(leaf, tf.TensorSpec) and leaf.dtype.is_integer and leaf.shape.rank == batch_dims
    ]
    return single[-1] if single and len(specs) > 1 else None


def class_of(label: Any) -> int | str | None:
    """The class of one example that has been read: its number, its name, or the place of its one-hot 1."""
    label = assemble([label])
    if label.size > 1:
        return int(label.argmax()) if label.sum() == label.max() == 1 else None
    value = label.item() if label.size else None
    if isinstance(value, bytes):
        return readable(value[:LONGEST_NAME])
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return None


def class_number(label: Any, batch_dims: int) -> Any:
    """Inside a pipeline: a whole number for each example, from an integer, a name or a one-hot row."""
    if label.dtype == tf.string:
        return tf.strings.to_hash_bucket_fast(label, 2**62)
    if label.shape.rank > batch_dims and label.shape[-1] == 1:
        label = label[..., 0]
    if label.shape.rank == batch_dims and not label.dtype.is_floating:
        return label
    values, no_class = tf.cast(label, tf.float32), tf.constant(NO_CLASS, tf.int64)
    if label.shape.rank == batch_dims:
        return tf.where(values == tf.round(values), tf.cast(values, tf.int64), no_class)
    one_hot = (tf.abs(tf.reduce_sum(tf.abs(values), -1) - 1) < 1e-3) & (tf.reduce_max(values, -1) > 0.5)
    return tf.where(one_hot, tf.argmax(tf.pad(values, [[0, 0]] * batch_dims + [[0, 1]]), -1), no_class)


def label_origin(end: Op) -> tuple[Op, int] | None:
    """The op that makes the label, and the label's place among its tensors."""
    places = ((op, label_index(op.dataset.element_spec, op.batch_dims)) for op in reversed(main_path(end)))
    found = next(((op, index) for op, index in places if index is not None), None)
    while found and (earlier := _comes_from(*found)):
        found = earlier
    return found


def _comes_from(op: Op, index: int) -> tuple[Op, int] | None:
    if op.is_a(Kind.MAP):
        passed = op.traced.passed_input(index)
        return None if passed is None else (op.inputs[0], passed)
    for side in op.inputs if op.is_a(Kind.ZIP) else ():
        if index < (width := len(tf.nest.flatten(side.dataset.element_spec))):
            return (side, index) if carries_data(side) and side.batch_dims == op.batch_dims else None
        index -= width
    return (op.inputs[0], index) if op.is_a(Trait.KEEPS_VALUES) else None
