"""What a source's text files are like: their encoding, and the table in them. It is kept until the files change."""

import functools
import re
from dataclasses import dataclass, field
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import table_formats, text_files
from tfdata_playground.files.table_formats import Lines, TableFormat, TableSettings
from tfdata_playground.files.text_readers import read_lines

FILES_LOOKED_AT = 50
"""For a character that is not ASCII."""


@dataclass(frozen=True)
class Text:
    """The first file, as text."""

    path: Path
    encoding: str
    state: str
    note: str = field(default="", compare=False)

    @property
    def lines(self) -> Lines:
        return functools.partial(read_lines, str(self.path), self.encoding)


@functools.lru_cache(32)
def text_of(paths: tuple[str, ...], state: str, chosen: str = "auto") -> Text:
    """`state` changes when the files do."""
    found: dict[str, Path] = {}
    for path in map(Path, paths[:FILES_LOOKED_AT]):
        compression, start = text_files.unpacked_head(path)
        encoding = text_files.encoding_of(path.name, start, chosen)
        if not start.isascii() or encoding != "utf-8":
            found.setdefault(encoding, path)
        if compression == "ZLIB" and encoding != "utf-8":
            raise PlaygroundError(f"{path.name} is compressed with ZLIB, and is not UTF-8. Unpack it.")
    if len(found) > 1 and any(name.startswith("utf") for name in found):
        first, second, *_ = (f"{path.name} is {name}" for name, path in found.items())
        raise PlaygroundError(f"{first}, but {second}. Save them all as UTF-8.")
    encoding, path = next(iter(found.items()), ("utf-8", Path(paths[0])))
    note = ""
    if chosen == "auto" and not encoding.startswith("utf"):
        cells = re.split(r'[,;\t|"\r\n]', text_files.unpacked_head(path)[1].decode(encoding, "replace"))
        first = next((cell.strip() for cell in cells if not cell.isascii()), "")
        note = f"It is not Unicode, and was read as {encoding}, which gives “{words.shorten(first, 60)}”."
    return Text(Path(paths[0]), encoding, state, note)


@functools.lru_cache(32)
def table_of(text: Text, settings: TableSettings) -> tuple[TableFormat, list[str]]:
    try:
        return table_formats.sniff(text.lines, settings)
    except ValueError as error:
        raise PlaygroundError(str(error)) from None


@functools.lru_cache(32)
def kind_of(text: Text) -> str:
    """The source that reads it best: "json_lines", "table" or "text_lines"."""
    try:
        if table_formats.is_json_lines(text.lines):
            return "json_lines"
        return "table" if table_formats.is_table(text.lines) else "text_lines"
    except (ValueError, PlaygroundError):
        return "text_lines"
