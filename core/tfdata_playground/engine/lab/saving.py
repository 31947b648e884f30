"""Saving an iterator's place, as `tf.train.Checkpoint` does."""

import os
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.graph.ops import Op, upstream
from tfdata_playground.engine.internals import Traced, copy_of_options
from tfdata_playground.engine.ops.pairs import not_rewritten
from tfdata_playground.engine.source.origins import Dataset


def save(iterator: Any, scratch: str) -> str:
    """The prefix of the checkpoint's files, which have a folder to themselves."""
    return str(
        tf.train.Checkpoint(iterator=iterator).write(os.path.join(tempfile.mkdtemp(dir=scratch), "place"))
    )


def size_of(prefix: str) -> int:
    return sum(file.stat().st_size for file in Path(prefix).parent.iterdir())


def whatever_its_state(dataset: Dataset) -> Dataset:
    """For a replay, whose brakes and calls have states that the pipeline itself lacks."""
    options = tf.data.Options()
    options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
    return dataset.with_options(options)


def obstacle(end: Op, scratch: str) -> tuple[Op, str] | None:
    """The first op with a function that TensorFlow refuses to save, and its reason. No element is read."""
    for op in upstream(end):
        for function in (each for each in (op.function, *op.args.values()) if isinstance(each, Traced)):
            if function.runs_generator:  # it fails only once it has begun, and with any policy
                return op, "a generator's place cannot be saved"
            try:
                save(
                    iter(
                        not_rewritten(function.in_empty_dataset().with_options(copy_of_options(end.dataset)))
                    ),
                    scratch,
                )
            except tf.errors.FailedPreconditionError as error:
                return op, last_line(error.message).rstrip(".")
    return None
