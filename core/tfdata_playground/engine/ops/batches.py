"""The ops that put examples together, and take them apart again."""

import re
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.graph.op_type import Args
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.internals import Traced, argument_of, reusable
from tfdata_playground.engine.ops.base import DETERMINISTIC, Job, Record, parallel_arguments
from tfdata_playground.engine.ops.pairs import as_written, has_ids, numbered, record_step, with_no_ids
from tfdata_playground.engine.plain.ids import RECORD_MASK
from tfdata_playground.engine.source.origins import Dataset

BATCH_SIZE = Argument("batch_size", editable=True)
DROP_REMAINDER = Argument("drop_remainder", editable=True)


class Batch(Record):
    kind = Kind.BATCH
    ids = Ids.BATCH
    traits = (Trait.KEEPS_VALUES,)
    classes = ("_BatchDataset", "_ParallelBatchDataset")
    method = "batch"
    arguments = (BATCH_SIZE, DROP_REMAINDER, Argument("num_parallel_calls"), DETERMINISTIC)
    buffer = "batch_size"
    keep_all = {"drop_remainder": False}

    def rebuild(self, job: Job) -> Dataset:
        return job.input.batch(job.args["batch_size"], job.args["drop_remainder"], **parallel_arguments(job))


class PaddedBatch(Record):
    kind = Kind.PADDED_BATCH
    ids = Ids.BATCH
    traits = (Trait.KEEPS_VALUES, Trait.PADS)
    classes = ("_PaddedBatchDataset",)
    arguments = (
        BATCH_SIZE,
        DROP_REMAINDER,
        Argument("padded_shapes", as_tensors=True),
        Argument("padding_values", as_tensors=True),
    )
    buffer = "batch_size"
    keep_all = {"drop_remainder": False}

    def rebuild(self, job: Job) -> Dataset:
        ids = job.input.element_spec[0]
        shapes = (tuple(spec.shape for spec in ids), job.args["padded_shapes"])
        values = (tuple(tf.zeros([], spec.dtype) for spec in ids), job.args["padding_values"])
        return job.input.padded_batch(job.args["batch_size"], shapes, values, job.args["drop_remainder"])

    def rebuild_on_ids(self, job: Job) -> Dataset:
        return job.input.batch(job.args["batch_size"], job.args["drop_remainder"])


class GroupByWindow(Record):
    """With a function that batches each group in its order, as that of `bucket_by_sequence_length` does."""

    kind = Kind.GROUP_BY_WINDOW
    ids = Ids.BATCH
    traits = (Trait.PADS,)
    order_needs_values = True
    classes = ("_GroupByWindowDataset",)
    method = "bucket_by_sequence_length"
    arguments = (Argument("key_func"), Argument("reduce_func"), Argument("window_size_func"))

    def describe(self, dataset: Dataset, inputs: list[Op]) -> Op | None:
        functions = {each.name: Traced(argument_of(dataset, f"_{each.name}")) for each in self.arguments}
        reduce = functions["reduce_func"]
        if not reduce.dataset_ops and not reduce.captures_dataset:
            return Op(dataset, Regroup(), inputs, functions)
        others = [name for name in reduce.dataset_ops if not re.match("(Parallel)?Map|Prefetch", name)]
        if (
            len(others) != 1
            or not re.match("(Padded|Parallel)?BatchDataset", others[0])
            or reduce.captures_dataset
        ):
            return None
        return Op(dataset, self, inputs, functions, hidden=frozenset([Kind.MAP] if reduce.draws else []))

    def rebuild(self, job: Job) -> Dataset:
        reduce, size_of = job.args["reduce_func"], job.args["window_size_func"]

        def bucket(key: Any, window: Dataset) -> Dataset:
            batches = reduce((key, window.map(as_written(lambda _, x: x))))
            if not has_ids(job.input):
                return with_no_ids(batches)
            lanes = window.map(as_written(lambda ids, _: ids)).batch(size_of(key)).get_single_element()

            def with_ids(start: Any, batch: Any) -> Any:
                first = tf.nest.flatten(batch)[0]
                end = start + tf.cast(
                    first.nrows() if isinstance(first, tf.RaggedTensor) else tf.shape(first)[0], tf.int32
                )
                return end, (tuple(lane[start:end] for lane in lanes), batch)

            return batches.scan(0, as_written(with_ids))

        return _grouped(job, bucket)

    def added_to(self, dataset: Dataset, params: Args) -> Dataset:
        """The length is that of the first tensor whose length varies."""
        bounds = [int(bound) for bound in params["boundaries"].split(",")]
        specs = tf.nest.flatten(dataset.element_spec)
        uneven = next(n for n, spec in enumerate(specs) if spec.shape.rank and spec.shape[0] is None)
        length = as_written(lambda *element: tf.shape(tf.nest.flatten(element)[uneven])[0])
        return dataset.bucket_by_sequence_length(length, bounds, [params["batch_size"]] * (len(bounds) + 1))


class Regroup(Record):
    kind = Kind.REGROUP
    traits = (Trait.KEEPS_VALUES,)
    order_needs_values = True

    def rebuild(self, job: Job) -> Dataset:
        return _grouped(job, lambda _, window: window)


def _grouped(job: Job, reduce: Callable[[Any, Dataset], Dataset]) -> Dataset:
    key_of, size_of = job.args["key_func"], job.args["window_size_func"]
    return job.input.group_by_window(
        as_written(lambda _, x: key_of(x)),
        as_written(reduce),
        window_size_func=as_written(lambda key: size_of(key)),
    )


class Window(Record):
    """A window goes by the id of its first element."""

    kind = Kind.WINDOW
    ids = Ids.WINDOW
    order_needs_values = True
    classes = ("_WindowDataset",)
    arguments = (Argument("size"), Argument("shift"), Argument("stride"), DROP_REMAINDER)

    def rebuild(self, job: Job) -> Dataset:
        def first_ids(ids: tuple[Any, ...], windows: Any) -> Any:
            return tuple(window.take(1).get_single_element() for window in ids), windows

        windows = job.input.window(**job.args)
        return windows.map(as_written(first_ids)) if has_ids(job.input) else windows


class Unbatch(Record):
    """An experiment may give `most`, a limit on the rows of a generator that gives many at a time."""

    kind = Kind.UNBATCH
    ids = Ids.UNBATCH
    traits = (Trait.MULTIPLIES,)
    order_needs_values = True
    classes = ("_UnbatchDataset",)
    method = "unbatch"

    def rebuild(self, job: Job) -> Dataset:
        rows, above = _with_id_for_each_row(job).unbatch(), job.op.inputs[0]
        if not (has_ids(rows) and _is_one_generator(above)):
            return rows

        def as_record(number: Any, row: Any) -> Any:
            return tuple(tf.bitwise.bitwise_and(i, ~RECORD_MASK) + number + 1 for i in row[0]), row[1]

        records = numbered(rows).map(reusable(as_record, "as record"))
        return records.take(job.args["most"]) if "most" in job.args else records

    def added_to(self, dataset: Dataset, params: Args) -> Dataset:
        return dataset.unbatch()


class Rebatch(Record):
    kind = Kind.REBATCH
    ids = Ids.UNBATCH
    traits = (Trait.MULTIPLIES,)
    order_needs_values = True
    classes = ("_RebatchDataset",)
    arguments = (Argument("batch_sizes"), DROP_REMAINDER)

    def rebuild(self, job: Job) -> Dataset:
        return _with_id_for_each_row(job).rebatch(job.args["batch_sizes"], job.args["drop_remainder"])


def _is_one_generator(op: Op) -> bool:
    """Its elements are records already, whose pieces would all keep one id."""
    while op.is_a(Kind.MAP, Kind.SAME):
        op = op.inputs[0]
    return op.is_a(Kind.FLAT_MAP) and op.traced.runs_generator and op.inputs[0].cardinality == 1


def _with_id_for_each_row(job: Job) -> Dataset:
    batched = job.op.inputs[0].batch_dims > 0

    def spread(ids: tuple[Any, ...], x: Any) -> Any:
        rows = tf.cast(tf.shape(tf.nest.flatten(x)[0])[0], tf.int64)
        if not batched:
            return tuple(i + record_step(i) * tf.range(1, rows + 1) for i in ids), x
        # A map may have changed the number of rows, as cutting each image into tiles does.
        return tuple(tf.gather(i, tf.range(rows) * tf.shape(i, tf.int64)[0] // rows) for i in ids), x

    return job.input.map(reusable(spread, "spread", batched)) if has_ids(job.input) else job.input
