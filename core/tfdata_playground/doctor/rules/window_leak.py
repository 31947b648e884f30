"""Windows of one series that are dealt at random to training and validation."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Remove
from tfdata_playground.doctor import elements, exhibits, feeds
from tfdata_playground.doctor.clues import windows
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import decodes_pictures, own_start, shuffle_after, shuffles
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, between, main_path

GLANCE, MOST_TRAINED, MOST_SCORED = 2_000, 50_000, 1_000
SHORTEST, LONGEST_STEP = 4, 256
LEAKING_SHARE, FEWEST = 0.2, 3
REPEATING = 0.2


class WindowLeak(Rule):
    """Windows that overlap are cut from a series first, and split at random afterwards. No window is on both sides,
    but nearly every value is. The windows are compared by their values, so they may have been cut in NumPy. A
    validation window counts if training windows that share half of it start both before and after it, which a
    split by time never gives.
    """

    id = "window-leak"
    severity = "error"
    symptom = "too-good"
    summary = "validation windows overlap training windows"
    needs = "evaluation data"
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = (
        "The model has seen what comes before and after each validation window, so it need not forecast."
    )
    advice = "Split the series by time first, and cut and shuffle the windows of each part."
    setup = """
    series = np.random.normal(size=300).cumsum().astype("float32")
    windows = np.lib.stride_tricks.sliding_window_view(series, 13)
    data = tf.data.Dataset.from_tensor_slices((windows[:, :-1], windows[:, -1]))
    """
    outputs = ("train", "val")
    faulty = """
        data = data.shuffle(300, seed=1, reshuffle_each_iteration=False)
        train = data.take(230).shuffle(230).batch(10)
        val = data.skip(230).batch(10)
    """
    corrected = """
        train = data.take(230).shuffle(230).batch(10)
        val = data.skip(230).batch(10)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        train, train_end = next(iter(lab.training.items()))
        for place in _windowed(lab, train_end):
            trained = _windows(lab, train_end, place, MOST_TRAINED)
            for name, end in lab.evaluation.items():
                scored = _windows(lab, end, place, MOST_SCORED)
                if trained is None or scored is None or trained.shape[1:] != scored.shape[1:]:
                    lab.doubt(f"the windows of {name} could not be compared with those of {train}")
                    continue
                leaked = np.logical_and(*windows.neighbours(scored, trained))
                by_chance = np.logical_and(*windows.neighbours(scored[:, ::-1], trained)).sum()
                if leaked.sum() < max(FEWEST, LEAKING_SHARE * len(scored), 3 * by_chance):
                    continue
                throughout = windows.overlapping(scored, trained)[leaked].mean()
                if max(windows.repeated_share(trained), 1 - throughout) > REPEATING:
                    lab.doubt("the series repeats itself, so equal stretches need not be the same stretch")
                    continue
                cut = own_start(lab, end)
                mixing = shuffles(cut) if cut else []
                yield Found(
                    name,
                    mixing[-1] if mixing else main_path(end)[0],
                    f"{leaked.sum():,} of {len(scored):,} windows in {name} lie between two in {train} that each share "
                    "half of their values or more.",
                    exhibits.counts(
                        f"Windows in {name}",
                        ("between training windows", int(leaked.sum())),
                        ("apart", int((~leaked).sum())),
                    ),
                    _fixes(lab, train_end, mixing),
                )
            return


def _windowed(lab: Lab, end: Op) -> Iterator[int]:
    """The places of the inputs in which some examples overlap others."""
    for leaf in elements.leaves(lab, end, elements.INPUTS)[:4]:
        shape = (leaf.info.shape or ())[feeds.is_batched(lab, end) :]
        fits = (
            len(shape) in (1, 2)
            and (shape[0] or SHORTEST) >= SHORTEST
            and ((*shape, 1)[1] or 1) <= LONGEST_STEP
        )
        if leaf.is_numbers and (fits or leaf.info.shape is None) and not decodes_pictures(end):
            some = _windows(lab, end, leaf.place, GLANCE, as_split=False)
            if some is not None and windows.neighbours(some, some)[1].sum() >= FEWEST:
                yield leaf.place


def _windows(lab: Lab, end: Op, place: int, most: int, as_split: bool = True) -> Array | None:
    found = lab.rows.table(end, [place], most, as_split, batched=feeds.is_batched(lab, end)).columns.get(
        place
    )
    return (
        found
        if found is not None and found.ndim in (2, 3) and found.shape[1] >= SHORTEST and len(found)
        else None
    )


def _fixes(lab: Lab, train: Op, mixing: list[Op]) -> list[Fix]:
    start = own_start(lab, train)
    if not mixing or start is None or start.batch_dims or any(op.utility for op in mixing):
        return []
    again = [] if between(start, train, Kind.SHUFFLE) else [shuffle_after(lab, start)]
    return [
        fix("Split by time, and shuffle only the training side.", *(Remove(op.key) for op in mixing), *again)
    ]
