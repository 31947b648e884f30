"""A first chain for a file or a folder, chosen by what is in it."""

import contextlib
import os
from pathlib import Path

from tfdata_playground.access import Access, unquoted
from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.surveys import NoImages, survey_files, survey_folder
from tfdata_playground.pipeline import edits
from tfdata_playground.pipeline.document import Node, Pipeline, straight
from tfdata_playground.pipeline.program import generate
from tfdata_playground.stages.files import SPLITS
from tfdata_playground.tfrecord.paths import RECORD_NAME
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
    if kind == "list_files":
        return straight((kind, {**source, "shuffle": False}), "decode")
    if found.is_dir() and kind in ("arrays", "table"):
        return straight(("list_files", {**source, "shuffle": False}))
    return straight((kind, source))


def pointed_at(pipeline: Pipeline, output: str, path: str, access: Access) -> Pipeline:
    """Read `path` instead. The stages stay if its elements are of the kind that they had."""
    new, old = starter(path, access), pipeline.chain(output)[0]
    before, after = (
        generate(pipeline, access).flows.get(old.id),
        generate(new, access).flows.get(new.nodes[0].id),
    )
    fitting = before.layout == after.layout if before and after else old.kind == new.nodes[0].kind
    if len(new.outputs) > 1 or not fitting:
        return new
    if old.kind != new.nodes[0].kind:
        pipeline = edits.change_source(pipeline, old.id, new.nodes[0].kind)
    return edits.update(pipeline, old.id, path=path)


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
