"""The ways in which a folder can be read, from a survey of all its files. The likeliest comes first."""

import contextlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.image_lists import label_files, only_pictures
from tfdata_playground.files.mask_patterns import mask_patterns
from tfdata_playground.files.sheets import Sheet, names_of, sheet_of
from tfdata_playground.files.surveys import Survey, state_of
from tfdata_playground.splits import SPLITS, side_of

FILES = "files"
"""The kind of a source that is told from what is in its files, such as tables and records."""
ENDINGS = {"sound_folder": ".wav", "text_folder": ".txt"}
"""The sources of class folders that hold no pictures, with the ending of their files."""
UNLABELLED = re.compile(r"unsup\w*|unlabell?ed|no.?labels?", re.IGNORECASE)
NOTES = re.compile(r"readme|licen[cs]e|submission", re.IGNORECASE)
MOST_SHEETS, MOST_LABELS, FEW = 12, 4, 5


@dataclass(frozen=True)
class SourceChoice:
    kind: str
    params: dict[str, Scalar]
    files: int
    """How many it reads."""

    @property
    def has_no_labels(self) -> bool:
        return self.params.get("labels") == "none"


@dataclass(frozen=True)
class FolderReading:
    name: str
    sides: dict[str, SourceChoice]
    """By output."""


@lru_cache(8)
def readings(survey: Survey) -> list[FolderReading]:
    """A side that cannot be read in the way of the first is left out, or has no labels."""
    sides = {name: _Side(survey, paths) for name, paths in _sides(survey).items()}
    choices = {name: dict(side.choices()) for name, side in sides.items()}
    first, *others = choices
    if not choices[first]:
        whole = _Side(survey, survey.paths).choices()
        return [FolderReading(name, {"ds": choice}) for name, choice in whole]
    found = []
    for name, choice in choices[first].items():
        chosen = {first: choice}
        for side in others:
            plain = choices[side].get("pictures") if choice.kind not in (FILES, *ENDINGS) else None
            own = choices[side].get(name)
            if own and "sheet" in own.params and own.params["sheet"] == choice.params["sheet"]:
                own = own if sides[side].is_told_from(sides[first], str(own.params["sheet"])) else None
            if choice.kind in ("folder", *ENDINGS) and not choice.has_no_labels:
                own = own or sides[side].with_classes_of(sides[first], choice)
            if own := own or plain:
                chosen[side] = own
        found.append(FolderReading(name, chosen))
    return found


def _sides(survey: Survey) -> dict[str, list[str]]:
    """Its files by side, if the names of folders or files give sides. A sheet that names no side is for all."""
    start = len(str(survey.root)) + 1
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in survey.paths:
        by_folder[os.path.dirname(path)[start:]].append(path)
    places = _places_of_sides(by_folder)
    found: dict[str, list[str]] = defaultdict(list)
    for folder, paths in by_folder.items():
        side = next(filter(None, map(side_of, folder.split(os.sep))), "")
        if side and _above_side(folder) not in places and only_pictures(paths):
            continue
        by_name = not side and not folder.count(os.sep) and not only_pictures(paths[:FEW] + paths[-FEW:])
        for path in paths:
            found[side_of(os.path.basename(path)) if by_name else side].append(path)
    common = found.pop("", [])
    names = [name for name in SPLITS if name in found]
    pictured = set(only_pictures(common))
    if len(names) < 2 or len(places) > 2:
        return {"ds": survey.paths}
    if len(pictured) > sum(len(found[name]) for name in names):
        return {"ds": survey.paths}
    return {name: sorted(found[name] + [path for path in common if path not in pictured]) for name in names}


def _places_of_sides(by_folder: dict[str, list[str]]) -> set[str]:
    """The folders that hold sides with pictures. One with few, such as the plots of a training run, is none."""
    counts = Counter[str]()
    for folder, paths in by_folder.items():
        if any(map(side_of, folder.split(os.sep))):
            counts[_above_side(folder)] += len(only_pictures(paths))
    most = max(counts.values(), default=0)
    return {place for place, count in counts.items() if 3 * count > most}


def _above_side(folder: str) -> str:
    steps = folder.split(os.sep)
    return next((os.sep.join(steps[:n]) for n, step in enumerate(steps) if side_of(step)), "")


class _Side:
    def __init__(self, survey: Survey, paths: list[str]) -> None:
        self.root, self.paths, self.all = str(survey.root), paths, survey.paths
        self.pictures = only_pictures(paths)
        self.is_part = len(paths) < len(self.all)

    @cached_property
    def others(self) -> list[str]:
        pictures = set(self.pictures)
        rest = [path for path in self.paths if path not in pictures]
        return [path for path in rest if not NOTES.search(os.path.basename(path))] or (
            rest if not pictures else []
        )

    def choices(self) -> Iterator[tuple[str, SourceChoice]]:
        """Pictures come first, unless they are a stray few."""
        if self.pictures and not self._lies_apart():
            yield from self._masks()
            return
        annotated = [*self._boxes(), *self._sheets(), *self._masks()] if self.pictures else []
        plain = (
            self._classes() if self.pictures and not any(_mixes_masks(each) for _, each in annotated) else ()
        )
        pictures = [*annotated, *plain]
        rest = [] if annotated else self._without_pictures()
        is_labelled = bool(pictures) and not pictures[0][1].has_no_labels
        stray = (
            not is_labelled
            and bool(rest)
            and (len(self.pictures) <= FEW or 2 * len(self.pictures) < rest[0][1].files)
        )
        if pictures and not stray:
            rest = [
                each for each in rest if each[1].kind != FILES or _is_data(str(each[1].params["pattern"]))
            ]
        yield from [*rest, *pictures] if stray or not pictures else [*pictures, *rest]

    def _without_pictures(self) -> list[tuple[str, SourceChoice]]:
        texts = [*self._by_class("sound_folder", "sounds"), *self._by_class("text_folder", "texts")]
        files = [each for each in self._files() if not texts or _is_data(str(each[1].params["pattern"]))]
        return [*texts, *files]

    def is_told_from(self, other: "_Side", sheet: str) -> bool:
        """Whether a sheet for both can say which side's picture it means."""
        folder = os.path.basename(self._folder(self.pictures)).encode()
        by_path = re.search(re.escape(folder) + rb"[/\\]", Path(self.root, sheet).read_bytes())
        return bool(by_path) or names_of(tuple(self.pictures)).isdisjoint(names_of(tuple(other.pictures)))

    def with_classes_of(self, other: "_Side", choice: SourceChoice) -> SourceChoice | None:
        """Without class folders, it has labels if its one folder or a sheet names the other's classes."""
        own, theirs = (
            side.pictures if choice.kind == "folder" else side._ending(ENDINGS[choice.kind])
            for side in (self, other)
        )
        by = str(choice.params.get("labels", "top folders"))
        classes = set(label_files(theirs, by)[2])
        if own and set(label_files(own, by)[2]) <= classes:
            params = {**choice.params, "subfolder": self._folder(own), "classes": ""}
            return SourceChoice(choice.kind, params, len(own))
        for file, sheet in self._found_sheets() if own and choice.kind == "folder" else ():
            for label, cells in sheet.columns.items():
                if label != sheet.names and set(cells) <= classes and self.is_told_from(other, file):
                    return self._with_sheet(file, label)
        return None

    def _lies_apart(self) -> bool:
        """Whether a source can read its pictures' folder whole, and get none of another side."""
        if not self.is_part:
            return True
        folder = os.path.join(self.root, *filter(None, self._folder(self.pictures).split("/")), "")
        return sum(path.startswith(folder) for path in only_pictures(self.all)) == len(self.pictures)

    def _relative(self, path: str) -> str:
        return path[len(self.root) + 1 :].replace(os.sep, "/")

    def _folder(self, paths: list[str]) -> str:
        """The one that holds them all."""
        return self._relative(os.path.commonpath({os.path.dirname(path) for path in paths}))

    def _within(self, paths: list[str]) -> str:
        """A folder that is read whole needs no name."""
        return self._folder(paths) if self.is_part else ""

    def _ending(self, *endings: str) -> list[str]:
        return [path for path in self.others if path.lower().endswith(endings)]

    def _classes(self) -> Iterator[tuple[str, SourceChoice]]:
        """Beside the folder with the classes, there may be one with a few pictures for the README."""
        paths, labels, _ = label_files(self.pictures)
        for largest, count in Counter(labels).most_common(1):
            own = [path for path, label in zip(paths, labels, strict=True) if label == largest]
            if 0 < 10 * (len(paths) - count) < count:
                folder = self._folder(own)
                yield from ((f"{name} in {folder}", each) for name, each in _by_folders(own, folder))
        within = self._within(self.pictures)
        found = _by_folders(self.pictures, within)
        yield from found
        yield "pictures", _folder_source(self.pictures, within, "none")
        if not found and 1 < len(label_files(self.pictures, "file names")[2]) <= len(self.pictures) / 3:
            yield "file names", _folder_source(self.pictures, within, "file names")

    def _by_class(self, kind: str, noun: str) -> Iterator[tuple[str, SourceChoice]]:
        """A sound often has a transcript beside it, or a copy in another format."""
        files = self._ending(ENDINGS[kind])
        if files and (2 if kind == "text_folder" else 4) * len(files) >= len(self.others):
            for name, classes in _class_choices(label_files(files)[2], noun):
                yield (
                    name,
                    SourceChoice(kind, {"subfolder": self._within(files), "classes": classes}, len(files)),
                )

    def _found_sheets(self) -> Iterator[tuple[str, Sheet]]:
        are_few = len(self._ending(".txt")) <= MOST_SHEETS
        for file in self._ending(".csv", ".tsv", *[".txt"] if are_few else [])[:MOST_SHEETS]:
            with contextlib.suppress(PlaygroundError):
                if sheet := sheet_of(file, state_of([file]), names_of(tuple(self.pictures))):
                    yield self._relative(file), sheet

    def _with_sheet(self, file: str, label: str) -> SourceChoice:
        params: dict[str, Scalar] = {"subfolder": self._within(self.pictures), "sheet": file, "label": label}
        return SourceChoice("images_with_sheet", params, len(self.pictures))

    def _sheets(self) -> Iterator[tuple[str, SourceChoice]]:
        named = set[str]()
        for file, sheet in self._found_sheets():
            for label in sheet.labels()[:MOST_LABELS]:
                name = f"column {label}" if label in sheet.columns else "flags"
                name = f"{name} of {file}" if name in named else name
                named.add(name)
                yield name, self._with_sheet(file, label)

    def _masks(self) -> Iterator[tuple[str, SourceChoice]]:
        named = set[str]()
        for images, masks in mask_patterns(self.root, self.pictures):
            if self.is_part and not any(map(side_of, masks.split("/"))):
                continue  # it would take the other sides too
            place = next(
                (step for step in masks.split("/")[::-1] if "*" not in step and not side_of(step)), ""
            )
            if place not in named:
                name = f"masks in {place}" if named else "masks"
                yield (
                    name,
                    SourceChoice("images_with_masks", {"images": images, "masks": masks}, len(self.pictures)),
                )
                named.add(place)

    def _boxes(self) -> Iterator[tuple[str, SourceChoice]]:
        def choice(form: str, annotations: str) -> SourceChoice:
            params = {"subfolder": self._folder(self.pictures), "format": form, "annotations": annotations}
            return SourceChoice("images_with_boxes", {**params}, len(self.pictures))

        coco = [file for file in self._ending(".json")[:MOST_SHEETS] if _is_coco(file)]
        for number, file in enumerate(coco):
            yield (
                f"boxes in {self._relative(file)}" if number else "boxes",
                choice("COCO", self._relative(file)),
            )
        stems = {Path(path).stem for path in self.pictures} if self._ending(".txt") else set()
        texts = [path for path in self._ending(".txt") if Path(path).stem in stems]
        first = next(filter(None, (text_files.head(Path(path)).split() for path in texts[:100])), [])
        if len(first) >= 5 and all(re.fullmatch(rb"[\d.e-]+", word) for word in first):
            yield "YOLO boxes" if coco else "boxes", choice("YOLO", self._folder(texts))

    def _files(self) -> Iterator[tuple[str, SourceChoice]]:
        """By their ending, the commonest first. Shards often have none, or each their own."""
        groups: dict[str, list[str]] = defaultdict(list)
        for path in self.others:
            name = os.path.basename(path).lower()
            found = re.search(r"\.[a-z]\w{0,7}(\.gz)?$", name)
            groups[".tfrecord*" if ".tfrecord" in name else found[0] if found else ""].append(path)
        # TensorFlow Datasets keeps JSON files beside its shards, often more of them.
        endings = sorted(groups, key=lambda ending: (ending != ".tfrecord*", -len(groups[ending]), ending))
        for number, ending in enumerate(endings):
            if not number or _is_data(ending):
                choice = SourceChoice(
                    FILES, {"pattern": self._pattern(groups[ending], ending)}, len(groups[ending])
                )
                yield f"{ending.strip('.*')} files".strip(), choice

    def _pattern(self, paths: list[str], ending: str) -> str:
        """One that takes these files, and none of another side."""
        if len(paths) == len(self.all):
            return "*"
        own = [path for path in paths if any(map(side_of, self._relative(path).split("/")))]
        names = [self._relative(path) for path in (own if self.is_part and own else paths)]
        start = re.sub(r"([*?[])", r"[\1]", os.path.commonprefix(names))
        return start if len(names) == 1 else f"{start if self.is_part else ''}*{ending}"


def _mixes_masks(choice: SourceChoice) -> bool:
    """Its masks lie among its pictures, so a reading by folders would take them for pictures."""
    folders = {os.path.dirname(str(choice.params.get(name, ""))) for name in ("images", "masks")}
    return choice.kind == "images_with_masks" and len(folders) == 1


def _folder_source(pictures: list[str], subfolder: str, by: str, **params: Scalar) -> SourceChoice:
    return SourceChoice("folder", {"subfolder": subfolder, "labels": by, **params}, len(pictures))


def _by_folders(pictures: list[str], subfolder: str) -> list[tuple[str, SourceChoice]]:
    top, nearest = (label_files(pictures, by)[2] for by in ("top folders", "nearest folders"))
    found = [
        (name, _folder_source(pictures, subfolder, "top folders", classes=classes))
        for name, classes in _class_choices(top, "classes")
    ]
    if len(nearest) > 1 and nearest != top and not all(map(side_of, nearest)):
        folders = {os.path.dirname(path) for path in pictures}
        numbered = [all(re.search(r"\d", name) for name in names) for names in (top, nearest)]
        # As with the same classes for each year.
        in_each = len(folders) == len(top) * len(nearest) and numbered == [True, False]
        choice = _folder_source(pictures, subfolder, "nearest folders")
        found.insert(0 if in_each else len(found), ("nearest folders", choice))
    return found


def _class_choices(classes: list[str], name: str) -> Iterator[tuple[str, str]]:
    """With the setting `classes`. A folder that says that it has no labels is no class."""
    labelled = [each for each in classes if not UNLABELLED.fullmatch(each)]
    if 1 < len(labelled) < len(classes):
        yield name, ", ".join(labelled)
        yield f"all {name}", ""
    elif len(classes) > 1 and not all(map(side_of, classes)):
        yield name, ""


def _is_data(pattern: str) -> bool:
    return bool(re.search(r"\.(csv|tsv|jsonl|parquet|tfrecord)", pattern))


def _is_coco(file: str) -> bool:
    with open(file, "rb") as opened:
        start = opened.read(text_files.HEAD_BYTES)
        opened.seek(max(0, os.path.getsize(file) - text_files.HEAD_BYTES))
        ends = start + opened.read()
    return (
        all(key in ends for key in (b'"bbox"', b'"category_id"', b'"image_id"'))
        and start.lstrip()[:1] != b"["
    )
