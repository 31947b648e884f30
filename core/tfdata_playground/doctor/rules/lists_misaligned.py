"""Two lists of files that are paired by position, and are not in one order."""

import os
import re
from collections.abc import Iterator

import numpy as np

from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.clues import names
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import shuffles, utility_behind
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, carries_data, endless, main_path, zip_sides

MOST_PAIRS, FEWEST = 60_000, 4
PATH = re.compile(rb"[^\0\n]{1,1000}\.[A-Za-z]\w{1,7}")


class ListsMisaligned(Rule):
    """Images and their masks or annotations are listed apart and paired by position. Sorting puts `tile1_mask`
    after `tile10_mask` but `tile1` before `tile10`, and one missing file shifts all the rest. The names are compared
    without their folders, extensions and common ends. Lists whose names do not match at all, and pairs that are
    drawn from one set of files, are left alone. A list of labels for a Keras directory utility is held against the
    order of the script's own list or column of the files' names.
    """

    id = "lists-misaligned"
    severity = "error"
    symptom = "poor"
    summary = "files are paired with the wrong partners"
    concerns = (Kind.ZIP,)
    consequence = (
        "The model is shown each example with another's mask or label, and can learn only their average."
    )
    advice = "List one side, and make each partner's path from its name."
    setup = """
    images = sorted(f"images/tile{number}.png" for number in range(1, 31))
    """
    faulty = """
        masks = sorted(f"masks/tile{number}_mask.png" for number in range(1, 31))
        ds = tf.data.Dataset.from_tensor_slices((images, masks))
    """
    corrected = """
        masks = [path.replace("images/", "masks/").replace(".png", "_mask.png") for path in images]
        ds = tf.data.Dataset.from_tensor_slices((images, masks))
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            if op := utility_behind(end):
                yield from _labels_apart(lab, name, op)
        for name, op in lab.each(Ids.START, Ids.ZIP, Ids.RECORDS):
            if op.is_a(Ids.RECORDS) and not op.traced.runs_generator:
                continue
            sides = (
                [_listing(lab, side) for side in zip_sides(op) if carries_data(side)]
                if op.is_a(Ids.ZIP)
                else [op]
            )
            listed = [(side, places) for side in sides if side and (places := _text_places(lab, side))]
            if sum(len(places) for _, places in listed) < 2 or (op.is_a(Ids.ZIP) and len(listed) < 2):
                continue
            lists = [paths for side, places in listed for paths in _paths(lab, side, places)]
            if found := next(
                filter(None, (_misaligned(name, op, lists[0], other) for other in lists[1:])), None
            ):
                yield found


def _labels_apart(lab: Lab, name: str, op: Op) -> Iterator[Found]:
    """Keras pairs a list of labels with its files in their sorted order, whatever order the list was made in."""
    assert op.utility is not None
    labels = op.utility.arguments.get("labels")
    if not isinstance(labels, list | tuple) or len(labels) < FEWEST or np.ndim(labels) != 1:
        return
    files = lab.elements.files_of(op.utility)
    right = names.labels_meant(files, list(labels), op.utility.listings) if files else None
    wrong = [number for number, label in enumerate(labels) if right and label != right[number]]
    if right and wrong:
        shown = range(max(0, wrong[0] - 1), min(wrong[0] + 2, len(files)))
        yield Found(
            name,
            op,
            f"{len(wrong):,} of {len(files):,} files get another file's label: the list is in another order than "
            f"Keras reads them in. {os.path.basename(files[wrong[0]])} gets {labels[wrong[0]]}, "
            f"and not {right[wrong[0]]}.",
            exhibits.strips(
                "In Keras's order",
                ("file", [Cell(os.path.basename(files[n])) for n in shown]),
                ("its label", [Cell(str(labels[n]), n in wrong) for n in shown]),
            ),
            advice="Sort the labels by their files' paths as text, in which 10 comes before 2, and then pass them.",
        )


def _text_places(lab: Lab, op: Op) -> list[int]:
    return [
        n for n, info in enumerate(lab.elements.tensors(op)) if info.dtype == "string" and info.shape == ()
    ]


def _listing(lab: Lab, side: Op) -> Op | None:
    """Where one side of a zip is still its paths, in the order in which it comes to the zip."""
    for op in reversed(main_path(side)):
        if op.is_a(Kind.SHUFFLE) and op.args["buffer_size"] != 1:
            return None  # pairs-misaligned follows those
        if _text_places(lab, op) and not (op.is_a(Kind.MAP) and op.traced.uses("ReadFile")):
            return None if shuffles(op) else op
        if not op.is_a(Kind.MAP, Kind.BATCH, Kind.CACHE, Kind.PREFETCH, Kind.OPTIONS, Kind.REPEAT, Kind.SAME):
            return None
    return None


def _paths(lab: Lab, op: Op, places: list[int]) -> Iterator[list[str]]:
    first = lab.elements.first(op, 1)[0].arrays
    places = [place for place in places if PATH.fullmatch(first[place].item())]
    table = lab.rows.table(op, places, MOST_PAIRS, as_split=False) if places else None
    if table and not table.complete and not endless(op):
        lab.doubt(f"only the first {len(table):,} pairs of names were compared")
    for column in table.columns.values() if table else ():
        yield [os.fsdecode(path) for path in column]


def _misaligned(name: str, op: Op, first: list[str], second: list[str]) -> Found | None:
    keys = names.partners(first, second) if min(len(first), len(second)) >= FEWEST else None
    if keys is None or set(first) & set(second):
        return None
    pairs = list(zip(*keys, strict=False))
    wrong = [number for number, (own, theirs) in enumerate(pairs) if own != theirs]
    if not wrong:
        return None
    start = max(0, wrong[0] - 1)
    shown = range(start, min(start + 3, len(pairs)))
    one, other = (os.path.basename(paths[wrong[0]]) for paths in (first, second))
    lengths = (
        "" if len(first) == len(second) else f" The lists have {len(first):,} and {len(second):,} files."
    )
    return Found(
        name,
        op,
        f"{len(wrong):,} of {len(pairs):,} pairs of names do not match. The first is {one} with {other}.{lengths}",
        exhibits.strips(
            "Pairs",
            ("first list", [Cell(os.path.basename(first[n])) for n in shown]),
            ("second list", [Cell(os.path.basename(second[n]), n in wrong) for n in shown]),
        ),
    )
