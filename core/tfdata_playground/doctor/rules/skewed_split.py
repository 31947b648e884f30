"""A split that leaves classes out of one side."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Set, insert
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.feeds import is_only_predicted
from tfdata_playground.doctor.findings import Bars, Fix
from tfdata_playground.doctor.places import (
    after,
    buffer_for,
    on_path,
    own_start,
    shuffles,
    utility_behind,
    with_arguments,
)
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import SORTED_ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, main_path
from tfdata_playground.engine.plain.identity import COINCIDENCE, Examples, at_least
from tfdata_playground.errors import Unsettled

RARER, RARER_IN_ONE_SOURCE = 0.05, 0.25
COMMON = 0.05
"""The share of one side that the missing classes must have together."""


class SkewedSplit(Rule):
    """A class that is common on one side of the split is all but missing from the other, as happens when data
    that is stored by class is cut in two without a shuffle. Training data that is rebalanced on purpose is
    left alone.
    """

    id = "skewed-split"
    severity = "warning"
    symptom = "poor"
    summary = "the split parts the classes"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    consequence = "The validation score speaks of some classes only, and the model may never see others."
    advice = (
        "Shuffle once, with a fixed order, above the split. With a Keras utility, "
        "leave shuffle on and pass a seed."
    )
    needs = "evaluation data"
    outputs = ("train", "val")
    setup = SORTED_ROWS
    faulty = """
        train = data.take(90).shuffle(90).batch(10)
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
            labelled = [lab.orders.real.everything[name].labels is not None for name in (train, val)]
            if train_end.batch_dims > 1 and any(labelled):
                lab.doubt("its examples are sequences, each with many labels")
            if train_end.batch_dims > 1 or not all(labelled):
                continue
            reading = lab.orders.whole
            if reading.sample and not reading.sample.scaled:
                raise Unsettled("an epoch is too long, and a sample cannot be split as the whole is")
            shared = [op for op in main_path(val_end) if op in main_path(train_end)]
            # Streams that each repeat, and are mixed above the split, have no pass in common.
            is_mixed = any(op.is_a(Ids.MERGE) and above(op, Kind.REPEAT) for op in shared)
            sides = [(reading.readings if is_mixed else reading.two)(name)[0] for name in (train, val)]
            if Examples.joined(sides).classes is None:
                continue
            trained, tested = (Counter([] if side.labels is None else side.labels.tolist()) for side in sides)
            resampled = above(train_end, Ids.MERGE, Kind.FILTER, Kind.FLAT_MAP)
            rarer = RARER_IN_ONE_SOURCE if shared and set(resampled) <= set(shared) else RARER
            missing = _missing(trained, tested, rarer) | _missing(tested, trained, rarer)
            if not missing:
                if _too_few(trained, tested, rarer):
                    lab.doubt(
                        f"{val} lacks some classes, but with {tested.total():,} examples that could be chance"
                    )
                continue
            names = exhibits.class_names(np.array([*trained, *tested]))
            by_gap = sorted(names, key=lambda c: trained[c] / trained.total() - tested[c] / tested.total())
            shown = sorted({*by_gap[:2], *by_gap[-2:]})
            rows = [
                (f"class {names[c]}, {name}", side[c] / side.total(), f"{side[c]:,}")
                for c in shown
                for name, side in ((train, trained), (val, tested))
            ]
            yield Found(
                val,
                own_start(lab, val_end) or main_path(val_end)[0],
                f"{len(missing):,} of {len(names):,} classes are all but missing from one side. Examples of classes "
                f"{words.listing([names[c] for c in shown])}: "
                f"{', '.join(f'{trained[c]:,}' for c in shown)} in {train}, "
                f"but {', '.join(f'{tested[c]:,}' for c in shown)} in {val}.",
                Bars("Each class's share of its side", tuple(rows), tuple(range(1, len(rows), 2))),
                _fixes(lab, shared) or _shuffled_by_utilities(train_end, val_end),
                may_be_meant=is_only_predicted(lab, val) or _is_a_slice(lab, val_end, shared),
            )


def _is_a_slice(lab: Lab, end: Op, shared: list[Op]) -> bool:
    """A filter of its own picks it, and there is other evaluation data: a score for one class or group."""
    return len(lab.evaluation) > 1 and any(op not in shared for op in above(end, Kind.FILTER))


def _missing(common: Counter[int], other: Counter[int], rarer: float) -> set[int]:
    """The classes that `other` all but lacks, if together they are too many for that to be chance."""
    lacking = {c for c in common if other[c] / other.total() <= rarer * common[c] / common.total()}
    share = sum(common[c] for c in lacking) / common.total()
    absent = other.total() - sum(other[c] for c in lacking)
    # Among many small classes some are missing by chance: allow for the ways of picking them.
    ways = (
        math.lgamma(len(common) + 1)
        - math.lgamma(len(lacking) + 1)
        - math.lgamma(len(common) - len(lacking) + 1)
    )
    pooled = sum((common + other)[c] for c in lacking) / (common + other).total()
    chance = at_least(absent, other.total(), 1 - pooled)
    significant = chance == 0 or math.log(chance) + ways < math.log(COINCIDENCE)
    return lacking if share >= COMMON and significant else set()


def _too_few(trained: Counter[int], tested: Counter[int], rarer: float) -> bool:
    """Whether classes are absent, and even a side of the commonest class alone could be put down to chance."""
    absent = sum(count for label, count in trained.items() if not tested[label])
    worst = Counter({trained.most_common(1)[0][0]: tested.total()})
    return absent >= COMMON * trained.total() and not _missing(trained, worst, rarer)


def _shuffled_by_utilities(*ends: Op) -> list[Fix]:
    calls = [
        op
        for op in map(utility_behind, ends)
        if op and op.utility and op.utility.arguments["validation_split"]
    ]
    changes = [change for op in calls for change in with_arguments(op, shuffle=True, seed=0)]
    return (
        [fix("Let Keras shuffle the files, with one seed, before it splits them.", *changes)]
        if changes
        else []
    )


def _fixes(lab: Lab, shared: list[Op]) -> list[Fix]:
    if not shared:
        return []
    if early := shuffles(shared[-1]):
        return [
            fix(
                "Shuffle all of the data above the split.",
                Set(early[-1].key, "buffer_size", buffer_for(lab, early[-1])),
            )
        ]
    op = [shared[0], *on_path(shared[-1], Ids.RECORDS, Kind.ZIP, Kind.CONCATENATE, Kind.SKIP)][-1]
    once = insert(
        "shuffle", after(op), buffer_size=buffer_for(lab, op), seed=0, reshuffle_each_iteration=False
    )
    return [fix("Shuffle once, with a fixed order, above the split.", once)]
