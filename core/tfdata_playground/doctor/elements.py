"""The parts of an element as Keras reads it, by name, and new stages that change some of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from tfdata_playground.changes import FunctionText, Insert, insert
from tfdata_playground.doctor.places import at_the_end
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.specs import Keys, Spec, TensorInfo, keyed_leaves

INPUTS, LABELS, WEIGHTS = range(3)
PARTS = ("inputs", "labels", "weights")
PARAMETERS = ("x", "y", "w")


@dataclass(frozen=True)
class Leaf:
    """One tensor of an element."""

    place: int
    part: int
    path: Keys
    """Within that part."""
    info: TensorInfo

    @property
    def name(self) -> str:
        part = PARTS[self.part] if self.part < len(PARTS) else f"part {self.part + 1}"
        return part + _indices(self.path)

    @property
    def code(self) -> str:
        return _parameter(self.part) + _indices(self.path)

    @property
    def is_numbers(self) -> bool:
        return self.info.kind == "tensor" and self.info.dtype.startswith(("float", "int", "uint", "bfloat"))


def leaves(lab: Lab, op: Op, part: int | None = None) -> list[Leaf]:
    found = [
        (number, path, info)
        for number, each in enumerate(_parts(lab, op))
        for path, info in keyed_leaves(each)
    ]
    return [Leaf(place, *each) for place, each in enumerate(found) if part in (None, each[0])]


def shape_text(shape: tuple[int | None, ...] | None) -> str:
    """As Keras prints it."""
    return "unknown" if shape is None else str(tuple(shape))


def mapped(lab: Lab, end: Op, templates: Mapping[int, str]) -> Insert:
    """A map at the end of an output. Each template is for the tensor at a place, which `{}` stands for."""
    new = {
        leaf.code: templates[leaf.place].format(leaf.code)
        for leaf in leaves(lab, end)
        if leaf.place in templates
    }
    parts = [_rebuilt(each, _parameter(number), new) for number, each in enumerate(_parts(lab, end))]
    result = parts[0] if len(parts) == 1 else f"({', '.join(parts)})"
    return insert("map", at_the_end(end), map_func=function(lab, end, result))


def function(lab: Lab, op: Op, body: str) -> FunctionText:
    return FunctionText(f"lambda {', '.join(map(_parameter, range(len(_parts(lab, op)))))}: {body}")


def _parts(lab: Lab, op: Op) -> tuple[Spec, ...]:
    spec = lab.elements.spec(op)
    return spec if isinstance(spec, tuple) else (spec,)


def _parameter(part: int) -> str:
    return PARAMETERS[part] if part < len(PARAMETERS) else f"part_{part + 1}"


def _indices(path: Keys) -> str:
    return "".join(f"[{json.dumps(key, ensure_ascii=False)}]" for key in path)


def _rebuilt(spec: Spec, code: str, new: Mapping[str, str]) -> str:
    if isinstance(spec, TensorInfo):
        return new.get(code, code)
    keys: list[str | int] = list(spec) if isinstance(spec, dict) else list(range(len(spec)))
    items = {key: _rebuilt(spec[key], code + _indices((key,)), new) for key in keys}  # type: ignore[index]
    changed = {key: text for key, text in items.items() if text != code + _indices((key,))}
    if not changed:
        return code
    if isinstance(spec, dict):
        entries = (f"{json.dumps(key, ensure_ascii=False)}: {text}" for key, text in changed.items())
        return f"{{**{code}, {', '.join(entries)}}}"
    return f"({', '.join(items.values())}{',' if len(items) == 1 else ''})"
