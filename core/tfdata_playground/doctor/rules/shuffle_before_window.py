"""Windows that are cut from a series after its steps were shuffled."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, on_path, shuffles
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between
from tfdata_playground.engine.plain.ids import RECORD_MASK, source_index

STEPS_READ, FEWEST = 1_000, 12
IN_ORDER_SHARE = 0.9


class ShuffleBeforeWindow(Rule):
    """A shuffle stands above a `window` that slides, so each window holds steps from all over the series. Windows
    that do not overlap are left alone, because they may be meant as batches. Windows of two get a note, because they
    may be meant as random pairs.
    """

    id = "shuffle-before-window"
    severity = "error"
    symptom = "poor"
    summary = "the series is shuffled before it is cut into windows"
    ordering = SEQUENCE
    by_ids = True
    consequence = "A window is no stretch of the series, so it says nothing about the step that follows it."
    advice = "Cut the windows first, and shuffle whole windows below the flat_map."
    setup = """
    series = tf.data.Dataset.from_tensor_slices(np.random.normal(size=120).cumsum())
    """
    faulty = """
        ds = series.shuffle(120)
        ds = ds.window(10, shift=1, drop_remainder=True).flat_map(lambda window: window.batch(10))
        ds = ds.batch(8)
    """
    corrected = """
        ds = series.window(10, shift=1, drop_remainder=True).flat_map(lambda window: window.batch(10))
        ds = ds.shuffle(120).batch(8)
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, window in lab.each(Kind.WINDOW):
            mixing = [
                op for op in shuffles(window) if not between(op, window.inputs[0], Ids.RECORDS, Ids.UNBATCH)
            ]
            if not mixing or window.batch_dims or window.args["shift"] >= window.args["size"]:
                continue
            ids = lab.orders.fresh(window.inputs[0], STEPS_READ)
            backwards = np.diff(ids) < 0
            if len(ids) < FEWEST:
                lab.doubt(f"only {len(ids)} steps came to the window, too few to tell their order")
            elif backwards.mean() > 1 - IN_ORDER_SHARE:
                records = ids & RECORD_MASK
                places = records - 1 if records.all() else source_index(ids)
                yield Found(
                    name,
                    mixing[-1],
                    f"Of the first {len(ids):,} steps that came to the window, {backwards.sum():,} lie earlier in the "
                    "series than the step before them.",
                    exhibits.strips(
                        "The steps of the first window",
                        ("by place in the series", exhibits.chips(places[: window.args["size"]])),
                    ),
                    _fixes(mixing, window, lab.outputs[name]),
                    may_be_meant=window.args["size"] == 2,
                    in_every_order=name not in lab.training,
                )


def _fixes(mixing: list[Op], window: Op, end: Op) -> list[Fix]:
    flattening = [
        op for op in on_path(end, Ids.RECORDS) if op in between(window, end, Ids.RECORDS) and not op.inside
    ]
    moves = [Move(op.key, after(flattening[0])) for op in mixing] if flattening else []
    return [fix("Shuffle whole windows.", *moves)] if moves else []
