"""What TensorFlow answers about records."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground.results.timings import Rung


@dataclass(frozen=True)
class Parsed:
    ok: bool
    text: str
    """The tensor, or why there is none."""


@dataclass(frozen=True)
class ParseTrial:
    """One feature of a few records under four specs."""

    specs: tuple[str, ...]
    rows: list[tuple[int, str, list[Parsed]]]
    """A record's number, what it stores, and what each spec makes of it."""
    batch: list[Parsed]
    searched: int
    """The records among which one of each length and type was sought."""


@dataclass(frozen=True)
class WrittenShard:
    name: str
    records: int
    size: int
    classes: Counter[str]


@dataclass(frozen=True)
class Written:
    folder: Path | None
    """`None` for a trial, whose files are gone."""
    shards: list[WrittenShard]
    whole: bool
    """A trial stops early."""
    keys: dict[str, str]
    """How each feature is stored."""
    disk_bytes: tuple[float, float]
    """For each example: in the shards, and as a file of its own."""
    rates: list[Rung]
    """Examples read a second, in the same order."""

    @property
    def records(self) -> int:
        return sum(shard.records for shard in self.shards)

    @property
    def classes_per_shard(self) -> float:
        used = [shard for shard in self.shards if shard.records]
        return sum(len(shard.classes) for shard in used) / len(used)

    @property
    def classes(self) -> list[str]:
        names = {name for shard in self.shards for name in shard.classes}
        return sorted(names, key=lambda name: (not name.isdecimal(), len(name) * name.isdecimal(), name))
