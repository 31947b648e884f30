"""A first chain for a file or a folder, chosen by what is in it."""

import contextlib
import re
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.access import Access
from tfdata_playground.changes import Scalar
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.files.readings import FILES, SourceChoice, readings
from tfdata_playground.files.surveys import Survey, survey_files, survey_folder
from tfdata_playground.files.text_surveys import kind_of, text_of
from tfdata_playground.pipeline.document import Node, Pipeline, straight
from tfdata_playground.pipeline.record_chains import reading_chain, target_stages
from tfdata_playground.tfrecord.inspection import inspect
from tfdata_playground.tfrecord.paths import RECORD_NAME, find_records
from tfdata_playground.tfrecord.streams import holds_records

IMAGE_STARTS = rb"\xff\xd8\xff|\x89PNG|GIF8|RIFF....WEBP|II\*\x00|MM\x00\*"


def starter(path: str, access: Access, reading: str = "") -> Pipeline:
    """The chain that reads `path` as far as elements that can be looked at. A folder may have several readings."""
    if not access.locate(path).is_dir():
        return _of_files(path, "*", access)
    found = {each.name: each for each in readings(survey_folder(path, access))}
    if reading and reading not in found:
        raise PlaygroundError(f"it has no reading {reading!r}, only {words.listing(list(found))}.")
    sides = found[reading or next(iter(found))].sides
    chains = {name: _chain(path, choice, access) for name, choice in sides.items()}
    if len(chains) == 1:
        return next(iter(chains.values()))
    first = next(iter(sides.values()))
    alone = [name for name, choice in sides.items() if choice.has_no_labels and not first.has_no_labels]
    return _sides(chains).model_copy(update={"alone": tuple(alone)})


def other_readings(node: Node, access: Access) -> list[str]:
    """Of the folder that a source reads, if the source is one of them."""
    path = str(node.params.get("path") or "")
    with contextlib.suppress(PlaygroundError):
        if path and not path.startswith("sample:") and access.locate(path).is_dir():
            found = readings(survey_folder(path, access))
            own = [
                each
                for each in found
                for choice in each.sides.values()
                if choice.kind in (node.kind, FILES) and choice.params.items() <= node.params.items()
            ]
            labelled = bool(own) and not next(iter(own[0].sides.values())).has_no_labels
            return [
                each.name
                for each in found
                if own and each is not own[0] and not (labelled and each.name == "pictures")
            ]
    return []


def _chain(path: str, choice: SourceChoice, access: Access) -> Pipeline:
    if choice.kind == FILES:
        return _of_files(path, str(choice.params["pattern"]), access)
    source = choice.kind, {"path": path, **choice.params}
    if choice.kind == "text_folder":
        return straight(source)
    return straight(source, "decode_wav" if choice.kind == "sound_folder" else "decode")


def _of_files(path: str, pattern: str, access: Access) -> Pipeline:
    survey = survey_files(path, pattern, access)
    source: dict[str, Scalar] = {"path": path} if pattern == "*" else {"path": path, "pattern": pattern}
    kind = _file_kind(survey)
    if kind == "tfrecord" and (annotated := _annotated_chain(path, access)):
        return annotated
    if kind == "list_files":
        return straight((kind, {**source, "shuffle": False}), "decode")
    if survey.root != survey.first and kind == "arrays":
        return straight(("list_files", {**source, "shuffle": False}))
    return straight((kind, source))


def _annotated_chain(path: str, access: Access) -> Pipeline | None:
    """Records that cannot be made sense of here still open, as bytes."""
    with contextlib.suppress(PlaygroundError):
        found = inspect(find_records([path], access), peek=True)
        if target_stages(found.schema):
            return reading_chain(path, found, access)
    return None


def _file_kind(survey: Survey) -> str:
    file = survey.first
    start = text_files.unpacked_head(file)[1]
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    if holds_records(file) or RECORD_NAME.search(file.suffix):
        return "tfrecord"
    if start.startswith(b"PAR1"):
        return "parquet"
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
