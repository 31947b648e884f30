"""Reading a built Dataset's nodes and their arguments."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.ops import Op, is_constant
from tfdata_playground.engine.internals.functions import Traced
from tfdata_playground.engine.internals.recording import ORIGIN
from tfdata_playground.engine.source.origins import Dataset, Origin

# Class name: kind, and the attributes to read (without their underscore).
_KINDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "_MapDataset": ("map", ()),
    "_ParallelMapDataset": ("map", ("num_parallel_calls", "deterministic")),
    "_FilterDataset": ("filter", ()),
    "_TakeWhileDataset": ("take_while", ()),
    "_FlatMapDataset": ("flat_map", ()),
    "_InterleaveDataset": ("interleave", ("cycle_length", "block_length")),
    "_ParallelInterleaveDataset": (
        "interleave",
        ("cycle_length", "block_length", "num_parallel_calls", "deterministic"),
    ),
    "ParallelInterleaveDataset": ("interleave", ("cycle_length", "block_length")),
    "_ShuffleDataset": ("shuffle", ("buffer_size", "seed", "seed2", "reshuffle_each_iteration")),
    "_RandomDataset": ("random", ("seed", "seed2", "rerandomize")),
    "_BatchDataset": ("batch", ("batch_size", "drop_remainder")),
    "_ParallelBatchDataset": ("batch", ("batch_size", "drop_remainder")),
    "_PaddedBatchDataset": (
        "padded_batch",
        ("batch_size", "drop_remainder", "padded_shapes", "padding_values"),
    ),
    "_RebatchDataset": ("rebatch", ("batch_sizes", "drop_remainder")),
    "_UnbatchDataset": ("unbatch", ()),
    "_WindowDataset": ("window", ("size", "shift", "stride", "drop_remainder")),
    "_RepeatDataset": ("repeat", ("count",)),
    "_TakeDataset": ("take", ("count",)),
    "_SkipDataset": ("skip", ("count",)),
    "_ShardDataset": ("shard", ("num_shards", "index")),
    "_UniqueDataset": ("unique", ()),
    "_IgnoreErrorsDataset": ("ignore_errors", ()),
    "CacheDataset": ("cache", ("filename",)),
    "_PrefetchDataset": ("prefetch", ("buffer_size",)),
    "_OptionsDataset": ("options", ()),
    "_ZipDataset": ("zip", ()),
    "_ConcatenateDataset": ("concatenate", ()),
    "_DirectedInterleaveDataset": ("choose", ("stop_on_empty_dataset",)),
    "_ScanDataset": ("scan", ("initial_state",)),
    "_AssertCardinalityDataset": ("same", ()),
    "_SnapshotDataset": ("same", ()),  # a replay must not write one
    "_RestructuredDataset": ("same", ()),
    "_CopyToDeviceDataset": ("same", ()),
}
# Classes that only stand for another Dataset, and the attribute that holds it.
_WRAPPED = ("_impl", "_mapped_dataset", "_dataset")
_KEPT_AS_TENSORS = ("padded_shapes", "padding_values", "initial_state")
_FUNCTIONS = ("_map_func", "_predicate", "_scan_func")


class Describer:
    """Gives the op for a Dataset. A node that two Datasets share is one op; an unknown node is "opaque"."""

    def __init__(self, identify: Callable[[Origin], tuple[str, str]], known: Sequence[Op] = ()) -> None:
        """`identify` gives a stage's key and name."""
        self._identify = identify
        self._ops = {id(op.dataset): op for op in known}

    def __call__(self, dataset: Dataset) -> Op:
        if id(dataset) not in self._ops:
            op = self._describe(dataset)
            op.origin = vars(dataset).get(ORIGIN)
            op.key, op.name = self._identify(op.origin or Origin("", -len(self._ops) - 1, op.kind, None))
            self._ops[id(dataset)] = op
        return self._ops[id(dataset)]

    def _describe(self, dataset: Dataset) -> Op:
        name, attributes = type(dataset).__name__, vars(dataset)
        for inner in () if name in _KINDS else (attributes.get(attribute) for attribute in _WRAPPED):
            if isinstance(inner, tf.data.Dataset) and inner._variant_tensor is dataset._variant_tensor:
                return Op(dataset, "same", [self(inner)])
        inputs = list(map(self, dataset._inputs()))
        if name == "_GroupByWindowDataset" and "bucket_by_sequence" in repr(
            Traced(dataset._reduce_func).python
        ):
            functions = {
                part: Traced(attributes[f"_{part}_func"]) for part in ("key", "reduce", "window_size")
            }
            return Op(dataset, "group_by_window", inputs, functions)
        if name not in _KINDS:
            return Op(dataset, "opaque" if inputs else "source", inputs)
        kind, names = _KINDS[name]
        args = {
            name: attributes.get(f"_{name}") if name == "deterministic" else attributes[f"_{name}"]
            for name in names
        }
        args |= {name: _plain(value) for name, value in args.items() if name not in _KEPT_AS_TENSORS}
        if "deterministic" in args:
            args["deterministic"] = {"true": True, "false": False}.get(str(args["deterministic"]))
        if "reshuffle_each_iteration" in args:
            args["reshuffle_each_iteration"] = args["reshuffle_each_iteration"] is not False
        if kind == "scan" and is_constant(inputs[0]):  # `Dataset.counter`
            return Op(dataset, "source", [])
        for op in inputs if kind == "zip" else ():
            _mark_counter(op)
        function = next(filter(None, map(attributes.get, _FUNCTIONS)), None)
        return Op(dataset, kind, inputs, args, function and Traced(function))


def unread(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Those that none of the others reads, however indirectly."""
    read, pending = set[int](), [source for dataset in datasets for source in dataset._inputs()]
    while pending:
        if id(source := pending.pop()) not in read:
            read.add(id(source))
            pending += source._inputs()
    return [dataset for dataset in datasets if id(dataset) not in read]


def _mark_counter(op: Op) -> None:
    """Endless whole numbers that are zipped in, as `enumerate`'s are, number the data and are not part of it."""
    source = op.inputs[0] if op.kind == "batch" else op
    spec = source.dataset.element_spec
    whole = isinstance(spec, tf.TensorSpec) and spec.dtype.is_integer and spec.shape.rank == 0
    if source.kind == "source" and whole and (source.cardinality == -1 or source.cardinality > 2**62):
        source.kind = "counter"


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if tf.is_tensor(value) else value
