"""What the start of a file says about it: its compression and its text encoding."""

import codecs
import re
import zlib
from pathlib import Path

import chardet

from tfdata_playground.errors import PlaygroundError

HEAD_BYTES = 256_000
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp932", "gb18030", "cp949", "big5"),
)
"""With cp1250 among them, £ would be read as Ł."""
OTHER_FORMATS = (
    (
        rb"RIFF....WAVE|ID3[\x02-\x04]|fLaC|OggS|\xff[\xfb\xf3\xf2]|....ftypM4A|FORM....AIF",
        "audio. Open a folder that has a folder of WAV files for each class",
    ),
    (rb"....ftyp(?:hei|hev|mif1)", "a HEIC photo. Save it as JPEG"),
    (
        rb"PK\x03\x04.*(?:xl/|Content_Types|opendocument)|\xd0\xcf\x11\xe0",
        "a workbook. Save it as CSV, one file for each sheet",
    ),
    (
        rb"PK\x03\x04|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
        "an archive. Unpack it. The app takes a zip as an upload",
    ),
)


def head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None


def unpacked_head(path: Path) -> tuple[str, bytes]:
    """TensorFlow's name for the file's compression, and the start of what it holds."""
    content = head(path)
    for name, window in (("GZIP", 31), ("ZLIB", 15)):
        try:
            unpacker = zlib.decompressobj(window)
            start = unpacker.decompress(content, HEAD_BYTES)
        except zlib.error:
            continue
        if unpacker.eof or len(start) > 1000 or (name == "GZIP" and content[:2] == b"\x1f\x8b"):
            return name, start
    return "", content


def refuse_other_formats(name: str, start: bytes) -> None:
    for pattern, what in OTHER_FORMATS:
        if re.match(pattern, start, re.DOTALL):
            raise PlaygroundError(f"{name} is {what}.")


def encoding_of(name: str, start: bytes, chosen: str = "auto") -> str:
    """Python's name for it. `start` is the file's start, unpacked."""
    refuse_other_formats(name, start)
    if chosen.strip().lower() not in ("auto", ""):
        try:
            b"".decode(chosen := codecs.lookup(chosen.strip()).name)
            "a".encode(chosen)
        except (LookupError, ValueError):
            raise PlaygroundError(
                f"there is no encoding {chosen!r}. Use a name such as utf-8, cp1250 or shift_jis."
            ) from None
        return chosen
    found = chardet.detect(start, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS, compat_names=False)[
        "encoding"
    ]
    if found is None:
        raise PlaygroundError(
            f"{name} is not text, or its encoding could not be told. If it is text, set encoding."
        )
    return "utf-8" if found in ("ascii", "utf-8-sig") else found
