"""Copying a file's intact records, those after any damage too, to a new file."""

import contextlib
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground.files.saving import Destination
from tfdata_playground.tfrecord.framing import OVERHEAD
from tfdata_playground.tfrecord.inspection import Mark, file_size, reading
from tfdata_playground.tfrecord.scan import Record
from tfdata_playground.tfrecord.streams import CHUNK, WINDOW_BITS, ForwardReader, compression_of, refuse_bomb


@dataclass
class Repaired:
    path: Path
    kept: int = 0
    dropped: int = 0
    """Damaged stretches."""


def repair(
    source: Path, destination: Destination, progress: Callable[[float], None] = lambda _: None
) -> Repaired:
    """The copy is compressed as the source is. The source is only read."""
    start, result = Mark(0, source, compression_of(source)), Repaired(destination.path)
    refuse_bomb(source, start.compression)
    packer = None if start.compression == "none" else zlib.compressobj(wbits=WINDOW_BITS[start.compression])
    size = file_size(source)
    with (
        destination.staged() as staged,
        staged.open("wb") as file,
        contextlib.closing(ForwardReader(source, start.compression)) as window,
    ):
        for offset, end in _intact_ranges(start, result):
            for place in range(offset, end, CHUNK):
                data = window.read(place, min(CHUNK, end - place))
                file.write(packer.compress(data) if packer else data)
                destination.require_room(file.tell())
                progress(window.consumed / size)
        file.write(packer.flush() if packer else b"")
    return result


def _intact_ranges(start: Mark, result: Repaired) -> Iterator[tuple[int, int]]:
    offset = end = 0
    with reading(start) as (_, items):
        for item in items:
            if not isinstance(item, Record):
                result.dropped += 1
                continue
            if item.offset != end or end - offset > 16 * CHUNK:
                yield offset, end
                offset = item.offset
            end, result.kept = item.offset + OVERHEAD + item.size, result.kept + 1
    yield offset, end
