"""Text files and tables."""

import contextlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from tfdata_playground import words
from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import LABEL, Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import table_formats, text_files, text_readers
from tfdata_playground.files.readers import find_files
from tfdata_playground.files.surveys import Survey, state_of, survey_documents, survey_files
from tfdata_playground.files.table_formats import SEPARATORS, TableSettings, read_types
from tfdata_playground.files.text_surveys import Text, kind_of, table_of, text_of
from tfdata_playground.stages.base import INT64_MAX, MapStage, param
from tfdata_playground.stages.files import (
    FileReader,
    FileSource,
    listed,
    noted,
    path_param,
    require_same_classes,
)

DTYPES = {
    "int": "tf.int64",
    "float": "tf.float32",
    "float64": "tf.float64",
    "bool": "tf.bool",
    "text": "tf.string",
}
Separator = Literal["auto", "comma", "tab", "semicolon", "bar", "space"]
TYPES_HELP = "Types that differ from the inferred ones, as in age: float, zip: text. float is float32."
READING = (
    "import gzip",
    "import os",
    "import re",
    "import zlib",
    "from collections.abc import Iterator",
    "from typing import Any",
)


def encoding_param() -> Any:
    return param("auto", "The files' text encoding, such as utf-8, cp1250 or shift_jis.", rare=True)


def _layout(columns: dict[str, str]) -> Layout:
    return {
        name: Part("text", "text") if kind.startswith("text") else Part() for name, kind in columns.items()
    }


def _text(out: StageWriter, survey: Survey, encoding: str) -> Text:
    text = text_of(tuple(survey.paths), survey.state, encoding)
    out.module.note(out.node, text.note)
    return text


def _text_in(file: Path, encoding: str = "auto") -> Text:
    return text_of((str(file),), state_of([str(file)]), encoding)


class RowsSource(FileSource):
    """A source whose files hold rows with names."""

    types: str = param("", TYPES_HELP, rare=True)
    pattern: str = param(
        "*", "In a folder, the files to read, such as *.csv. Subfolders are searched too.", rare=True
    )
    encoding: str = encoding_param()

    def read(self, out: StageWriter) -> None:
        survey, module = noted(out, survey_files(self.path, self.pattern, out.module.access)), out.module
        text = _text(out, survey, self.encoding)
        if text_files.unpacked_head(survey.first)[0] == "ZLIB":
            raise PlaygroundError(f"{survey.first.name} is compressed with ZLIB. Unpack it, or use gzip.")
        module.helper(text_readers.read_lines, *READING, "from collections.abc import Iterable")
        module.helper(text_readers.is_kept, "import numpy as np")
        reader, table = self.reader(out, text)
        files, settings = (
            listed(out, survey, self.pattern),
            module.constant("TABLE", {"encoding": text.encoding, **table}),
        )
        specs = {
            name: Raw(f"tf.TensorSpec({[None] if ' ' in kind else []}, {DTYPES[kind.split()[0]]})")
            for name, kind in table["columns"].items()
        }
        rows = Raw(f"lambda: {call(reader, files, settings)}")
        generated = call(
            "tf.data.Dataset.from_generator", rows, output_signature=module.constant("ROW", specs)
        )
        out.assign(generated, layout=_layout(table["columns"]))

    def reader(self, out: StageWriter, text: Text) -> tuple[str, dict[str, Any]]:
        """Write the function that reads the rows. Returns its name and its settings."""
        raise NotImplementedError


class TableFile(RowsSource):
    """The rows of CSV or TSV files as dicts, from a generator. Types are inferred from the first 1,000 rows."""

    kind = "table"
    example = 'name,age and Ada,36 give {name: "Ada", age: 36}'

    path: str = path_param(
        "sample:penguins.csv", "A table, or a folder of them,", "penguins.csv", "sentences.tsv"
    )
    separator: Separator = param("auto", "Between cells.", rare=True)
    header: Literal["auto", "yes", "no"] = param("auto", "Whether the first row holds names.", rare=True)
    decimal: Literal["auto", "point", "comma"] = param("auto", "The mark in 1.5 or 1,5.", rare=True)
    quotes: Literal["auto", "yes", "no"] = param(
        "auto", "Whether quotes enclose a cell, or are plain text.", rare=True
    )

    def reader(self, out: StageWriter, text: Text) -> tuple[str, dict[str, Any]]:
        table, notes = table_of(
            text, TableSettings(self.separator, self.header, self.decimal, self.quotes, self.types)
        )
        if not self.path.startswith("sample:"):
            out.module.note(out.node, *notes)
        for name in ("split_rows", "read_cell", "is_code", "read_row", "read_table"):
            out.module.helper(getattr(text_readers, name), "import csv")
        return "read_table", asdict(table)


class JsonLines(RowsSource):
    """A JSON object on each line, as dicts. A list becomes a vector, and anything nested stays JSON text."""

    kind = "json_lines"
    example = '{"text": "Hi", "ids": [3, 4]} gives {text: "Hi", ids: [3 4]}'

    path: str = path_param("", "A file or a folder")

    def reader(self, out: StageWriter, text: Text) -> tuple[str, dict[str, Any]]:
        for name in ("json_value", "json_objects", "read_json_lines"):
            out.module.helper(getattr(text_readers, name), "import json")
        columns = table_formats.json_columns(text.lines, self.types)
        return "read_json_lines", {"columns": columns, "asked": list(read_types(self.types))}


class TextFolder(FileSource):
    """Your own texts: a folder that holds one folder for each class, with one example in each .txt file."""

    kind = "text_folder"
    example = "reviews/neg/1.txt and reviews/pos/2.txt give (text, 0) and (text, 1)"
    file_per_element = True

    path: str = path_param("", "A folder")
    encoding: str = encoding_param()

    def read(self, out: StageWriter) -> None:
        survey, module = noted(out, survey_documents(self.path, out.module.access)), out.module
        require_same_classes(out, survey)
        encoding = _text(out, survey, self.encoding).encoding
        module.helper(find_files, "import fnmatch", "import os")
        for helper in (text_readers.read_lines, text_readers.read_text, text_readers.read_document):
            module.helper(helper, *READING)
        data, names = (
            module.path("DATA", survey.root),
            module.constant("CLASS_NAMES", list(survey.classes)),
        )
        out.line(f'groups = [find_files(os.path.join({data}, name), "*.txt") for name in {names}]')
        out.line("paths = [path for group in groups for path in group]")
        out.line("labels = [label for label, group in enumerate(groups) for _ in group]")
        out.slices(
            "paths",
            "labels",
            layout=(Part("path", "path"), LABEL),
            classes=survey.classes,
        )
        function = out.function("read_file")
        reading = call(
            "tf.numpy_function",
            Raw("read_document"),
            [Raw("path"), encoding],
            Raw("tf.string"),
            stateful=Raw("False"),
        )
        function.lines.append(f"text = {reading}")
        function.returns("(tf.ensure_shape(text, []), label)", (Part("text", "text"), LABEL))
        out.map(function)


class TextLines(FileReader):
    """The lines of one or more text files, read by TextLineDataset."""

    kind = "text_lines"
    example = "a file of three lines gives three strings"

    path: str = path_param("sample:sentences.tsv", "A text file or a folder", "sentences.tsv", "penguins.csv")
    skip_lines: int = param(
        0, "Lines to drop from the start of each file, such as a header.", ge=0, le=INT64_MAX
    )

    encoding: str = encoding_param()

    def read_files(self, out: StageWriter, survey: Survey) -> None:
        text = _text(out, survey, self.encoding)
        if self.skip_lines:
            inner = StageWriter(out.module, out.node, "lines", [])
            read_lines(inner, None, text, self.skip_lines)
            out.assign(call(f"{out.ds}.flat_map", out.define_chain("lines_of", inner)), **vars(inner.flow))
            return
        read_lines(out, out.ds, text, 0)
        with contextlib.suppress(PlaygroundError):
            if kind_of(text) == "table" and (header := table_of(text, TableSettings())[0].header):
                names = words.shorten(", ".join(header), 40)
                out.module.note(
                    out.node, f"The first line, {names}, looks like a header. If it is, set skip_lines to 1."
                )


def read_lines(out: StageWriter, paths: Raw | None, text: Text | Path, skip: int) -> None:
    """Read a Dataset of `paths` or, without one, the file in the variable `path`. All must be like the first."""
    if isinstance(text, Path):
        text = _text_in(text)
        out.module.note(out.node, text.note.removesuffix(" If letters look wrong, set encoding."))
    compression, start = text_files.unpacked_head(text.path)
    native = text.encoding == "utf-8" and (b"\n" in start or b"\r" not in start)
    lines: str = call("tf.data.TextLineDataset", paths or Raw("path"), compression_type=compression or None)
    if not native:
        out.module.helper(text_readers.read_lines, *READING)
        out.module.helper(text_readers.read_text)
        arguments = {
            "args": (Raw("path"), text.encoding),
            "output_signature": Raw("tf.TensorSpec([], tf.string)"),
        }
        lines = call("tf.data.Dataset.from_generator", Raw("read_text"), **arguments)
        lines = f"{paths}.flat_map(lambda path: {lines})" if paths else lines
    out.assign(lines, layout=Part("line", "text"), first_file=text.path, classes=())
    if skip:
        out.call("skip", skip)
    elif native and start.startswith("\ufeff".encode()):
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
        path, settings = function.flow.first_file, TableSettings(self.separator)
        if path and not columns:
            table = table_of(_text_in(path), settings)[0]
            if table.decimal != "." or table.skip_columns:
                raise PlaygroundError(
                    "decode_csv cannot read decimal commas or an empty margin. Use the table source."
                )
            columns, separator, quoted = table.columns, table.separator, table.quotes != "no"
        elif path and self.separator == "auto":
            separator, quotes = table_formats.dialect(_text_in(path).lines, settings)
            quoted = quotes != "no"
        if not columns:
            raise PlaygroundError("name the columns, as in name: text, age: int.")
        empty = {
            "int": Raw("tf.constant([], tf.int64)"),
            "float": float("nan"),
            "float64": Raw('tf.constant(float("nan"), tf.float64)'),
            "text": "",
        }
        defaults = function.module.constant("DEFAULTS", {name: empty[kind] for name, kind in columns.items()})
        values = Raw(f"list({defaults}.values())")
        arguments = {
            "field_delim": separator,
            "use_quote_delim": None if quoted else False,
            "na_value": self.na_value,
        }
        function.lines.append(f"cells = {call('tf.io.decode_csv', line.name, values, **arguments)}")
        function.returns(f"dict(zip({defaults}, cells))", _layout(columns))
