"""What the probes that look at elements and their order return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tfdata_playground.results.dials import WrittenDial
from tfdata_playground.results.ids import Ints
from tfdata_playground.results.specs import StageInfo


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
    repeated: bool = False
    """In epoch 2, below a random stage: it is byte for byte as in epoch 1."""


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
    skipped: bool = False
    """In epoch 2, a cache has spared this stage. The rest of the sample is then that of epoch 1."""
    same_order: bool = False
    """In epoch 2, below a shuffle: the examples shown came in the order of epoch 1."""


@dataclass
class Preview:
    stages: list[StageInfo]
    samples: dict[str, StageSample] = field(default_factory=dict)
    follow: int | None = None
    check: Literal["same", "differs", "not checked"] = "not checked"
    """Whether the elements with ids attached equal those of the untouched pipeline."""
    check_note: str = ""
    epoch: int = 1
    no_second_epoch: str = ""
    """Why it is epoch 1, although epoch 2 was asked for."""


@dataclass(frozen=True)
class Epoch:
    positions: Ints
    """For each example that came out, its position in the source."""
    batches: Ints
    """The number of the element that each example came in."""
    labels: Ints | None
    class_names: Mapping[int, str] = field(default_factory=dict)
    """For labels that are text, which `labels` holds as hashes."""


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
    label: int | str | None
    mask: Value | None = None
    boxes: NDArray[Any] | None = None
    """Rows of four numbers, as the chain has them."""
    mix: tuple[tuple[int, float], ...] = ()
    """For a label that is shared among classes: each with its share, the largest first."""


@dataclass(frozen=True)
class Pictures:
    stages: list[StageInfo]
    """The stages that can change an image, and the last stage."""
    ids: list[int]
    epochs: int
    seen: dict[tuple[str, int, int], Picture]
    """By stage, epoch and id. Epochs count from `first_epoch`, and only the last stage has later ones."""
    total: int | None
    sampled: bool
    """Whole epochs were too slow, so only these pictures were put through the chain."""
    first_epoch: int = 0
    choices: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The ids of the pictures that reach the end, in the order of the source."""
    dials: tuple[WrittenDial, ...] = ()

    def final(self, example_id: int, epoch: int) -> Picture | None:
        return self.seen.get((self.stages[-1].key, epoch, example_id))

    def original(self, example_id: int) -> tuple[str, Picture] | None:
        """The picture where it is first an image, and that stage."""
        found = ((stage.key, self.seen.get((stage.key, 0, example_id))) for stage in self.stages)
        return next(((key, shot) for key, shot in found if shot), None)


@dataclass(frozen=True)
class Batch:
    """What one `next()` gives, which is a single example if the chain has no batches."""

    number: int
    """From 1."""
    size: int
    ids: list[int]
    pictures: list[Picture]
    """These two are of its first examples."""


@dataclass(frozen=True)
class Batches:
    stages: list[StageInfo]
    """As for `Pictures`."""
    batches: list[Batch]
    originals: dict[int, Picture]
    """By id, from the first of `stages`."""
    epoch: int | None = 0
    """An endless chain has none."""
    shortcut: str = ""
    """What was left out on the way to that epoch."""
    dials: tuple[WrittenDial, ...] = ()


@dataclass(frozen=True)
class Devices:
    gpus: list[str]
    cores: int
    why_no_gpu: str = ""
    how_to_get_one: str = ""
    versions: str = ""
    """Of TensorFlow, its CUDA and Keras, for a bug report."""
    private_network: bool = False
    """Whether a worker can have one, which a local tf.data service needs."""
