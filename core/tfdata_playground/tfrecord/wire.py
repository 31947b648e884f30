"""What each byte of a framed record means."""

import contextlib
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tfdata_playground import words
from tfdata_playground.tfrecord.contents import is_text
from tfdata_playground.tfrecord.framing import checksum, header
from tfdata_playground.tfrecord.protos import MESSAGES, decode_example

BytesRole = Literal["length", "checksum", "tag", "size", "key", "value"]
MOST_PIECES, LONGEST_PIECE, NUMBERS_SHOWN = 400, 32, 16
WIRE_TYPES = {0: "a varint", 1: "8 bytes", 2: "a size, then that many bytes", 5: "4 bytes"}


@dataclass(frozen=True)
class BytesPiece:
    offset: int
    """From the start of the frame."""
    size: int
    start: bytes
    """Its first bytes."""
    role: BytesRole
    meaning: str


Span = tuple[int, int, BytesRole, str]


def pieces(data: bytes) -> list[BytesPiece]:
    """Of the whole frame around `data`, in order and without gaps."""
    head = header(len(data))
    body = _body(data)
    if (end := body[-1][1] if body else 0) < len(data):
        body.append((end, len(data), "value", "The rest of the data."))
    return [
        BytesPiece(
            0, 8, head[:8], "length", f"The data's length, {len(data):,}, as a little-endian 64-bit number."
        ),
        BytesPiece(8, 4, head[8:], "checksum", "The masked CRC-32C of the 8 length bytes."),
        *(
            BytesPiece(
                len(head) + start, end - start, data[start : min(end, start + LONGEST_PIECE)], role, meaning
            )
            for start, end, role, meaning in body
            if end > start
        ),
        BytesPiece(len(head) + len(data), 4, checksum(data), "checksum", "The masked CRC-32C of the data."),
    ]


def _body(data: bytes) -> list[Span]:
    for message in ("Example", "") if decode_example(data) else ("",):
        with contextlib.suppress(ValueError, struct.error):
            return list(islice(_fields(data, 0, len(data), message), MOST_PIECES))
    return [(0, len(data), "value", "Data that is no protobuf message.")]


def _fields(data: bytes, place: int, end: int, message: str) -> Iterator[Span]:
    """An unknown `message` is read one level deep."""
    while place < end:
        tag, after = _varint(data, place, end)
        number, wire = tag >> 3, tag & 7
        if wire not in WIRE_TYPES or not number:
            raise ValueError("no such field")
        name, kind = MESSAGES.get(message, {}).get(number, ("", ""))
        what = f"field {number}{f', {name},' if name else ''} follows as {WIRE_TYPES[wire]}"
        yield place, after, "tag", f"Tag {number} × 8 + {wire}: {what}."
        size, place, kind = {1: 8, 5: 4}.get(wire, 0), after, kind.lstrip("*")
        if wire == 2:
            size, place = _varint(data, after, end)
            yield after, place, "size", f"Size: {name or 'it'} takes the next {words.count(size, 'byte')}."
        after = _varint(data, place, end)[1] if wire == 0 else place + size
        if after > end:
            raise ValueError("a field runs past its message")
        if kind in MESSAGES:
            yield from _fields(data, place, after, kind)
        elif kind in ("float", "int64") or wire == 0:
            yield from _numbers(data, place, after, kind)
        else:
            content = data[place : min(after, place + 200)]
            text = repr(words.shorten(content.decode(errors="ignore"), 60))
            shown = f"{text}, in UTF-8" if is_text(content) else words.count(after - place, "byte")
            role: BytesRole = "key" if name == "key" else "value"
            yield place, after, role, f"{role.capitalize()}: {shown}."
        place = after


def _numbers(data: bytes, place: int, end: int, kind: str) -> Iterator[Span]:
    for _ in range(NUMBERS_SHOWN):
        if place >= end:
            return
        if kind == "float":
            after, meaning = (
                place + 4,
                f"{struct.unpack_from('<f', data, place)[0]:.7g}, as a little-endian float32",
            )
        else:
            value, after = _varint(data, place, end)
            meaning = f"{value - (value >> 63 << 64)}, as a varint: 7 bits in each byte, the lowest first"
        yield place, after, "value", f"Value: {meaning}."
        place = after
    yield place, end, "value", "The remaining values."


def _varint(data: bytes, place: int, end: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[place : min(end, place + 10)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value & 2**64 - 1, place + count + 1
    raise ValueError("a varint does not end")
