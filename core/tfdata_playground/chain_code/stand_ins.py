"""What takes the place of data and functions that code names but does not hold. Each says so on its card."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tfdata_playground import words
from tfdata_playground.chain_code.graph import Graph
from tfdata_playground.chain_code.uses import LOADING, PICTURES, TEXTS
from tfdata_playground.chain_code.values import Data, Term, Unknown, require_read
from tfdata_playground.codegen.literals import literal
from tfdata_playground.splits import is_for_evaluation, is_for_training, words_of
from tfdata_playground.stages import STAGES
from tfdata_playground.stages.base import MapStage

PHOTOS, FASHION, ROWS, SENTENCES, PENGUINS = 144, 3_000, 60, 240, 344
"""How many examples each stand-in has."""
FILES = {
    "path",
    "paths",
    "file",
    "files",
    "filename",
    "filenames",
    "filepaths",
    "glob",
    "listdir",
    "jpg",
    "jpeg",
    "png",
}
SMALL_PICTURES = {"mnist", "cifar"}
TABLES = {"df", "dataframe", "csv", "pd"}
LABELS = {"label", "labels", "y", "target", "targets"}
"""Whole words, in a value's name or in the code that it comes from. They count where its use does not tell."""
FOR_FUNCTIONS = {
    "image": [
        ({"augment", "augmentation", "flip", "random", "jitter", "distort"}, "random_flip"),
        ({"resize"}, "resize"),
        ({"normalize", "normalise", "scale", "rescale", "preprocess"}, "normalize"),
    ],
    "text": [
        ({"vectorize", "vectorizer", "tokenize", "tokenizer", "encode"}, "text_vectorization"),
        ({"lookup"}, "string_lookup"),
    ],
}
"""By what a function is given: the words in its name, and the card for each."""


def _has(wanted: set[str], text: str) -> bool:
    return not wanted.isdisjoint(words_of(text))


def _is_held_out(hint: str) -> bool:
    """By its own name, since both sides of a split come from the same code."""
    return is_for_evaluation(hint.partition("=")[0])


def size(graph: Graph, unknown: Unknown) -> int:
    """The length of what would stand in for it."""
    sizes = {"photos": PHOTOS, "fashion": FASHION, "sentences": SENTENCES, "table": PENGUINS}
    return sizes.get(_kind_of_data(graph, unknown.hint), ROWS)


def _kind_of_data(graph: Graph, hint: str) -> str:
    uses = graph.uses
    kinds = {
        "fashion": _has(SMALL_PICTURES, hint),
        "photos": uses.decodes,
        "sentences": uses.reads_text,
        "table": _has(TABLES, hint) and not _has(TEXTS, hint),
    }
    if kind := next((kind for kind, fits in kinds.items() if fits), None):
        return kind
    if _has(FILES, hint):
        return "photos"
    if uses.changes_images or _has(PICTURES, hint):
        return "fashion"
    return "sentences" if _has(TEXTS, hint) else "numbers"


def for_arrays(graph: Graph, what: str, hint: str, count: int) -> Data:
    """For `from_tensor_slices` of `count` arrays that are not known."""
    kind = _kind_of_data(graph, hint)
    if count == 1 and _has(LABELS, what) and not _has(FILES, what) and kind != "table":
        return graph.add("map", {"expression": "x[1]"}, for_arrays(graph, what, hint, 2))
    if kind == "photos" and _has({"mask", "masks", "annotations", "trimaps"}, hint) and count == 2:
        return graph.add("images_with_masks", {}, stand_in=f"Sample photos with masks stand in for {what}.")
    if kind == "photos" and count == 1:
        return for_files(graph, what, hint, shuffle=False)
    if kind == "photos":
        return photos(graph, what, hint)
    if kind == "fashion":
        data = fashion(graph, what, hint)
        return data if count > 1 else graph.add("map", {"expression": "image"}, data)
    if kind == "sentences":
        return sentences(graph, what, labelled=count > 1)
    if kind == "table" and _has({"dict"}, hint):
        data = graph.add("table", {}, stand_in=f"The sample table of penguins stands in for {what}.")
        return data if count == 1 else graph.add("map", {"expression": '(x, int(x["sex"] == "male"))'}, data)
    return numbers(graph, what, hint, count)


def numbers(graph: Graph, what: str, hint: str, count: int) -> Data:
    rng = np.random.default_rng(int(_is_held_out(hint)))
    if count == 1:
        start = ROWS if _is_held_out(hint) else 0
        note = f"The numbers from {start} up to {start + ROWS} stand in for {what}."
        return graph.add("range", {"start": start, "stop": start + ROWS}, stand_in=note)
    columns = [rng.normal(size=(ROWS, 4)).round(2), *(rng.integers(0, 2, ROWS) for _ in range(count - 1))]
    values = literal(tuple(column.tolist() for column in columns))
    return graph.add(
        "values", {"values": values}, stand_in=f"Made-up features and labels stand in for {what}."
    )


def photos(graph: Graph, what: str, hint: str) -> Data:
    """Paths and labels. Training and validation get their own shares, or the Doctor would find a leak."""
    note = f"Sample photos stand in for {what}."
    if not (_is_held_out(hint) or (is_for_training(hint) and graph.uses.holds_out)):
        return graph.add("sample", {}, stand_in=note)
    if "photos" not in graph.stand_ins:
        graph.stand_ins["photos"] = graph.add("sample", {}, stand_in=note)
    side = "val" if _is_held_out(hint) else "train"
    note = f"This share of the sample photos stands in for {what}."
    return graph.add("split", {"method": "by class", "side": side}, graph.stand_ins["photos"], stand_in=note)


def fashion(graph: Graph, what: str, hint: str) -> Data:
    name = "fashion_held_out" if _is_held_out(hint) else "fashion"
    return graph.add("sample", {"name": name}, stand_in=f"Fashion-MNIST stands in for {what}.")


def sentences(graph: Graph, what: str, labelled: bool) -> Data:
    table = graph.add(
        "table", {"path": "sample:sentences.tsv"}, stand_in=f"Sample sentences stand in for {what}."
    )
    expression = '(x["text"], int32(x["label"] == "cooking"))' if labelled else 'x["text"]'
    return graph.add("map", {"expression": expression}, table)


def decoded(graph: Graph, data: Data, size: Any = (128, 128), note: str = "") -> Data:
    data = graph.add("decode", {}, data, stand_in=note)
    return graph.add("resize", {"height": size[0], "width": size[1]}, data, stand_in=note)


def for_files(graph: Graph, what: str, hint: str, **settings: Any) -> Data:
    if _has({"tfrec", "tfrecord", "tfrecords", "record"}, hint) or "TFRecordDataset" in graph.uses.calls:
        images = graph.uses.decodes
        files = (
            {"path": "sample:", "pattern": "flowers.tfrecord"} if images else {"path": "sample:sorted_shards"}
        )
        name = "Sample record files"
    elif _has({"txt", "csv", "tsv"}, hint) or "TextLineDataset" in graph.uses.calls:
        files, name = {"path": "sample:shards"}, "Sample text files"
    else:
        files, name = {"path": "sample:crops"}, "Sample photos"
    return graph.add("list_files", {**files, **settings}, stand_in=f"{name} stand in for {what}.")


def for_records(graph: Graph, what: str) -> Data:
    name = "flowers" if graph.uses.decodes else "examples"
    return graph.add(
        "tfrecord", {"path": f"sample:{name}.tfrecord"}, stand_in=f"Sample records stand in for {what}."
    )


def for_lines(graph: Graph, what: str, hint: str) -> Data:
    path = (
        "sample:penguins.csv" if _has({"csv"}, hint) or "decode_csv" in graph.uses.calls else "sample:shards"
    )
    return graph.add("text_lines", {"path": path}, stand_in=f"Sample lines stand in for {what}.")


def for_dataset(graph: Graph, unknown: Unknown) -> Data:
    """For a Dataset that the code uses and does not make. What else the code does says what it holds."""
    require_read(unknown)
    key, what = (unknown.name, unknown.origin), words.shorten(unknown.name, 60)
    if key in graph.stand_ins:
        return graph.stand_ins[key]
    uses = graph.uses
    pairs = uses.takes_pairs
    if _has(SMALL_PICTURES, unknown.hint):
        data = fashion(graph, what, unknown.name)
    elif uses.parses_records:
        data = for_records(graph, what)
    elif uses.decodes:
        data = photos(graph, what, unknown.name) if pairs else for_files(graph, what, "", shuffle=False)
    elif uses.changes_images or _has(PICTURES, unknown.hint):
        data = decoded(graph, photos(graph, what, unknown.name), note=f"It makes images for {what}.")
    elif uses.reads_text or _has(TEXTS, unknown.hint):
        data = sentences(graph, what, pairs)
    else:
        data = numbers(graph, what, unknown.name, 2 if pairs else 1)
    graph.stand_ins[key] = data
    return data


def made_up_cells(graph: Graph, data: Data, columns: Iterable[str], separator: str) -> Data:
    """Sample lines do not have the columns that the code expects."""
    cells = [
        '"word"'
        if kind.endswith("text")
        else f"str(length(x) * {2 * number + 1} % {number + 2 if number else 11})"
        for number, kind in enumerate(columns)
    ]
    expression = f"join([{', '.join(cells)}], {literal(separator)})"
    note = "Made-up cells stand in for the file's columns."
    return graph.add("map", {"expression": f"substr(x, 0, 0) + {expression}"}, data, stand_in=note)


def for_call(name: str, args: Sequence[Any], why: str) -> Any:
    """For a function of tensors that cannot be read. It gives what it gets, changed as its name suggests."""
    tensors = [each for each in args if isinstance(each, Term | dict | tuple)]
    note = f"{name} {why}, so this stands in for it."
    first = next((each for each in tensors if isinstance(each, Term)), None)

    def card(kind: str, operand: Term, **settings: Any) -> Term:
        return Term("", (operand,), (kind, settings), note)

    def loaded(path: Term) -> Term:
        method = "nearest" if path.role == "mask path" else "bilinear"
        return card("resize", card("decode", path), height=128, width=128, method=method)

    results = list(tensors)
    if first and role_of(first) == "path" and _has(LABELS, name) and not _has(PICTURES | LOADING, name):
        results = [card("label_from_folder", first)]
    elif first and role_of(first) == "path":
        results = [
            loaded(each) if isinstance(each, Term) and each.role.endswith("path") else each
            for each in tensors
        ]
        if len(tensors) == 1 and (name == "process_path" or _has(LABELS, name)):
            results.append(card("label_from_folder", first))
    elif first:
        kinds = [kind for wanted, kind in FOR_FUNCTIONS.get(role_of(first), []) if _has(wanted, name)]
        if name in STAGES and issubclass(STAGES[name], MapStage):
            kinds = [name]
        changed = first
        for kind in kinds:
            changed = card(kind, changed, suited=True)
        if not kinds:
            changed = Term("", (first,), ("map", {}), f"{name} {why}, so it changes nothing here.")
        results[tensors.index(first)] = changed
    return results[0] if len(results) == 1 else tuple(results)


def role_of(term: Term) -> str:
    if term.card and term.card[0] == "decode":
        return "image"
    return role_of(term.operands[0]) if term.operands else term.role


def loads_images(graph: Graph, function: str) -> bool:
    return graph.uses.decodes or graph.uses.changes_images or _has(PICTURES | LOADING, function)


def is_text(name: str) -> bool:
    return _has(TEXTS, name)


def is_small_pictures(name: str) -> bool:
    return _has(SMALL_PICTURES, name)
