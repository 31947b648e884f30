"""Sources that read a person's own files: what they share, and those for paths and records."""

from pathlib import Path
from typing import Any, ClassVar

from tfdata_playground.access import unquoted
from tfdata_playground.codegen.layout import Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.readers import find_files
from tfdata_playground.files.surveys import Survey, passed_over, survey_files
from tfdata_playground.stages.base import INT64_MAX, Count, Seed, Source, cost_param, param, slow_map
from tfdata_playground.tfrecord.streams import compression_of, tensorflow_name

SLICES = "tf.data.Dataset.from_tensor_slices"
RECORD_SAMPLES = ("examples.tfrecord", "penguins.tfrecord", "flowers.tfrecord")


def path_param(default: str, what: str, *samples: str) -> Any:
    help = f"{what} on the machine that runs this app, or an upload."
    return param(default, help, presets={name: f"sample:{name}" for name in samples})


class FileSource(Source):
    """Its simulated cost is a delay for each file, as with remote storage."""

    file_per_element: ClassVar[bool] = False

    path: str = path_param("", "A path")
    cost_ms: float = cost_param("file opened, as on remote storage")

    def caption(self) -> str:
        return Path(unquoted(self.path).removeprefix("sample:").removeprefix("upload:")).name

    def emit(self, out: StageWriter) -> None:
        if self.file_per_element:
            super().emit(out)
            return
        self.read(out)
        if self.cost_ms:
            self.delay(out)

    def delay(self, out: StageWriter) -> None:
        """Wait once in each epoch, before the one file's elements."""
        opening = StageWriter(out.module, out.node, "opening", [])
        opening.assign("tf.data.Dataset.range(1)")
        slow_map(opening, self.cost_ms)
        out.lines += opening.lines
        out.assign(f"opening.flat_map(lambda _, rest={out.ds}: rest)")

    def one_file(self, out: StageWriter) -> Path:
        return surveyed(out, self.path, None).root


def surveyed(out: StageWriter, path: str, pattern: str | None) -> Survey:
    """The card names the files that the pattern passes over."""
    survey = survey_files(path, pattern, out.module.access)
    out.module.file_states.append(survey.state)
    if pattern != "*" and survey.root != survey.first and not survey.bundled:
        out.module.note(out.node, passed_over(survey_files(path, "*", out.module.access), survey.paths))
    return survey


def listed(out: StageWriter, survey: Survey, pattern: str) -> Raw:
    """Code for the list of a survey's files."""
    data = out.module.path("DATA", survey.root)
    if survey.root == survey.first:
        return Raw(f"[{data}]")
    out.module.helper(find_files)
    return call("find_files", data, pattern)


class FileReader(FileSource):
    """A source whose files each hold many records."""

    pattern: str = param(
        "*", "In a folder, the files to read, such as *.txt. Subfolders are searched too.", rare=True
    )

    def emit(self, out: StageWriter) -> None:
        survey = surveyed(out, self.path, self.pattern)
        out.assign(call(SLICES, listed(out, survey, self.pattern)), layout=Part("path"))
        if self.cost_ms:
            slow_map(out, self.cost_ms)
        self.read_files(out, survey)

    def read_files(self, out: StageWriter, survey: Survey) -> None:
        """Turn the Dataset of paths into one of records."""
        raise NotImplementedError


class ListFiles(FileSource):
    """The paths of files, shuffled as Dataset.list_files does. Read them with decode or interleave."""

    kind = "list_files"
    example = "a folder of three files gives three paths, in a new order in each epoch"
    file_per_element = True

    path: str = path_param("sample:crops", "A folder", "crops", "shards")
    pattern: str = param("*", "The files to list, such as *.jpg. Subfolders are searched too.")
    shuffle: bool = param(True, "Shuffle the paths, which list_files does unless told not to.")
    seed: Seed | None = param(0, "The same seed gives the same orders.")

    def read(self, out: StageWriter) -> None:
        survey = surveyed(out, self.path, self.pattern)
        out.line(f"paths = {listed(out, survey, self.pattern)}")
        facts = {"classes": survey.folders, "plain_images": survey.bundled, "first_file": survey.first}
        out.slices(
            "paths",
            layout=Part("path", "path"),
            remembers=self.shuffle,
            **facts,
        )
        if self.shuffle:
            out.call("shuffle", Raw("len(paths)"), seed=self.seed)


class TFRecords(FileReader):
    """The serialized records of TFRecord files. Compression is detected. Follow it with parse_example."""

    kind = "tfrecord"
    example = "a file of 1,000 Examples gives 1,000 byte strings"

    path: str = path_param("sample:examples.tfrecord", "A file or a folder", *RECORD_SAMPLES)

    def read_files(self, out: StageWriter, survey: Survey) -> None:
        read_tfrecords(out, out.ds, survey.first)


def read_tfrecords(out: StageWriter, paths: Raw, first: Path) -> None:
    """`paths` is one path or a Dataset of them. All must be compressed like `first`."""
    records = call("tf.data.TFRecordDataset", paths, compression_type=tensorflow_name(compression_of(first)))
    out.assign(records, layout=Part("record", "record"), classes=())


class FixedRecords(FileReader):
    """Binary files cut into records of one length, by FixedLengthRecordDataset. Follow it with decode_raw."""

    kind = "fixed_length_records"
    example = "CIFAR-10's binary files have 3,073 bytes a record"

    path: str = path_param("", "A file or a folder")
    record_bytes: Count = param(3073, "The length of a record.")
    header_bytes: int = param(0, "Bytes to pass over at the start of each file.", ge=0, le=INT64_MAX)
    footer_bytes: int = param(0, "Bytes to pass over at its end.", ge=0, le=INT64_MAX, rare=True)

    def read_files(self, out: StageWriter, survey: Survey) -> None:
        first = survey.first
        compression = "GZIP" if text_files.unpacked_head(first)[0] == "GZIP" else None
        body = first.stat().st_size - self.header_bytes - self.footer_bytes
        if not compression and (body <= 0 or body % self.record_bytes):
            raise PlaygroundError(
                f"{first.name} has {max(0, body):,} bytes between header and footer, "
                f"which is not a whole number of {self.record_bytes:,}-byte records."
            )
        sizes = {"header_bytes": self.header_bytes or None, "footer_bytes": self.footer_bytes or None}
        records = call(
            "tf.data.FixedLengthRecordDataset",
            out.ds,
            self.record_bytes,
            **sizes,
            compression_type=compression,
        )
        out.assign(records, layout=Part("record", "record"))
