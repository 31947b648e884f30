"""One pass over a set of files: every checksum, the schema, and an index to jump by."""

import bisect
import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_LISTED_DAMAGE
from tfdata_playground.tfrecord.paths import RECORD_NAME, RecordFiles, missing_shards
from tfdata_playground.tfrecord.scan import Damage, Record, scan
from tfdata_playground.tfrecord.schema import Schema
from tfdata_playground.tfrecord.streams import (
    Compression,
    EmptyFile,
    ForwardReader,
    NoRecords,
    compression_of,
    refuse_bomb,
)

PEEK_RECORDS, PEEK_BYTES = 1_000, 8_000_000
DESCRIBED_RECORDS, DESCRIBED_BYTES, STRIDE = 20_000, 32_000_000, 53
"""The schema comes from every record up to either amount, and from one in `STRIDE` after that."""
MARK_RECORDS, MARK_BYTES = 1_024, 4_000_000
STRANGERS = 500
"""A folder that starts with this many files of other kinds is given up on."""


class Mark(NamedTuple):
    """A place from which reading can start."""

    number: int
    """The intact records before it, in all the files."""
    path: Path
    compression: Compression
    position: int = 0
    offset: int = 0


@dataclass
class CheckedFile:
    path: Path
    size: int
    compression: Compression | None = None
    """`None` if it holds nothing to tell by."""
    records: int = 0
    """Intact ones."""
    damaged: int = 0


@dataclass
class Inspection:
    files: list[CheckedFile] = field(default_factory=list)
    schema: Schema = field(default_factory=Schema)
    damage: list[tuple[Path, Damage]] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    records: int = 0
    data_bytes: int = 0
    too_large: int = 0
    """Records that were checked but not decoded."""
    complete: bool = False

    @property
    def damaged(self) -> int:
        return sum(file.damaged for file in self.files)

    @property
    def faulty(self) -> bool:
        return bool(self.damaged or self.missing)

    @property
    def compression(self) -> str:
        found = {file.compression for file in self.files if file.compression}
        return "mixed" if len(found) > 1 else next(iter(found), "none")

    @property
    def starts(self) -> tuple[Mark, ...]:
        """Of each file."""
        return tuple(mark for mark in self.marks if mark.offset == 0)

    def mark_before(self, number: int) -> Mark:
        if not 0 <= number < self.records:
            span = f"they run from 0 to {self.records - 1:,}" if self.records else "none is intact"
            raise PlaygroundError(f"there is no record {number:,}: {span}.")
        return self.marks[bisect.bisect_right(self.marks, number, key=lambda mark: mark.number) - 1]

    def note(self, file: CheckedFile, damage: Damage) -> None:
        file.damaged += 1
        if len(self.damage) < MAX_LISTED_DAMAGE:
            self.damage.append((file.path, damage))


@contextlib.contextmanager
def reading(mark: Mark) -> Iterator[tuple[ForwardReader, Iterator[Record | Damage]]]:
    with contextlib.closing(ForwardReader(mark.path, mark.compression, mark.offset)) as window:
        size = file_size(mark.path) if mark.compression == "none" else math.inf
        yield window, scan(window, size, mark.offset, mark.position)


def intact(marks: Sequence[Mark]) -> Iterator[tuple[int, Record]]:
    """Each record with its number, from each mark to the end of its file."""
    for mark in marks:
        with reading(mark) as (_, found):
            yield from enumerate((item for item in found if isinstance(item, Record)), mark.number)


def file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None


def inspect(
    files: RecordFiles, peek: bool = False, progress: Callable[[float], None] = lambda _: None
) -> Inspection:
    """With `peek`, only the first records are read."""
    found, first_refusal = Inspection(missing=missing_shards(files.paths)), None
    for done, path in enumerate(files.paths):
        file, expected = (
            CheckedFile(path, file_size(path)),
            path in files.named or RECORD_NAME.search(path.name),
        )
        try:
            file.compression = compression_of(path, search=bool(expected))
        except NoRecords as refusal:
            first_refusal = first_refusal or refusal
            _without_records(found, file, refusal)
            if len(found.passed_over) >= STRANGERS and not found.files:
                break
            continue
        refuse_bomb(path, file.compression)
        found.files.append(file)
        for share in _read(found, file, Mark(found.records, path, file.compression), peek):
            progress((done + share) / len(files.paths))
        if peek and _enough(found):
            break
    else:
        found.complete = True
    if first_refusal and not any(file.compression for file in found.files):
        several = f"none of the {len(files.paths):,} files holds records. " if len(files.paths) > 1 else ""
        raise PlaygroundError(f"{several}{first_refusal}")
    found.schema.settle()
    return found


def _without_records(found: Inspection, file: CheckedFile, refusal: NoRecords) -> None:
    """Among others, an empty shard is sound, a shard of other bytes is damage, and a README is neither."""
    if not RECORD_NAME.search(file.path.name):
        found.passed_over.append(file.path)
        return
    found.files.append(file)
    if not isinstance(refusal, EmptyFile):
        found.note(file, Damage(0, 0, file.size, "length checksum", "no record can be found in the file"))


def _enough(found: Inspection) -> bool:
    return found.records + len(found.damage) > PEEK_RECORDS or found.data_bytes > PEEK_BYTES


def _read(found: Inspection, file: CheckedFile, start: Mark, peek: bool) -> Iterator[float]:
    """Yields the share of the file that has been read, now and then."""
    mark = start
    found.marks.append(mark)
    with reading(start) as (window, items):
        for item in items:
            if item.position - mark.position >= MARK_RECORDS or item.offset - mark.offset >= MARK_BYTES:
                mark = start._replace(number=found.records, position=item.position, offset=item.offset)
                found.marks.append(mark)
                yield window.consumed / max(1, file.size)
            if isinstance(item, Damage):
                found.note(file, item)
            else:
                early = found.records < DESCRIBED_RECORDS and found.data_bytes < DESCRIBED_BYTES
                if item.data is None:
                    found.too_large += 1
                elif early or found.records % STRIDE == 0:
                    found.schema.add(item.data)
                found.records, file.records = found.records + 1, file.records + 1
                found.data_bytes += item.size
            if peek and _enough(found):
                return
    yield 1
