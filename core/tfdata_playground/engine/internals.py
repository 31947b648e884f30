"""Every use of TensorFlow's private names. `tests/engine/test_identity.py` holds them to account."""

import contextlib
import inspect
import itertools
import os
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any
from unittest.mock import patch

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.framework import dataset_metadata_pb2
from tensorflow.python import pywrap_tfe
from tensorflow.python.data.experimental.ops import prefetching_ops
from tensorflow.python.data.ops import dataset_ops, map_op, structured_function
from tensorflow.python.data.util import structure
from tensorflow.python.eager import context

Dataset = Any
_TF_DATA = os.path.dirname(os.path.dirname(dataset_ops.__file__)) + os.sep
_ORIGIN = "_playground_origin"
_TRACE_KEY = "_playground_trace_key"
_Wrapper = structured_function.StructuredFunctionWrapper
_traces: dict[Hashable, Any] = {}
_ATTRIBUTES = "_playground_attributes"
KEPT_TRACES = 500
UNOPTIMIZED = {"experimental_ints_on_device": True}
"""tf.data runs a function with this attribute on one device, without the 5 ms graph optimizer first."""


@dataclass(frozen=True)
class Origin:
    """Where a Dataset was made."""

    tag: str
    """Its name in a profiler trace."""
    call: int
    """Datasets that one public call makes, such as the two in `list_files`, share this."""
    method: str
    line: int | None


@dataclass(frozen=True)
class Traced:
    """A function as tf.data traced it. Calling the Python function again would rebind its closure."""

    _wrapper: Any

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
    def changes_variables(self) -> bool:
        holds_state = any(tensor.dtype == tf.resource for tensor in self._wrapper.function.captured_inputs)
        return holds_state and any(name.startswith(("Assign", "RngReadAndSkip")) for name in self._op_types())

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """That of the Keras layer which the Python function is, or uses."""
        function = inspect.unwrap(self._wrapper._func)
        candidates = [function]
        if inspect.isfunction(function) and self._wrapper.function.captured_inputs:
            names = inspect.getclosurevars(function)
            candidates += [*names.nonlocals.values(), *names.globals.values()]
        layer = next(
            (
                item
                for item in candidates
                if isinstance(item, keras.Layer) and hasattr(item, "get_vocabulary")
            ),
            None,
        )
        return tuple(map(str, layer.get_vocabulary())) if layer else ()

    @property
    def stateful(self) -> bool:
        return any(op._is_stateful for op in self._wrapper.function.graph.get_operations())

    @property
    def branches(self) -> bool:
        """Whether it has control flow, or calls a function that may have."""
        operations = self._wrapper.function.graph.get_operations()
        return any(op.type.endswith(("If", "While", "Case", "PartitionedCall")) for op in operations)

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

    @property
    def traced(self) -> Traced:
        assert self.function is not None
        return self.function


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
    inputs = list(map(visit, dataset._inputs()))
    for op in inputs if kind == "zip" else ():
        if op.kind == "source" and op.origin and op.origin.method == "enumerate":
            op.kind = "counter"  # the numbers that `enumerate` adds
    function = attributes.get("_map_func") or attributes.get("_predicate")
    return Op(dataset, kind, inputs, args, function and Traced(function))


def _plain(value: Any) -> Any:
    return np.asarray(value).tolist() if tf.is_tensor(value) else value


@contextlib.contextmanager
def recording(filename: str) -> Iterator[list[tuple[Origin, Dataset]]]:
    """Note the call and the line in `filename` behind each Dataset made, and name it for the profiler."""
    made: list[tuple[Origin, Dataset]] = []
    calls: dict[FrameType, int] = {}
    tags = itertools.count()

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
            noted = Origin(f"n{next(tags)}", calls.setdefault(entry, len(calls)), method, line)
            setattr(dataset, _ORIGIN, noted)
        found: Origin = vars(dataset)[_ORIGIN]
        return found

    def initialize(dataset: Dataset, variant: Any) -> None:
        original(dataset, variant)
        made.append((origin(dataset), dataset))

    original = dataset_ops.DatasetV2.__init__
    with (
        patch.object(dataset_ops.DatasetV2, "__init__", initialize),
        patch.object(
            dataset_ops.DatasetV2, "_metadata", property(lambda dataset: _metadata(origin(dataset)))
        ),
    ):
        yield made


def naming(origin: Origin | None) -> contextlib.AbstractContextManager[Any]:
    """While this holds, new Datasets have `origin`'s name in a profiler trace."""
    return patch.object(dataset_ops.DatasetV2, "_metadata", _metadata(origin))


def _metadata(origin: Origin | None) -> Any:
    return dataset_metadata_pb2.Metadata(name=origin.tag.encode() if origin else b"")


def _stack() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        yield frame
        frame = frame.f_back


def reusable(function: Callable[..., Any], *depends_on: Hashable) -> Callable[..., Any]:
    """Mark a function for tf.data whose trace depends only on its input's spec and on `depends_on`."""
    marked: Callable[..., Any] = tf.autograph.experimental.do_not_convert(function)
    setattr(marked, _TRACE_KEY, depends_on)
    return marked


def bookkeeping(function: Callable[..., Any], *depends_on: Hashable) -> Callable[..., Any]:
    """Mark a reusable function that calls nothing of the user's, and so needs no optimizing."""
    marked = reusable(function, function.__code__, *depends_on)
    setattr(marked, _ATTRIBUTES, UNOPTIMIZED)
    return marked


def reusing_traces() -> contextlib.AbstractContextManager[Any]:
    """While this holds, a `reusable` function is traced once. Tracing is most of the cost of an edit."""

    def wrapper(function: Any, name: str, dataset: Dataset = None, **rest: Any) -> Any:
        if dataset is None or not hasattr(function, _TRACE_KEY):
            return _Wrapper(function, name, dataset, **rest)
        rest["defun_kwargs"] = dict(getattr(function, _ATTRIBUTES, {}))
        key = (getattr(function, _TRACE_KEY), name, repr(dataset.element_spec))
        _traces[key] = found = _traces.pop(key, None) or _Wrapper(function, name, dataset, **rest)
        if len(_traces) > KEPT_TRACES:
            del _traces[next(iter(_traces))]
        return found

    return patch.object(structured_function, "StructuredFunctionWrapper", wrapper)


def without_device_placement() -> contextlib.AbstractContextManager[Any]:
    """While this holds, `prefetch_to_device` is a plain prefetch."""
    return patch.object(prefetching_ops, "_CopyToDeviceDataset", lambda dataset, **_: dataset)


def inline_map(dataset: Dataset, function: Callable[..., Any]) -> Dataset:
    """A map that runs on the reading thread, which saves more than most calls cost. It cannot branch."""
    return map_op._MapDataset(dataset, function, use_inter_op_parallelism=False)


def build_datasets_directly() -> None:
    """TensorFlow wraps each eager op in a new function, which triples the time to build a Dataset."""
    context.ensure_initialized()
    pywrap_tfe.TFE_ContextSetRunEagerOpAsFunction(context.context()._handle, False)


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
    if not isinstance(name := dataset_ops.DatasetV2._metadata, property):  # `naming` holds
        arguments["metadata"] = name.SerializeToString()
    variant = op(output_types=[s.dtype for s in specs], output_shapes=[s.shape for s in specs], **arguments)
    return tf.data.experimental.from_variant(variant, spec)
