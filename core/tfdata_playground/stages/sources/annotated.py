"""Sources of pictures with masks or boxes."""

import contextlib
import os
from collections import Counter
from functools import lru_cache
from typing import Literal

import yaml

from tfdata_playground import words
from tfdata_playground.codegen.layout import Part
from tfdata_playground.codegen.literals import Raw, call
from tfdata_playground.codegen.writer import StageWriter
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import image_lists
from tfdata_playground.files.surveys import Survey, inside, passed_over, state_of, survey_folder
from tfdata_playground.files.text_surveys import text_of
from tfdata_playground.splits import side_of
from tfdata_playground.stages.base import param
from tfdata_playground.stages.sources.accounts import class_counts
from tfdata_playground.stages.sources.files import SLICES, FileSource, path_param
from tfdata_playground.stages.sources.folders import PATH, ExampleFiles, explained, surveyed_pictures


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
        paths, found = surveyed_pictures(out, survey, data)
        with explained(survey.root):
            images, masks = image_lists.pair_images(str(survey.root), paths, self.images, self.masks)
        if not images:
            raise PlaygroundError(
                f"no picture in {self.images} has a mask in {self.masks}, under {survey.root}."
            )
        if not survey.bundled:
            place = "" if self.images == "*" else f" in {self.images}"
            account = f"{words.count(len(images), 'picture')}{place}, with their masks in {self.masks}."
            lossy = "JPEG masks are read as 0 and 1." if masks[0].lower().endswith((".jpg", ".jpeg")) else ""
            others = _of_other_sides(paths, str(survey.root), self.images)
            out.module.note(out.node, account, lossy, passed_over(survey, images + masks + others))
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
        found = surveyed_pictures(out, survey, data)[1]
        with explained(place):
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
            module.helper(image_lists.coco_boxes)
            module.helper(image_lists.upright_boxes)
            out.line(f"paths, rows, sizes, class_names = {call('coco_boxes', found, annotations)}")
        if not kept:
            raise PlaygroundError(f"{place.name} names none of the pictures under {survey.root}.")
        origin = f"{words.count(counts.total(), 'box')} from {place.name}, read as {self.format}"
        account = class_counts("picture", origin, list(counts.elements()), classes, len(kept))
        module.note(
            out.node,
            account,
            self.left_out(out, survey, [*kept, str(place), *(notes.paths if notes else ())]),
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


def _of_other_sides(paths: list[str], root: str, pattern: str) -> list[str]:
    """The files in folders that are named for another side than the pattern is."""
    own = _sides_in(pattern.split("/"))
    if not own:
        return []
    folders = set(map(os.path.dirname, paths))
    others = {folder for folder in folders if _sides_in(folder[len(root) :].split(os.sep)) - own}
    return [path for path in paths if os.path.dirname(path) in others]


def _sides_in(steps: list[str]) -> set[str]:
    return set(map(side_of, steps)) - {""}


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
            if "kpt_shape" in text:
                raise PlaygroundError(f"{name} says that the labels hold key points, which are not read.")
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
