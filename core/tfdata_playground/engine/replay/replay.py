"""Building a pipeline again, with an id beside every element.

A replay is fresh: its shuffles are at epoch 1 and its caches are empty. Its elements are `(ids, element)`,
where `ids` has one tensor for each source that was zipped in. Ids attach at the source, before any shuffle,
and pass around the user's functions. Each `_kind` method below says how they pass through that op.
"""

import contextlib
import glob
import os
import shutil
import tempfile
import zlib
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.ops import Op, main_input, upstream
from tfdata_playground.engine.internals import (
    bookkeeping,
    copy_of_options,
    inline_map,
    naming,
    raw_dataset,
    reusable,
)
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unsettled
from tfdata_playground.results.ids import RECORD_BITS, RECORD_MASK, SOURCE_SHIFT

Hook = Callable[[Op, Dataset], Dataset]
as_written = tf.autograph.experimental.do_not_convert
to_variant = tf.data.experimental.to_variant


def with_spec(dataset: Dataset, spec: Any) -> Dataset:
    """The same tensors, nested another way. This costs nothing when it runs."""
    return tf.data.experimental.from_variant(to_variant(dataset), spec)


def numbered(dataset: Dataset) -> Dataset:
    """`enumerate`, built in a third of the time."""
    return tf.data.Dataset.zip(_count_from(0, 1), dataset)


@cache
def _count_from(start: int, step: int) -> Dataset:
    return tf.data.Dataset.range(start, start + (1 << SOURCE_SHIFT) - 1, step)


class Replay:
    def __init__(
        self,
        chain: Chain,
        scratch: str,
        salt: int | None,
        *,
        after: Hook | None = None,
        ids: bool = True,
        serial: bool = False,
        changes: Mapping[Op, Mapping[str, Any]] = {},
    ) -> None:
        """`after` may change each op's output. `salt` stands in for missing seeds, so that replays agree.

        `serial` leaves out all background work: one element is then under way at a time.
        `changes` replaces arguments of ops.
        """
        self._chain, self._scratch, self._salt = chain, scratch, salt
        self._after, self._ids, self._serial = after, ids, serial
        self._changes = changes
        self._built: dict[Op, Dataset] = {}

    def build(self, op: Op) -> Dataset:
        """An op that two others read is built once, as it was: sharing a shuffle changes results."""
        if op not in self._built:
            inputs = [] if op.kind == "opaque" else list(map(self.build, op.inputs))
            with contextlib.nullcontext() if self._ids else naming(op.origin):
                dataset = self.apply(op, *inputs)
            self._built[op] = self._after(op, dataset) if self._after else dataset
        return self._built[op]

    def apply(self, op: Op, *inputs: Dataset) -> Dataset:
        return getattr(self, f"_{op.kind}")(op, *inputs, **{**op.args, **self._changes.get(op, {})})

    def _source(self, op: Op, part: Dataset = None, stride: int = 1) -> Dataset:
        """`part` stands in for it, and holds every `stride`-th element."""
        dataset = op.dataset if part is None else part
        files = [other.args["filename"] for other in upstream(op) if other.kind == "cache"]
        if any(file and not cache_written(file) for file in files):
            raise Unsettled(f"{op.name} can only be read as it was built, which would write a file cache.")
        if not self._ids or op.kind == "counter":
            return with_spec(dataset, ((), dataset.element_spec))
        return tf.data.Dataset.zip(((self._source_ids(op, stride),), dataset))

    def _source_ids(self, op: Op, stride: int) -> Dataset:
        sources = [other for other in self._chain.ops if other.kind in ("source", "opaque")]
        return _count_from((sources.index(op) % 128) << SOURCE_SHIFT, stride << RECORD_BITS)

    _opaque = _counter = _source

    def _seeds(self, op: Op, seed: int, seed2: int) -> dict[str, Any]:
        if seed == seed2 == 0 and self._salt is not None:
            # By stage, so that a changed copy of the pipeline draws the same.
            alike = [other for other in self._chain.ops if other.key == op.key]
            seed, seed2 = self._salt, zlib.crc32(f"{op.key} {alike.index(op)}".encode()) + 1
        return {"seed": seed, "seed2": seed2, "seed_generator": tf.raw_ops.DummySeedGenerator()}

    def _random(self, op: Op, seed: int, seed2: int, rerandomize: bool | None) -> Dataset:
        spec, seeds = ((), op.dataset.element_spec), self._seeds(op, seed, seed2)
        return raw_dataset(
            tf.raw_ops.RandomDatasetV2, spec, rerandomize_each_iteration=bool(rerandomize), **seeds
        )

    def _shuffle(
        self,
        op: Op,
        ds: Dataset,
        buffer_size: int,
        seed: int,
        seed2: int,
        reshuffle_each_iteration: bool,
    ) -> Dataset:
        return raw_dataset(
            tf.raw_ops.ShuffleDatasetV3,
            ds.element_spec,
            input_dataset=to_variant(ds),
            buffer_size=buffer_size,
            reshuffle_each_iteration=reshuffle_each_iteration,
            **self._seeds(op, seed, seed2),
        )

    def _is_light(self, op: Op) -> bool:
        """Setting up a small function takes longer than a preview's calls of it. A timed replay has no ids."""
        return self._ids and op.traced.is_plain

    def _map(self, op: Op, ds: Dataset, function: Any = None, **parallel: Any) -> Dataset:
        inline, function = function is None and not op.traced.branches, function or op.traced
        if function is op.traced and self._is_light(op):
            wrapped = bookkeeping(lambda ids, x: (ids, function.inlined(x)), function)
        else:
            wrapped = reusable(lambda ids, x: (ids, function(x)), "map", function)
        parallel = {} if self._serial else parallel
        if self._ids and not parallel and inline:
            return inline_map(ds, wrapped)
        return ds.map(wrapped, **parallel)

    def _filter(self, op: Op, ds: Dataset) -> Dataset:
        function = op.traced
        if self._is_light(op):
            return getattr(ds, op.kind)(bookkeeping(lambda _, x: function.inlined(x), function))
        return getattr(ds, op.kind)(reusable(lambda _, x: function(x), "filter", function))

    _take_while = _filter

    def _scan(self, op: Op, ds: Dataset, initial_state: Any) -> Dataset:
        def step(state: Any, element: Any) -> Any:
            state, x = op.traced((state, element[1]))
            return state, (element[0], x)

        return ds.scan(initial_state, as_written(step))

    def _flat_map(self, op: Op, ds: Dataset, most: int | None = None, **args: Any) -> Dataset:
        """`most` limits the records read for each element."""
        function = op.traced

        def records(ids: tuple[Any, ...], x: Any) -> Dataset:
            inner = function(x) if most is None else function(x).take(most)
            if not ids:
                return with_spec(inner, ((), inner.element_spec))
            return tf.data.Dataset.zip((tuple(map(_record_ids, ids)), inner))

        if self._serial:
            args = {name: value for name, value in args.items() if name.endswith("_length")}
        return getattr(ds, op.kind)(reusable(records, "records", function, most), **args)

    _interleave = _flat_map

    def _unbatch(self, op: Op, ds: Dataset) -> Dataset:
        return self._with_id_for_each_row(op, ds).unbatch()

    def _rebatch(self, op: Op, ds: Dataset, batch_sizes: Any, drop_remainder: bool) -> Dataset:
        return self._with_id_for_each_row(op, ds).rebatch(batch_sizes, drop_remainder)

    def _with_id_for_each_row(self, op: Op, ds: Dataset) -> Dataset:
        def spread(ids: tuple[Any, ...], x: Any) -> Any:
            rows = tf.cast(tf.shape(tf.nest.flatten(x)[0])[0], tf.int64)
            if not batched:
                return tuple(i + _record_step(i) * tf.range(1, rows + 1) for i in ids), x
            # A map may have changed the number of rows, as cutting each image into tiles does.
            return tuple(tf.gather(i, tf.range(rows) * tf.shape(i, tf.int64)[0] // rows) for i in ids), x

        batched = op.inputs[0].batch_dims > 0
        return ds.map(reusable(spread, "spread", batched)) if ds.element_spec[0] else ds

    def _padded_batch(
        self,
        op: Op,
        ds: Dataset,
        batch_size: int,
        drop_remainder: bool,
        padded_shapes: Any,
        padding_values: Any,
    ) -> Dataset:
        ids = ds.element_spec[0]
        shapes = (tuple(spec.shape for spec in ids), padded_shapes)
        values = (tuple(tf.zeros([], spec.dtype) for spec in ids), padding_values)
        return ds.padded_batch(batch_size, shapes, values, drop_remainder)

    def _window(self, op: Op, ds: Dataset, **args: Any) -> Dataset:
        def first_ids(ids: tuple[Any, ...], windows: Any) -> Any:
            return tuple(window.take(1).get_single_element() for window in ids), windows

        return ds.window(**args).map(as_written(first_ids))

    def _group_by_window(self, op: Op, ds: Dataset, key: Any, reduce: Any, window_size: Any) -> Dataset:
        """Only as `bucket_by_sequence_length` uses it. What other functions make of a group is not known."""

        def bucket(group: Any, window: Dataset) -> Dataset:
            batches = reduce((group, window.map(as_written(lambda _, x: x))))
            if not ds.element_spec[0]:
                return with_spec(batches, ((), batches.element_spec))
            return tf.data.Dataset.zip(
                window.map(as_written(lambda ids, _: ids)).batch(window_size(group)), batches
            )

        key_of = as_written(lambda _, x: key(x))
        return ds.group_by_window(
            key_of, as_written(bucket), window_size_func=as_written(lambda k: window_size(k))
        )

    def _unique(self, op: Op, ds: Dataset) -> Dataset:
        def mark(seen: Any, element: Any) -> Any:
            new = tf.reduce_all(seen != element[1])
            return tf.concat([seen, tf.boolean_mask([element[1]], [new])], 0), (new, element)

        marked = ds.scan(tf.zeros([0], ds.element_spec[1].dtype), as_written(mark))
        return marked.filter(as_written(lambda new, _: new)).map(as_written(lambda _, element: element))

    def _zip(self, op: Op, *inputs: Dataset) -> Dataset:
        main = op.inputs.index(main_input(op) or op.inputs[0])
        zipped = tf.data.Dataset.zip(inputs)
        spec = op.dataset.element_spec
        if main == 0 and not any(ds.element_spec[0] for ds in inputs[1:]):
            return with_spec(zipped, (inputs[0].element_spec[0], spec))

        def regroup(*pairs: Any) -> Any:
            ordered = [pairs[main], *pairs[:main], *pairs[main + 1 :]]
            values = tf.nest.flatten([x for _, x in pairs])
            return tuple(i for pair in ordered for i in pair[0]), tf.nest.pack_sequence_as(spec, values)

        return zipped.map(as_written(regroup))

    def _concatenate(self, op: Op, *inputs: Dataset) -> Dataset:
        return reduce(tf.data.Dataset.concatenate, _with_equal_ids(inputs))

    def _choose(self, op: Op, selector: Dataset, *inputs: Dataset, stop_on_empty_dataset: bool) -> Dataset:
        choices = selector.map(as_written(lambda _, choice: choice))
        return tf.data.Dataset.choose_from_datasets(_with_equal_ids(inputs), choices, stop_on_empty_dataset)

    def _cache(self, op: Op, ds: Dataset, filename: bytes | str) -> Dataset:
        """A file cache is never written. With ids it is kept in memory; without, it is worked on as a copy."""
        prefix = os.fsdecode(filename)
        if not prefix or self._ids:
            return ds.cache()
        folder = tempfile.mkdtemp(dir=self._scratch)
        files = [f"{prefix}.index", *glob.glob(f"{glob.escape(prefix)}.data-*")]
        for file in files if cache_written(filename) else ():
            try:  # a finished cache is only read, so a link will do
                os.symlink(os.path.abspath(file), os.path.join(folder, os.path.basename(file)))
            except OSError:
                shutil.copy(file, folder)
        return ds.cache(os.path.join(folder, os.path.basename(prefix)))

    def _prefetch(self, op: Op, ds: Dataset, buffer_size: int) -> Dataset:
        return ds if self._serial else ds.prefetch(buffer_size)

    def _options(self, op: Op, ds: Dataset) -> Dataset:
        return ds  # `finish` applies them all

    def _same(self, op: Op, ds: Dataset) -> Dataset:
        return with_spec(ds, (ds.element_spec[0], op.dataset.element_spec))

    def _unchanged(self, op: Op, ds: Dataset, **args: Any) -> Dataset:
        return getattr(ds, op.kind)(**args)

    def _repeat(self, op: Op, ds: Dataset, count: int) -> Dataset:
        return ds.repeat(count)

    _batch = _take = _skip = _shard = _ignore_errors = _unchanged

    def finish(self, dataset: Dataset, end: Op | None = None) -> Dataset:
        """Apply the pipeline's own options. They matter: fusing shuffle with repeat changes epoch 2."""
        options = copy_of_options((end or self._chain.end).dataset)
        if self._ids:  # nothing may run ahead of the probe, or spread its bookkeeping over threads
            options.experimental_optimization.inject_prefetch = False
            options.experimental_optimization.map_parallelization = False
            options.experimental_optimization.map_and_batch_fusion = False
        return dataset.with_options(options)


def cache_written(filename: bytes | str) -> bool:
    return bool(filename) and os.path.exists(f"{os.fsdecode(filename)}.index")


def _record_step(parent: Any) -> Any:
    """1 if `parent` can be subdivided. The pieces of a record all keep that record's id."""
    return tf.cast(tf.bitwise.bitwise_and(parent, RECORD_MASK) == 0, tf.int64)


def _record_ids(parent: Any) -> Dataset:
    first = tf.reshape(parent, [-1])[0]
    numbered = tf.data.Dataset.range(first + 1, first + 1 + _record_step(first) * RECORD_MASK)
    return numbered.concatenate(tf.data.Dataset.from_tensors(first).repeat())


def _with_equal_ids(inputs: tuple[Dataset, ...]) -> list[Dataset]:
    width = min(len(ds.element_spec[0]) for ds in inputs)
    trim = as_written(lambda ids, x: (ids[:width], x))
    return [ds if len(ds.element_spec[0]) == width else ds.map(trim) for ds in inputs]
