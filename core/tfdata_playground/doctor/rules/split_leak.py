"""Validation examples that are trained on."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Move, Subset
from tfdata_playground.doctor import elements, exhibits
from tfdata_playground.doctor.clues import copies
from tfdata_playground.doctor.findings import Cell, Fix
from tfdata_playground.doctor.places import (
    after,
    on_path,
    own_start,
    shuffle_after,
    shuffled_once,
    shuffles,
    utility_behind,
    with_arguments,
)
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    between,
    carries_data,
    endless,
    joined,
    main_path,
    upstream,
    zip_sides,
)
from tfdata_playground.engine.plain.identity import Examples, also_in
from tfdata_playground.errors import Unsettled

SAMPLE_SHARE, SAMPLE_LEAST = 0.25, 10
"""Scaling take and skip to a sample rounds them, which can make a few examples overlap."""
USUAL_SHARE = 0.2
MOST_TRAINED, MOST_SCORED = 50_000, 1_000
COPIED_SHARE = 0.05
"""Of the evaluation rows. Stored tables often have a few duplicates."""
OVERSAMPLE_LATER = "Split the examples first, and oversample only the training side."

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.orders import OrderReading


class SplitLeak(Rule):
    """Examples reach both the training data and the evaluation data. `take` and `skip` each run everything
    above them again, so a shuffle there deals them different orders, with a seed or without. A `repeat` above
    them does the same, and so do oversampling and a `cache` that is not yet full. Examples are followed from their
    source: rows that merely hold equal values count only if there are far more of them than the training data has
    within itself, or if they are measurements too fine to be equal by chance.
    Large sources are compared at their full size, by their files or their rows.
    """

    id = "split-leak"
    severity = "error"
    symptom = "too-good"
    summary = "training examples leak into validation"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    by_ids = True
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
            if not lab.ids.real.complete and (found := _shared_files(lab, train, val)):
                yield found
                continue
            examples, leaked, span = _leaked(lab, train, val)
            if not leaked.any():
                yield from _copied_rows(lab, train, val)
                continue
            shown = next(op for op in reversed(main_path(val_end)) if not op.batch_dims)
            ids = set(examples.ids[leaked].tolist())
            values = []
            with contextlib.suppress(Unsettled):  # the ids have settled it, and values only illustrate it
                items = lab.elements.first(shown, 64)
                values = [item.arrays for item in items if item.ids is not None and int(item.ids) in ids]
            start = slice(max(0, int(leaked.argmax()) - 4), None)
            rows = [("by place in the source", exhibits.positions(examples.part(start), leaked[start]))]
            rows += [("for example", exhibits.cells(values, marked=True))] if values else []
            cause, fixes = _cause(lab, train_end, val_end)
            yield Found(
                val,
                cause,
                f"{leaked.sum():,} of {len(examples):,} examples in {val} were also in {train}{span}.",
                exhibits.strips(f"Examples in {val}. The marked ones were trained on", *rows),
                fixes,
                _advice(lab, cause, train_end, val_end),
            )

    def suspect(self, lab: Lab) -> Iterator[tuple[str, Op, str]]:
        for train, (name, val) in itertools.product(lab.training.values(), lab.evaluation.items()):
            cuts = [own_start(lab, end) for end in (train, val)]
            if all(cut and cut.is_a(Kind.TAKE, Kind.SKIP) for cut in cuts) and cuts[1]:
                for op in shuffles(cuts[1]):
                    if op in upstream(train) and op.args["reshuffle_each_iteration"]:
                        yield name, op, "take and skip each get another order from the shuffle above them"


def _shared_files(lab: Lab, train: str, val: str) -> Found | None:
    """This needs no record to be read, however large the files are."""
    paths, shared = lab.census.files(lab.outputs[train], lab.outputs[val])
    if not shared.any():
        return None
    cause, fixes = _cause(lab, lab.outputs[train], lab.outputs[val])
    names = [Cell(os.path.basename(path), True) for path in itertools.compress(paths, shared)]
    return Found(
        val,
        cause,
        f"{shared.sum():,} of the {words.count(len(paths), 'file')} that {val} reads are also read by {train}.",
        exhibits.strips("Files on both sides", ("for example", names[: exhibits.PICTURES])),
        fixes,
    )


def _copied_rows(lab: Lab, train: str, val: str) -> Iterator[Found]:
    """Arrays that were oversampled before they became a Dataset. The copies of a row have ids of their own."""
    own = _stored_rows(lab, lab.outputs[val], MOST_SCORED)
    theirs = None if own is None else _stored_rows(lab, lab.outputs[train], MOST_TRAINED)
    if own is None or theirs is None or own.shape[1] != theirs.shape[1]:
        return
    leaked = int(copies.copied(own, theirs).sum())
    if leaked >= COPIED_SHARE * len(own):
        yield Found(
            val,
            main_path(lab.outputs[val])[0],
            f"{leaked:,} of {len(own):,} rows in {val} are exact copies of rows in {train}. The arrays held them "
            "before they became a Dataset.",
            exhibits.counts(f"Rows of {val}", ("trained on", leaked), ("new", len(own) - leaked)),
            advice=f"{OVERSAMPLE_LATER} If the stored data has duplicates, drop them before the split.",
        )


def _stored_rows(lab: Lab, end: Op, most: int) -> np.ndarray | None:
    """Only for measurements that are held in memory, one example to a row."""
    op = own_start(lab, end) or main_path(end)[0]
    if op.cardinality < 0 or above(op, Kind.MAP) or on_path(end, Ids.RECORDS, Ids.WINDOW, Kind.OPAQUE):
        return None
    leaves = [leaf for leaf in elements.leaves(lab, op) if leaf.is_numbers]
    if not any("float" in leaf.info.dtype and leaf.part == elements.INPUTS for leaf in leaves):
        return None
    columns = lab.rows.table(op, [leaf.place for leaf in leaves], most).columns.values()
    rows = [column.reshape(len(column), -1) for column in columns if column.size]
    return np.hstack(rows) if sum(each.shape[1] for each in rows) >= copies.NARROWEST else None


def _leaked(lab: Lab, train: str, val: str) -> tuple[Examples, np.ndarray, str]:
    """One pass of `val`, which of its examples were trained on, and within what span."""
    reading = lab.ids.real
    for name in (train, val) if reading.complete else ():
        if not len(reading.everything[name]):
            raise Unsettled(f"{name} gives no examples")
    examples, leaked = _worst_pass(lab, reading, train, val)
    if leaked.any() and (reading.complete or leaked.mean() >= SAMPLE_SHARE):
        return examples, leaked, " within 2 epochs" if reading.complete else " at the start of epoch 1"
    if not reading.complete and (in_sample := _in_a_sample(lab, train, val)):
        return *in_sample, " within 2 epochs of a sample"
    end = lab.outputs[train]
    for side in (end, *_other_streams(lab, end)):
        overlap = lab.census.overlap(side, lab.outputs[val], reading.complete and side is end)
        if overlap.shared.any():
            return overlap.examples, overlap.shared, ""
        if overlap.doubt:
            lab.doubt(overlap.doubt)
    return examples, leaked, " at the start of epoch 1"


def _other_streams(lab: Lab, end: Op) -> Iterator[Op]:
    """Where endless streams of like examples are zipped, as for balanced batches, ids follow only the first."""
    for zipped in filter(endless, on_path(end, Kind.ZIP)):
        main, *others = filter(carries_data, zip_sides(zipped))
        yield from (side for side in others if lab.elements.tensors(side) == lab.elements.tensors(main))


def _in_a_sample(lab: Lab, train: str, val: str) -> tuple[Examples, np.ndarray] | None:
    """A gross leak shows there in a fraction of the time. Finding none there says nothing."""
    try:
        whole = lab.ids.whole
    except Unsettled:
        return None
    examples, leaked = _worst_pass(lab, whole, train, val)
    gross = len(examples) >= SAMPLE_LEAST and leaked.mean() >= SAMPLE_SHARE
    return (examples, leaked) if gross and whole.sample and whole.sample.scaled else None


def _worst_pass(lab: Lab, reading: "OrderReading", train: str, val: str) -> tuple[Examples, np.ndarray]:
    """The passes of a repeat above the split are all part of one evaluation."""
    start = own_start(lab, lab.outputs[val])
    repeats_itself = start is None or between(start, lab.outputs[val], Kind.REPEAT)
    passes = [each.distinct() for each in (reading.epochs[val] if repeats_itself else reading.readings(val))]
    marked = [(each, also_in(each, reading.everything[train], reading.epochs[train][0])) for each in passes]
    return max(marked, key=lambda pair: int(pair[1].sum()))


def _split_by_keras(lab: Lab, train: Op, val: Op) -> list[Fix]:
    """For two Datasets from Keras's directory utilities: one call that is cut in two, or two calls."""
    first, second = utility_behind(train), utility_behind(val)
    if not (first and second and first.utility and second.utility):
        return []
    description = "Let Keras split the files, with validation_split and one seed."
    cuts = [on_path(end, Kind.TAKE, Kind.SKIP) for end in (train, val)]
    if (
        first is second
        and [len(each) for each in cuts] == [1, 1]
        and 0 < cuts[1][0].cardinality < first.cardinality
    ):
        share = round(cuts[1][0].cardinality / first.cardinality, 2) or 0.01
        return [
            fix(
                description,
                Subset(cuts[0][0].key, "training", share),
                Subset(cuts[1][0].key, "validation", share),
            )
        ]
    given = first.utility.arguments, second.utility.arguments
    if (
        any(cuts)
        or first.utility is second.utility
        or str(given[0]["directory"]) != str(given[1]["directory"])
    ):
        return []
    split = {"validation_split": given[0]["validation_split"] or given[1]["validation_split"] or USUAL_SHARE}
    split |= {"shuffle": True, "seed": given[0]["seed"] or 0}
    changes = [
        *with_arguments(first, **split, subset="training"),
        *with_arguments(second, **split, subset="validation"),
    ]
    return [fix(description, *changes)]


def _copies(op: Op) -> bool:
    """Whether it can give one example several times, as oversampling does."""
    if op.is_a(Ids.MERGE):
        sources = [main_path(side)[0] for side in joined(op)]
        return len(set(sources)) < len(sources)
    return op.is_a(Ids.RECORDS) and not op.inside and op.traced.makes_copies


def _advice(lab: Lab, cause: Op, train: Op, val: Op) -> str:
    if _copies(cause):
        return OVERSAMPLE_LATER
    shared = set(upstream(train)) & set(upstream(val))
    if shared and cause.is_a(Kind.TAKE, Kind.SKIP) and cause is own_start(lab, val):
        return "The two sides' counts overlap. Let one side skip all that the other takes."
    return ""


def _cause(lab: Lab, train: Op, val: Op) -> tuple[Op, list[Fix]]:
    cuts = [cut for end in (train, val) if (cut := own_start(lab, end))]
    start, shared = own_start(lab, train), set(upstream(train)) & set(upstream(val))
    start = start and [start, *between(start, train, Kind.CONCATENATE)][-1]  # the folds, once they are joined
    if by_keras := _split_by_keras(lab, train, val):
        return main_path(val)[0], by_keras
    if repeat := next((op for cut in cuts for op in on_path(cut, Kind.REPEAT) if op in shared), None):
        last = [start, *between(start, train, Kind.SHUFFLE)][-1] if start else None
        moved = (
            [fix("Repeat the training side only, below the split.", Move(repeat.key, after(last)))]
            if last
            else []
        )
        return repeat, moved
    loose = list(dict.fromkeys(op for cut in cuts for op in shuffles(cut)))
    is_one_order = all(op in shared and not op.args["reshuffle_each_iteration"] for op in loose)
    if is_one_order and (copiers := [op for op in upstream(val) if op in shared and _copies(op)]):
        return copiers[0], []
    if not loose:
        return own_start(lab, val) or main_path(val)[0], []
    if start is None or start.batch_dims:
        return loose[0], []
    changes = [change for op in loose for change in shuffled_once(op, seed=op not in shared)]
    if between(start, train, Kind.SHUFFLE):
        return loose[0], [fix("Keep one order above the split.", *changes)]
    description = "Keep one order above the split, and shuffle the training side below it."
    return loose[0], [fix(description, *changes, shuffle_after(lab, start))]
