"""What `tf.distribute` does to a Dataset on one worker of a cluster. None of it needs the cluster."""

from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python.data.experimental.ops import distribute
from tensorflow.python.distribute import input_lib, input_ops

from tfdata_playground.engine.source.origins import Dataset


def with_policy(dataset: Dataset, policy: str) -> Dataset:
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = tf.data.experimental.AutoShardPolicy[policy.upper()]
    return dataset.with_options(options)


def sharded_by_file(dataset: Dataset) -> Dataset:
    """It raises `NotFoundError` wherever AUTO would shard by data."""
    return input_ops.auto_shard_dataset(with_policy(dataset, "file"), 2, 0)


def has_static_shapes(dataset: Dataset) -> bool:
    """Then a lone worker makes no empty batches: it leaves out a last step for which some replica has none."""
    return bool(input_lib._is_statically_shaped(dataset.element_spec))


def on_worker(dataset: Dataset, like: Dataset, context: Any) -> Dataset:
    """The batches that the worker's replicas take in turn, as `experimental_distribute_dataset` makes them.

    How a batch is split depends on whether TensorFlow can tell its size from the graph, so it is told that of `like`.
    """
    size, here = distribute.compute_batch_size(like), input_lib.InputWorkers([("/cpu:0", ["/cpu:0"])])
    with patch.object(distribute, "compute_batch_size", lambda _: size):
        distributed = input_lib.DistributedDataset(
            here, tf.distribute.OneDeviceStrategy("/cpu:0"), dataset, context.num_replicas_in_sync, context
        )
    return distributed._cloned_datasets[0]
