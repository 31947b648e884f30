"""What is known about an element before anything runs: its nesting and the meaning of its parts.

Types and shapes are left to TensorFlow. This is only what code generation needs to name arguments and
to find the image in `(image, label)`.
"""

import pathlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_EXPRESSION_DEPTH, MAX_TENSORS, MAX_TUPLE

Role = Literal["value", "path", "image", "mask path", "mask", "boxes", "label", "text", "tokens", "record"]
"""Boxes are rows of top, left, bottom and right, as shares of the image."""
ValueRange = tuple[float, float]


@dataclass(frozen=True)
class Part:
    """One tensor of an element."""

    name: str = "x"
    role: Role = "value"
    value_range: ValueRange | None = None
    """The range that an image's values are meant to lie in."""
    vocabulary: str | None = None
    """The node whose vocabulary these ids belong to."""
    one_hot: bool = False
    values: tuple[int | str, ...] = field(default=(), compare=False)
    """All that a table's column holds, sorted, if they are few."""


LABEL = Part("label", "label")
Layout: TypeAlias = Part | tuple["Layout", ...] | dict[str, "Layout"]
Path = tuple[int | str, ...]


@dataclass(frozen=True)
class Flow:
    """What leaves a stage."""

    layout: Layout = Part()
    batch_dims: int = 0
    classes: tuple[str, ...] = ()
    plain_images: bool = False
    """The files are known to be upright RGB JPEGs, which TensorFlow's own decoder reads correctly."""
    first_file: pathlib.Path | None = None
    """One of the files that the paths or lines come from, to infer a format by."""
    window_size: int = 0
    """Set while each part is a window: a Dataset, not a tensor."""
    remembers: bool = False
    """Reading it once changes what the next pass gives, as with a shuffle."""
    endless: bool = False
    image_size: tuple[int, int] | None = None
    """Height and width, where a stage has made them the same for all images."""
    float_pixels: bool = False
    """The images are known to be floats."""
    sample_rate: int | None = None
    """Of its sounds."""

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        return tuple(part for _, part in parts(self.layout))

    def has(self, *roles: Role) -> bool:
        return not self._roles.isdisjoint(roles)

    @property
    def image_range(self) -> ValueRange | None:
        return next((part.value_range for part in self.parts if part.role == "image"), None)

    @cached_property
    def _roles(self) -> set[Role]:
        return {part.role for part in self.parts}


def parts(layout: Layout, path: Path = ()) -> Iterator[tuple[Path, Part]]:
    """Every part, in the order that `tf.nest.flatten` uses."""
    if isinstance(layout, Part):
        yield path, layout
    elif isinstance(layout, dict):
        for key in sorted(layout):
            yield from parts(layout[key], (*path, key))
    else:
        for index, item in enumerate(layout):
            yield from parts(item, (*path, index))


def check_size(layout: Layout) -> None:
    """An element can double at each stage, so this stops counting at the limit."""
    for count, (path, _) in enumerate(parts(layout), 1):
        if count > MAX_TENSORS:
            raise PlaygroundError(f"the element would hold too many tensors; the limit is {MAX_TENSORS:,}.")
        if len(path) > MAX_EXPRESSION_DEPTH:
            raise PlaygroundError(f"the element would be nested more than {MAX_EXPRESSION_DEPTH} deep.")
        if MAX_TUPLE in path:
            raise PlaygroundError(
                f"a tuple may have {MAX_TUPLE} parts. Use a dict, or stack them with [a, b]."
            )


def replaced(layout: Layout, path: Path, new: Layout) -> Layout:
    if not path or isinstance(layout, Part):
        return new
    step, rest = path[0], path[1:]
    if isinstance(layout, dict):
        return {key: replaced(item, rest, new) if key == step else item for key, item in layout.items()}
    return tuple(replaced(item, rest, new) if i == step else item for i, item in enumerate(layout))


def argument_names(layout: Layout) -> list[str]:
    """The parameters of a function that `map` calls: a tuple arrives unpacked."""
    if isinstance(layout, Part):
        return [layout.name]
    if isinstance(layout, dict):
        return ["row"]
    names: list[str] = []
    for index, item in enumerate(layout):
        name = item.name if isinstance(item, Part) else "row" if isinstance(item, dict) else "group"
        if name == "x":  # in an expression, x is the whole element
            name = "abcdefgh"[index] if index < 8 else "item"
        names.append(f"{name}_{index}" if name in names else name)
    return names
