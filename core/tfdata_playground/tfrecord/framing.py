"""How a record is framed: 8 bytes of length, their checksum, the data, and its checksum."""

from functools import cache

import google_crc32c
import numpy as np
from numpy.typing import NDArray

HEADER, FOOTER = 12, 4
OVERHEAD = HEADER + FOOTER
MASK_DELTA = 0xA282EAD8


def masked(crc: int) -> bytes:
    """A CRC-32C as it is stored: rotated and shifted, so that data which holds checksums still checks well."""
    return ((crc >> 15 | crc << 17) + MASK_DELTA & 0xFFFFFFFF).to_bytes(4, "little")


def checksum(data: bytes) -> bytes:
    return masked(google_crc32c.value(data))


def header(length: int) -> bytes:
    stated = length.to_bytes(8, "little")
    return stated + checksum(stated)


def frame(data: bytes) -> bytes:
    return header(len(data)) + data + checksum(data)


def stated_length(start: bytes) -> int | None:
    """`None` unless `start` begins with a length and that length's checksum."""
    stated = start[:8]
    return int.from_bytes(stated, "little") if checksum(stated) == start[8:HEADER] else None


def find_header(data: bytes) -> int | None:
    """The first place at which a record of under 4 GB starts. Chance passes one place in 2**32."""
    if len(data) < HEADER:
        return None
    words: NDArray[np.uint32] = np.ndarray(len(data) - 3, "<u4", data, strides=(1,))
    places = np.flatnonzero((words[4:-4] == 0) & (words[8:] != 0))
    lengths, crc = words[places], np.uint32(google_crc32c.value(bytes(8)))
    for byte, table in enumerate(_length_tables()):
        crc = crc ^ table[lengths >> 8 * byte & 0xFF]
    found = places[(crc >> 15 | crc << 17) + np.uint32(MASK_DELTA) == words[places + 8]]
    return int(found[0]) if len(found) else None


@cache
def _length_tables() -> NDArray[np.uint32]:
    """A CRC is linear, so each byte of a length changes it by an amount that can be looked up."""
    crcs = [
        [google_crc32c.value((n << 8 * byte).to_bytes(8, "little")) for n in range(256)] for byte in range(4)
    ]
    return np.array(crcs, np.uint32) ^ np.uint32(crcs[0][0])
