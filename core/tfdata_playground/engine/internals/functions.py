"""Functions as tf.data traced them, and what their graphs tell."""

import contextlib
import hashlib
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from unittest.mock import patch

import tensorflow as tf
from tensorflow.python.data.ops import structured_function
from tensorflow.python.data.util import structure
from tensorflow.python.eager.polymorphic_function import polymorphic_function
from tensorflow.python.framework import graph_util_impl
from tensorflow.python.ops import resource_variable_ops, script_ops
from tensorflow.python.util import deprecation

from tfdata_playground.engine.internals.recording import made_in
from tfdata_playground.engine.plain.events import PYTHON_OPS
from tfdata_playground.engine.plain.failures import GENERATED_FILE
from tfdata_playground.engine.source.frames import is_users
from tfdata_playground.engine.source.origins import Dataset

RANDOM = re.compile(r"Random(?!Dataset)|Multinomial|TruncatedNormal|SampleDistorted|RngReadAndSkip")
DECODERS = ("DecodeImage", "DecodePng", "DecodeJpeg", "DecodeBmp", "DecodeWebP")
FETCHING = ("GatherV2", "GatherNd", "ResourceGather", "StridedSlice", "ReadFile", *PYTHON_OPS)
"""Ops that make data out of an index."""


@dataclass(frozen=True)
class Traced:
    """A function as tf.data traced it. Calling the Python function again would rebind its closure."""

    _wrapper: Any
    patched: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext
    """While this holds, the Python function has the code that was traced."""
    _pause: Callable[[], Any] | None = None
    _end: Dataset | None = None
    """A Dataset that it makes on the way, and returns in place of its own."""
    _outer_values: "_Values | None" = None
    """In place of what it takes from the function that it was traced in."""

    def __hash__(self) -> int:
        return id(self._wrapper)

    def __call__(self, element: Any) -> Any:
        if self._end is not None:
            (variant,) = self._imported([self._end._variant_tensor.name], self._inputs(element))
            return tf.data.experimental.from_variant(variant, self._end.element_spec)
        if self._outer_values:
            outputs = self._wrapper.function._call_flat(self._tensors(element), self._captured)
        else:
            outputs = self._wrapper.function(*self._tensors(element))
        return from_tensors(self._wrapper.output_structure, outputs)

    @property
    def python(self) -> Callable[..., Any]:
        function: Callable[..., Any] = self._wrapper._func
        return function

    @property
    def name(self) -> str:
        return str(getattr(self.python, "__name__", type(self.python).__name__)).strip("<>")

    @property
    def input_spec(self) -> Any:
        return self._wrapper._input_structure

    def idle(self) -> "Traced":
        """A function of the same input that only hands it on."""
        handing_on = tf.autograph.experimental.do_not_convert(lambda *parts: parts)
        return Traced(
            structured_function.StructuredFunctionWrapper(handing_on, "map", input_structure=self.input_spec)
        )

    def retraced(self, spec: Any = None) -> "Traced":
        """A new trace of the Python function, for elements of `spec`."""
        spec = self.input_spec if spec is None else spec
        with self.patched(), _tracing_tf_functions_anew():
            wrapper = structured_function.StructuredFunctionWrapper(self.python, "map", input_structure=spec)
        return Traced(wrapper, self.patched)

    def in_empty_dataset(self) -> Dataset:
        """A map over nothing that has this very function. A call of it would count as a state of its own."""
        variant = tf.raw_ops.MapDataset(
            input_dataset=tf.data.experimental.to_variant(tf.data.Dataset.range(0)),
            other_arguments=self._captured,
            f=self._wrapper.function,
            output_types=[tf.int64],
            output_shapes=[[]],
        )
        return tf.data.experimental.from_variant(variant, tf.TensorSpec([], tf.int64))

    @property
    def runs_generator(self) -> bool:
        return "GeneratorDataset" in self._op_types

    @property
    def runs_users_generator(self) -> bool:
        """A card's generator reads files or a list from their start, so it ends and can run again."""
        code = getattr(self.generator, "__code__", None)
        return self.runs_generator and (code is None or code.co_filename != GENERATED_FILE)

    @property
    def generator(self) -> Callable[..., Any] | None:
        """For the function inside `from_generator`: the one that it was given."""
        return next((source.generator for source in self.generators), None)

    @cached_property
    def generators(self) -> list["GeneratorSource"]:
        """Those of each `from_generator` in it, however deep."""
        nodes = self._nodes(self._definition.node) if self.runs_generator else ()
        tokens = [node.attr["token"].s.decode() for node in nodes if "token" in node.attr]
        states = (_generator_state(script_ops._py_funcs.get(token)) for token in tokens)
        return [GeneratorSource(state) for state in dict.fromkeys(states) if state]

    @property
    def dataset_ops(self) -> list[str]:
        """The types of the tf.data ops in it and in the functions that it calls."""
        return [node.op for node in self._nodes(self._definition.node) if "Dataset" in node.op]

    @property
    def makes_copies(self) -> bool:
        """Whether the Dataset that it returns is one element, repeated."""
        return sorted(self.dataset_ops) == ["RepeatDataset", "TensorDataset"]

    @property
    def batches_only_windows(self) -> bool:
        """Whether it cuts windows, and its only batches are those that make a tensor of each."""
        own = [node.op for node in self._definition.node]
        return "WindowDataset" in self._op_types and not any(
            "BatchDataset" in op or op == "ZipDataset" for op in own
        )

    @property
    def gives_up_order(self) -> bool:
        """Whether a Dataset that it makes has `deterministic=False`."""
        nodes = self._nodes(self._definition.node)
        return any(
            "deterministic" in node.attr and node.attr["deterministic"].s == b"false" for node in nodes
        )

    @property
    def captures_dataset(self) -> bool:
        return any(tensor.dtype == tf.variant for tensor in self._captured)

    @property
    def drops_dataset(self) -> bool:
        """Whether it makes a Dataset that nothing uses."""
        made = (op for op in self._graph.get_operations() if "Dataset" in op.type and op.outputs)
        return any(op.outputs[0].dtype == tf.variant and not op.outputs[0].consumers() for op in made)

    @property
    def draws_itself(self) -> bool:
        """Whether it draws outside the functions of the Datasets that it makes."""
        own = [node for node in self._definition.node if "Dataset" not in node.op]
        return any(RANDOM.search(node.op) for node in self._nodes(own))

    @property
    def returned(self) -> Dataset | None:
        """The Dataset that it returns, if it was traced while `recording` held."""
        variant = self._made(0)
        return next(
            (each for each in reversed(made_in(self._graph)) if each._variant_tensor is variant), None
        )

    def ending_at(self, dataset: Dataset) -> "Traced":
        """A copy that returns one of the Datasets above `returned`. It can be called only while tracing."""
        return replace(self, _end=dataset)

    @property
    def needs_outer_values(self) -> bool:
        """Whether it uses a tensor of the function that it was traced in, such as a file's label."""
        return any(map(tf.is_symbolic_tensor, self._captured))

    def with_outer_values(self, outer: "Traced", element: Any) -> "Traced":
        """A copy that can be called by itself, as it would be while `outer` works on this element."""
        names = [tensor.name for tensor in self._captured if tf.is_symbolic_tensor(tensor)]

        def compute() -> list[Any]:
            inputs = outer._inputs(element)
            return [inputs[name] if name in inputs else outer._imported([name], inputs)[0] for name in names]

        values = iter(tf.function(compute, autograph=False)())
        return replace(
            self,
            _outer_values=_Values([next(values) if tf.is_symbolic_tensor(t) else t for t in self._captured]),
        )

    @property
    def _captured(self) -> list[Any]:
        return (
            self._outer_values.tensors if self._outer_values else list(self._wrapper.function.captured_inputs)
        )

    @property
    def repeats_for_ever(self) -> bool:
        """Whether the Dataset that it returns does."""
        types = [op.type for op in self._graph.get_operations()]
        counts = (
            tf.get_static_value(op.inputs[1])
            for op in self._graph.get_operations()
            if op.type == "RepeatDataset"
        )
        return any(count == -1 for count in counts) and not {"TakeDataset", "ZipDataset"} & {*types}

    def uses(self, op_type: str) -> bool:
        return op_type in self._op_types

    @property
    def runs_python(self) -> bool:
        return not self._op_types.isdisjoint(PYTHON_OPS)

    @property
    def shuffles(self) -> bool:
        """Whether the Dataset that it returns does."""
        return any(name.startswith("Shuffle") for name in self._op_types)

    @property
    def draws(self) -> bool:
        return any(map(RANDOM.search, self._op_types))

    @property
    def draws_stateless(self) -> bool:
        """Its draws follow from its input and its constants alone."""
        return self.draws and not self.changes_variables and not any(map(_has_own_state, self._op_types))

    @cached_property
    def augments(self) -> bool:
        """Whether an output mixes the element's data with a random draw. Making data up is not that."""
        if not self.draws:
            return False
        flows = {
            t.name: {"index" if t.dtype.is_integer and t.shape.rank == 0 else "data"} for t in self._arguments
        }
        for op in self._graph.get_operations():
            flow = set().union(*(flows.get(tensor.name, ()) for tensor in op.inputs))
            if RANDOM.search(op.type) and op.type != "RandomShuffle":
                flow = {"random"}
            elif any(map(RANDOM.search, self._types_within(op.node_def))):
                flow.add("random")
            if op.type in FETCHING and "index" in flow:
                flow.add("data")
            flows = {tensor.name: flow for tensor in op.outputs} | flows
        return any({"data", "random"} <= flows[tensor.name] for tensor in self._graph.outputs)

    @property
    def changes_variables(self) -> bool:
        return bool(self._variables) and any(
            n.startswith(("Assign", "RngReadAndSkip")) for n in self._op_types
        )

    def state_keeper(self) -> Callable[[], None]:
        """A function that puts the variables which this one changes back as they are now."""
        variables = self._variables if self.changes_variables else []
        saved = [
            (handle, tf.raw_ops.ReadVariableOp(resource=handle, dtype=dtype)) for handle, dtype in variables
        ]

        def restore() -> None:
            for handle, value in saved:
                tf.raw_ops.AssignVariableOp(resource=handle, value=value)

        return restore

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """That of the Keras layer which the Python function is, or uses."""
        function = inspect.unwrap(self.python)
        candidates = [function]
        if inspect.isfunction(function) and self._wrapper.function.captured_inputs:
            names = inspect.getclosurevars(function)
            candidates += [*names.nonlocals.values(), *names.globals.values()]
        layers = (
            item
            for item in candidates
            if hasattr(item, "trainable_weights") and hasattr(item, "get_vocabulary")
        )
        return tuple(map(str, layer.get_vocabulary())) if (layer := next(layers, None)) else ()

    @property
    def stateful(self) -> bool:
        return any(op._is_stateful for op in self._graph.get_operations())

    @property
    def branches(self) -> bool:
        """Whether it has control flow, or calls a function that may have."""
        operations = self._graph.get_operations()
        return any(op.type.endswith(("If", "While", "Case", "PartitionedCall")) for op in operations)

    @property
    def can_run_inline(self) -> bool:
        """The executor for that hangs on control flow, and on a graph that spans devices, as with a GPU's variable."""
        elsewhere = any(
            not tf.is_symbolic_tensor(t) and not t.device.endswith("CPU:0") for t in self._captured
        )
        return not (self.branches or elsewhere)

    @cached_property
    def is_plain(self) -> bool:
        """Whether it gives the same when it is inlined and not optimized: no state, no calls, no floats to round."""
        types = [tensor.dtype for op in self._graph.get_operations() for tensor in op.outputs]
        simple = all(dtype.is_integer or dtype in (tf.bool, tf.string) for dtype in types)
        return simple and not (self.branches or self.stateful)

    @property
    def fingerprint(self) -> str:
        """Equal for two traces with the same ops and constants, whatever they are called."""
        hasher = hashlib.sha1(usedforsecurity=False)
        for node in self._nodes(self._definition.node):
            text = (
                node.op == "Const" and node.attr["dtype"].type == tf.string.as_datatype_enum
            )  # it may name a node
            value = node.attr["value"].SerializeToString() if node.op == "Const" and not text else b""
            hasher.update(node.op.encode() + value)
        return hasher.hexdigest()

    def compares_text_for(self, output: int) -> bool:
        """Whether an output is worked out from text that the element holds, such as a path."""
        pending, seen = [self._made(output)], set[str]()
        while pending:
            tensor = pending.pop()
            if tensor.name not in seen and not tensor.op.type.startswith(("ReadFile", "Parse", *PYTHON_OPS)):
                seen.add(tensor.name)
                pending += tensor.op.inputs
        return any(each.dtype == tf.string and each.name in seen for each in self._arguments)

    @property
    def used_inputs(self) -> set[int]:
        """The numbers of the input tensors that it does anything with."""
        return {number for number, argument in enumerate(self._arguments) if argument.consumers()}

    def passed_input(self, output: int) -> int | None:
        """The number of the input tensor that an output is an unchanged copy of."""
        tensor = self._made(output)
        return next((number for number, argument in enumerate(self._arguments) if argument is tensor), None)

    @property
    def decoded(self) -> list[str]:
        """The names of the tensors in which numbers come out of a file or its bytes."""
        return [
            tensor.name
            for op in self._graph.get_operations()
            if op.type in DECODERS or (op.type in PYTHON_OPS and any(t.dtype == tf.string for t in op.inputs))
            for tensor in op.outputs
            if tensor.dtype != tf.string
        ]

    def with_decoded(self, change: Callable[[Any], Any], element: Any) -> Any:
        """Inside another traced function: this one's output if each decoded tensor went through `change`."""
        inputs = self._inputs(element)
        decoded = self._imported(self.decoded, inputs)
        changed = dict(zip(self.decoded, map(change, decoded), strict=True))
        return self._outputs(inputs | changed)

    def with_pauses(self, pause: Callable[[], Any]) -> "Traced":
        """A copy in which, once inlined, each op that reads a random state waits for its own `pause()`."""
        return replace(self, _pause=pause)

    def inlined(self, element: Any) -> Any:
        """Inside another traced function: this one's ops. A call would cost 4 ms each time that it is set up."""
        return self._outputs(self._inputs(element))

    def _outputs(self, inputs: Mapping[str, Any]) -> Any:
        outputs = self._imported([tensor.name for tensor in self._graph.outputs], inputs)
        specs = tensor_specs(self._wrapper.output_structure)
        outputs = [tf.ensure_shape(tensor, spec.shape) for tensor, spec in zip(outputs, specs, strict=True)]
        return from_tensors(self._wrapper.output_structure, outputs)

    def only(self, output: int, element: Any) -> Any:
        """Inside another traced function: one output, without the work for the others."""
        tensor, inputs = self._made(output), self._inputs(element)
        found = inputs[tensor.name] if tensor.name in inputs else self._imported([tensor.name], inputs)[0]
        return tf.ensure_shape(found, tensor.shape)

    def _made(self, output: int) -> Any:
        tensor = self._graph.outputs[output]
        while tensor.op.type == "Identity":
            tensor = tensor.op.inputs[0]
        return tensor

    def _inputs(self, element: Any) -> dict[str, Any]:
        given = [*self._tensors(element), *map(tf.identity, self._captured)]
        return {argument.name: tensor for argument, tensor in zip(self._graph.inputs, given, strict=True)}

    def _imported(self, wanted: list[str], inputs: Mapping[str, Any]) -> list[Any]:
        with deprecation.silence():
            part = graph_util_impl.extract_sub_graph(
                self._definition, [name.split(":")[0] for name in wanted]
            )
        read = {name if ":" in name else f"{name}:0" for node in part.node for name in node.input}
        given = {name: tensor for name, tensor in inputs.items() if name in read}
        if self._pause:
            for node in list(filter(self._reads_random_state, part.node)):
                stand_in = part.node.add(name=f"{node.name}/pause", op="NoOp")
                node.input.append(f"^{stand_in.name}")
                given[f"^{stand_in.name}"] = self._pause()
        return list(tf.graph_util.import_graph_def(part, given, wanted))

    def _reads_random_state(self, node: Any) -> bool:
        types = self._types_within(node)
        return any(map(_has_own_state, types)) or ("ReadVariableOp" in types and self.changes_variables)

    def _tensors(self, element: Any) -> list[Any]:
        return list(structure.to_tensor_list(self.input_spec, element))

    @property
    def _graph(self) -> Any:
        return self._wrapper.function.graph

    @property
    def _arguments(self) -> list[Any]:
        return list(self._graph.inputs[: len(self._graph.inputs) - len(self._graph.captures)])

    @property
    def _variables(self) -> list[tuple[Any, Any]]:
        handles = [t for t in self._captured if t.dtype == tf.resource and not tf.is_symbolic_tensor(t)]
        known = ((h, resource_variable_ops.get_eager_safe_handle_data(h)) for h in handles)
        return [
            (h, tf.as_dtype(data.shape_and_type[0].dtype))
            for h, data in known
            if data and data.shape_and_type
        ]

    @cached_property
    def _definition(self) -> Any:
        return self._graph.as_graph_def()

    @cached_property
    def _op_types(self) -> set[str]:
        operations = self._graph.get_operations()
        calls = self.branches or any("Dataset" in op.type for op in operations)
        return (
            {node.op for node in self._nodes(self._definition.node)}
            if calls
            else {op.type for op in operations}
        )

    def _types_within(self, node: Any) -> set[str]:
        return {inner.op for inner in self._nodes([node])}

    def _nodes(self, nodes: Sequence[Any]) -> Iterator[Any]:
        """These nodes, each followed by those of the functions that it calls."""
        for node in nodes:
            yield node
            for _, attribute in sorted(node.attr.items()):
                for name in filter(None, [attribute.func.name, *(f.name for f in attribute.list.func)]):
                    called = next(f for f in self._definition.library.function if f.signature.name == name)
                    yield from self._nodes(called.node_def)


@dataclass(frozen=True)
class GeneratorSource:
    _state: Any

    @property
    def generator(self) -> Callable[..., Any]:
        return self._state._generator  # type: ignore[no-any-return]

    def replace(self, generator: Callable[..., Any]) -> None:
        self._state._generator = generator


def _generator_state(function: Any) -> Any:
    """That which one of the Python functions of `from_generator` works on."""
    pending = [function]
    for item in itertools.islice(pending, 100):
        if type(item).__name__ == "_GeneratorState":
            return item
        cells = getattr(item, "__closure__", None) or ()
        pending += [cell.cell_contents for cell in cells if "empty" not in repr(cell)[-8:]]
        pending += [item.__self__] if inspect.ismethod(item) else []
    return None


@dataclass(frozen=True, eq=False)
class _Values:
    """Tensors cannot be compared as a `Traced` is."""

    tensors: list[Any]


def _has_own_state(op_type: str) -> bool:
    return bool(RANDOM.search(op_type)) and not op_type.startswith("Stateless")


def _tracing_tf_functions_anew() -> contextlib.AbstractContextManager[Any]:
    """A function of the user's under `@tf.function` would otherwise answer from its cache of traces."""
    original = polymorphic_function.Function.__call__

    def call(function: Any, *args: Any, **kwargs: Any) -> Any:
        code = getattr(function.python_function, "__code__", None)
        own = code is not None and is_users(code.co_filename)
        return original(tf.function(function.python_function) if own else function, *args, **kwargs)

    return patch.object(polymorphic_function.Function, "__call__", call)


def from_tensors(spec: Any, tensors: Sequence[Any]) -> Any:
    return structure.from_compatible_tensor_list(spec, list(tensors))


def tensor_specs(spec: Any) -> list[Any]:
    """The specs of the plain tensors that carry an element."""
    return list(structure.get_flat_tensor_specs(spec))
