"""A first chain for a file or a folder, chosen by what is in it."""

import contextlib
import os
import re
from collections import Counter
from pathlib import Path

from tfdata_playground.access import Access, unquoted
from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.surveys import NoImages, Survey, survey_documents, survey_files, survey_folder
from tfdata_playground.files.text_surveys import kind_of, text_of
from tfdata_playground.pipeline.document import Node, Pipeline, straight
from tfdata_playground.pipeline.record_chains import boxes_stage, reading_chain
from tfdata_playground.splits import SPLITS
from tfdata_playground.tfrecord.inspection import inspect
from tfdata_playground.tfrecord.paths import RECORD_NAME, find_records
from tfdata_playground.tfrecord.streams import holds_records

IMAGE_STARTS = rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|II\*\x00|MM\x00\*"


def starter(path: str, access: Access) -> Pipeline:
    """The chain that reads `path` as far as elements that can be looked at."""
    found = access.locate(path)
    source: dict[str, Scalar] = {"path": path}
    if found.is_dir():
        folders = {name.lower(): name for name in next(os.walk(found), ("", list[str]()))[1]}
        if {"images", "masks"} <= folders.keys():
            return straight(("images_with_masks", source), "decode")
        if len(sides := [folders[name] for name in SPLITS if name in folders]) > 1:
            return _sides({name.lower(): starter(f"{unquoted(path)}/{name}", access) for name in sides})
        with contextlib.suppress(NoImages):
            survey_folder(path, access)
            return straight(("folder", source), "decode")
        if (pattern := _commonest(survey_files(path, "*", access).paths)) != "*":
            source["pattern"] = pattern
    survey = survey_files(path, str(source.get("pattern", "*")), access)
    kind = _file_kind(survey)
    if kind == "tfrecord" and (with_boxes := _detection_chain(path, access)):
        return with_boxes
    if kind == "list_files":
        return straight((kind, {**source, "shuffle": False}), "decode")
    if found.is_dir() and kind == "arrays":
        return straight(("list_files", {**source, "shuffle": False}))
    if found.is_dir() and kind != "tfrecord" and _holds_documents(path, access, kind):
        return straight(("text_folder", {"path": path}))
    return straight((kind, source))


def _commonest(paths: list[str]) -> str:
    """A pattern that leaves out a README or the like. Shards often have no ending, or each their own."""

    def ending(path: str) -> str:
        found = re.search(r"\.[a-z]\w{0,7}(\.gz)?$", os.path.basename(path).lower())
        return found[0] if found else ""

    # TensorFlow Datasets keeps JSON files beside its shards, often more of them.
    if 0 < sum(".tfrecord" in os.path.basename(path) for path in paths) < len(paths):
        return "*.tfrecord*"
    notes = [path for path in paths if re.match(r"readme|licen[cs]e", os.path.basename(path).lower())]
    counts = Counter(map(ending, set(paths) - set(notes) or paths))
    commonest = max(sorted(counts), key=counts.__getitem__)
    return f"*{commonest}" if commonest and len(set(map(ending, paths))) > 1 else "*"


def _holds_documents(path: str, access: Access, kind: str) -> bool:
    """Whether its text is mostly in class folders."""
    with contextlib.suppress(PlaygroundError):
        documents, everything = survey_documents(path, access), survey_files(path, "*", access)
        return (
            len(documents.classes) > 1
            and len(documents.paths) >= len(everything.paths) / 2
            and kind != "json_lines"
        )
    return False


def _detection_chain(path: str, access: Access) -> Pipeline | None:
    """Records that cannot be made sense of here still open, as bytes."""
    with contextlib.suppress(PlaygroundError):
        found = inspect(find_records([path], access), peek=True)
        if boxes_stage(found.schema):
            return reading_chain(path, found, access)
    return None


def _file_kind(survey: Survey) -> str:
    file = survey.first
    start = text_files.unpacked_head(file)[1]
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if holds_records(file) or RECORD_NAME.search(file.suffix):
        return "tfrecord"
    if suffix in (".npy", ".npz") or start.startswith(b"\x93NUMPY"):
        return "arrays"
    if re.match(IMAGE_STARTS, start, re.DOTALL) or suffix in (".bmp", ".avif"):
        return "list_files"
    text_files.refuse_other_formats(file.name, start)
    if suffix in (".csv", ".tsv", ".tab", ".jsonl", ".ndjson"):
        return "json_lines" if "json" in suffix else "table"
    kind = kind_of(text_of((str(file),), survey.state))
    if suffix == ".json" and kind != "json_lines":
        raise PlaygroundError(
            f"{file.name} is one JSON document. Save its rows as JSON Lines, one object on each line."
        )
    return kind


def _sides(starters: dict[str, Pipeline]) -> Pipeline:
    """One output for each of train/, val/ and test/."""
    nodes, outputs = list[Node](), {}
    for side, chain in starters.items():
        for node in chain.chain():
            inputs = (nodes[-1].id,) if node.inputs else ()
            name = f"{side}_{node.kind}" if inputs else side
            nodes.append(node.model_copy(update={"id": name, "inputs": inputs}))
        outputs[side] = nodes[-1].id
    return Pipeline(nodes=tuple(nodes), outputs=outputs)
