"""What a stage writes its code with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import Flow, argument_names, check_size
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.module import Line, Mapped, Module
from tfdata_playground.errors import PlaygroundError


class StageWriter:
    """One stage's view of the file: it reads `self.ds`, and each statement leaves its result there."""

    on_first_output = True
    write_body: Callable[[], "StageWriter"]
    """For a stage with a nested chain: writes that chain, and returns the writer of its end."""
    sole_call = ""
    """Its expression, while it has written just one statement."""
    listing: tuple[Line, str] | None = None
    """For a source of two statements: the one that lists its files, and the call that slices those lists."""
    mapped: Mapped | None = None
    _seed: int | None = None
    _reads_input = False

    def __init__(
        self,
        module: Module,
        node: str,
        variable: str,
        inputs: Sequence[tuple[str, Flow]],
        upstream: Mapping[str, list[Line]] | None = None,
    ) -> None:
        """`upstream` holds the statements of every node above. A nested chain has none."""
        self.module = module
        self.node = node
        self.inputs = inputs
        self.ds, self.flow = (Raw(inputs[0][0]), inputs[0][1]) if inputs else (Raw(variable), Flow())
        self.lines: list[Line] = []
        self.upstream = upstream or {}
        self._nested = upstream is None
        self._variable = Raw(variable)

    def line(self, text: str) -> None:
        self.lines.append(Line(text, self.node))
        self.sole_call, self.listing, self.mapped = "", None, None

    def setup(self, text: str) -> None:
        if self._nested:
            raise PlaygroundError("it cannot be inside a nested chain. Move it below.")
        self.lines.append(Line(text, self.node, setup=True))

    def block(self, *lines: str) -> None:
        """A top-level function."""
        self.module.functions.append([Line(text, self.node) for text in lines])

    def assign(self, expression: str, **changes: Any) -> None:
        """Set the Dataset. `changes` are the fields of the flow that differ after it."""
        if changes.get("layout", self.flow.layout) is not self.flow.layout:
            check_size(changes["layout"])
        self.line(f"{self._variable} = {expression}")
        self.sole_call = expression if len(self.lines) == 1 else ""
        self.ds, self.flow = self._variable, replace(self.flow, **changes)

    def slices(self, *lists: str, **changes: Any) -> None:
        """The Dataset of these variables' items. Without `tf.constant`, TensorFlow would look at each item."""

        def sliced(form: str) -> str:
            parts = tuple(Raw(form.format(name)) for name in lists)
            return call("tf.data.Dataset.from_tensor_slices", parts if len(parts) > 1 else parts[0])

        self.assign(sliced("tf.constant({})"), **changes)
        self.listing = (self.lines[0], sliced("{}")) if len(self.lines) == 2 else None

    def pair_with_seeds(self, seed: int) -> None:
        seeds = call("tf.data.Dataset.random", seed, rerandomize_each_iteration=True)
        self.line(f"seeds = {seeds}.batch(2)")
        self.assign(call("tf.data.Dataset.zip", self.ds, Raw("seeds")), remembers=True)
        self._seed = seed

    def call(self, method: str, *args: object, **kwargs: object) -> None:
        self.assign(call(f"{self.ds}.{method}", *args, **kwargs))

    def function(self, name: str) -> Function:
        return Function(self.module, self.node, name, self.flow)

    def define(self, function: Function) -> Raw:
        name = self.module.fresh(function.name)
        if function.local:
            for text in ["", *function.render(name), ""]:
                self.setup(text)
        else:
            self.block(*function.render(name))
        return Raw(name)

    def define_chain(self, wanted: str, inner: "StageWriter") -> Raw:
        """A function from this stage's element to the Dataset that `inner` has written."""
        name = self.module.fresh(wanted)
        header = Line(f"def {name}({', '.join(argument_names(self.flow.layout))}):", self.node)
        body = [
            Line(f"    {line.text}", line.node)
            for line in [*inner.lines, Line(f"return {inner.ds}", self.node)]
        ]
        self.module.functions.append([header, *body])
        return Raw(name)

    def map(self, function: Function, **kwargs: object) -> None:
        name = self.define(function)
        needs = tuple(self.lines) if self._seed is None else ()
        self.assign(call(f"{self.ds}.map", name, **kwargs), layout=function.layout, **function.facts)
        if all(line.setup for line in needs) and not self._reads_input:
            self.mapped = Mapped(name, needs, self._seed)

    def first_pass(self) -> Raw:
        """The input, for reading while the pipeline is built, in a way that leaves its first epoch unused."""
        self._reads_input = True
        if not self.flow.remembers:
            return self.ds
        name = self.module.fresh("rebuilt")
        self.setup(f"def {name}():  # reading {self.ds} itself would use up its first epoch")
        for line in (line for lines in self.upstream.values() for line in lines if not line.setup):
            self.setup(f"    {line.text}")
        self.setup(f"    return {self.ds}")
        return Raw(f"{name}()")

    def in_model(self, layer: str, training: bool) -> None:
        """Leave the elements as they are, and put a layer at the start of the model."""
        self.setup("# make_model_augmentation holds a layer that belongs here.")
        self.module.model_layers.append(Line(f"({layer}, {training}),", self.node))
        if self.ds != self._variable:
            self.assign(self.ds)
