"""Validation examples that are trained on."""

import itertools
from collections.abc import Iterator

import numpy as np

from tfdata_playground.analysis.identity import Examples, also_in
from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import after, on_path, own_start, shuffle_after, shuffled_once, shuffles
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, between, main_path, upstream
from tfdata_playground.errors import Unsettled
from tfdata_playground.results.findings import Fix

SAMPLE_SHARE, SAMPLE_LEAST = 0.25, 10
"""Scaling take and skip to a sample rounds them, which can make a few examples overlap."""


class SplitLeak(Rule):
    """Examples reach both the training data and the evaluation data. `take` and `skip` each run everything
    above them again, so a shuffle there deals them different orders, with a seed or without. A `repeat` above
    them does the same, and so does a `cache` that is not yet full. Examples are followed from their source:
    rows that merely hold equal values count only if there are far more of them than the training data has
    within itself.
    """

    id = "split-leak"
    severity = "error"
    consequence = "The model is tested on examples that it has learned, so its validation score is too good."
    advice = (
        "Split the examples once, above any shuffle or repeat, and shuffle only the training side. With a Keras "
        'utility, pass validation_split, subset="both" and a seed.'
    )
    needs = "evaluation data"
    outputs = ("train", "val")
    faulty = """
        data = data.shuffle(120, seed=1)
        train = data.take(90).batch(10)
        val = data.skip(90).batch(10)
    """
    corrected = """
        data = data.shuffle(120, seed=1, reshuffle_each_iteration=False)
        train = data.take(90).shuffle(90).batch(10)
        val = data.skip(90).batch(10)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for (train, train_end), (val, val_end) in itertools.product(
            lab.training.items(), lab.evaluation.items()
        ):
            examples, leaked, span = _leaked(lab, train, val)
            if not leaked.any():
                continue
            shown = next(op for op in reversed(main_path(val_end)) if not op.batch_dims)
            ids = set(examples.ids[leaked].tolist())
            values = [
                item.arrays
                for item in lab.elements.first(shown, 64)
                if item.ids is not None and int(item.ids) in ids
            ]
            rows = [("by place in the source", exhibits.positions(examples, leaked))]
            rows += [("for example", exhibits.cells(values, marked=True))] if values else []
            cause, fixes = _cause(lab, train_end, val_end)
            yield Found(
                val,
                cause,
                f"{leaked.sum():,} of {len(examples):,} examples in {val} were also in {train} {span}.",
                exhibits.strips(f"Examples in {val}. The marked ones were trained on", *rows),
                fixes,
            )


def _leaked(lab: Lab, train: str, val: str) -> tuple[Examples, np.ndarray, str]:
    reading = lab.orders.real
    for name in (train, val) if reading.complete else ():
        if not len(reading.everything[name]):
            raise Unsettled(f"{name} gives no examples")
    examples = reading.everything[val].distinct()
    leaked = also_in(examples, reading.everything[train], reading.epochs[train][0])
    if reading.complete or leaked.any():
        return examples, leaked, "within 2 epochs" if reading.complete else "at the start of epoch 1"
    whole = lab.orders.whole
    if whole.sample is None or not whole.sample.scaled:
        if min(len(reading.everything[name]) for name in (train, val)) < 1_000:
            raise Unsettled("too few examples came in time, and a sample cannot be split as the whole is")
        return examples, leaked, ""
    examples = whole.everything[val].distinct()
    leaked = also_in(examples, whole.everything[train], whole.epochs[train][0])
    if len(examples) < SAMPLE_LEAST:
        raise Unsettled(f"a sample that there is time for holds too few of {val}'s examples")
    clear = leaked.mean() >= SAMPLE_SHARE
    return examples, leaked & clear, "within 2 epochs of a sample"


def _cause(lab: Lab, train: Op, val: Op) -> tuple[Op, list[Fix]]:
    cuts = [cut for end in (train, val) if (cut := own_start(lab, end))]
    start, shared = own_start(lab, train), set(upstream(train)) & set(upstream(val))
    if repeat := next((op for cut in cuts for op in on_path(cut, Kind.REPEAT) if op in shared), None):
        last = [start, *between(start, train, Kind.SHUFFLE)][-1] if start else None
        moved = (
            [fix("Repeat the training side only, below the split.", Move(repeat.key, after(last)))]
            if last
            else []
        )
        return repeat, moved
    loose = list(dict.fromkeys(op for cut in cuts for op in shuffles(cut)))
    if not loose:
        return own_start(lab, val) or main_path(val)[0], []
    if start is None or start.batch_dims:
        return loose[0], []
    changes = [change for op in loose for change in shuffled_once(op, seed=op not in shared)]
    if between(start, train, Kind.SHUFFLE):
        return loose[0], [fix("Keep one order above the split.", *changes)]
    description = "Keep one order above the split, and shuffle the training side below it."
    return loose[0], [fix(description, *changes, shuffle_after(lab, start))]
