"""Going through a file's records, checking each, and finding the next one after damage."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import google_crc32c

from tfdata_playground import words
from tfdata_playground.limits import MAX_RECORD_BYTES, MAX_SHOWN_RECORD_BYTES
from tfdata_playground.tfrecord.framing import FOOTER, HEADER, OVERHEAD, masked, stated_length
from tfdata_playground.tfrecord.streams import CHUNK, ForwardReader

Fault = Literal["data checksum", "length checksum", "length", "cut off", "compression"]


class Record(NamedTuple):
    position: int
    """Its index in its file. Each damaged stretch before it counts as one record."""
    offset: int
    size: int
    data: bytes | None
    """`None` if it is too large to hold."""


@dataclass(frozen=True)
class Damage:
    position: int
    offset: int
    """Where the record starts. In a compressed file, offsets count unpacked bytes."""
    lost: int
    """The bytes from there to where reading goes on."""
    fault: Fault
    message: str


def scan(window: ForwardReader, size: float, offset: int = 0, position: int = 0) -> Iterator[Record | Damage]:
    """`size` is that of the unpacked file, or infinite if it is not known."""
    searched = 0
    while head := window.read(offset, HEADER):
        length, resume = stated_length(head), None
        fault: Fault = "cut off" if len(head) < HEADER else "length checksum"
        if length is not None:
            end, fault = offset + OVERHEAD + length, "length" if length > MAX_RECORD_BYTES else "cut off"
            if fault == "cut off" and end <= size:
                data, crc = _body(window, offset, length)
                if (stored := window.read(end - FOOTER, FOOTER)) == crc:
                    yield Record(position, offset, length, data)
                    offset, position = end, position + 1
                    continue
                whole = len(stored) == FOOTER
                fault, resume = "data checksum" if whole else fault, min(end, window.end)
                # Bytes may be missing, so that the next record starts early. Searching is rationed, because
                # a file of nothing but headers would otherwise be read once for each of them.
                follows = whole and _starts_or_ends(window.read(end, HEADER))
                if data is not None and not follows and searched < 4 * (offset + MAX_SHOWN_RECORD_BYTES):
                    resume, searched = window.find_header(offset + HEADER, end) or resume, searched + length
        if resume is None:
            resume = window.find_header(offset + 1, math.inf) or window.end
        last = not window.read(resume, 1)
        fault = "length" if fault == "cut off" and not last else fault
        message = _explained(fault, length, resume - offset)
        if last and window.broken:
            yield Damage(position, offset, resume - offset, "compression", _no_further(window))
            return
        yield Damage(position, offset, resume - offset, fault, message)
        offset, position = resume, position + 1
    if window.broken:
        yield Damage(position, offset, 0, "compression", _no_further(window))
    elif (end_of_first := window.first_stream_end) is not None:
        message = "another ZLIB stream starts here, and TensorFlow reads only the first. A repair joins them"
        yield Damage(position, end_of_first, offset - end_of_first, "compression", message)


def _body(window: ForwardReader, offset: int, length: int) -> tuple[bytes | None, bytes]:
    """A record's data and the checksum that it should have."""
    start = offset + HEADER
    if length <= MAX_SHOWN_RECORD_BYTES:
        window.hold(offset, OVERHEAD + length + HEADER)
        data = window.read(start, length)
        return data, masked(google_crc32c.value(data))
    crc = 0
    for place in range(start, start + length, CHUNK):
        crc = google_crc32c.extend(crc, window.read(place, min(CHUNK, start + length - place)))
    return None, masked(crc)


def _starts_or_ends(head: bytes) -> bool:
    return not head or stated_length(head) is not None


def _explained(fault: Fault, length: int | None, lost: int) -> str:
    if fault == "data checksum":
        return "the data does not match its checksum"
    if fault == "length checksum":
        return "the length does not match its checksum"
    if length is None:
        return f"the file ends {words.count(lost, 'byte')} into the record's 12-byte header"
    if fault == "length":
        return f"the length claims {length:,} bytes, which the file cannot hold"
    return f"the file ends after {lost:,} of the record's {length + OVERHEAD:,} bytes"


def _no_further(window: ForwardReader) -> str:
    return f"{window.broken}, so all records after this are lost, however many they were"
