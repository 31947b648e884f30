"""A first chain for a file or a folder, chosen by what is in it."""

import contextlib
import os
from pathlib import Path

from tfdata_playground.access import Access, unquoted
from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.surveys import NoImages, survey_files, survey_folder
from tfdata_playground.pipeline.document import Node, Pipeline, straight
from tfdata_playground.pipeline.record_chains import boxes_stage, reading_chain
from tfdata_playground.stages.files import SPLITS
from tfdata_playground.tfrecord.inspection import inspect
from tfdata_playground.tfrecord.paths import RECORD_NAME, find_records
from tfdata_playground.tfrecord.streams import holds_records

IMAGE_STARTS = (b"\xff\xd8\xff", b"\x89PNG", b"GIF8", b"RIFF", b"II*\0", b"MM\0*")


def starter(path: str, access: Access) -> Pipeline:
    """The chain that reads `path` as far as elements that can be looked at."""
    found = access.locate(path)
    source: dict[str, Scalar] = {"path": path}
    if found.is_dir():
        folders = {name.lower(): name for name in next(os.walk(found), ("", list[str]()))[1]}
        if {"images", "masks"} <= folders.keys():
            return straight(("images_with_masks", source), "decode")
        if len(sides := [folders[name] for name in SPLITS if name in folders]) > 1:
            return _sides(path, sides)
        with contextlib.suppress(NoImages):
            survey_folder(path, access)
            return straight(("folder", source), "decode")
    first = survey_files(path, "*", access).first
    kind = _file_kind(first)
    if kind == "tfrecord" and (with_boxes := _detection_chain(path, access)):
        return with_boxes
    if kind == "list_files":
        return straight((kind, {**source, "shuffle": False}), "decode")
    if found.is_dir() and kind in ("arrays", "table"):
        return straight(("list_files", {**source, "shuffle": False}))
    return straight((kind, source))


def _detection_chain(path: str, access: Access) -> Pipeline | None:
    """Records that cannot be made sense of here still open, as bytes."""
    with contextlib.suppress(PlaygroundError):
        found = inspect(find_records([path], access), peek=True)
        if boxes_stage(found.schema):
            return reading_chain(path, found, access)
    return None


def _file_kind(file: Path) -> str:
    compression, start = text_files.unpacked_head(file)
    suffix = file.suffix.lower()
    if holds_records(file) or RECORD_NAME.search(file.suffix):
        return "tfrecord"
    if suffix in (".npy", ".npz") or start.startswith(b"\x93NUMPY"):
        return "arrays"
    if start.startswith(IMAGE_STARTS) or suffix in (".bmp", ".avif"):
        return "list_files"
    if suffix == ".zip":
        raise PlaygroundError(f"{file.name} is an archive. Unpack it, or upload it in the app.")
    text_files.decoded(file.name, start)  # refuses what is not text
    return "table" if suffix in (".csv", ".tsv", ".tab") and not compression else "text_lines"


def _sides(path: str, names: list[str]) -> Pipeline:
    """One output for each of train/, val/ and test/."""
    nodes, outputs = [], {}
    for name in names:
        side = name.lower()
        nodes.append(Node(id=side, kind="folder", params={"path": f"{unquoted(path)}/{name}"}))
        nodes.append(Node(id=f"{side}_decode", kind="decode", inputs=(side,)))
        outputs[side] = nodes[-1].id
    return Pipeline(nodes=tuple(nodes), outputs=outputs)
