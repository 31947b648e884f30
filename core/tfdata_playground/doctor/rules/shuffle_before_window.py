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
MOST_BREAKS = 0.1
"""Of the steps. A repeat, or the end of a file, makes a few."""


class ShuffleBeforeWindow(Rule):
    """A shuffle or an `interleave` stands above a `window` that slides, so each window holds steps from all over the
    data. Windows that do not overlap are left alone, because they may be meant as batches. Windows of two get a note,
    as they may be meant as random pairs, and so do larger shifts over interleaved files, which may be channels.
    """

    id = "shuffle-before-window"
    severity = "error"
    symptom = "poor"
    summary = "windows are cut from steps that were mixed"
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
        for _, reader in lab.each(Ids.RECORDS):
            cuts = Kind.WINDOW in reader.hidden or any(
                between(reader, end, Kind.WINDOW) for end in lab.outputs.values()
            )
            if cuts and Kind.SHUFFLE in reader.hidden:
                lab.doubt(f"the shuffle inside {reader.name} cannot be looked at by itself")
        for name, window in lab.each(Kind.WINDOW):
            steps, size, shift = window.inputs[0], window.args["size"], window.args["shift"]
            mixers = [*on_path(window, Kind.INTERLEAVE), *shuffles(window)]
            mixing = [op for op in mixers if not between(op, steps, Ids.RECORDS, Ids.UNBATCH)]
            if not mixing or window.batch_dims or shift >= size:
                continue
            ids = lab.orders.fresh(steps, STEPS_READ)
            if len(ids) < FEWEST:
                lab.doubt(f"only {len(ids)} steps came to the window, too few to tell their order")
                continue
            records, sources = ids & RECORD_MASK, source_index(ids)
            if is_shuffled := mixing[-1].is_a(Kind.SHUFFLE):
                breaks, how = np.diff(ids) < 0, "lie earlier in the series than"
                row = "by place in the series", records - 1 if records.all() else sources
            else:
                breaks, how = np.diff(sources) != 0, "come from another file or series than"
                row = "by their file or series", sources
            if breaks.mean() > MOST_BREAKS:
                yield Found(
                    name,
                    mixing[-1],
                    f"Of the first {len(ids):,} steps that came to the window, {breaks.sum():,} {how} the step "
                    "before them.",
                    exhibits.strips("The steps of the first window", (row[0], exhibits.chips(row[1][:size]))),
                    _fixes([op for op in mixing if op.is_a(Kind.SHUFFLE)], window, lab.outputs[name]),
                    "" if is_shuffled else "Cut each series into windows inside the function of interleave.",
                    may_be_meant=size == 2 or (shift > 1 and not is_shuffled),
                    in_every_order=name not in lab.training,
                )


def _fixes(mixing: list[Op], window: Op, end: Op) -> list[Fix]:
    flattening = [
        op for op in on_path(end, Ids.RECORDS) if op in between(window, end, Ids.RECORDS) and not op.inside
    ]
    moves = [Move(op.key, after(flattening[0])) for op in mixing] if flattening else []
    return [fix("Shuffle whole windows.", *moves)] if moves else []
