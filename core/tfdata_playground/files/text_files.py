"""What the start of a file says about it: its compression and its text encoding."""

import codecs
import zlib
from pathlib import Path

from tfdata_playground.errors import PlaygroundError

HEAD_BYTES = 256_000
BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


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
        if unpacker.eof or len(start) > 1000:
            return name, start
    return "", content


def decoded(name: str, start: bytes) -> tuple[str, str]:
    """The encoding, and the text."""
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise PlaygroundError(f"{name} is a workbook or an archive, not text. Save it as CSV.")
    marked = [encoding for bom, encoding in BOMS.items() if start.startswith(bom)]
    odd, even = start[1::2].count(0), start[::2].count(0)
    if not marked and max(odd, even) > len(start) / 4:
        marked = ["utf-16-le" if odd > even else "utf-16-be"]
    for encoding in marked[:1] or ["utf-8", "cp1252"]:
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(start, final=len(start) < HEAD_BYTES)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return encoding, text
        if encoding.startswith("utf") and text.count("\0") < len(text) / 100:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise PlaygroundError(f"{name} has a NUL character on line {line}. Remove it.")
    raise PlaygroundError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.")
