"""Writing a function for `map` or `filter`."""

from dataclasses import dataclass
from typing import Any

from tfdata_playground import words
from tfdata_playground.codegen.layout import Flow, Layout, Part, Path, Role, argument_names, parts, replaced
from tfdata_playground.codegen.literals import Raw, call, literal
from tfdata_playground.codegen.module import Module
from tfdata_playground.errors import PlaygroundError

WANTED = {
    "value": "numbers",
    "text": "text",
    "record": "bytes",
    "label": "a label",
    "tokens": "a sequence",
    "path": "a file path",
}
SIMULATE_COST = '''\
def simulate_cost(milliseconds):
    """Stand in for slow work by sleeping. The elements do not change."""
    if SIMULATE_COST:
        tf.numpy_function(lambda: time.sleep(milliseconds / 1000), [], [])
'''


@dataclass
class Slot:
    """A part of the element, held in a variable of the function being written."""

    name: Raw
    part: Part
    path: Path


class Function:
    """A function for `map` or `filter`, which changes some parts of an element and passes on the rest."""

    def __init__(self, module: Module, node: str, name: str, flow: Flow) -> None:
        self.module = module
        self.node = node
        self.name = name
        self.flow = flow
        self.layout = flow.layout
        self.lines: list[str] = []
        self.seeded = False
        """The function takes `(element, seed)`, as zipped with a Dataset of seeds."""
        self.local = False
        """It is defined inside `build`, because it uses something made there."""
        self.facts: dict[str, Any] = {}
        """The fields of the flow, beside its layout, that differ after it."""
        self._arguments = argument_names(flow.layout)
        self._slots: dict[Path, Slot] = {}
        self._changed: dict[Path, str] = {}
        self._result: str | None = None

    def find(self, *roles: Role) -> Slot | None:
        """The first part with the first of these roles that the element has."""
        found = self._with_roles(roles)
        return self.slot(*found[0]) if found else None

    def need(self, *roles: Role, otherwise: str) -> Slot:
        slot = self.find(*roles)
        if slot is None:
            raise PlaygroundError(otherwise)
        return slot

    def pick(self, name: str, *roles: Role, prefer: str = "") -> Slot:
        """The part called `name`: a key, a name or a position. Without one, the first that has one of the roles."""
        every = list(parts(self.flow.layout))
        candidates = every if name else self._with_roles(roles)
        keyed = [(path, part) for path, part in candidates if path and str(path[-1]) == (name or prefer)]
        named = [
            (path, part)
            for path, part in candidates
            if (name or prefer) in (part.name, self._reference(path))
        ]
        if found := keyed or named or ([] if name else candidates):
            return self.slot(*found[0])
        if not name:
            raise PlaygroundError(f"it needs {WANTED[roles[0]]}, and the element holds none.")
        known = words.listing([str(path[-1]) if path else part.name for path, part in every])
        raise PlaygroundError(f"there is no part {name!r}. The parts are {words.shorten(known, 200)}.")

    def choices(self, *roles: Role) -> int:
        return len(self._with_roles(roles))

    def slot(self, path: Path, part: Part) -> Slot:
        """The same one each time that a part is asked for."""
        if path not in self._slots:
            name = self._reference(path)
            if not name.isidentifier():
                name = self._local(part.name)
                self.lines.append(f"{name} = {self._reference(path)}")
            self._slots[path] = Slot(Raw(name), part, path)
        return self._slots[path]

    def assign(self, slot: Slot, expression: str, part: Part | None = None) -> None:
        """Give a part a new value and, with `part`, a new meaning."""
        if part is not None:
            if part.name != slot.part.name:
                slot.name = Raw(self._local(part.name))
            slot.part = part
        self.lines.append(f"{slot.name} = {expression}")
        self._changed[slot.path] = slot.name
        self.layout = replaced(self.layout, slot.path, slot.part)

    def batch_shape(self, slot: Slot) -> list[Raw]:
        """The sizes of a part's batch axes, for the start of a shape."""
        return [Raw(f"tf.shape({slot.name})[{axis}]") for axis in range(self.flow.batch_dims)]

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

    def _with_roles(self, roles: tuple[Role, ...]) -> list[tuple[Path, Part]]:
        return [(path, part) for role in roles for path, part in parts(self.flow.layout) if part.role == role]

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
