"""Where TensorFlow starts and advances an iteration, and what a held stack says about the data in use."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from types import FrameType
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python.data.ops import cache_op, dataset_ops, iterator_ops, optional_ops
from tensorflow.python.distribute import input_lib
from tensorflow.python.eager.polymorphic_function import polymorphic_function

from tfdata_playground.engine.internals.datasets import inputs_of
from tfdata_playground.engine.internals.recording import TF_DATA
from tfdata_playground.engine.source.origins import Dataset

STARTS = (
    (dataset_ops.DatasetV2, "__iter__"),
    (input_lib.DistributedDataset, "__iter__"),
    (input_lib.DistributedDatasetsFromFunction, "__iter__"),
)
ADVANCES = (
    (iterator_ops.OwnedIterator, "_next_internal"),
    (iterator_ops.OwnedIterator, "get_next_as_optional"),
    (input_lib.DistributedIteratorBase, "get_next"),
    (input_lib.DistributedIteratorBase, "get_next_as_optional"),
)
ITERATORS = (iterator_ops.OwnedIterator, input_lib.DistributedIteratorBase)
_PASSES = "_playground_passes"


def dataset_behind(value: Any) -> Dataset | None:
    """A Dataset itself, or the one that a strategy has distributed."""
    if isinstance(value, input_lib.DistributedDataset):
        return vars(value).get("_original_dataset")
    if isinstance(value, input_lib.DistributedDatasetsFromFunction):
        return next(iter(vars(value).get("_datasets") or ()), None)
    return value if isinstance(value, tf.data.Dataset) else None


def iterator_behind(value: Any) -> Any:
    return value._iterator if isinstance(value, dataset_ops.NumpyIterator) else value


def built_outside_graphs(dataset: Dataset) -> Dataset | None:
    """For one that a `tf.function` has made, as with `train.take(10)`, the Dataset that it was made from."""
    while tf.is_symbolic_tensor(dataset._variant_tensor):
        if not inputs_of(dataset):
            return None
        dataset = inputs_of(dataset)[-1]
    return dataset


def count_pass(dataset: Dataset) -> None:
    """Note that a script has begun to read it, which moves on the seeds of the shuffles above it."""
    setattr(dataset, _PASSES, passes_of(dataset) + 1)
    if not isinstance(dataset, cache_op.CacheDataset) or passes_of(dataset) == 1:
        for source in inputs_of(dataset):
            count_pass(source)


def passes_of(dataset: Dataset) -> int:
    return int(vars(dataset).get(_PASSES, 0))


def given_to_graphs(frames: Sequence[FrameType]) -> Iterator[Any]:
    """What the `tf.function`s on this stack loop over or were called with, the innermost first."""
    for frame in frames:
        name, variables = frame.f_code.co_name, frame.f_locals
        if name == "_tf_ag_dataset_for_stmt":
            yield variables["ds"]
        elif name == "reduce" and frame.f_code.co_filename.startswith(TF_DATA):
            yield variables.get("self", variables.get("input_dataset"))
        elif name == "__call__" and isinstance(variables.get("self"), polymorphic_function.Function):
            yield from [*variables["args"], *variables["kwds"].values()]


def graph_call(frame: FrameType) -> tuple[Any, tuple[Any, ...], dict[str, Any]] | None:
    """The `tf.function` that this frame calls, with its arguments."""
    function = frame.f_locals.get("self") if frame.f_code.co_name == "__call__" else None
    if not isinstance(function, polymorphic_function.Function):
        return None
    return function, frame.f_locals["args"], frame.f_locals["kwds"]


@contextlib.contextmanager
def noting_elements(note: Callable[[Any], None]) -> Iterator[None]:
    """While this holds, `note` gets each element that this thread takes from an iterator outside a graph."""
    thread = threading.get_ident()

    def noting(original: Callable[..., Any]) -> Callable[..., Any]:
        def take(*args: Any, **kwargs: Any) -> Any:
            element = original(*args, **kwargs)
            if threading.get_ident() == thread and tf.executing_eagerly():
                note(element)
            return element

        vars(take)["autograph_info__"] = None
        return take

    with contextlib.ExitStack() as patches:
        for owner, name in (
            (iterator_ops.OwnedIterator, "_next_internal"),
            (optional_ops._OptionalImpl, "get_value"),
        ):
            patches.enter_context(patch.object(owner, name, noting(getattr(owner, name))))
        yield


def builds_a_stage(frames: Sequence[FrameType]) -> bool:
    """Whether this stack is that of a function which tf.data is tracing for a pipeline."""
    stages = ("map", "filter", "flat_map", "interleave", "_apply_fn")
    return any(f.f_code.co_name in stages and f.f_code.co_filename.startswith(TF_DATA) for f in frames)


def release_functions(frames: Sequence[FrameType]) -> None:
    """Let other threads call the `tf.function`s that this stack will never finish tracing."""
    for frame in frames:
        if isinstance(function := frame.f_locals.get("self"), polymorphic_function.Function):
            function._lock = threading.RLock()
            function._variable_creation_config = function._no_variable_creation_config = None
            function._created_variables = None
