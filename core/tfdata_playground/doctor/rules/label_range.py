"""Class numbers that the model or `one_hot` has no place for."""

import ast
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits, feeds, losses, rewrites
from tfdata_playground.doctor.findings import Cell, Strips
from tfdata_playground.doctor.rule import ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, last_working
from tfdata_playground.engine.source.source_text import argument_node, call_at

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.model import Head


IGNORED = {-1, -100, 255}
"""The numbers with which people mark what is not to be learnt."""
SAMPLED = 128


class LabelRange(Rule):
    """Classes count from 0. `tf.one_hot` turns a number past its depth into a row of zeros, with no error, and a
    sparse loss fails on one past the model's outputs, or gives NaN on a GPU. The loss's `ignore_class` is left
    alone. Rows of zeros for -1, -100 or 255 are a note, because those usually mark what is to be ignored.
    """

    id = "label-range"
    severity = "error"
    symptom = "nan"
    summary = "some labels are not among the classes"
    reads_all = True
    concerns = (Kind.MAP,)
    consequence = (
        "Those examples teach nothing, or they stop the training. On a GPU, a sparse loss turns NaN."
    )
    advice = "Number the classes from 0, and give one_hot and the last layer a place for each."
    setup = ROWS.replace("randint(0, 3, 120)", "randint(1, 4, 120)")
    faulty = "ds = data.map(lambda row, label: (row, tf.one_hot(label, 3))).batch(10)"
    corrected = faulty.replace("one_hot(label,", "one_hot(label - 1,")

    def examine(self, lab: Lab) -> Iterator[Found]:
        modelled = dict(feeds.modelled(lab)) if lab.usage.model is not None else {}
        for name, end in lab.outputs.items():
            encoders = [op for op in above(end, Kind.MAP) if op.traced.uses("OneHot") and not op.utility]
            if encoders and (found := _lost_by_one_hot(lab, name, end, encoders)):
                yield found
            elif name in modelled:
                for head in lab.model.heads(end):
                    if found := _against_model(lab, name, end, head):
                        yield found
                        return


def _lost_by_one_hot(lab: Lab, name: str, end: Op, encoders: list[Op]) -> Found | None:
    tallies = lab.survey.tally(end).labels.items()
    empty = [
        each for n, each in tallies if each.empty_rows and each.high <= 1 and not _is_multi_hot(lab, end, n)
    ]
    shapes = {
        info.shape[-1]
        for info in lab.elements.tensors(end)
        if info.shape and len(info.shape) > end.batch_dims
    }
    for op in encoders if empty else ():
        calls = [
            call for call in lab.calls.watched(op, "one_hot", examples=SAMPLED) if call.name == "one_hot"
        ]
        for site in dict.fromkeys(call.site for call in calls):
            own = [(call.given, call.result) for call in calls if call.site == site]
            pairs = [(given, result) for given, result in own if given is not None and result is not None]
            if not pairs or (depth := pairs[0][1].shape[-1]) not in shapes:
                continue
            numbers = np.concatenate([np.ravel(given) for given, _ in pairs])
            outside = set(numbers[(numbers < 0) | (numbers >= depth)].tolist())
            if not outside:
                continue
            from_one, fixes = numbers.min() >= 1 and numbers.max() == depth, []
            if from_one and site and (at := call_at(site)) and (node := argument_node(at[1], "indices", 0)):
                text = (
                    at[0].of(node)
                    if isinstance(node, ast.Name | ast.Subscript | ast.Call)
                    else f"({at[0].of(node)})"
                )
                changes = rewrites.replaced_in_all(lab, op, site.file, at[0], node, f"{text} - 1")
                fixes = [fix("Count the classes from 0.", *changes)]
            return Found(
                name,
                op,
                f"{empty[0].empty_rows:,} of {empty[0].rows:,} one-hot labels are all zeros. one_hot has a depth of "
                f"{depth:,}, and is given numbers from {numbers.min():,} to {numbers.max():,}.",
                _classes(numbers, outside),
                fixes,
                site=site,
                may_be_meant=outside <= IGNORED,
            )
    return None


def _is_multi_hot(lab: Lab, end: Op, place: int) -> bool:
    """An example may then rightly have no class."""
    return any(
        np.atleast_1d(item.arrays[place]).sum(axis=-1).max() > 1.5
        for item in lab.elements.first(end, SAMPLED)
    )


def _against_model(lab: Lab, name: str, end: Op, head: "Head") -> Found | None:
    if "categorical" not in head.loss or not head.shape or not losses.shapes_fit(head):
        return None
    labels = lab.survey.tally(end).labels.get(head.place)
    if labels is None:
        return None
    sample = np.concatenate([item.arrays[head.place].ravel() for item in lab.elements.first(end, SAMPLED)])
    classes = head.shape[-1]
    if not losses.is_sparse(head):
        if not labels.empty_rows or classes < 2 or _is_multi_hot(lab, end, head.place):
            return None
        evidence = f"{labels.empty_rows:,} of {labels.rows:,} one-hot labels are all zeros."
        bars = exhibits.counts(
            "Labels", ("all zeros", labels.empty_rows), ("with a class", labels.rows - labels.empty_rows)
        )
        unused = not sample.reshape(-1, classes)[:, 0].any()
        masked = len(head.shape) > 1 or bool(elements.leaves(lab, end, elements.WEIGHTS))
        return Found(name, last_working(end), evidence, bars, may_be_meant=masked and not unused)
    seen = {*np.unique(sample).astype(int).tolist(), int(labels.low), int(labels.high)} - {head.ignored_class}
    outside = {number for number in seen if not 0 <= number < classes}
    if not outside:
        return None
    fixes = []
    if (min(seen), max(seen)) == (1, classes):
        changes = [elements.mapped(lab, other, {head.place: "{} - 1"}) for _, other in feeds.modelled(lab)]
        fixes = [fix("Count the classes from 0.", *changes)]
    return Found(
        name,
        last_working(end),
        f"The labels of {name} run from {min(seen):,} to {max(seen):,}, but the model has "
        f"{words.count(classes, 'output')}, for classes 0 to {classes - 1:,}.",
        _classes(np.concatenate([sample.astype(int), list(outside)]), outside),
        fixes,
        advice=f"Give the loss ignore_class={min(outside)}, if that marks what is to be ignored."
        if outside <= IGNORED and len(seen) > 2
        else "",
    )


def _classes(numbers: Array, outside: set[int]) -> Strips:
    seen = np.unique(numbers).tolist()
    shown = (
        seen if len(seen) <= exhibits.CHIPS else [*seen[: exhibits.CHIPS // 2], *seen[-exhibits.CHIPS // 2 :]]
    )
    return exhibits.strips(
        "The labels. The marked ones have no class", ("labels", [Cell(str(n), n in outside) for n in shown])
    )
