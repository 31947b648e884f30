"""The smallest buffer, or shard layout, that mixes a dataset well. All of it is predicted, none measured.

A buffer of B gives out each of its elements with a chance of 1/B in every draw, so a draw's age is geometric.
Sampling ages for a few hundred batches therefore costs the same for ten million elements as for a thousand.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.specs import ELEMENT_BYTES, SLOT_BYTES
from tfdata_playground.views.shuffle.request import Stored
from tfdata_playground.views.shuffle.verdict import expected_classes

WELL = 0.95
"""An order mixes well if its batches hold this share of the classes that a full shuffle gives them."""
FEWEST_BATCHES = 8
"""No buffer is advised that holds fewer, so that batches differ between epochs."""
SHARD_COUNTS, CYCLES = (16, 64, 256, 1024, 4096), (4, 16, 64)
READER_BYTES, PATH_BYTES = 262_144, 100
"""An open TFRecord file's buffer, and a typical path."""
DRAWS = 20_000


@dataclass(frozen=True)
class Layout:
    buffer_size: int
    shards: int = 1
    """Files of equal length, cut from the stored order and shuffled."""
    cycle_length: int = 1


@dataclass(frozen=True)
class Option:
    name: str
    layout: Layout
    memory_bytes: int
    fill_seconds: float
    classes_per_batch: float
    catch: str = ""


def buffer_bytes(elements: int, element_bytes: int) -> int:
    return elements * (element_bytes + ELEMENT_BYTES + SLOT_BYTES)


def full_shuffle(data: Stored) -> float:
    sizes = np.diff(np.arange(data.classes + 1) * data.elements // data.classes)
    return expected_classes(sizes, min(data.batch_size, data.elements))


class Mixer:
    """Every layout is judged on the same random numbers, so that a larger buffer never seems worse by luck."""

    def __init__(self, data: Stored) -> None:
        self._data, self._full = data, full_shuffle(data)
        size = min(data.batch_size, data.elements)
        batches, random = max(16, DRAWS // size), np.random.default_rng(0)
        starts = (np.arange(batches) + random.random(batches)) / batches * (data.elements // size)
        self._turns = starts.astype(np.int64)[:, None] * size + np.arange(size)
        self._ages, self._slots = random.random((2, batches, size))
        self._epochs = random.integers(0, 16, (batches, 1))
        self._most = self._distinct(Layout(data.elements))

    def classes_per_batch(self, layout: Layout) -> float:
        return self._full * min(1, self._distinct(layout) / self._most)

    def smallest(self, layout: Layout) -> Layout:
        """With the least buffer, to two digits, that mixes well."""
        count = self._data.elements
        low = high = min(count, FEWEST_BATCHES * self._data.batch_size)
        while not self._well(replace(layout, buffer_size=high)) and high < count:
            low, high = high, min(count, high * 8)
        while high > 1.02 * low + 1:
            middle = round(math.sqrt(low * high))
            low, high = (low, middle) if self._well(replace(layout, buffer_size=middle)) else (middle, high)
        step = 10 ** max(0, len(str(high)) - 2)
        rounded = (replace(layout, buffer_size=size) for size in range(-(-high // step) * step, count, step))
        return next(filter(self._well, rounded), replace(layout, buffer_size=count))

    def _well(self, layout: Layout) -> bool:
        return self._distinct(layout) >= WELL * self._most

    def _distinct(self, layout: Layout) -> float:
        count = self._data.elements
        size = min(layout.buffer_size, count)
        turns = np.minimum(self._turns, count - size)  # once all is read, the buffer only drains
        ages = np.log1p(-self._ages) // math.log1p(-1 / size) if size > 1 else np.zeros(turns.shape)
        read = np.where(ages < turns, turns + size - 1 - ages, self._slots * size).astype(np.int64)
        places = np.arange(read.shape[1])  # no element is drawn twice: a second draw takes its neighbour
        read = (np.maximum.accumulate(np.sort(read, axis=1) - places, axis=1) + places) % count
        classes = np.sort(self._classes(self._stored(read, layout)), axis=1)
        return 1 + float((np.diff(classes, axis=1) > 0).sum(axis=1).mean())

    def _stored(self, read: Ints, layout: Layout) -> Ints:
        """Where the elements that are read at these turns are stored."""
        if layout.shards == 1:
            return read
        length, cycle = self._data.elements // layout.shards, layout.cycle_length
        files = np.random.default_rng(1).permuted(np.tile(np.arange(layout.shards), (16, 1)), axis=1)
        rounds, within = np.divmod(read % (length * layout.shards), length * cycle)
        found: Ints = files[self._epochs, rounds * cycle + within % cycle] * length + within // cycle
        return found

    def _classes(self, stored: Ints) -> Ints:
        data = self._data
        if data.order == "sorted by class":
            return stored * data.classes // data.elements
        runs = (stored // (data.run_length if data.order == "in runs of one class" else 1)).astype(np.uint64)
        for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):  # a hash gives each run a class at random
            runs = runs * np.uint64(factor)
            runs ^= runs >> np.uint64(31)
        return (runs % np.uint64(data.classes)).astype(np.int64)


def options(data: Stored) -> list[Option]:
    """Ways to mix well. The first needs no change to how the data is stored or read."""
    mixer = Mixer(data)

    def option(name: str, layout: Layout, catch: str = "", judge: Mixer = mixer) -> Option:
        memory = buffer_bytes(layout.buffer_size, data.element_bytes)
        readers = layout.cycle_length * READER_BYTES if layout.shards > 1 else 0
        seconds = layout.buffer_size / data.read_rate
        return Option(name, layout, memory + readers, seconds, judge.classes_per_batch(layout), catch)

    found = [option("A buffer alone", mixer.smallest(Layout(1)))]
    sharded = [
        option(
            "Shuffled shards, interleaved",
            mixer.smallest(Layout(1, shards, cycle)),
            "Written in the stored order.",
        )
        for shards in SHARD_COUNTS
        for cycle in CYCLES
        if 4 * cycle <= shards <= data.elements // (2 * data.batch_size)
    ]
    if (best := min(sharded, key=lambda each: each.memory_bytes, default=None)) is not None:
        found += [best] if best.memory_bytes < found[0].memory_bytes else []
    mixed = Mixer(data.model_copy(update={"order": "at random"}))
    once = option("Stored in a random order", mixed.smallest(Layout(1)), "Rewrite the data once.", mixed)
    paths = Option(
        "Paths shuffled before reading",
        Layout(data.elements),
        buffer_bytes(data.elements, PATH_BYTES),
        0,
        full_shuffle(data),
        f"Needs a file for each element. Paths of {PATH_BYTES} bytes.",
    )
    return [*found, *(each for each in (paths, once) if each.memory_bytes < found[0].memory_bytes)]
