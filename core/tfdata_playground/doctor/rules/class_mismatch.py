"""Classes that are numbered one way for training and another for evaluation."""

import itertools
import math
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits
from tfdata_playground.doctor.clues import names
from tfdata_playground.doctor.feeds import is_for_another_model
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.places import decodes_pictures, on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array, readable
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above

MOST_NAMED, MOST_COMPARED = 60_000, 512
FEWEST_OF_A_CLASS, LARGEST_EXAMPLE = 4, 4_000
LONGEST_TEXT = 1_000
SURE = 0.85
"""Of a class's examples, that must look like one class of the training data."""


class ClassMismatch(Rule):
    """The classes are numbered for each Dataset by itself, as a Keras directory utility or a lookup does, and one
    side lacks a class or meets them in another order. Each label is followed back to the folder, file name or text
    that it came from. Where there is none, the examples of each class are compared by their values, which works
    only if the classes are plain to see. Words and categories are found too, where each side has a vocabulary layer
    of its own.
    """

    id = "class-mismatch"
    severity = "error"
    symptom = "poor"
    summary = "classes or words are numbered differently"
    needs = "evaluation data"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = "Right answers are scored as wrong, so validation stays poor while training goes well."
    advice = (
        "Number the classes once, for every Dataset. With a Keras utility, give each side every class folder."
    )
    setup = """
    def labelled(kinds, names):
        lookup = keras.layers.StringLookup(vocabulary=kinds, num_oov_indices=0)
        rows = tf.data.Dataset.from_tensor_slices((np.random.rand(len(names), 4), names))
        return rows.map(lambda row, name: (row, lookup(name))).batch(10)
    train = labelled(["ant", "bee", "fly"], ["ant", "bee", "fly"] * 30)
    """
    outputs = ("train", "val")
    faulty = 'val = labelled(["bee", "fly", "ant"], ["bee", "fly", "ant"] * 10)'
    corrected = 'val = labelled(["ant", "bee", "fly"], ["bee", "fly", "ant"] * 10)'

    def examine(self, lab: Lab) -> Iterator[Found]:
        train, train_end = next(iter(lab.training.items()))
        for name, end in lab.evaluation.items():
            found, own = None, dict[str, int]()
            labelled = all(lab.orders.real.everything[each].labels is not None for each in (train, name))
            if labelled and lab.orders.label_maker(train_end) is not lab.orders.label_maker(end):
                pairs = itertools.product(_numberings(lab, train, train_end), _numberings(lab, name, end))
                theirs, own = next(
                    (pair for pair in pairs if len(pair[0].keys() & pair[1].keys()) > 1), ({}, {})
                )
                found = _by_names(lab, train, name, theirs, own) if own else _by_values(lab, train, name)
            if found := found or _by_vocabularies(lab, train, name, settled=own):
                yield found


def _by_vocabularies(lab: Lab, train: str, name: str, settled: Collection[str]) -> Found | None:
    """A layer that only this output uses stands for the training data's that has most of its words.

    The names of classes are `settled` by the labels that come out, which a later map may have renumbered.
    """
    if is_for_another_model(lab, name):
        return None
    trained, scored = (_layers_with_words(lab, lab.outputs[each]) for each in (train, name))
    theirs = [_numbered(layer) for layer in trained if layer not in scored]
    for layer, op in scored.items() if theirs else ():
        own = _numbered(layer)
        twin = max(theirs, key=lambda other: (len(other.keys() & own.keys()), other == own))
        common = [word for word in own if word in twin and word not in settled]
        wrong = [word for word in common if own[word] != twin[word]]
        if wrong and layer not in trained and len(common) > min(len(own), len(twin)) / 2:
            shown = wrong[:8]
            return Found(
                name,
                op,
                f"{name} has a {type(layer).__name__} of its own, in which {len(wrong):,} of the {len(common):,} "
                f"words that both know have another number: {wrong[0]!r} is {twin[wrong[0]]} in {train}, but "
                f"{own[wrong[0]]} there.",
                exhibits.strips(
                    "The number of each word",
                    (train, [Cell(f"{word} {twin[word]}") for word in shown]),
                    (name, [Cell(f"{word} {own[word]}", True) for word in shown]),
                ),
                advice="Adapt one layer on the training data, and use that layer for every Dataset.",
            )
    return None


def _layers_with_words(lab: Lab, end: Op) -> dict[Any, Op]:
    return {
        item: op
        for op in above(end, Kind.MAP)
        for item in lab.calls.reach(op).objects
        if hasattr(type(item), "get_vocabulary") and item.vocabulary_size()
    }


def _numbered(layer: Any) -> dict[str, int]:
    return {str(word): number for number, word in enumerate(layer.get_vocabulary())}


def _numberings(lab: Lab, name: str, end: Op) -> list[dict[str, int]]:
    examples, found = lab.orders.whole.everything[name], list[dict[str, int]]()
    if examples.classes is None:
        return []
    numbers = dict(zip(examples.ids.tolist(), examples.classes.tolist(), strict=True))
    for op in on_path(end, Ids.START, Ids.RECORDS, Kind.MAP):
        places = [
            n
            for n, info in enumerate(lab.elements.tensors(op))
            if info.dtype == "string" and len(info.shape or ()) == op.batch_dims
        ]
        if not places or (op.is_a(Kind.MAP) and op.traced.uses("ReadFile")):
            continue
        table = lab.rows.table(op, places, MOST_NAMED, as_split=False)
        known = np.isin(table.ids, examples.ids)
        labels = [numbers[each] for each in table.ids[known].tolist()]
        for texts in table.columns.values() if labels else ():
            readings = names.class_readings([readable(text[:LONGEST_TEXT]) for text in texts[known]])
            found += filter(None, (names.numbering(reading, labels) for reading in readings))
    return found


def _by_names(lab: Lab, train: str, name: str, theirs: dict[str, int], own: dict[str, int]) -> Found | None:
    wrong = [kind for kind in own if kind in theirs and own[kind] != theirs[kind]]
    if not wrong:
        return None
    end, kinds = (
        lab.outputs[name],
        sorted(theirs.keys() | own.keys(), key=lambda kind: theirs.get(kind, math.inf)),
    )
    kinds = kinds[max(0, kinds.index(wrong[0]) - 3) :][:8]
    lacking = [kind for kind in theirs if kind not in own]
    return Found(
        name,
        _origin(lab, end),
        f"{len(wrong):,} of {words.count(len(own), 'class')} have another number in {name}: {wrong[0]!r} is "
        f"{theirs[wrong[0]]} in {train}, but {own[wrong[0]]} there."
        + (f" It has no {words.shorten(words.listing(list(map(repr, lacking))), 80)}." if lacking else ""),
        exhibits.strips(
            "The number of each class",
            (train, [Cell(f"{kind} {theirs[kind]}") for kind in kinds if kind in theirs]),
            (name, [Cell(f"{kind} {own[kind]}", kind in wrong) for kind in kinds if kind in own]),
        ),
        _renumbered(lab, end, {own[kind]: theirs[kind] for kind in own})
        if own.keys() <= theirs.keys()
        else [],
    )


def _renumbered(lab: Lab, end: Op, new: dict[int, int]) -> list[Fix]:
    labels = elements.leaves(lab, end, elements.LABELS)
    if len(labels) != 1 or "int" not in labels[0].info.dtype or not 0 <= min(new) <= max(new) < 50:
        return []
    table = [new.get(number, number) for number in range(max(new) + 1)]
    change = elements.mapped(lab, end, {labels[0].place: f"tf.gather({table}, {{}})"})
    return [fix("Give its classes the numbers that they have in training.", change)]


def _by_values(lab: Lab, train: str, name: str) -> Found | None:
    """Each example goes to the nearest mean of a training class."""
    sides = [_labelled_rows(lab, each) for each in (train, name)]
    if sides[0] is None or sides[1] is None or sides[0][0].shape[1] != sides[1][0].shape[1]:
        return None
    (their_rows, their_labels), (rows, labels) = sides[0], sides[1]
    classes, scale = np.unique(their_labels), their_rows.std(axis=0) + 1e-9
    means = np.array([their_rows[their_labels == each].mean(axis=0) for each in classes]) / scale

    def nearest(some: Array) -> Array:
        return np.asarray(classes[((means**2).sum(axis=1) - 2 * (some / scale) @ means.T).argmin(axis=1)])

    guessed, looks = nearest(rows), {}
    for label in (each for each in np.unique(labels).tolist() if (labels == each).sum() >= FEWEST_OF_A_CLASS):
        guesses, counts = np.unique(guessed[labels == label], return_counts=True)
        looks[label] = int(guesses[counts.argmax()]) if counts.max() >= SURE * counts.sum() else None
    moved = {label: like for label, like in looks.items() if like not in (None, label)}
    one_to_one = None not in looks.values() and len(set(looks.values())) == len(looks) > 1
    if not (moved and one_to_one and (nearest(their_rows) == their_labels).mean() >= SURE):
        return None
    label, like = next(iter(moved.items()))
    alike, total = int((guessed[labels == label] == like).sum()), int((labels == label).sum())
    return Found(
        name,
        _origin(lab, lab.outputs[name]),
        f"{alike:,} of {total:,} examples of class {label} in {name} are most like class {like} of {train}. "
        f"{len(moved):,} of {words.count(len(looks), 'class')} are shifted in that way.",
        exhibits.strips(
            "Classes, by their examples' values",
            (f"in {name}", [Cell(str(each), each in moved) for each in looks]),
            (f"in {train}", [Cell(str(each)) for each in looks.values()]),
        ),
    )


def _labelled_rows(lab: Lab, name: str) -> tuple[Array, Array] | None:
    end, examples = lab.outputs[name], lab.orders.whole.everything[name]
    inputs = [leaf for leaf in elements.leaves(lab, end, elements.INPUTS) if leaf.is_numbers]
    if examples.classes is None or not inputs or decodes_pictures(end):
        return None
    table = lab.rows.table(end, [leaf.place for leaf in inputs], MOST_COMPARED, as_split=False)
    numbers = dict(zip(examples.ids.tolist(), examples.classes.tolist(), strict=True))
    known = np.isin(table.ids, examples.ids)
    if not table.columns or not known.any():
        return None
    rows = np.hstack(
        [column[known].reshape(known.sum(), -1)[:, :LARGEST_EXAMPLE] for column in table.columns.values()]
    )
    return np.nan_to_num(rows.astype(np.float64)), np.array(
        [numbers[each] for each in table.ids[known].tolist()]
    )


def _origin(lab: Lab, end: Op) -> Op:
    return lab.orders.label_maker(end) or end
