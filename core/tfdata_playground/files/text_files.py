"""What the start of a file says about it: its compression and its text encoding."""

import codecs
import re
import zlib
from pathlib import Path

import charset_normalizer

from tfdata_playground.errors import PlaygroundError

HEAD_BYTES = 256_000
NARROW = ("utf_8", "cp1252", "cp1251", "cp932", "gb18030")
"""In the order in which they are taken, if several give clean text."""
WIDE = ("utf_16", "utf_32", "utf_16_le", "utf_16_be")
CLEAN = 0.2
"""The most of charset-normalizer's measure of mess that real text has."""
OTHER_FORMATS = (
    (
        rb"PAR1",
        "a Parquet file. Save it as CSV, as with pandas.read_parquet(path).to_csv(new_path, index=False)",
    ),
    (
        rb"RIFF....WAVE|ID3[\x02-\x04]|fLaC|OggS|\xff[\xfb\xf3\xf2]|....ftypM4A|FORM....AIF",
        "audio. Read it in a script, as with keras.utils.audio_dataset_from_directory, and open that",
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
    wide = start.count(0) > len(start) / 100
    if not wide and b"\0" in start:
        line = start.count(b"\n", 0, start.index(0)) + 1
        raise PlaygroundError(f"{name} has a NUL character on line {line}. Remove it, if the file is text.")
    # Only lines that are not ASCII tell encodings apart, and the last character may be cut in two.
    whole = start.rstrip(bytes(range(128, 256))) if len(start) == HEAD_BYTES else start
    sample = start if wide else b"".join(line for line in whole.splitlines(True) if not line.isascii())
    names = WIDE if wide else NARROW
    readings = charset_normalizer.from_bytes(
        sample, cp_isolation=list(names), threshold=100, preemptive_behaviour=False
    )

    def rank(reading: charset_normalizer.CharsetMatch) -> tuple[bool, float, int]:
        mess = reading.chaos if wide or reading.chaos >= CLEAN else 0
        return reading.encoding != "utf_8", mess, names.index(reading.encoding)

    best = min((each for each in readings if "\0" not in str(each)), key=rank, default=None)
    if best is None or (wide and not best.bom and best.chaos >= CLEAN):
        raise PlaygroundError(
            f"{name} is not text, or its encoding could not be told. If it is text, set encoding."
        )
    return codecs.lookup(best.encoding).name


def encoding_note(encoding: str, chosen: str) -> str:
    if encoding.startswith("utf") or chosen != "auto":
        return ""
    return f"It is not Unicode, and was read as {encoding}. If letters look wrong, set encoding."
