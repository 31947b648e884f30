"""TFRecord's settings, what it asks of a worker, and the answers."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints

from tfdata_playground import splits
from tfdata_playground.access import unquoted
from tfdata_playground.codegen.layout import Part
from tfdata_playground.engine.plain.requests import Probe, Request
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.files.saving import Destination
from tfdata_playground.limits import MAX_EXAMPLE_ROWS, MAX_EXPRESSION_LENGTH, MAX_FIXED_LENGTH, MAX_SHARDS
from tfdata_playground.pipeline.document import Node, Strict
from tfdata_playground.subject import Editable, Subject
from tfdata_playground.tfrecord.inspection import Inspection, Mark
from tfdata_playground.tfrecord.paths import RecordFiles
from tfdata_playground.tfrecord.protos import ValueType
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.tfrecord.streams import Compression
from tfdata_playground.views.records.viewing import RecordView
from tfdata_playground.views.settings import Offered, Page, Settings

Text = Annotated[str, StringConstraints(max_length=MAX_EXPRESSION_LENGTH)]
ImageFormat = Literal["png", "jpeg", "raw"]
SAMPLE = "sample:flowers.tfrecord"


class Row(Strict):
    key: Text = ""
    type: ValueType = "int64"
    values: Text = ""


class Sharding(Settings):
    shards: Annotated[int, Offered("Shards", "--shards", "With --write.")] = Field(4, ge=1, le=MAX_SHARDS)
    compression: Annotated[
        Compression, Offered("Compression", "--compression", "With --write.", "buttons")
    ] = "none"
    images: Annotated[ImageFormat, Offered("Decoded images as", "--images", "With --write.", "buttons")] = (
        "png"
    )
    dealt: Annotated[
        bool,
        Offered(
            "Deal in turn",
            "--deal",
            "Give the shards an example each in turn, and not one shard after another.",
        ),
    ] = False


class RecordSettings(Strict):
    path: Text = ""
    """Empty: the files that the chain reads, or else a sample."""
    record: int = Field(0, ge=0, lt=2**53)
    feature: Text = ""
    type: ValueType | None = None
    length: int | None = Field(None, ge=1, le=MAX_FIXED_LENGTH)
    """`feature` is parsed with this type and length, or with those that it has."""
    sharding: Sharding = Sharding()
    rows: tuple[Row, ...] = Field(
        (
            Row(key="city", type="string", values="Baddi"),
            Row(key="income", type="float32", values="91000.0"),
            Row(key="age", type="int64", values="47"),
            Row(key="scores", type="float32", values="0.5, 0.9, 0.2"),
        ),
        max_length=MAX_EXAMPLE_ROWS,
    )
    framing: int = Field(4, ge=1, le=4)
    """How many steps of framing the record are shown."""


class TFRecordSettings(Settings):
    records: RecordSettings = RecordSettings()


PAGE = Page("TFRecord", 70, TFRecordSettings, ("Look inside", "Parse", "Damage", "Write", "Build an Example"))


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


@dataclass(frozen=True)
class PeekRecords(Request[Inspection]):
    files: RecordFiles


@dataclass(frozen=True)
class CheckRecords(Request[Inspection]):
    role = "background"

    files: RecordFiles


@dataclass(frozen=True)
class ViewRecord(Request[RecordView]):
    mark: Mark
    number: int
    max_pixels: int
    file_state: str


@dataclass(frozen=True)
class RepairRecords(Request[Repaired]):
    role = "background"

    source: Path
    destination: Destination


@dataclass(frozen=True)
class WriteExample(Request[bytes]):
    """The file that the code from `pipeline.example_builder` writes."""

    source: str


@dataclass(frozen=True)
class TryParsing(Request[ParseTrial]):
    starts: tuple[Mark, ...]
    file_state: str
    key: str
    type: str
    length: int


@dataclass(frozen=True)
class RaceParsing(Request[list[Rung]]):
    """Parse, then batch, against batch, then parse."""

    role = "background"
    is_timing = True

    starts: tuple[Mark, ...]
    file_state: str
    features: str


@dataclass(frozen=True)
class WriteShards(Probe[Written]):
    role = "background"

    sharding: Sharding
    parts: tuple[Part, ...] = ()
    """What each tensor of an element means, where that is known."""
    destination: Destination | None = None
    """Without one this is a trial on the first examples, and nothing is kept."""
    prefix: str = "train"
    """What the shards' names begin with."""

    @classmethod
    def of(cls, subject: Subject, sharding: Sharding, destination: Destination | None = None) -> Self:
        name = subject.output if isinstance(subject, Editable) else ""
        prefix = "_".join(splits.words_of(name)) if splits.is_for_evaluation(name) else "train"
        return cls(subject.target, sharding, subject.parts, destination, prefix)

    def with_way_out(self, way_to: Callable[[Path], Any]) -> Self:
        place = self.destination
        return replace(self, destination=place and replace(place, way=way_to(place.path)))


def shown_path(settings: RecordSettings, chain: Sequence[Node]) -> str:
    """Until another is typed, the page shows the files that the chain reads."""
    reads = chain and any(
        node.kind in ("tfrecord", "each_tfrecord") for top in chain[:2] for node in top.walk()
    )
    if settings.path.strip() or not reads:
        return settings.path.strip() or SAMPLE
    path, pattern = (str(chain[0].params.get(name)) for name in ("path", "pattern"))
    return path if pattern == "*" else f"{unquoted(path)}/{pattern}"
