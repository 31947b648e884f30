"""Ways to build a Dataset that the public methods lack."""

import contextlib
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.data.experimental.ops import prefetching_ops
from tensorflow.python.data.ops import dataset_ops, map_op, readers
from tensorflow.python.eager import context

from tfdata_playground.engine.internals.functions import tensor_specs
from tfdata_playground.engine.source.origins import Dataset

legacy_parallel_interleave = readers.ParallelInterleaveDataset


def without_device_placement() -> contextlib.AbstractContextManager[Any]:
    """While this holds, `prefetch_to_device` is a plain prefetch."""
    return patch.object(prefetching_ops, "_CopyToDeviceDataset", lambda dataset, **_: dataset)


def inline_map(dataset: Dataset, function: Callable[..., Any]) -> Dataset:
    """A map that runs on the reading thread, which saves more than most calls cost. It cannot branch."""
    return map_op._MapDataset(dataset, function, use_inter_op_parallelism=False)


def build_datasets_directly() -> None:
    """TensorFlow wraps each eager op in a new function, which triples the time to build a Dataset."""
    context.ensure_initialized()
    pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(context.context()._handle, False)


def copy_of_options(dataset: Dataset) -> Any:
    """A Dataset's options, in a form that can be changed."""
    options = tf.data.Options()
    options._from_proto(dataset.options()._to_proto())
    return options


def raw_dataset(op: Callable[..., Any], spec: Any, **arguments: Any) -> Dataset:
    """Call one of `tf.raw_ops`, for what the public methods cannot say."""
    specs = tensor_specs(spec)
    if not isinstance(name := dataset_ops.DatasetV2._metadata, property):  # `naming` holds
        arguments["metadata"] = name.SerializeToString()
    variant = op(output_types=[s.dtype for s in specs], output_shapes=[s.shape for s in specs], **arguments)
    return tf.data.experimental.from_variant(variant, spec)


def before_runtime_starts(action: Callable[[bool], None]) -> None:
    """`action` is told whether anyone has chosen the visible devices. A runtime that has started is left alone."""
    runtime, chosen = context.context(), []
    if runtime._initialized:
        return

    def choose(*args: Any, **kwargs: Any) -> None:
        chosen.append(True)
        context.Context.set_visible_devices(runtime, *args, **kwargs)

    def start() -> None:
        del runtime.ensure_initialized, runtime.set_visible_devices
        action(bool(chosen))
        runtime.ensure_initialized()

    runtime.ensure_initialized, runtime.set_visible_devices = start, choose


def device_scope() -> str:
    """What an enclosing `tf.device` asks for, or nothing."""
    return str(context.context().device_name)
