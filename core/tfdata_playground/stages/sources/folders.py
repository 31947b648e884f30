"""Sources with a file for each example: pictures or texts, with labels, masks or boxes."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import yaml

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
from tfdata_playground.stages.sources.files import FINDING, SLICES, FileSource, path_param
from tfdata_playground.stages.sources.tables import READING, encoding_param, noted_text

PATH = Part("path", "path")
CLASSES_NAMED = 8
TYPING = ("from collections.abc import Sequence", "from typing import Any")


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
            out.module.note(out.node, _account(noun, origin, labels, classes), passed_over(survey, kept))
        out.module.helper(image_lists.label_files, "import re", TYPING[0])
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
        paths, found = _pictures(out, survey)
        if self.labels != "none":
            self.labelled(out, survey, paths, found, "picture", self.labels)
            return
        out.module.note(
            out.node, f"{words.count(len(paths), 'picture')}, with no labels.", passed_over(survey, paths)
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
        module.helper(find_files, *FINDING)
        self.labelled(
            out, survey, paths, call("find_files", module.path("DATA", survey.root), "*.txt"), "text"
        )
        used = image_lists.label_files(paths, classes=out.flow.classes)[0]
        encoding = noted_text(out, text_of(tuple(used), survey.state, self.encoding)).encoding
        for helper in (text_readers.read_lines, text_readers.read_text, text_readers.read_document):
            module.helper(helper, *READING)
        function = out.function("read_file")
        arguments = Raw("read_document"), [Raw("path"), encoding], Raw("tf.string")
        function.lines.append(f"text = {call('tf.numpy_function', *arguments, stateful=Raw('False'))}")
        function.returns("(tf.ensure_shape(text, []), label)", (Part("text", "text"), LABEL))
        out.map(function)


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
        (paths, found), file = _pictures(out, survey), inside(self.path, self.sheet, module.access)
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
        with _explained(file):
            kept, labels, there = image_lists.label_by_sheet(paths, str(file), settings, flags)
            chosen = _classes(out, there, flags or comma_separated(self.classes)) if there else []
            if chosen != there:
                if flags:
                    raise PlaygroundError(f"the flags of {file.name} are not those of the first source.")
                kept, labels, _ = image_lists.label_by_sheet(paths, str(file), settings, chosen)
        if not kept:
            raise PlaygroundError(f"no picture has a label in {file.name}.")
        origin = f"labels from {'the flags of' if flags else f'the column {label} of'} {file.name}"
        rows = len(sheet.columns[sheet.names])
        unused = f"{words.count(rows - len(kept), 'row')} gave no example." if rows > len(kept) else ""
        module.note(
            out.node,
            _account("picture", origin, labels, chosen),
            unused,
            passed_over(survey, [*kept, str(file)]),
        )
        module.helper(text_readers.read_lines, *READING)
        module.helper(text_readers.split_rows, "import csv", "from collections.abc import Iterable")
        for name in ("in_order", "picture_keys", "match_pictures", "label_by_sheet"):
            module.helper(getattr(image_lists, name), *TYPING)
        given = (
            module.path("SHEET", file),
            module.constant("COLUMNS", settings),
            module.constant("CLASS_NAMES", chosen),
        )
        out.line(f"paths, labels, class_names = {call('label_by_sheet', found, *given)}")
        part = Part("label", one_hot=True) if settings["kind"] == "flags" else LABEL
        out.slices("paths", "labels", layout=(PATH, part), classes=tuple(chosen))


class ImagesWithMasks(FileSource):
    """Pictures and their segmentation masks, paired by name."""

    kind = "images_with_masks"
    example = "images/7.jpg and masks/7.png give one (path, mask_path)"
    file_per_element = True

    path: str = path_param("sample:segments", "A folder", "segments")
    images: str = param("images/*", "The pictures. Their ending may be left out.", rare=True)
    masks: str = param("masks/*", "The masks. Here * stands for the same text, as in *_mask.", rare=True)

    def read(self, out: StageWriter) -> None:
        survey = survey_folder(self.path, out.module.access)
        out.module.file_states.append(survey.state)
        if not 0 < self.images.count("*") == self.masks.count("*") <= 2:
            raise PlaygroundError("images and masks should each have one *, or each two.")
        data = out.module.path("DATA", survey.root)
        paths, found = _pictures(out, survey, data)
        with _explained(survey.root):
            images, masks = image_lists.pair_images(str(survey.root), paths, self.images, self.masks)
        if not images:
            raise PlaygroundError(
                f"no picture in {self.images} has a mask in {self.masks}, under {survey.root}."
            )
        if not survey.bundled:
            place = "" if self.images == "*" else f" in {self.images}"
            account = f"{words.count(len(images), 'picture')}{place}, with their masks in {self.masks}."
            out.module.note(out.node, account, passed_over(survey, images + masks))
        out.module.helper(image_lists.pair_images)
        out.line(f"paths, mask_paths = {call('pair_images', data, found, self.images, self.masks)}")
        out.slices(
            "paths", "mask_paths", layout=(PATH, Part("mask_path", "mask path")), plain_images=survey.bundled
        )


class ImagesWithBoxes(ExampleFiles):
    """Pictures and their bounding boxes, as top, left, bottom and right in shares of the picture."""

    kind = "images_with_boxes"
    example = "a picture with 3 objects gives (path, {boxes: float32[3, 4], labels: int64[3]})"

    format: Literal["COCO", "YOLO"] = param(
        "COCO", "COCO has x, y, width and height in pixels. YOLO has the middle, width and height in shares."
    )
    annotations: str = param(
        "annotations.json", "Within the folder: COCO's JSON file, or YOLO's folder of text files."
    )

    def read(self, out: StageWriter) -> None:
        survey, module = self.survey(out), out.module
        place = inside(self.path, self.annotations, module.access)
        notes = survey_folder(str(place), module.access) if self.format == "YOLO" else None
        module.file_states.append(state := notes.state if notes else state_of([str(place)]))
        data, annotations = module.path("DATA", survey.root), module.path("ANNOTATIONS", place)
        found = _pictures(out, survey, data)[1]
        with _explained(place):
            kept, counts, classes = _boxes(survey, self.format, str(place), state)
        if self.format == "YOLO":
            named = _yolo_names(survey_folder(self.path, module.access))
            classes = [*named, *map(str, range(len(named), max(counts, default=-1) + 1))]
            module.helper(image_lists.yolo_boxes)
            out.line(f"paths = {found}")
            out.line(f"rows = {call('yolo_boxes', Raw('paths'), data, annotations)}")
        else:
            if module.learned.setdefault("categories", classes) != classes:
                raise PlaygroundError(
                    "its categories are not those of the first source, so their labels would differ."
                )
            for name in ("picture_keys", "match_pictures", "coco_boxes", "upright_boxes"):
                module.helper(getattr(image_lists, name), "import json", "from PIL import Image", *TYPING)
            out.line(f"paths, rows, sizes, class_names = {call('coco_boxes', found, annotations)}")
        if not kept:
            raise PlaygroundError(f"{place.name} names none of the pictures under {survey.root}.")
        origin = f"{words.count(counts.total(), 'box')} from {place.name}, read as {self.format}"
        account = _account("picture", origin, list(counts.elements()), classes, len(kept))
        module.note(
            out.node, account, passed_over(survey, [*kept, str(place), *(notes.paths if notes else ())])
        )
        self._write(out, tuple(classes))

    def _write(self, out: StageWriter, classes: tuple[str, ...]) -> None:
        out.line(
            "flat = tf.reshape(tf.constant([box for boxes in rows for box in boxes], tf.float32), [-1, 5])"
        )
        out.line("rows = tf.RaggedTensor.from_row_lengths(flat, [len(boxes) for boxes in rows])")
        sized = self.format == "COCO"
        layout = (PATH, Part("rows"), *([Part("size")] if sized else []))
        out.assign(
            f"{SLICES}((tf.constant(paths), rows{', tf.constant(sizes)' if sized else ''}))",
            layout=layout,
            classes=classes,
        )
        function = out.function("split_boxes")
        function.lines.append("boxes = tf.clip_by_value(rows[:, 1:], 0.0, 1.0)")
        if sized:
            function.lines.append(
                "boxes = tf.numpy_function(upright_boxes, [path, size, boxes], tf.float32, stateful=False)"
            )
        targets = '{"boxes": tf.ensure_shape(boxes, [None, 4]), "labels": tf.cast(rows[:, 0], tf.int64)}'
        function.returns(
            f"(path, {targets})", (PATH, {"boxes": Part("boxes", "boxes"), "labels": Part("labels")})
        )
        out.map(function)


def _pictures(out: StageWriter, survey: Survey, data: Raw | None = None) -> tuple[list[str], Raw]:
    """The survey's pictures, and the code that finds them."""
    paths = image_lists.only_pictures(survey.paths)
    if not paths:
        raise PlaygroundError(f"{survey.root} holds no images that can be read. {passed_over(survey, ())}")
    for helper in (find_files, image_lists.only_pictures, image_lists.find_pictures):
        out.module.helper(helper, *FINDING)
    return paths, call("find_pictures", data or out.module.path("DATA", survey.root))


@contextlib.contextmanager
def _explained(place: Path) -> Iterator[None]:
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


def _account(
    noun: str, origin: str, labels: Sequence[Any], classes: Sequence[str], total: int | None = None
) -> str:
    """What was taken for what, with counts."""
    start = f"{words.count(len(labels) if total is None else total, noun)}; {origin}"
    if not classes:
        return f"{start}, as numbers." if labels else f"{start}."
    if labels and isinstance(labels[0], list):
        counts, start = [round(sum(column)) for column in zip(*labels, strict=True)], f"{start}, as a vector"
    else:
        tally = Counter(labels)
        counts = [tally[number] for number in range(len(classes))]
    named = [f"{name} {count:,}" for name, count in zip(classes[:CLASSES_NAMED], counts, strict=False)]
    if rest := counts[CLASSES_NAMED:]:
        named.append(f"{len(rest):,} more with {min(rest):,} to {max(rest):,} each")
    alone = (
        " That is only one class, so there is nothing to tell apart."
        if len(classes) == 1 and total is None
        else ""
    )
    return f"{start}: {', '.join(named)}.{alone}"


@lru_cache(8)
def _boxes(survey: Survey, form: str, place: str, state: str) -> tuple[list[str], Counter[int], list[str]]:
    """The pictures, the count of each class's boxes, and the classes. `state` changes with the annotations."""
    paths, classes = image_lists.only_pictures(survey.paths), list[str]()
    if form == "COCO":
        paths, rows, _, classes = image_lists.coco_boxes(paths, place)
    else:
        rows = image_lists.yolo_boxes(paths, str(survey.root), place)
    counts = Counter(int(box[0]) for boxes in rows for box in boxes)
    if max(counts, default=0) > 100_000:
        raise ValueError(f"{max(counts):,} is too large for a class")
    return paths, counts, classes


def _yolo_names(survey: Survey) -> list[str]:
    for path in survey.paths:
        name = os.path.basename(path).lower()
        if name == "classes.txt" or name.endswith((".names", ".yaml", ".yml")):
            text = "".join(text_of((path,), state_of([path])).lines())
            if not name.endswith("ml"):
                return [line.strip() for line in text.splitlines() if line.strip()]
            with contextlib.suppress(yaml.YAMLError, TypeError, LookupError):
                names = yaml.safe_load(text)["names"]
                return [
                    str(names[number])[:100]
                    for number in range(len(names))
                    if isinstance(names[number], str | int)
                ]
    return []
