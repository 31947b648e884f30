"""A TFRecord file's bytes, unpacked as they are needed."""

import contextlib
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import BinaryIO, Literal

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import EXPANSION_FROM_BYTES, MAX_EXPANSION, MAX_SHOWN_RECORD_BYTES
from tfdata_playground.tfrecord.framing import HEADER, find_header, stated_length

Compression = Literal["none", "gzip", "zlib"]
WINDOW_BITS: dict[Compression, int] = {"gzip": 31, "zlib": 15}
CHUNK, PACKED_CHUNK = 262_144, 32_768


class NoRecords(PlaygroundError):
    pass


class EmptyFile(NoRecords):
    pass


class _Broken(Exception):
    """Nothing more can be unpacked."""


def tensorflow_name(compression: Compression) -> str | None:
    return None if compression == "none" else compression.upper()


class ForwardReader:
    """Reads forwards only: asking for bytes that are not held lets go of all those before them."""

    def __init__(self, path: Path, compression: Compression, offset: int = 0) -> None:
        self.consumed = 0
        """How far the file itself has been read."""
        self.broken = ""
        """Why a compressed stream ended early, once it has."""
        self.first_stream_end: int | None = None
        """For ZLIB streams that were joined. TensorFlow reads on only after one of GZIP."""
        self._chunks = self._read(path, compression, offset)
        self._data, self._start, self._ended = b"", offset, False

    @property
    def end(self) -> int:
        """Of what has been read so far."""
        return self._start + len(self._data)

    def read(self, offset: int, size: int) -> bytes:
        """Fewer than `size` only at the end."""
        self.hold(offset, size)
        return self._data[offset - self._start : offset - self._start + size]

    def hold(self, offset: int, size: int) -> None:
        end = self._start + len(self._data)
        if offset + size <= end or self._ended:
            return
        parts: list[bytes | memoryview] = [memoryview(self._data)[offset - self._start :]]
        try:
            while end < offset + size:
                chunk = next(self._chunks)
                if end + len(chunk) > offset:
                    parts.append(chunk[max(0, offset - end) :])
                end += len(chunk)
        except (StopIteration, _Broken) as stop:
            self._ended, self.broken = True, str(stop)
        self._data, self._start = b"".join(parts), min(offset, end)

    def find_header(self, offset: int, before: float) -> int | None:
        size = 4_096
        while offset < before:
            data = self.read(offset, int(min(size, before - offset + HEADER - 1)))
            if (place := find_header(data)) is not None:
                return offset + place
            if len(data) < size:
                break
            offset, size = offset + size - HEADER + 1, min(4 * size, 4 * CHUNK)
        return None

    def close(self) -> None:
        self._chunks.close()

    def _read(self, path: Path, compression: Compression, offset: int) -> Generator[bytes, None, None]:
        try:
            with path.open("rb", buffering=0) as file:
                plain = compression == "none"
                position = file.seek(offset) if plain else 0

                def another() -> None:
                    if compression == "zlib" and self.first_stream_end is None:
                        self.first_stream_end = position

                chunks = (
                    iter(lambda: file.read(CHUNK), b"") if plain else _unpacked(file, compression, another)
                )
                for chunk in chunks:
                    self.consumed, position = file.tell(), position + len(chunk)
                    if position > max(EXPANSION_FROM_BYTES, MAX_EXPANSION * self.consumed):
                        raise PlaygroundError(
                            f"{path.name} looks like a decompression bomb: its first {words.size(self.consumed)} "
                            f"unpack to over {words.size(position)}, and the limit is {MAX_EXPANSION} times the "
                            "size. If it is real data, unpack it and open the plain file."
                        )
                    if position > offset:
                        yield chunk[max(0, len(chunk) - position + offset) :]
        except OSError as error:
            raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None


def _unpacked(file: BinaryIO, compression: Compression, another: Callable[[], None]) -> Iterator[bytes]:
    """Files that were joined with `cat` hold one stream after another. `another` is told of each."""
    packed = file.read(PACKED_CHUNK)
    while packed:
        unpacker = zlib.decompressobj(WINDOW_BITS[compression])
        while not unpacker.eof:
            packed, before = packed or file.read(PACKED_CHUNK), unpacker.copy()
            try:
                chunk = unpacker.decompress(packed, CHUNK)
            except zlib.error:
                with contextlib.suppress(zlib.error):  # a call that fails keeps what it had unpacked
                    yield from (before.decompress(packed[n : n + 1]) for n in range(len(packed)))
                raise _Broken(f"the {compression.upper()} stream is corrupt") from None
            if not (packed or chunk or unpacker.eof):
                raise _Broken(f"the {compression.upper()} stream is cut off")
            yield chunk
            packed = unpacker.unconsumed_tail
        packed = unpacker.unused_data or file.read(PACKED_CHUNK)
        if packed:
            another()


def compression_of(path: Path, search: bool = True) -> Compression:
    """By the content, never the name. With `search`, a file whose first record is damaged counts too."""
    starts: dict[Compression, bytes] = {}
    for compression in ("none", *WINDOW_BITS):
        with contextlib.closing(ForwardReader(path, compression)) as window:
            start = window.read(0, HEADER)
            if start or not window.broken:
                starts[compression] = start
        if stated_length(start) is not None:
            return compression
        if starts.get(compression) == b"":
            raise EmptyFile(f"{path.name} is empty{'' if compression == 'none' else ' once it is unpacked'}.")
    for compression in reversed(starts) if search else ():
        with contextlib.closing(ForwardReader(path, compression)) as window:
            if window.find_header(1, MAX_SHOWN_RECORD_BYTES) is not None:
                return compression
    *_, (compression, start) = starts.items()
    what = "it" if compression == "none" else f"unpacked as {compression.upper()}, it"
    raise NoRecords(
        f"{path.name} is not a TFRecord file: {what} starts with {start[:8].hex(' ')}, "
        "which is not a record's length followed by its checksum."
    )


def refuse_bomb(path: Path, compression: Compression) -> None:
    """Unpack the start without looking at it, which is far quicker than meeting the limit record by record."""
    with contextlib.closing(ForwardReader(path, compression)) as window:
        while compression != "none" and window.consumed <= EXPANSION_FROM_BYTES / MAX_EXPANSION:
            if not window.read(window.end, CHUNK):
                return


def holds_records(path: Path) -> bool:
    try:
        compression_of(path, search=False)
    except NoRecords:
        return False
    return True
