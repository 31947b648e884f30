"""The ops that read several Datasets."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, carries_data, zip_places
from tfdata_playground.engine.ops.base import ENDLESS_COUNT, Job, Record
from tfdata_playground.engine.ops.pairs import as_written, has_ids, with_spec
from tfdata_playground.engine.ops.sources import Counter
from tfdata_playground.engine.plain.specs import INFINITE
from tfdata_playground.engine.source.origins import Dataset


class Zip(Record):
    """The ids of its main input come first."""

    kind = Kind.ZIP
    ids = Ids.ZIP
    classes = ("_ZipDataset",)

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        for side in inputs:
            source = side.inputs[0] if side.is_a(Kind.BATCH) else side
            if _is_counter(source):
                source.type, source.hidden = Counter(), frozenset()
        return super().describe(dataset, inputs)

    def rebuild(self, job: Job) -> Dataset:
        places = zip_places(job.op)
        zipped, spec = tf.data.Dataset.zip(tuple(job.inputs)), job.op.dataset.element_spec
        if places[0] == 0 and not any(map(has_ids, job.inputs[1:])):
            return with_spec(zipped, (job.input.element_spec[0], spec))

        def regroup(*pairs: Any) -> Any:
            ids = tuple(lane for place in places for lane in pairs[place][0])
            return ids, tf.nest.pack_sequence_as(spec, tf.nest.flatten([x for _, x in pairs]))

        return zipped.map(as_written(regroup))

    def rebuild_on_ids(self, job: Job) -> Dataset:
        sides = [job.inputs[place] for place in zip_places(job.op) if carries_data(job.op.inputs[place])]
        lanes = tuple(lane for side in sides for lane in side.element_spec[0])
        return with_spec(tf.data.Dataset.zip(tuple(sides)), (lanes, ()))


class Merge(Record):
    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        """Batches that were made by `batch` have an id for each example, and those from a generator do not."""
        alike = len({side.batch_dims for side in inputs if carries_data(side)}) < 2
        return super().describe(dataset, inputs) if alike else None


class Concatenate(Merge):
    kind = Kind.CONCATENATE
    ids = Ids.MERGE
    traits = (Trait.MULTIPLIES,)
    classes = ("_ConcatenateDataset",)

    def rebuild(self, job: Job) -> Dataset:
        return reduce(tf.data.Dataset.concatenate, _with_equal_ids(job.inputs))


class Choose(Merge):
    """`sample_from_datasets` and `choose_from_datasets`. Its first input says which of the others is next."""

    kind = Kind.CHOOSE
    ids = Ids.MERGE
    traits = (Trait.MULTIPLIES,)
    classes = ("_DirectedInterleaveDataset",)
    arguments = (Argument("stop_on_empty_dataset"),)

    def rebuild(self, job: Job) -> Dataset:
        selector, *others = job.inputs
        choices = selector.map(as_written(lambda _, choice: choice))
        return tf.data.Dataset.choose_from_datasets(
            _with_equal_ids(others), choices, job.args["stop_on_empty_dataset"]
        )


def _is_counter(op: Op) -> bool:
    spec = op.dataset.element_spec
    whole_number = isinstance(spec, tf.TensorSpec) and spec.dtype.is_integer and spec.shape.rank == 0
    if not (op.is_a(Kind.SOURCE) and whole_number):
        return False
    return op.cardinality == INFINITE or op.cardinality > ENDLESS_COUNT


def _with_equal_ids(inputs: Sequence[Dataset]) -> list[Dataset]:
    width = min(len(ds.element_spec[0]) for ds in inputs)
    trim = as_written(lambda ids, x: (ids[:width], x))
    return [ds if len(ds.element_spec[0]) == width else ds.map(trim) for ds in inputs]
