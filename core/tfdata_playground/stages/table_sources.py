"""Text files and tables."""

from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Literal

from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.readers import read_cell, read_table, read_text
from tfdata_playground.files.table_formats import SEPARATORS, Table, read_types, sniff
from tfdata_playground.stages.base import INT64_MAX, MapStage, param
from tfdata_playground.stages.files import FileReader, FileSource, path_param

DTYPES = {"int": "tf.int64", "float": "tf.float32", "text": "tf.string"}
Separator = Literal["auto", "comma", "tab", "semicolon", "bar"]
TYPES_HELP = "Types that differ from the inferred ones, as in age: float, zip: text."


def _layout(columns: dict[str, str]) -> Layout:
    return {name: Part("text", "text") if kind == "text" else Part() for name, kind in columns.items()}


@lru_cache(16)
def _sniffed(path: Path, start: bytes, *settings: str) -> tuple[str, Table]:
    encoding, text = text_files.decoded(path.name, start)
    return encoding, sniff(text, len(start) < text_files.HEAD_BYTES, *settings)


class TableFile(FileSource):
    """The rows of a CSV or TSV file as dicts, from a generator. Types are inferred from the first 1,000 rows."""

    kind = "table"
    example = 'name,age and Ada,36 give {name: "Ada", age: 36}'

    path: str = path_param("sample:penguins.csv", "A CSV or TSV file", "penguins.csv", "sentences.tsv")
    types: str = param("", TYPES_HELP, rare=True)
    separator: Separator = param("auto", "Between cells.", rare=True)
    header: Literal["auto", "yes", "no"] = param("auto", "Whether the first row holds names.", rare=True)
    decimal: Literal["auto", "point", "comma"] = param("auto", "The mark in 1.5 or 1,5.", rare=True)

    def read(self, out: StageWriter) -> None:
        path, module = self.one_file(out), out.module
        compression, start = text_files.unpacked_head(path)
        if compression:
            raise PlaygroundError(f"{path.name} is compressed. Unpack it, or read it with text_lines.")
        encoding, table = _sniffed(path, start, self.separator, self.header, self.decimal, self.types)
        module.helper(read_cell, "import re", "from typing import Any")
        module.helper(
            read_table, "import csv", "import itertools", "import os", "from collections.abc import Iterator"
        )
        data, dialect = (
            module.constant("DATA", str(path)),
            module.constant("TABLE", {"encoding": encoding, **asdict(table)}),
        )
        specs = {name: Raw(f"tf.TensorSpec([], {DTYPES[kind]})") for name, kind in table.columns.items()}
        rows = Raw(f"lambda: {call('read_table', data, dialect)}")
        generated = call(
            "tf.data.Dataset.from_generator", rows, output_signature=module.constant("ROW", specs)
        )
        out.assign(generated, layout=_layout(table.columns))


class TextLines(FileReader):
    """The lines of one or more text files, read by TextLineDataset."""

    kind = "text_lines"
    example = "a file of three lines gives three strings"

    path: str = path_param("sample:sentences.tsv", "A text file or a folder", "sentences.tsv", "penguins.csv")
    skip_lines: int = param(
        0, "Lines to drop from the start of each file, such as a header.", ge=0, le=INT64_MAX
    )

    def read_files(self, out: StageWriter, first: Path) -> None:
        if self.skip_lines:
            inner = StageWriter(out.module, out.node, "lines", [])
            read_lines(inner, None, first, self.skip_lines)
            out.assign(call(f"{out.ds}.flat_map", out.define_chain("read_lines", inner)), **vars(inner.flow))
        else:
            read_lines(out, out.ds, first, 0)


def read_lines(out: StageWriter, paths: Raw | None, first: Path, skip: int) -> None:
    """Read a Dataset of `paths` or, without one, the file in the variable `path`. All must be like `first`."""
    compression, start = text_files.unpacked_head(first)
    encoding, text = text_files.decoded(first.name, start)
    native = encoding.startswith("utf-8") and ("\n" in text or "\r" not in text)
    lines: str = call("tf.data.TextLineDataset", paths or Raw("path"), compression_type=compression or None)
    if not native:
        if compression:
            raise PlaygroundError(
                f"{first.name} is compressed, and is not UTF-8 with LF line ends. Unpack it."
            )
        out.module.helper(read_text, "from collections.abc import Iterator")
        arguments = {"args": (Raw("path"), encoding), "output_signature": Raw("tf.TensorSpec([], tf.string)")}
        lines = call("tf.data.Dataset.from_generator", Raw("read_text"), **arguments)
        lines = f"{paths}.flat_map(lambda path: {lines})" if paths else lines
    out.assign(lines, layout=Part("line", "text"), first_file=first, classes=())
    if skip:
        out.call("skip", skip)
    elif native and encoding == "utf-8-sig":
        function = out.function("strip_bom")
        function.returns(call("tf.strings.regex_replace", Raw("line"), "^\ufeff", ""), out.flow.layout)
        out.map(function)


class DecodeCsv(MapStage):
    """Split each line into a dict of columns with tf.io.decode_csv. A cell cannot hold a line break."""

    kind = "decode_csv"
    family = "parse"
    example = '"Ada,36" becomes {name: "Ada", age: 36}'

    columns: str = param("", "Every column, as in name: text, age: int. Empty: inferred from the file.")
    separator: Separator = param("auto", "Between cells.", rare=True)
    na_value: str = param("NA", "What stands for a missing value, besides an empty cell.", rare=True)

    @classmethod
    def fits(cls, flow: Flow) -> bool:
        return flow.first_file is not None and flow.layout == Part("line", "text")

    def write(self, function: Function) -> None:
        line = function.need("text", otherwise="it needs lines of text.")
        columns, separator, quoted = read_types(self.columns), SEPARATORS.get(self.separator, ","), True
        if (path := function.flow.first_file) and not (columns and self.separator != "auto"):
            start = text_files.unpacked_head(path)[1]
            table = _sniffed(path, start, self.separator, "no" if columns else "auto", "auto", "")[1]
            if not columns and (table.decimal != "." or table.skip_columns):
                raise PlaygroundError(
                    "decode_csv cannot read decimal commas or an empty margin. Use the table source."
                )
            columns, separator, quoted = columns or table.columns, table.separator, table.quoted
        if not columns:
            raise PlaygroundError("name the columns, as in name: text, age: int.")
        empty = {"int": Raw("tf.constant([], tf.int64)"), "float": float("nan"), "text": ""}
        defaults = function.module.constant("DEFAULTS", {name: empty[kind] for name, kind in columns.items()})
        values = Raw(f"list({defaults}.values())")
        settings = {
            "field_delim": separator,
            "use_quote_delim": None if quoted else False,
            "na_value": self.na_value,
        }
        function.lines.append(f"cells = {call('tf.io.decode_csv', line.name, values, **settings)}")
        function.returns(f"dict(zip({defaults}, cells))", _layout(columns))
