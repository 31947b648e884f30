"""Labels that are not what the loss takes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits, feeds, losses
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.losses import Fault
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array, readable
from tfdata_playground.engine.graph.ops import Op, last_working

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.model import Head


SAMPLED = 64
OVERSHOOT = 0.5
"""Resizing and noise push a target a little past its range."""
PIXEL = 255


class LabelLossMismatch(Rule):
    """The labels are compared with the model's outputs and its loss: their shape, and their range over all of the
    data. A sparse loss takes class numbers, a categorical one takes rows that add up to 1, and a binary one takes
    numbers from 0 to 1. Soft labels are no fault. A loss that the script defines is not checked.
    """

    id = "label-loss-mismatch"
    severity = "error"
    symptom = "poor"
    summary = "the labels do not fit the loss"
    needs = "a model"
    reads_all = True
    consequence = "fit fails, or it lowers a number that does not measure the model's mistakes."
    advice = "Change the labels or the loss, so that they fit each other."
    setup = ROWS + MODEL
    outputs = ("",)
    faulty = "model.fit(data.shuffle(120).map(lambda row, label: (row, tf.one_hot(label, 3))).batch(10))"
    corrected = "model.fit(data.shuffle(120).batch(10))"

    def examine(self, lab: Lab) -> Iterator[Found]:
        faults = [
            (name, end, head, fault)
            for name, end in feeds.modelled(lab)
            for head in lab.model.heads(end)
            if (fault := _fault(lab, end, head))
        ]
        for name, end, head, fault in faults[:1]:
            alike = [other for _, other, _, own in faults if own.template == fault.template]
            changes = [
                elements.mapped(lab, other, {head.place: fault.template}) for other in dict.fromkeys(alike)
            ]
            yield Found(
                name,
                last_working(end),
                f"{fault.evidence} The loss is {head.loss_name}.",
                exhibits.strips(
                    "The labels",
                    (f"in {name}", [Cell(fault.given, True)]),
                    ("should be", [Cell(fault.wanted)]),
                ),
                [fix(fault.advice, *changes)] if fault.template else [],
                advice=fault.advice,
            )


def _fault(lab: Lab, end: Op, head: "Head") -> Fault | None:
    if not losses.is_known(head):
        lab.doubt(f"what {head.loss_name} needs of the labels is not known")
        return None
    sample = [item.arrays[head.place] for item in lab.elements.first(end, SAMPLED)]
    if sample[0].dtype == object:
        advice = "Turn them into class numbers, as with StringLookup."
        return Fault(
            f"The labels are text, as in {readable(sample[0].flat[0])!r}.", "text", "numbers", advice
        )
    if not losses.shapes_fit(head):
        return losses.of_shapes(head) if end is lab.chain.end else None  # spec-mismatch has the others
    if "categorical" in head.loss and head.shape[-1:] == (1,):
        advice = "For two classes and one output, use a sigmoid and binary_crossentropy."
        return Fault(
            "The model has 1 output, so it has no classes to choose from.",
            "1 output",
            "one for each class",
            advice,
        )
    values = np.concatenate([array.ravel() for array in sample]).astype(np.float64)
    if losses.is_sparse(head):
        broken = np.isfinite(values) & (values != np.round(values))
        if not broken.any():
            return None
        evidence = (
            f"{broken.mean():.0%} of the labels are fractions, such as {words.number(values[broken][0])}."
        )
        return Fault(
            evidence,
            "fractions",
            "class numbers",
            "Do not scale or blend class numbers. Only the pictures are scaled.",
        )
    if (labels := lab.survey.tally(end).labels.get(head.place)) is None:
        return None
    return _of_range(head, labels.low, labels.high, values) or _of_sums(head, values)


def _of_range(head: "Head", low: float, high: float, values: Array) -> Fault | None:
    bounds = (0, 1) if losses.takes_shares(head) else losses.BOUNDS.get(head.activation)
    if bounds is None or "hinge" in head.loss or "cosine" in head.loss:
        return None
    given, wanted = f"{words.number(low)} to {words.number(high)}", f"{bounds[0]} to {bounds[1]}"
    if low == 0 and np.isclose(high * PIXEL, 1):
        evidence = f"The labels run from {given}: a mask of 0 and 1 was divided by 255."
        return Fault(evidence, given, wanted, "Do not scale the masks.", "{} * 255")
    if bounds[0] - OVERSHOOT < low and high < bounds[1] + OVERSHOOT:
        return None
    limit = (
        "they must lie in"
        if losses.takes_shares(head)
        else f"the model ends in a {head.activation}, which gives"
    )
    evidence = f"The labels run from {given}, but {limit} {wanted}."
    if bounds == (0, 1) and low >= 0 and PIXEL / 2 < high <= PIXEL:
        return Fault(evidence, given, wanted, "Scale the labels to 0 to 1.", "tf.cast({}, tf.float32) / 255")
    if losses.takes_shares(head) and set(values.tolist()) == {low, high}:
        advice = "Make the two classes 0 and 1."
        return Fault(evidence, given, wanted, advice, f"tf.cast({{}} > {low:g}, tf.float32)")
    advice = (
        "For more than two classes, use a softmax and a categorical loss. For amounts, end in no activation."
    )
    return Fault(evidence, given, wanted, advice)


def _of_sums(head: "Head", values: Array) -> Fault | None:
    if not head.loss.startswith(("categoricalcross", "categoricalfocal")):
        return None
    several = values.reshape(-1, head.shape[-1]).sum(axis=1) > 1 + OVERSHOOT
    if not several.any():
        return None
    evidence = f"{several.sum():,} of {len(several):,} labels mark several classes at once."
    advice = "For several classes at once, end in a sigmoid and use binary_crossentropy."
    return Fault(evidence, "several classes", "one class", advice)
