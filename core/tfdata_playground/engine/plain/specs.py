"""What is known of a pipeline's stages before any element is read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from tfdata_playground.changes import Change
from tfdata_playground.engine.plain.failures import Spot

INFINITE, UNKNOWN = -1, -2
MODEL = "(model)"
"""The key of the stage that shows the model's own augmentation."""
ELEMENT_BYTES = 170
"""What holding an element in a buffer costs beyond its data."""
SLOT_BYTES = 24
"""A shuffle reserves this for each place in the buffer, whether or not it fills."""


Form = Literal["", "numbers", "picture", "line", "sound", "spectrogram"]
"""What a tensor is drawn as. Without one, its shape decides between the first two."""


@dataclass(frozen=True)
class TensorInfo:
    dtype: str
    shape: tuple[int | None, ...] | None
    kind: Literal["tensor", "ragged", "sparse", "dataset", "other"] = "tensor"

    def __str__(self) -> str:
        dims = "..." if self.shape is None else ", ".join("None" if d is None else str(d) for d in self.shape)
        text = f"{self.dtype}[{dims}]" if dims else self.dtype
        return text if self.kind in ("tensor", "other") else f"{self.kind} {text}"


Spec: TypeAlias = TensorInfo | tuple["Spec", ...] | dict[str, "Spec"]
Keys = tuple[str | int, ...]


def keyed_leaves(spec: Spec, path: Keys = ()) -> Iterator[tuple[Keys, TensorInfo]]:
    """Each tensor with the keys and indices that lead to it, in the order of `tf.nest.flatten`."""
    if isinstance(spec, TensorInfo):
        yield path, spec
    else:
        for key, item in sorted(spec.items()) if isinstance(spec, dict) else enumerate(spec):
            yield from keyed_leaves(item, (*path, key))


def leaves(spec: Spec) -> Iterator[tuple[tuple[str, ...], TensorInfo]]:
    """The same, with each index as text."""
    for path, info in keyed_leaves(spec):
        yield tuple(map(str, path)), info


def spec_text(
    spec: Spec,
    leaf: Callable[[tuple[str, ...], TensorInfo], str] = lambda _, info: str(info),
    key: Callable[[str], str] = str,
    path: tuple[str, ...] = (),
) -> str:
    if isinstance(spec, TensorInfo):
        return leaf(path, spec)
    if isinstance(spec, dict):
        return (
            "{" + ", ".join(f"{key(k)}: {spec_text(v, leaf, key, (*path, k))}" for k, v in spec.items()) + "}"
        )
    return "(" + ", ".join(spec_text(v, leaf, key, (*path, str(i))) for i, v in enumerate(spec)) + ")"


def looks_like_image(shape: tuple[int | None, ...] | None, dtype: str) -> bool:
    """Judged on one example's shape, in which `None` is a size not known yet."""
    if shape is None or dtype in ("string", "object", "bool"):
        return False
    if len(shape) == 3:
        return shape[2] in (1, 3, 4, None) and all(side is None or side > 3 for side in shape[:2])
    return len(shape) == 2 and all(side is not None and side >= 16 for side in shape)


def has_form(shape: tuple[int | None, ...] | None, dtype: str, form: Form) -> bool:
    """Whether one example's tensor can be drawn in this form."""
    if not shape or not dtype.startswith(("float", "int", "uint")) or (shape[0] is not None and shape[0] < 2):
        return False
    if form == "spectrogram":
        return shape[2:] in ((), (1,), (None,)) and len(shape) > 1 and (shape[1] is None or shape[1] > 3)
    if form == "sound":
        return shape[1:] in ((), (1,), (2,), (None,))
    return form == "line" and len(shape) < 3 and 0 not in shape


@dataclass(frozen=True)
class StageInfo:
    key: str
    """The node's id in a document, or a number for a call in a script."""
    name: str
    line: int | None
    spec: Spec
    cardinality: int
    batch_dims: int
    inputs: tuple[str, ...]
    vocabulary: tuple[str, ...] = ()
    function: str = ""
    """The name of the Python function that it calls."""
    settings: tuple[tuple[str, Any], ...] = ()
    """The arguments that can be changed in a script's pipeline."""
    augments: bool = False
    parallelizable: bool = False
    spot: Spot | None = None
    """Its call in a script, or in a module that the script imports."""
    methods: tuple[str, ...] = ()
    """Those of tf.data that make it."""
    inside: str = ""
    """The key of the `interleave` or `flat_map` in whose function it stands."""
    form: Form = ""


@dataclass(frozen=True)
class Built:
    """What is known of a pipeline before any element is read."""

    stages: list[StageInfo] = field(default_factory=list)
    ends: dict[str, str] = field(default_factory=dict)
    """By output, the key of its last stage."""
    diff: str = ""
    """For a script with changes: those as an edit of its text, if they can be written as one."""
    switches: tuple["Switch", ...] = ()
    """For a timed run."""
    printed: str = ""
    """The end of what a pasted script has printed."""


@dataclass(frozen=True)
class Switch:
    """One of the classic ways to a faster pipeline."""

    name: str
    on: bool
    changes: tuple[Change, ...]
    """They turn it the other way. Empty if the pipeline has no place for it."""
