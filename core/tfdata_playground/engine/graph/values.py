"""Tensors and specs as plain values."""

from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array, assemble, listed
from tfdata_playground.engine.plain.specs import Spec, TensorInfo

WINDOW_ITEMS = 64
"""How much of an element that is itself a Dataset is looked at."""
SMALL_BYTES = 4_000


def spec_of(spec: Any) -> Spec:
    if isinstance(spec, dict):
        return {str(key): spec_of(item) for key, item in spec.items()}
    if isinstance(spec, tuple | list):
        return tuple(map(spec_of, spec))
    if isinstance(spec, tf.data.DatasetSpec):
        inner = spec_of(tf.nest.flatten(spec.element_spec)[0])
        return TensorInfo(inner.dtype, inner.shape, "dataset") if isinstance(inner, TensorInfo) else inner
    if not isinstance(spec, tf.TensorSpec | tf.RaggedTensorSpec | tf.SparseTensorSpec):
        return TensorInfo(type(spec).__name__.removesuffix("TensorSpec"), (), "other")
    shape = None if spec.shape.rank is None else tuple(spec.shape.as_list())
    if isinstance(spec, tf.TensorSpec):
        return TensorInfo(spec.dtype.name, shape)
    return TensorInfo(spec.dtype.name, shape, "ragged" if isinstance(spec, tf.RaggedTensorSpec) else "sparse")


def fixed_bytes(spec: Any) -> int:
    """Of the tensors in an element whose size its spec gives."""
    specs = [leaf for leaf in tf.nest.flatten(spec) if isinstance(leaf, tf.TensorSpec)]
    return sum(
        (leaf.shape.num_elements() or 0) * leaf.dtype.size for leaf in specs if leaf.dtype != tf.string
    )


def example_bytes(spec: Any, batch_dims: int) -> int:
    """Of one example, if its spec gives the size of all of it. Otherwise 0."""
    leaves = tf.nest.flatten(spec)
    if not all(isinstance(leaf, tf.TensorSpec) and leaf.shape.rank is not None for leaf in leaves):
        return 0
    sizes = [fixed_bytes(tf.TensorSpec(leaf.shape[batch_dims:], leaf.dtype)) for leaf in leaves]
    return sum(sizes) if all(sizes) else 0


def is_small(spec: Any) -> bool:
    """Whether a whole element is known to be a few numbers."""
    return 0 < example_bytes(spec, 0) < SMALL_BYTES


def dense_parts(leaf: Any) -> list[Any]:
    """Plain tensors that hold a leaf of an element: its values, then a ragged tensor's row splits."""
    if isinstance(leaf, tf.data.Dataset):
        first = leaf.take(WINDOW_ITEMS).ragged_batch(WINDOW_ITEMS).get_single_element()
        leaf = tf.nest.flatten(first)[0]
    if isinstance(leaf, tf.SparseTensor):
        leaf = tf.sparse.to_dense(tf.sparse.reorder(leaf))
    if isinstance(leaf, tf.RaggedTensor):
        return [leaf.flat_values, *leaf.nested_row_splits]
    return [leaf if tf.is_tensor(leaf) else tf.constant(str(leaf))]


def arrays_of(element: Any) -> list[Array]:
    """One array for each leaf of an eager element."""
    return [assemble([part.numpy() for part in dense_parts(leaf)]) for leaf in tf.nest.flatten(element)]


def to_plain(element: Any) -> Any:
    """An eager element as nested lists and dicts that JSON can hold."""
    if isinstance(element, dict):
        return {str(key): to_plain(item) for key, item in element.items()}
    if isinstance(element, tuple | list):
        return list(map(to_plain, element))
    return None if element is None else listed(arrays_of(element)[0])


def part_places(spec: Any, part: int) -> list[int]:
    """The places of the inputs (0), labels (1) or weights (2) among an element's tensors, as Keras reads it."""
    places = tf.nest.pack_sequence_as(spec, range(len(tf.nest.flatten(spec))))
    parts = places if isinstance(places, tuple) else (places,)
    return tf.nest.flatten(parts[part]) if part < len(parts) else []


def label_places(spec: Any) -> list[int]:
    """Those of its labels that are plain tensors of numbers."""
    specs = tf.nest.flatten(spec)
    return [
        n for n in part_places(spec, 1) if isinstance(specs[n], tf.TensorSpec) and is_number(specs[n].dtype)
    ]


def is_number(dtype: Any) -> bool:
    return bool(dtype.is_floating or dtype.is_integer or dtype.is_bool)
