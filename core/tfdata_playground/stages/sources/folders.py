"""Sources with a file for each example: pictures or texts, with their labels."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

from tfdata_playground import words
from tfdata_playground.codegen.layout import LABEL, Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import image_lists, text_readers
from tfdata_playground.files.readers import find_files
from tfdata_playground.files.sheets import names_of, sheet_of
from tfdata_playground.files.surveys import Survey, inside, passed_over, state_of, survey_folder
from tfdata_playground.files.text_surveys import text_of
from tfdata_playground.splits import SPLITS
from tfdata_playground.stages.base import comma_separated, param
from tfdata_playground.stages.sources.accounts import class_counts, in_no_side, on_tags
from tfdata_playground.stages.sources.files import FileSource, path_param
from tfdata_playground.stages.sources.tables import encoding_param, noted_text

PATH = Part("path", "path")
CLIP = Part("clip", "path")


class ExampleFiles(FileSource):
    file_per_element = True

    path: str = path_param("", "A folder")
    subfolder: str = param(
        "", "The folder in it that holds the files, such as train. Empty: all of it.", rare=True
    )

    def caption(self) -> str:
        return "/".join(filter(None, [super().caption(), self.subfolder]))

    def survey(self, out: StageWriter) -> Survey:
        survey = survey_folder(self.path, out.module.access, self.subfolder)
        out.module.file_states.append(survey.state)
        return survey

    def left_out(self, out: StageWriter, survey: Survey, used: Iterable[str]) -> str:
        """A sentence on the files that it does not read."""
        whole = (
            survey_folder(self.path, out.module.access) if self.subfolder and out.on_first_output else None
        )
        return f"{passed_over(survey, used)} {in_no_side(whole, survey) if whole else ''}".strip()


class ClassFolders(ExampleFiles):
    classes: str = param("", "The classes to take, in the order of their labels. Empty: all.", rare=True)

    def labelled(
        self,
        out: StageWriter,
        survey: Survey,
        paths: list[str],
        found: Raw,
        noun: str,
        by: str = "top folders",
    ) -> None:
        """`found` is the code for `paths`."""
        there = image_lists.label_files(paths, by)[2]
        if len(there) > 1 and all(name.lower() in SPLITS for name in there):
            raise PlaygroundError(
                f"{words.listing(there)} are sides of a split, not classes. Give one, or use Open your data."
            )
        chosen = _classes(out, there, comma_separated(self.classes))
        kept, labels, classes = image_lists.label_files(paths, by, chosen)
        if not survey.bundled:
            origin = f"labels from their {by.removeprefix('top ')}"
            out.module.note(
                out.node, class_counts(noun, origin, labels, classes), self.left_out(out, survey, kept)
            )
        out.module.helper(image_lists.label_files)
        names = out.module.constant("CLASS_NAMES", chosen) if chosen != there else None
        listing = call("label_files", found, by=None if by == "top folders" else by, classes=names)
        out.line(f"paths, labels, class_names = {listing}")
        out.slices(
            "paths", "labels", layout=(PATH, LABEL), classes=tuple(classes), plain_images=survey.bundled
        )


class Folder(ClassFolders):
    """Your own pictures, with a folder for each class."""

    kind = "folder"
    example = "pets/cat/1.jpg and pets/dog/2.jpg give (path, 0) and (path, 1)"

    labels: Literal["top folders", "nearest folders", "file names", "none"] = param(
        "top folders",
        "A picture's class: the first level with several folders, its own folder, or its name before a number.",
        rare=True,
    )

    def read(self, out: StageWriter) -> None:
        survey = self.survey(out)
        paths, found = surveyed_pictures(out, survey)
        if self.labels != "none":
            self.labelled(out, survey, paths, found, "picture", self.labels)
            return
        out.module.note(
            out.node,
            f"{words.count(len(paths), 'picture')}, with no labels.",
            self.left_out(out, survey, paths),
        )
        out.line(f"paths = {found}")
        out.slices("paths", layout=PATH, plain_images=survey.bundled)


class TextFolder(ClassFolders):
    """Your own texts: a folder that holds one folder for each class, with one example in each .txt file."""

    kind = "text_folder"
    example = "reviews/neg/1.txt and reviews/pos/2.txt give (text, 0) and (text, 1)"

    encoding: str = encoding_param()

    def read(self, out: StageWriter) -> None:
        survey, module = self.survey(out), out.module
        paths = [path for path in survey.paths if path.lower().endswith(".txt")]
        if all(os.path.dirname(path) == str(survey.root) for path in paths):
            raise PlaygroundError(
                f"{survey.root} holds no folders with .txt files. Expected one for each class."
            )
        module.helper(find_files)
        self.labelled(
            out, survey, paths, call("find_files", module.path("DATA", survey.root), "*.txt"), "text"
        )
        used = image_lists.label_files(paths, classes=out.flow.classes)[0]
        encoding = noted_text(out, text_of(tuple(used), survey.state, self.encoding)).encoding
        module.helper(text_readers.read_document)
        function = out.function("read_file")
        arguments = Raw("read_document"), [Raw("path"), encoding], Raw("tf.string")
        function.lines.append(f"text = {call('tf.numpy_function', *arguments, stateful=Raw('False'))}")
        function.returns("(tf.ensure_shape(text, []), label)", (Part("text", "text"), LABEL))
        out.map(function)


class SoundFolder(ClassFolders):
    """WAV files, with a folder for each class."""

    kind = "sound_folder"
    example = "words/no/1.wav and words/yes/2.wav give (clip, 0) and (clip, 1)"

    path: str = path_param("sample:sounds", "A folder")

    def read(self, out: StageWriter) -> None:
        survey = self.survey(out)
        if not (paths := [path for path in survey.paths if path.lower().endswith(".wav")]):
            raise PlaygroundError(f"{survey.root} holds no WAV files. {passed_over(survey, ())}")
        out.module.helper(find_files)
        self.labelled(
            out, survey, paths, call("find_files", out.module.path("DATA", survey.root), "*.wav"), "clip"
        )
        out.flow = replace(out.flow, layout=(CLIP, LABEL), first_file=Path(paths[0]), plain_images=False)


class ImagesWithSheet(ClassFolders):
    """Pictures whose labels are in a sheet, which names each by its file or its id."""

    kind = "images_with_sheet"
    example = "the row 7.jpg,cat gives (path, 0)"

    sheet: str = param("labels.csv", "The sheet, within the folder.")
    label: str = param("", "Its column of labels, or several columns of flags. Empty: the likeliest.")
    names: str = param(
        "", "Its column that names the pictures. Empty: the one that names the most.", rare=True
    )

    def read(self, out: StageWriter) -> None:
        survey, module = self.survey(out), out.module
        (paths, found), file = surveyed_pictures(out, survey), inside(self.path, self.sheet, module.access)
        module.file_states.append(state := state_of([str(file)]))
        sheet = sheet_of(str(file), state, names_of(tuple(paths)), self.names.strip())
        if sheet is None or not (label := self.label.strip() or next(iter(sheet.labels()), "")):
            raise PlaygroundError(
                f"{file.name} should have a column that names the pictures, and one of labels."
            )
        settings, flags = sheet.settings(label)
        if flags and module.learned.setdefault("flags", settings["kind"]) != settings["kind"]:
            if settings["kind"] == "flags":
                raise PlaygroundError(
                    "here a picture can have several flags or none, but in the first source it has one."
                )
            settings["kind"] = "flags"
        with explained(file):
            kept, labels, there = image_lists.label_by_sheet(paths, str(file), settings, flags)
            chosen = _classes(out, there, flags or comma_separated(self.classes)) if there else []
            if chosen != there:
                kept, labels, _ = image_lists.label_by_sheet(paths, str(file), settings, chosen)
        if not kept:
            raise PlaygroundError(f"no picture has a label in {file.name}.")
        origin = f"labels from {'the flags of' if flags else f'the column {label} of'} {file.name}"
        rows = len(sheet.columns[sheet.names])
        unused = f"{words.count(rows - len(kept), 'row')} gave no example." if rows > len(kept) else ""
        module.note(
            out.node,
            class_counts("picture", origin, labels, chosen),
            unused,
            on_tags(chosen) if not flags else "",
            self.left_out(out, survey, [*kept, str(file)]),
        )
        module.helper(image_lists.label_by_sheet)
        given = (
            module.path("SHEET", file),
            module.constant("COLUMNS", settings),
            module.constant("CLASS_NAMES", chosen),
        )
        out.line(f"paths, labels, class_names = {call('label_by_sheet', found, *given)}")
        part = Part("label", one_hot=True) if settings["kind"] == "flags" else LABEL
        out.slices("paths", "labels", layout=(PATH, part), classes=tuple(chosen))


def surveyed_pictures(out: StageWriter, survey: Survey, data: Raw | None = None) -> tuple[list[str], Raw]:
    """The survey's pictures, and the code that finds them."""
    paths = image_lists.only_pictures(survey.paths)
    if not paths:
        raise PlaygroundError(f"{survey.root} holds no images that can be read. {passed_over(survey, ())}")
    out.module.helper(image_lists.find_pictures)
    return paths, call("find_pictures", data or out.module.path("DATA", survey.root))


@contextlib.contextmanager
def explained(place: Path) -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ZeroDivisionError) as error:
        raise PlaygroundError(f"{place.name} lacks a part of its format: {error}.") from None
    except (ValueError, OSError) as error:
        raise PlaygroundError(f"{place.name}: {error}.") from None


def _classes(out: StageWriter, there: list[str], chosen: list[str]) -> list[str]:
    """A later source numbers its classes as the first does."""
    if unknown := [name for name in chosen if name not in there]:
        raise PlaygroundError(
            f"there is no class {unknown[0]!r}. The classes are {words.shorten(words.listing(there), 200)}."
        )
    own = list(dict.fromkeys(chosen)) or there
    first: list[str] = out.module.learned.setdefault("classes", own)
    if set(first).isdisjoint(own):
        return own
    if odd := [name for name in own if name not in first]:
        raise PlaygroundError(
            f"the first source lacks the class {odd[0]}, so it has no label. Set classes to those of the first."
        )
    return first
