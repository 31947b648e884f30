"""What a stage writes its code with."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tfdata_playground.access import Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline.layout import Flow, Layout, Part, Path, Role, argument_names, parts, replaced
from tfdata_playground.pipeline.literals import Raw, call, literal

AUTOTUNE = Raw("tf.data.AUTOTUNE")
SIMULATE_COST = '''\
def simulate_cost(milliseconds):
    """Stand in for slow work by sleeping. The elements do not change."""
    if SIMULATE_COST:
        tf.numpy_function(lambda: time.sleep(milliseconds / 1000), [], [])
'''


@dataclass(frozen=True)
class Line:
    text: str
    node: str | None = None


@dataclass
class Module:
    """The file being written."""

    access: Access
    imports: set[str] = field(default_factory=lambda: {"import tensorflow as tf"})
    constants: dict[str, str] = field(default_factory=dict)
    helpers: dict[str, None] = field(default_factory=dict)
    functions: list[list[Line]] = field(default_factory=list)
    body: list[Line] = field(default_factory=list)
    names: set[str] = field(default_factory=lambda: {"build", "tf", "np", "os", "time", "keras", "options"})
    file_states: list[str] = field(default_factory=list)
    autotuned: bool = False
    sleepers: int = 0
    """How many simulated costs can be asleep at once."""

    def fresh(self, wanted: str) -> str:
        """A name that nothing else in the file has."""
        name, number = wanted, 1
        while name in self.names:
            number += 1
            name = f"{wanted}_{number}"
        self.names.add(name)
        return name

    def constant(self, wanted: str, value: object) -> Raw:
        name = self.fresh(wanted)
        self.constants[name] = literal(value)
        return Raw(name)

    def helper(self, function: Callable[..., Any] | str, *imports: str) -> None:
        """Copy a function into the file, given itself or its source."""
        self.helpers[function if isinstance(function, str) else inspect.getsource(function)] = None
        self.imports.update(imports)

    def tunable(self, value: int | str | None) -> int | Raw | None:
        """A count that may also be "AUTOTUNE"."""
        if isinstance(value, str):
            self.autotuned = True
            return AUTOTUNE
        return value


@dataclass
class Slot:
    """A part of the element, held in a variable of the function being written."""

    name: Raw
    part: Part
    path: Path


class Function:
    """A function for `map` or `filter`, which changes some parts of an element and passes on the rest."""

    def __init__(self, module: Module, name: str, flow: Flow) -> None:
        self.module = module
        self.name = name
        self.flow = flow
        self.layout = flow.layout
        self.lines: list[str] = []
        self.seeded = False
        """The function takes `(element, seed)`, as zipped with a Dataset of seeds."""
        self._arguments = argument_names(flow.layout)
        self._changed: dict[Path, str] = {}
        self._result: str | None = None

    def find(self, *roles: Role) -> Slot | None:
        """The first part with the first of these roles that the element has."""
        found = [
            (path, part) for role in roles for path, part in parts(self.flow.layout) if part.role == role
        ]
        return self.slot(*found[0]) if found else None

    def need(self, *roles: Role, otherwise: str) -> Slot:
        slot = self.find(*roles)
        if slot is None:
            raise PlaygroundError(otherwise)
        return slot

    def slot(self, path: Path, part: Part) -> Slot:
        reference = self._reference(path)
        if reference.isidentifier():
            return Slot(Raw(reference), part, path)
        name = self._local(part.name)
        self.lines.append(f"{name} = {reference}")
        return Slot(Raw(name), part, path)

    def assign(self, slot: Slot, expression: str, part: Part | None = None) -> None:
        """Give a part a new value and, with `part`, a new meaning."""
        if part is not None:
            if part.name != slot.part.name:
                slot.name = Raw(self._local(part.name))
            slot.part = part
        self.lines.append(f"{slot.name} = {expression}")
        self._changed[slot.path] = slot.name
        self.layout = replaced(self.layout, slot.path, slot.part)

    def returns(self, expression: str, layout: Layout) -> None:
        self._result, self.layout = expression, layout

    def simulate_cost(self, milliseconds: float, calls: int = 1) -> None:
        self.module.constants["SIMULATE_COST"] = "True"
        self.module.helper(SIMULATE_COST, "import time")
        self.module.sleepers += calls
        self.lines.insert(
            0, call("simulate_cost", int(milliseconds) if milliseconds % 1 == 0 else milliseconds)
        )

    def render(self, name: str) -> list[str]:
        arguments, lines = ", ".join(self._arguments), list(self.lines)
        unpacked = isinstance(self.flow.layout, tuple)
        if self.seeded and unpacked:
            lines.insert(0, f"{arguments if len(self._arguments) > 1 else f'({arguments},)'} = element")
            arguments = "element"
        result = self._result or self._rebuilt(self.flow.layout, ())
        if isinstance(self.layout, tuple) and len(self.layout) > 1 and result[0] + result[-1] == "()":
            result = result[1:-1]
        header = f"def {name}({arguments}{', seed' if self.seeded else ''}):"
        return [header, *(f"    {line}" for line in [*lines, f"return {result}"])]

    def _local(self, wanted: str) -> str:
        taken = {*self._arguments, *(line.split(" = ")[0] for line in self.lines)}
        return next(
            name for n in range(1, 999) if (name := wanted if n == 1 else f"{wanted}_{n}") not in taken
        )

    def _reference(self, path: Path) -> str:
        if isinstance(self.flow.layout, tuple):
            base, path = self._arguments[int(path[0])], path[1:]
        else:
            base = self._arguments[0]
        return base + "".join(f"[{literal(step)}]" for step in path)

    def _rebuilt(self, layout: Layout, path: Path) -> str:
        if path in self._changed:
            return self._changed[path]
        touched = {changed[len(path)] for changed in self._changed if changed[: len(path)] == path}
        if isinstance(layout, tuple) and (touched or not path):
            return literal(tuple(Raw(self._rebuilt(item, (*path, i))) for i, item in enumerate(layout)))
        if isinstance(layout, dict) and touched:
            items = [
                f"{literal(k)}: {self._rebuilt(v, (*path, k))}" for k, v in layout.items() if k in touched
            ]
            return "{" + ", ".join([f"**{self._reference(path)}", *items]) + "}"
        return self._reference(path)


class StageWriter:
    """One stage's view of the file: it reads `self.ds`, and each statement leaves its result there."""

    def __init__(self, module: Module, node: str, variable: str, inputs: Sequence[tuple[str, Flow]]) -> None:
        self.module = module
        self.node = node
        self.inputs = inputs
        self.ds, self.flow = (Raw(inputs[0][0]), inputs[0][1]) if inputs else (Raw(variable), Flow())
        self.lines: list[Line] = []
        self._variable = Raw(variable)

    def line(self, text: str) -> None:
        self.lines.append(Line(text, self.node))

    def assign(self, expression: str, **changes: Any) -> None:
        """Set the Dataset. `changes` are the fields of the flow that differ after it."""
        self.line(f"{self._variable} = {expression}")
        self.ds, self.flow = self._variable, replace(self.flow, **changes)

    def call(self, method: str, *args: object, **kwargs: object) -> None:
        self.assign(call(f"{self.ds}.{method}", *args, **kwargs))

    def function(self, name: str) -> Function:
        return Function(self.module, name, self.flow)

    def define(self, function: Function) -> Raw:
        name = self.module.fresh(function.name)
        self.module.functions.append([Line(text, self.node) for text in function.render(name)])
        return Raw(name)

    def map(self, function: Function, **kwargs: object) -> None:
        self.assign(call(f"{self.ds}.map", self.define(function), **kwargs), layout=function.layout)
