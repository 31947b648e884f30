"""The ops that choose which elements come, and in what order."""

from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Argument, Ids, Kind, Trait
from tfdata_playground.engine.graph.op_type import Args
from tfdata_playground.engine.internals import raw_dataset
from tfdata_playground.engine.ops.base import SEEDS, Job, Record, seed_arguments
from tfdata_playground.engine.ops.pairs import (
    as_written,
    has_ids,
    not_rewritten,
    to_variant,
    with_no_ids,
    with_spec,
)
from tfdata_playground.engine.source.origins import Dataset

COUNT = Argument("count", editable=True)


class Shuffle(Record):
    """An experiment may give `passes_made`, to start it from a later epoch."""

    kind = Kind.SHUFFLE
    traits = (Trait.KEEPS_VALUES,)
    classes = ("_ShuffleDataset",)
    method = "shuffle"
    arguments = (
        Argument("buffer_size", editable=True),
        *SEEDS,
        Argument("reshuffle_each_iteration", default=True, editable=True),
    )
    buffer = amount = "buffer_size"

    def rebuild(self, job: Job) -> Dataset:
        shuffled = raw_dataset(
            tf.raw_ops.ShuffleDatasetV3,
            job.input.element_spec,
            input_dataset=to_variant(job.input),
            buffer_size=job.args["buffer_size"],
            reshuffle_each_iteration=job.args["reshuffle_each_iteration"],
            **seed_arguments(job),
        )
        for _ in range(job.args.get("passes_made", 0)):
            iter(not_rewritten(shuffled))  # each iterator takes the next order
        return shuffled


class Repeat(Record):
    kind = Kind.REPEAT
    traits = (Trait.KEEPS_VALUES, Trait.MULTIPLIES)
    classes = ("_RepeatDataset",)
    method = "repeat"
    arguments = (COUNT,)

    def rebuild(self, job: Job) -> Dataset:
        return job.input.repeat(job.args["count"])


class Take(Record):
    kind = Kind.TAKE
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES, Trait.SPLITS)
    classes = ("_TakeDataset",)
    arguments = (COUNT,)
    amount = "count"
    keep_all = {"count": -1}

    def rebuild(self, job: Job) -> Dataset:
        return job.input.take(job.args["count"])


class Skip(Record):
    kind = Kind.SKIP
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES, Trait.SPLITS)
    classes = ("_SkipDataset",)
    arguments = (COUNT,)
    amount = lookahead = "count"
    keep_all = {"count": 0}

    def rebuild(self, job: Job) -> Dataset:
        return job.input.skip(job.args["count"])


class Shard(Record):
    kind = Kind.SHARD
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES, Trait.SPLITS)
    classes = ("_ShardDataset",)
    method = "shard"
    arguments = (Argument("num_shards", editable=True), Argument("index", editable=True))
    lookahead = "num_shards"
    keep_all = {"num_shards": 1, "index": 0}

    def rebuild(self, job: Job) -> Dataset:
        return job.input.shard(job.args["num_shards"], job.args["index"])


class Unique(Record):
    kind = Kind.UNIQUE
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES,)
    order_needs_values = True
    classes = ("_UniqueDataset",)

    def rebuild(self, job: Job) -> Dataset:
        """TensorFlow's own op takes an element of one tensor only, so with ids the values seen are kept here."""
        if not has_ids(job.input):
            return with_no_ids(with_spec(job.input, job.input.element_spec[1]).unique())

        def mark(seen: Any, pair: Any) -> Any:
            new = tf.reduce_all(seen != pair[1])
            return tf.concat([seen, tf.boolean_mask([pair[1]], [new])], 0), (new, pair)

        marked = job.input.scan(tf.zeros([0], job.input.element_spec[1].dtype), as_written(mark))
        return marked.filter(as_written(lambda new, _: new)).map(as_written(lambda _, pair: pair))


class IgnoreErrors(Record):
    kind = Kind.IGNORE_ERRORS
    ids = Ids.DROP
    traits = (Trait.KEEPS_VALUES,)
    order_needs_values = True
    classes = ("_IgnoreErrorsDataset",)
    method = "ignore_errors"
    left_out = {"log_warning": "the built Dataset does not keep it, and it changes only the log"}

    def rebuild(self, job: Job) -> Dataset:
        return job.input.ignore_errors()

    def added_to(self, dataset: Dataset, params: Args) -> Dataset:
        return dataset.ignore_errors()
