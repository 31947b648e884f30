"""Every use of TensorFlow's private names. `tests/engine/test_identity.py` holds them to account."""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any
from unittest.mock import patch

import numpy as np
import tensorflow as tf
from tensorflow.core.framework import dataset_metadata_pb2
from tensorflow.python.data.experimental.ops import prefetching_ops
from tensorflow.python.data.ops import dataset_ops
from tensorflow.python.data.util import structure

Dataset = Any
_TF_DATA = os.path.dirname(os.path.dirname(dataset_ops.__file__)) + os.sep
_ORIGIN = "_playground_origin"
_tags = itertools.count()


@dataclass(frozen=True)
class Origin:
    """Where a Dataset was made."""

    tag: str
    """Its name in a profiler trace."""
    call: int
    """Datasets that one public call makes, such as the two in `list_files`, share this."""
    method: str
    line: int | None


class Traced:
    """A function as tf.data traced it. Calling the Python function again would rebind its closure."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper

    def __call__(self, element: Any) -> Any:
        outputs = self._wrapper.function(*to_tensors(self._wrapper._input_structure, element))
        return from_tensors(self._wrapper.output_structure, outputs)

    def _op_types(self) -> set[str]:
        graph = self._wrapper.function.graph.as_graph_def()
        nested = (node for function in graph.library.function for node in function.node_def)
        return {node.op for node in itertools.chain(graph.node, nested)}

    @property
    def runs_generator(self) -> bool:
        return "GeneratorDataset" in self._op_types()

    @property
    def stateful(self) -> bool:
        return bool(self._wrapper.function.graph.as_graph_def().library.function) or any(
            op._is_stateful for op in self._wrapper.function.graph.get_operations()
        )

    def passed_input(self, output: int) -> int | None:
        """The number of the input tensor that an output is an unchanged copy of."""
        graph = self._wrapper.function.graph
        tensor = graph.outputs[output]
        while tensor.op.type == "Identity":
            tensor = tensor.op.inputs[0]
        arguments = graph.inputs[: len(graph.inputs) - len(graph.captures)]
        return next((number for number, argument in enumerate(arguments) if argument is tensor), None)


@dataclass(eq=False)
class Op:
    """One node of a built Dataset, with its arguments as plain values."""

    dataset: Dataset
    kind: str
    inputs: list["Op"]
    args: dict[str, Any] = field(default_factory=dict)
    function: Traced | None = None

    @property
    def origin(self) -> Origin | None:
        return vars(self.dataset).get(_ORIGIN)

    def call(self, element: Any) -> Any:
        assert self.function is not None
        return self.function(element)


# Class name: kind, and the attributes to read (without their underscore).
_KINDS: dict[str, tuple[str, tuple[str, ...]]] = {
    "_MapDataset": ("map", ()),
    "_ParallelMapDataset": ("map", ("num_parallel_calls", "deterministic")),
    "_FilterDataset": ("filter", ()),
    "_TakeWhileDataset": ("take_while", ()),
    "_FlatMapDataset": ("flat_map", ()),
    "_InterleaveDataset": ("interleave", ("cycle_length", "block_length")),
    "_ParallelInterleaveDataset": ("interleave", ("cycle_length", "block_length", "num_parallel_calls")),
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
    "_RestructuredDataset": ("same", ()),
    "_CopyToDeviceDataset": ("same", ()),
}
# Classes that only stand for another Dataset, and the attribute that holds it.
_WRAPPED = ("_impl", "_mapped_dataset", "_dataset")


def describe(dataset: Dataset) -> list[Op]:
    """Every node that `dataset` is made of, each after its inputs. An unknown node is "opaque"."""
    ops: dict[int, Op] = {}

    def visit(node: Dataset) -> Op:
        if id(node) not in ops:
            ops[id(node)] = _describe_one(node, visit)
        return ops[id(node)]

    visit(dataset)
    return list(ops.values())


def _describe_one(dataset: Dataset, visit: Callable[[Dataset], Op]) -> Op:
    name, attributes = type(dataset).__name__, vars(dataset)
    if name not in _KINDS:
        for inner in (attributes.get(attribute) for attribute in _WRAPPED):
            if isinstance(inner, tf.data.Dataset) and inner._variant_tensor is dataset._variant_tensor:
                return Op(dataset, "same", [visit(inner)])
        inputs = list(map(visit, dataset._inputs()))
        if name == "_GroupByWindowDataset":
            functions = {
                part: Traced(attributes[f"_{part}_func"]) for part in ("key", "reduce", "window_size")
            }
            return Op(dataset, "group_by_window", inputs, functions)
        return Op(dataset, "opaque" if inputs else "source", inputs)
    kind, names = _KINDS[name]
    args = {name: attributes[f"_{name}"] for name in names}
    args |= {name: _plain(value) for name, value in args.items() if not name.startswith("padd")}
    if "deterministic" in args:
        args["deterministic"] = {"true": True, "false": False}.get(args["deterministic"])
    function = attributes.get("_map_func") or attributes.get("_predicate")
    return Op(dataset, kind, list(map(visit, dataset._inputs())), args, function and Traced(function))


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if tf.is_tensor(value) else value


@contextlib.contextmanager
def recording(filename: str) -> Iterator[list[tuple[Origin, Dataset]]]:
    """Note the call and the line in `filename` behind each Dataset made, and name it for the profiler."""
    made: list[tuple[Origin, Dataset]] = []
    calls: dict[FrameType, int] = {}

    def origin(dataset: Dataset) -> Origin:
        if _ORIGIN not in vars(dataset):
            frames = list(_stack())
            outermost = max(
                n for n, frame in enumerate(frames) if frame.f_code.co_filename.startswith(_TF_DATA)
            )
            entry = frames[outermost]
            method = entry.f_code.co_name
            if method == "__init__":
                method = type(entry.f_locals["self"]).__name__.removesuffix("V2")
            line = next((f.f_lineno for f in frames[outermost:] if f.f_code.co_filename == filename), None)
            vars(dataset)[_ORIGIN] = Origin(
                f"n{next(_tags)}", calls.setdefault(entry, len(calls)), method, line
            )
        found: Origin = vars(dataset)[_ORIGIN]
        return found

    def initialize(dataset: Dataset, variant: Any) -> None:
        original(dataset, variant)
        made.append((origin(dataset), dataset))

    def metadata(dataset: Dataset) -> Any:
        return dataset_metadata_pb2.Metadata(name=origin(dataset).tag.encode())

    original = dataset_ops.DatasetV2.__init__
    with (
        patch.object(dataset_ops.DatasetV2, "__init__", initialize),
        patch.object(dataset_ops.DatasetV2, "_metadata", property(metadata)),
    ):
        yield made


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def without_device_placement() -> contextlib.AbstractContextManager[Any]:
    """While this holds, `prefetch_to_device` is a plain prefetch."""
    return patch.object(prefetching_ops, "_CopyToDeviceDataset", lambda dataset, **_: dataset)


def copy_of_options(dataset: Dataset) -> Any:
    """A Dataset's options, in a form that can be changed."""
    options = tf.data.Options()
    options._from_proto(dataset.options()._to_proto())
    return options


def to_tensors(spec: Any, element: Any) -> list[Any]:
    return list(structure.to_tensor_list(spec, element))


def from_tensors(spec: Any, tensors: Sequence[Any]) -> Any:
    return structure.from_compatible_tensor_list(spec, list(tensors))


def tensor_specs(spec: Any) -> list[Any]:
    """The specs of the plain tensors that carry an element."""
    return list(structure.get_flat_tensor_specs(spec))


def raw_dataset(op: Callable[..., Any], spec: Any, **arguments: Any) -> Dataset:
    """Call one of `tf.raw_ops`, for what the public methods cannot say."""
    specs = tensor_specs(spec)
    variant = op(output_types=[s.dtype for s in specs], output_shapes=[s.shape for s in specs], **arguments)
    return tf.data.experimental.from_variant(variant, spec)
