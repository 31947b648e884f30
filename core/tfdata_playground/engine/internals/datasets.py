"""Reading a built Dataset."""

from typing import Any

import tensorflow as tf

from tfdata_playground.engine.internals.recording import ORIGIN
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.origins import Dataset, Origin


def inputs_of(dataset: Dataset) -> list[Dataset]:
    return list(dataset._inputs())


def argument_of(dataset: Dataset, attribute: str) -> Any:
    """`None` if its class has no such attribute. The records in `engine/ops` have the names."""
    return vars(dataset).get(attribute)


def origin_of(dataset: Dataset) -> Origin | None:
    """Only a Dataset that was made while `recording` held has one."""
    return vars(dataset).get(ORIGIN)


def wrapped_by(dataset: Dataset) -> Dataset | None:
    """The Dataset that this one only stands for."""
    for attribute in ("_impl", "_mapped_dataset", "_dataset"):
        inner = vars(dataset).get(attribute)
        if isinstance(inner, tf.data.Dataset) and inner._variant_tensor is dataset._variant_tensor:
            return inner
    return None


def traced_at(dataset: Dataset) -> tuple[str, int] | None:
    """The user's file and line that made a Dataset inside a function. TensorFlow undoes AutoGraph's copying."""
    frames = reversed(dataset._variant_tensor.op.traceback)
    return next(((frame.filename, frame.lineno) for frame in frames if is_users(frame.filename)), None)
