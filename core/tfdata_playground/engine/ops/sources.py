"""The ops where ids start, and those whose elements need none."""

from typing import ClassVar

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, upstream
from tfdata_playground.engine.internals import raw_dataset
from tfdata_playground.engine.ops.base import SEEDS, Job, Record, seed_arguments
from tfdata_playground.engine.ops.buffers import cache_written
from tfdata_playground.engine.ops.pairs import with_no_ids, with_spec
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unsettled


class Source(Record):
    """It is read as it was built, with all of its arguments.

    An experiment may give `part`, a Dataset that stands in for it and holds every `stride`-th element.
    """

    kind = Kind.SOURCE
    ids = Ids.START
    classes: ClassVar[tuple[str, ...]] = (
        "_TensorDataset",
        "_TensorSliceDataset",
        "_SparseTensorSliceDataset",
        "_RangeDataset",
        "_ListDataset",
        "_GeneratorDataset",
        "_TextLineDataset",
        "_TFRecordDataset",
        "_FixedLengthRecordDataset",
        "CsvDatasetV2",
        "SqlDatasetV2",
        "MatchingFilesDataset",
        "_LoadDataset",
        "_SnapshotChunkDataset",
        "_ListSnapshotChunksDataset",
        "_DataServiceDatasetV2",
        "_RemoteDataset",
        "_PerDeviceGenerator",
        "_ReincarnatedPerDeviceGenerator",
        "_VariantDataset",
    )

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        # These stand for a pipeline that was built elsewhere, as by a tf.function or for a service.
        elsewhere = type(dataset).__name__ in ("_VariantDataset", "_DataServiceDatasetV2", "_RemoteDataset")
        return Op(dataset, self, inputs, hidden=frozenset([Kind.OPAQUE] if elsewhere else []))

    def rebuild(self, job: Job) -> Dataset:
        dataset = job.args.get("part", job.op.dataset)
        return (
            tf.data.Dataset.zip(((job.new_ids(job.op),), dataset)) if job.with_ids else with_no_ids(dataset)
        )

    def rebuild_on_ids(self, job: Job) -> Dataset:
        count = -(-job.op.cardinality // job.args.get("stride", 1))
        ids = job.new_ids(job.op).take(count)
        return with_spec(ids, ((ids.element_spec,), ()))


class Opaque(Source):
    """The classes that are unknown on purpose, and any that a later TensorFlow adds. New ids start here."""

    kind = Kind.OPAQUE
    traits = (Trait.MULTIPLIES,)
    order_needs_values = True
    classes = (
        # Ops that have a format of their own:
        "_DenseToSparseBatchDataset",
        "_LegacySnapshotDataset",
        # It reads its input by index, which a Dataset with ids beside it cannot be:
        "_GlobalShuffleDataset",
        # One element stands for a whole group, so no id fits it:
        "_GroupByReducerDataset",
        # Parts of tf.distribute and of the GPU path, which rewrite or place the graph above them:
        "_AutoShardDataset",
        "_LegacyRebatchDataset",
        "_MapOnGpuDataset",
        "DTensorDataset",
        # It writes files:
        "_SaveDataset",
        # For TensorFlow's own tests:
        "_AssertNextDataset",
        "_AssertPrevDataset",
        "_NonSerializableDataset",
        "_SleepDataset",
    )

    def rebuild(self, job: Job) -> Dataset:
        files = [other.args["filename"] for other in upstream(job.op) if other.is_a(Kind.CACHE)]
        if any(file and not cache_written(file) for file in files):
            raise Unsettled(
                f"{job.op.name} can only be read as it was built, which would write a file cache."
            )
        return super().rebuild(job)


class Counter(Record):
    """Endless whole numbers that are zipped in, as `enumerate`'s are. They number the data, and are not part of it."""

    kind = Kind.COUNTER
    ids = Ids.NONE
    order_needs_values = True

    def rebuild(self, job: Job) -> Dataset:
        return with_no_ids(job.op.dataset)


class Random(Record):
    kind = Kind.RANDOM
    ids = Ids.NONE
    order_needs_values = True
    classes = ("_RandomDataset", "RandomDatasetV2")
    arguments = (*SEEDS, Argument("rerandomize_each_iteration", "_rerandomize", default=False))

    def rebuild(self, job: Job) -> Dataset:
        return raw_dataset(
            tf.raw_ops.RandomDatasetV2,
            ((), job.op.dataset.element_spec),
            rerandomize_each_iteration=job.args["rerandomize_each_iteration"],
            **seed_arguments(job),
        )
