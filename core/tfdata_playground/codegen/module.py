"""The file of code being written."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tfdata_playground.access import Access
from tfdata_playground.codegen.copying import copy_of
from tfdata_playground.codegen.literals import Raw, literal

AUTOTUNE = Raw("tf.data.AUTOTUNE")


@dataclass(frozen=True)
class Line:
    text: str
    node: str | None = None
    setup: bool = False
    """It makes something that later lines use, such as a layer, and must run only once."""


@dataclass(frozen=True)
class Mapped:
    """A stage that ends in one `map`, of a function that needs no Dataset."""

    function: str
    needs: tuple[Line, ...]
    seed: int | None
    """If the function takes a seed beside each element, the one that those are drawn from."""


@dataclass
class Module:
    """The file being written."""

    access: Access
    imports: set[str] = field(default_factory=lambda: {"import tensorflow as tf"})
    constants: dict[str, str] = field(default_factory=dict)
    helpers: dict[str, None] = field(default_factory=dict)
    functions: list[list[Line]] = field(default_factory=list)
    names: set[str] = field(
        default_factory=lambda: {
            "build",
            "tf",
            "np",
            "os",
            "time",
            "keras",
            "options",
            "inner",
            "lines",
            "values",
            "paths",
            "shapes",
            "padding",
            "seeds",
            "examples",
            "arrays",
            "served",
            "by_class",
        }
    )
    paths: list[Raw] = field(default_factory=list)
    """The constants that name the files and folders that are read."""
    file_states: list[str] = field(default_factory=list)
    learned: dict[object, Any] = field(default_factory=dict)
    """What one stage has worked out and its twin on another output needs too."""
    model_layers: list[Line] = field(default_factory=list)
    notes: dict[str, str] = field(default_factory=dict)
    """By node: what its card should say, although nothing is wrong."""
    offers: dict[str, dict[str, tuple[str, object]]] = field(default_factory=dict)
    """By node, and then by the label of a button on its card: a setting and its value."""
    unfinished: bool = False
    """A table is still being read to its end, so the code may yet change."""
    options_set: set[str] = field(default_factory=set)
    """Options that a stage sets, which the file's own must not override."""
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
        if isinstance(value, dict) and len(self.constants[name]) > 80:
            entries = "".join(f"    {literal(key)}: {literal(item)},\n" for key, item in value.items())
            self.constants[name] = f"{{\n{entries}}}"
        return Raw(name)

    def path(self, wanted: str, path: Path) -> Raw:
        self.paths.append(self.constant(wanted, str(path)))
        return self.paths[-1]

    def helper(self, function: Callable[..., Any] | str, *imports: str) -> None:
        """Copy a function into the file, with all that it uses. Given as source, it needs its `imports` named."""
        sources, needed = ([function], set(imports)) if isinstance(function, str) else copy_of(function)
        self.helpers.update(dict.fromkeys(sources))
        self.imports.update(needed)

    def note(self, node: str, *sentences: str) -> None:
        if new := [each for each in sentences if each not in self.notes.get(node, "")]:
            self.notes[node] = " ".join(filter(None, [self.notes.get(node), *new]))

    def offer(self, node: str, label: str, name: str, value: object) -> None:
        self.offers.setdefault(node, {})[label] = name, value

    def tunable(self, value: int | str | None) -> int | Raw | None:
        """A count that may also be "AUTOTUNE"."""
        if isinstance(value, str):
            self.autotuned = True
            return AUTOTUNE
        return value
