"""Shuffle's settings, what it asks of a worker, and the answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.views.settings import Offered, Page, Settings


class Stored(Settings):
    """A dataset as its owner describes it, to have a buffer sized for it."""

    order: Annotated[Literal["sorted by class", "in runs of one class", "at random"], Offered("Stored")] = (
        "sorted by class"
    )
    elements: Annotated[int, Offered("Elements")] = Field(1_000_000, ge=10, le=10**11)
    classes: Annotated[int, Offered("Classes")] = Field(100, ge=2, le=100_000)
    batch_size: Annotated[int, Offered("Batch size")] = Field(32, ge=2, le=4_096)
    read_rate: Annotated[int, Offered("Read in a second")] = Field(2_000, ge=1, le=10**8)
    run_length: Annotated[int, Offered("Length of a run")] = Field(1_000, ge=1, le=10**11)
    element_bytes: int = Field(150_528, ge=1, le=10**10)


class ShuffleSettings(Settings):
    stored: Stored = Stored()


BUFFER_STOPS = (1, 2, 4, 8, 16, 32, 64, 150, 300, 1000, 3000, 10_000)
PAGE = Page("Shuffle", 30, ShuffleSettings, ("Order", "Watch", "Quality", "Size it"))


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
    buffered_share: float = 0
    """The most of its input that a shuffle of single examples holds at once."""
    shared_places: bool = False
    """Elements were split twice, and the pieces of a piece all have its position."""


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
class ReadOrder(Probe[Order]):
    epochs: int = 3


@dataclass(frozen=True)
class WatchBuffer(Probe[BufferRun]):
    """What goes into the last shuffle, and what comes out of it."""
