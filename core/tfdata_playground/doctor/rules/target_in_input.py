"""A target that the model can read off its input."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Shift
from tfdata_playground.doctor import elements, exhibits, feeds
from tfdata_playground.doctor.clues import windows
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.places import decodes_pictures, zips_at_random
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, last_working, main_path, upstream
from tfdata_playground.errors import Unfinished

SAMPLED, FEWEST = 400, 16
LARGEST_TARGET, LARGEST_INPUT = 64, 20_000


class TargetInInput(Rule):
    """In nearly every example the target is one and the same value of the input: a step of its own window, or a
    column that was left among the features. Targets as large as their inputs, as an autoencoder's or a language
    model's are, are left alone. A feature that is the target on another scale, or a label that is passed as an
    input of its own, is a note.
    """

    id = "target-in-input"
    severity = "error"
    symptom = "too-good"
    summary = "the target is part of the input"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = "The model learns to copy it, scores almost perfectly, and is useless on new data."
    advice = (
        "Take the target's column out of the features. For a forecast, take the target from after the window."
    )
    setup = """
    series = np.random.normal(size=(200, 1)).astype("float32")
    """
    faulty = "ds = keras.utils.timeseries_dataset_from_array(series, series, 8, batch_size=16)"
    corrected = faulty.replace("series, series,", "series, series[8:],")

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            batched = feeds.is_batched(lab, end)
            inputs, labels = (
                [
                    leaf
                    for leaf in elements.leaves(lab, end, part)
                    if leaf.is_numbers and _size(leaf, batched) <= most
                ]
                for part, most in ((elements.INPUTS, LARGEST_INPUT), (elements.LABELS, LARGEST_TARGET))
            )
            inputs = [leaf for leaf in inputs if _is_read(lab, leaf)]
            if not (inputs and labels) or decodes_pictures(end):
                continue
            places = [leaf.place for leaf in (*inputs, *labels)]
            table = lab.rows.table(end, places, SAMPLED, as_split=zips_at_random(end), batched=batched)
            if len(table) < FEWEST and not table.complete:
                lab.doubt(Unfinished(f"only {words.count(len(table), 'example')} of {name} came in time"))
            for label, given in itertools.product(labels, inputs):
                if found := _copied(lab, name, end, table.columns, label, given):
                    yield found
                    return


def _size(leaf: elements.Leaf, batched: bool) -> float:
    """Pictures are left out. Sides that are not known count as 1."""
    sides = (leaf.info.shape or ())[batched:]
    return math.inf if len(sides) > 2 else math.prod(side or 1 for side in sides)


def _is_read(lab: Lab, leaf: elements.Leaf) -> bool:
    """A model with named inputs passes over the other keys of a dict."""
    names = lab.model.input_names if lab.usage.model is not None else []
    return not (names and leaf.path and isinstance(leaf.path[0], str)) or leaf.path[0] in names


def _copied(
    lab: Lab, name: str, end: Op, columns: dict[int, Array], label: elements.Leaf, given: elements.Leaf
) -> Found | None:
    if label.place not in columns or given.place not in columns:
        return None
    shape = columns[given.place].shape[1:]
    targets, inputs = (columns[leaf.place].reshape(len(columns[leaf.place]), -1) for leaf in (label, given))
    others = len(elements.leaves(lab, end, elements.INPUTS)) - 1
    whole = targets.shape[1] == inputs.shape[1]
    if len(shape) > 2 or targets.shape[1] > min(LARGEST_TARGET, inputs.shape[1]) or (whole and not others):
        return None
    copies = [windows.copy_of(target, inputs) for target in targets.T]
    found = [(number, copy) for number, copy in enumerate(copies) if copy]
    if not found or (whole and (targets.shape[1] > 1 or len(found) < len(copies))):
        return None
    number, copy = found[0]
    index = [int(each) for each in np.unravel_index(copy.column, shape)] if shape else []
    where = given.name + (f"[{', '.join(map(str, index))}]" if index else "")
    series = (
        len(shape) == 2 or bool(above(end, Kind.WINDOW)) or main_path(end)[0].name.startswith("timeseries")
    )
    some, scale = slice(exhibits.PICTURES), "" if copy.exact else " on another scale"
    return Found(
        name,
        lab.orders.label_maker(end) or last_working(end),
        f"In {copy.examples:,} of {len(targets):,} examples, the target is {where}{scale}."
        + (f" That holds for {len(found):,} of its {len(copies):,} values." if len(copies) > 1 else ""),
        exhibits.strips(
            "The first examples",
            ("target", [Cell(words.number(value)) for value in targets[some, number].tolist()]),
            (where, [Cell(words.number(value), True) for value in inputs[some, copy.column].tolist()]),
        ),
        _shifted(lab, shape[0] - index[0]) if series and shape else [],
        may_be_meant=len(found) < len(copies) or not (copy.exact or series) or (whole and others < 2),
    )


def _shifted(lab: Lab, steps: int) -> list[Fix]:
    """Each call of Keras's utility is given the same offset."""
    calls = {
        op.key: op
        for each in lab.outputs.values()
        for op in upstream(each)
        if op.utility and "targets" in op.utility.arguments
    }
    changes = [
        Shift(key, "targets", steps * op.utility.arguments["sampling_rate"])
        for key, op in calls.items()
        if op.utility
    ]
    return [fix("Take each target from just after its window.", *changes)] if changes else []
