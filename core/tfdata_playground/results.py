"""What probes return: plain data that needs no TensorFlow to read."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

INFINITE, UNKNOWN = -1, -2
MODEL = "(model)"
"""The key of the stage that shows the model's own augmentation."""
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

# An element's id packs its source's number, its index in that source, and its record within a file.
RECORD_BITS = 28
SOURCE_SHIFT = 2 * RECORD_BITS
RECORD_MASK = (1 << RECORD_BITS) - 1
# The Doctor takes the top of the source's number for the pass of a `repeat`. Later passes count as the last.
PASS_SHIFT, LAST_PASS = 61, 3
ELEMENT_BYTES = 170
"""What holding an element in a buffer costs beyond its data."""
SLOT_BYTES = 24
"""A shuffle reserves this for each place in the buffer, whether or not it fills."""
NO_CLASS = -(2**63)


def related(ids: Any, other: int) -> Any:
    """Whether each id is `other`, one of its records, or the element that it is a record of."""
    return (ids == other) | (ids & ~RECORD_MASK == other) | (ids == other & ~RECORD_MASK)


@dataclass(frozen=True)
class Failure:
    message: str
    stage: str | None = None
    kind: Literal["error", "limit", "lost", "cancelled", "refused"] = "error"
    """A change that a script's pipeline cannot take is "refused". A worker that dies is "lost"."""
    line: int | None = None
    target: int = 0
    """Which of several targets it is in."""


@dataclass(frozen=True)
class Site:
    """A call in a Python file."""

    file: str
    line: int
    end: tuple[int, int]
    """The line and column just after its closing bracket."""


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


def leaves(spec: Spec, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], TensorInfo]]:
    """Each tensor with the keys that lead to it, in the order of `tf.nest.flatten`."""
    if isinstance(spec, TensorInfo):
        yield path, spec
    else:
        for key, item in sorted(spec.items()) if isinstance(spec, dict) else enumerate(spec):
            yield from leaves(item, (*path, str(key)))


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


@dataclass(frozen=True)
class Built:
    """What is known of a pipeline before any element is read."""

    stages: list[StageInfo] = field(default_factory=list)
    ends: dict[str, str] = field(default_factory=dict)
    """By output, the key of its last stage."""
    diff: str = ""
    """For a script with changes: those as an edit of its text, if they can be written as one."""


@dataclass(frozen=True)
class Value:
    """One tensor of one example, cut down to what a page can show."""

    shape: tuple[int, ...]
    dtype: str
    data: NDArray[Any]
    """An image at reduced size, or else the first values, flattened."""
    is_image: bool = False
    low: float = 0
    high: float = 0
    """`low` and `high` are of the whole image, not of `data`."""
    length: int | None = None
    """How much of its first axis is not padding, where that is known."""


@dataclass(frozen=True)
class Example:
    id: int | None
    values: tuple[Value, ...]


@dataclass(frozen=True)
class Element:
    """What one `next()` gives: a single example, or the first examples of a batch."""

    examples: tuple[Example, ...]
    size: int
    nbytes: int
    padding: float | None = None
    """The share of the whole element that is padding."""


@dataclass
class StageSample:
    elements: list[Element] = field(default_factory=list)
    count: int | None = None
    """How many elements there are, if the end was reached."""
    followed: tuple[int, Example] | None = None
    """The position of the element that holds the followed example, and the example."""
    dropped: bool = False
    """This stage dropped the followed example."""
    tokens: int = 0
    unknown_tokens: int = 0
    """Counted, for a stage with a vocabulary, in its first elements."""


@dataclass
class Preview:
    stages: list[StageInfo]
    samples: dict[str, StageSample] = field(default_factory=dict)
    follow: int | None = None
    check: Literal["same", "differs", "not checked"] = "not checked"
    """Whether the elements with ids attached equal those of the untouched pipeline."""
    check_note: str = ""


@dataclass(frozen=True)
class Epoch:
    positions: Ints
    """For each example that came out, its position in the source."""
    batches: Ints
    """The number of the element that each example came in."""
    labels: Ints | None


@dataclass(frozen=True)
class Order:
    epochs: list[Epoch]
    batched: bool
    endless: bool
    truncated: bool
    """The first epoch was too long to finish; it is the only one, and holds its start."""
    shuffle: str | None
    """The stage whose buffer size is varied."""
    buffer_size: int | None
    by_buffer_size: dict[int, Epoch]


@dataclass(frozen=True)
class BufferRun:
    """Epoch 1 at three places. Without a shuffle, `buffer_size` is 0 and there are none."""

    buffer_size: int = 0
    places: tuple[Epoch, ...] = ()
    """Going into the shuffle, coming out of it, and at the end of the chain."""
    batched: bool = False
    """At the end of the chain."""
    whole: bool = True
    """The shuffle's input was read to its end."""


@dataclass(frozen=True)
class Training:
    epochs: tuple[int, ...]
    """Those after which the model was scored."""
    seeds: int
    true: tuple[tuple[float, ...], ...]
    """For each seed so far, the accuracies on the held-out examples."""
    reported: tuple[tuple[float, ...], ...]
    """The same on the chain's own validation output, if it has one."""
    scored_on: tuple[int, ...]
    """How many examples are held out, and how many the validation output has."""
    seconds: float


@dataclass(frozen=True)
class Picture:
    value: Value
    digest: str
    label: int | None
    mask: Value | None = None


@dataclass(frozen=True)
class Pictures:
    stages: list[StageInfo]
    """The stages that can change an image, and the last stage."""
    ids: list[int]
    epochs: int
    seen: dict[tuple[str, int, int], Picture]
    """By stage, epoch and id."""
    total: int | None
    sampled: bool
    """Whole epochs were too slow, so only these pictures were put through the chain."""


@dataclass(frozen=True)
class Devices:
    gpus: list[str]
    cores: int
    why_no_gpu: str = ""
    how_to_get_one: str = ""
