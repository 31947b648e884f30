"""The ops that turn each element, often a file, into a Dataset of records."""

from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.internals import legacy_parallel_interleave, reusable
from tfdata_playground.engine.ops.base import DETERMINISTIC, Job, Record, parallel_arguments
from tfdata_playground.engine.ops.pairs import record_ids, same_ids, with_no_ids
from tfdata_playground.engine.source.origins import Dataset

LENGTHS = (Argument("cycle_length"), Argument("block_length"))


class Reader(Record):
    """An experiment may give `most`, a limit on the records that are read for each element.

    With `keeps_id`, all that comes of an element is taken to be that same example.
    """

    ids = Ids.RECORDS
    traits = (Trait.MULTIPLIES,)
    order_needs_values = True
    function = "_map_func"

    def rebuild(self, job: Job) -> Dataset:
        traced, most, keeps_id = job.op.traced, job.args.get("most"), job.args.get("keeps_id")

        def records(ids: tuple[Any, ...], x: Any) -> Dataset:
            inner = traced(x) if most is None else traced(x).take(most)
            if not ids:
                return with_no_ids(inner)
            return tf.data.Dataset.zip((tuple(map(same_ids if keeps_id else record_ids, ids)), inner))

        return self.flattened(job, reusable(records, "records", traced, most, keeps_id))

    def flattened(self, job: Job, records: Any) -> Dataset:
        raise NotImplementedError


class FlatMap(Reader):
    kind = Kind.FLAT_MAP
    classes = ("_FlatMapDataset",)
    method = "flat_map"

    def flattened(self, job: Job, records: Any) -> Dataset:
        return job.input.flat_map(records)


class Interleave(Reader):
    kind = Kind.INTERLEAVE
    classes = ("_InterleaveDataset", "_ParallelInterleaveDataset")
    arguments = (*LENGTHS, Argument("num_parallel_calls", editable=True), DETERMINISTIC)
    left_out = {
        "buffer_output_elements": "no public method changes it",
        "prefetch_input_elements": "no public method changes it",
    }

    def flattened(self, job: Job, records: Any) -> Dataset:
        lengths = job.args["cycle_length"], job.args["block_length"]
        return job.input.interleave(records, *lengths, **parallel_arguments(job))


class LegacyParallelInterleave(Reader):
    """`num_parallel_reads` makes one. It has a thread for each open file."""

    kind = Kind.INTERLEAVE
    classes = ("ParallelInterleaveDataset",)
    arguments = (
        *LENGTHS,
        Argument("num_parallel_calls", "_cycle_length"),
        DETERMINISTIC,
        Argument("buffer_output_elements"),
        Argument("prefetch_input_elements"),
    )
    left_out = {"sloppy": "it is kept as deterministic"}

    def flattened(self, job: Job, records: Any) -> Dataset:
        args = job.args
        if not parallel_arguments(job):
            return job.input.interleave(records, args["cycle_length"], args["block_length"])
        return legacy_parallel_interleave(
            job.input,
            records,
            args["cycle_length"],
            args["block_length"],
            sloppy=None if args["deterministic"] is None else not args["deterministic"],
            buffer_output_elements=args["buffer_output_elements"],
            prefetch_input_elements=args["prefetch_input_elements"],
        )
