"""Text files and tables."""

import contextlib
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tfdata_playground import words
from tfdata_playground.codegen.function import Function
from tfdata_playground.codegen.layout import Flow, Layout, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import table_formats, text_files, text_readers
from tfdata_playground.files.surveys import Survey, state_of
from tfdata_playground.files.table_formats import SEPARATORS, TableSettings, read_types
from tfdata_playground.files.text_surveys import Text, kind_of, table_of, text_of
from tfdata_playground.files.whole_tables import WholeTable, object_steps, scanned, table_steps
from tfdata_playground.stages.base import INT64_MAX, MapStage, param
from tfdata_playground.stages.sources.files import FileReader, FileSource, listed, path_param, surveyed

DTYPES = {
    "int": "tf.int64",
    "float": "tf.float32",
    "float64": "tf.float64",
    "bool": "tf.bool",
    "text": "tf.string",
    "bytes": "tf.string",
}
CHUNK_ROWS, CHUNK_CELLS = 256, 12_000
"""A narrow table is read in chunks of more rows."""
Separator = Literal["auto", "comma", "tab", "semicolon", "bar", "space"]
TYPES_HELP = "Types that differ from the inferred ones, as in age: float, zip: text. float is float32."


def encoding_param() -> Any:
    return param("auto", "The files' text encoding, such as utf-8, cp1250 or shift_jis.", rare=True)


def _layout(columns: dict[str, str], values: Mapping[str, tuple[Any, ...]] = {}) -> Layout:
    kinds = {"text": Part("text", "text"), "bytes": Part("record", "record")}
    return {
        name: replace(kinds.get(kind.split()[0], Part()), values=values.get(name, ()))
        for name, kind in columns.items()
    }


def noted_text(out: StageWriter, text: Text) -> Text:
    out.module.note(out.node, text.note and f"{text.note} If that is wrong, set encoding.")
    return text


def _text_in(file: Path, encoding: str = "auto") -> Text:
    return text_of((str(file),), state_of([str(file)]), encoding)


class RowsSource(FileSource):
    """A source whose files hold rows with names."""

    types: str = param("", TYPES_HELP, rare=True)
    pattern: str = param(
        "*", "In a folder, the files to read, such as *.csv. Subfolders are searched too.", rare=True
    )

    def read(self, out: StageWriter) -> None:
        survey, module = surveyed(out, self.path, self.pattern), out.module
        whole, chunks = self.chunks(out, survey, listed(out, survey, self.pattern))
        if not whole.done:
            module.unfinished = True
            module.note(out.node, "The rest is still being read, so types and labels may yet change.")
        specs = {
            name: Raw(f"tf.TensorSpec({[None, None] if ' ' in kind else [None]}, {DTYPES[kind.split()[0]]})")
            for name, kind in whole.columns.items()
        }
        generated = call(
            "tf.data.Dataset.from_generator",
            Raw(f"lambda: {chunks}"),
            output_signature=module.constant("ROWS", specs),
        )
        out.assign(f"{generated}.unbatch()", layout=_layout(whole.columns, whole.values))

    def chunks(self, out: StageWriter, survey: Survey, files: Raw) -> tuple[WholeTable, Raw]:
        """What is in the table, and the code that gives its columns for many rows at a time."""
        raise NotImplementedError

    def objects(
        self, out: StageWriter, survey: Survey, files: Raw, reader: Any, encoding: str = ""
    ) -> tuple[WholeTable, Raw]:
        steps = partial(object_steps, survey.paths, lambda path: reader(path, encoding), self.types)
        whole = scanned((survey, reader, encoding, self.types), steps, out.module.access.patience)
        for helper in (reader, text_readers.read_objects, text_readers.in_chunks):
            out.module.helper(helper)
        table = {"encoding": encoding, "columns": whole.columns, "asked": list(read_types(self.types))}
        rows = call("read_objects", files, out.module.constant("TABLE", table), Raw(reader.__name__))
        has_lists = any(" " in kind for kind in whole.columns.values())  # which differ in length
        return whole, call("in_chunks", rows, 1 if has_lists else CHUNK_ROWS)


class TextRows(RowsSource):
    encoding: str = encoding_param()

    def text(self, out: StageWriter, survey: Survey) -> Text:
        text = noted_text(out, text_of(tuple(survey.paths), survey.state, self.encoding))
        if text_files.unpacked_head(survey.first)[0] == "ZLIB":
            raise PlaygroundError(f"{survey.first.name} is compressed with ZLIB. Unpack it, or use gzip.")
        return text


class TableFile(TextRows):
    """The rows of CSV or TSV files as dicts, from a generator. Types come from all of the rows."""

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

    skip_last: int = param(
        0, "Lines to drop from the end of each file, such as a total.", ge=0, le=1000, rare=True
    )

    def chunks(self, out: StageWriter, survey: Survey, files: Raw) -> tuple[WholeTable, Raw]:
        encoding, module = self.text(out, survey).encoding, out.module
        settings = TableSettings(
            self.separator, self.header, self.decimal, self.quotes, self.types, self.skip_last
        )
        steps = partial(table_steps, survey.paths, encoding, settings)
        whole = scanned((survey, encoding, settings), steps, module.access.patience)
        assert whole.format is not None
        if not survey.bundled:
            module.note(out.node, *whole.notes)
        if whole.total_line:
            advice = f"If it is, set skip_last to {self.skip_last + 1}."
            module.note(
                out.node, f"Line {whole.total_line:,} looks like a total, and not an example. {advice}"
            )
            module.offer(out.node, "Drop that line", "skip_last", self.skip_last + 1)
        module.helper(text_readers.read_table)
        return whole, call(
            "read_table",
            files,
            module.constant("TABLE", {"encoding": encoding, **asdict(whole.format)}),
            max(CHUNK_ROWS, min(1_000, CHUNK_CELLS // len(whole.columns))),
        )


class JsonLines(TextRows):
    """A JSON object on each line, as dicts. A list becomes a vector, and anything nested stays JSON text."""

    kind = "json_lines"
    example = '{"text": "Hi", "ids": [3, 4]} gives {text: "Hi", ids: [3 4]}'

    path: str = path_param("", "A file or a folder")

    def chunks(self, out: StageWriter, survey: Survey, files: Raw) -> tuple[WholeTable, Raw]:
        encoding = self.text(out, survey).encoding
        return self.objects(out, survey, files, text_readers.json_file, encoding)


class Parquet(RowsSource):
    """The rows of Parquet files as dicts, read by pyarrow. A list becomes a vector, and a picture its bytes."""

    kind = "parquet"
    example = 'the columns name and age give {name: "Ada", age: 36}'

    path: str = path_param("", "A file or a folder")

    def chunks(self, out: StageWriter, survey: Survey, files: Raw) -> tuple[WholeTable, Raw]:
        out.module.imports.add("import decimal")
        return self.objects(out, survey, files, text_readers.parquet_file)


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
        text = noted_text(out, text_of(tuple(survey.paths), survey.state, self.encoding))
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
        out.module.note(out.node, text.note)
    compression, start = text_files.unpacked_head(text.path)
    native = text.encoding == "utf-8" and (b"\n" in start or b"\r" not in start)
    lines: str = call("tf.data.TextLineDataset", paths or Raw("path"), compression_type=compression or None)
    if not native:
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
