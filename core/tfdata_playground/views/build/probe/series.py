"""The series that windows were cut from, and where in it each lies. Windows are found in it by their values."""

import numpy as np

from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.forms import cuts_windows
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, main_path
from tfdata_playground.engine.graph.values import part_places
from tfdata_playground.engine.lab.rows import Rows
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import Unsettled
from tfdata_playground.views.build.epoch import MOST_COUNTED, FindWindows, Series, Side

SECONDS, COMPARED, FURTHEST_TARGET = 4, 8, 2_000
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@answer.register
def run(_: FindWindows, session: Session) -> Series:
    chain = checked_chain(session)
    rows = Rows(Runs(session, chain, session.at_most(SECONDS, 1 / 4)))
    try:
        return _located(rows, chain.ends)
    except Broken as broken:
        raise broken.error from None
    except Unsettled as reason:
        return Series(np.zeros(0), (), problem=str(reason))


def _located(rows: Rows, ends: dict[str, Op]) -> Series:
    streams: list[Array] = []
    offsets, complete = dict[str, tuple[int, int]](), True
    for name, end in ends.items():
        if (cut := next(filter(cuts_windows, main_path(end)), None)) is None:
            continue
        stream, whole = _stream(rows, cut)
        known = (n for n, other in enumerate(streams) if np.array_equal(other, stream, equal_nan=True))
        number = next(known, len(streams))
        streams[number : number + 1], complete = [stream], complete and whole
        step = cut.utility.arguments["sampling_rate"] if cut.utility else cut.args["stride"]
        offsets[name] = number, int(step)
    if not streams:
        raise Unsettled("no stage on the main line cuts windows")
    sides, column = [], 0
    for name, (number, step) in offsets.items():
        inputs, targets, whole = _windows(rows, ends[name])
        stream, complete = streams[number], complete and whole
        starts = _starts(stream, inputs, step)
        span = (inputs.shape[1] - 1) * step + 1
        column, ahead = _targets(stream, starts + span - 1, targets, span) if targets is not None else (0, ())
        sides.append(Side(name, np.sort(starts[starts >= 0]) + sum(map(len, streams[:number])), span, ahead))
    return Series(
        np.concatenate([each[:, min(column, each.shape[1] - 1)] for each in streams]), sides, complete
    )


def _stream(rows: Rows, cut: Op) -> tuple[Array, bool]:
    """A row for each step, from above any split."""
    if cut.utility:
        data, complete = np.asarray(cut.utility.arguments["data"]), True
    else:
        source = cut.inputs[0]
        while source.is_a(Trait.KEEPS_VALUES) and not source.is_a(Kind.FILTER, Ids.BATCH):
            source = source.inputs[0]
        table = rows.table(source, [0], MOST_COUNTED, as_split=False)
        data, complete = table.columns.get(0, np.zeros(0)), table.complete
    if data.dtype.kind not in "fiu" or not len(data):
        raise Unsettled("its steps are not plain numbers")
    return data.reshape(len(data), -1).astype(np.float32), complete


def _windows(rows: Rows, end: Op) -> tuple[Array, Array | None, bool]:
    inputs, targets = (part_places(end.dataset.element_spec, part)[:1] for part in (0, 1))
    table = rows.table(end, inputs + targets, MOST_COUNTED)
    windows = table.columns.get(inputs[0])
    if windows is None or windows.ndim < 2 or windows.dtype.kind not in "fiu":
        raise Unsettled("one side has no windows, or they differ in length")
    target = table.columns.get(targets[0]) if targets else None
    is_numbers = target is not None and target.dtype.kind in "fiu"
    return (
        windows.reshape(*windows.shape[:2], -1).astype(np.float32),
        target.reshape(len(target), -1).astype(np.float32) if target is not None and is_numbers else None,
        table.complete,
    )


def _starts(stream: Array, windows: Array, step: int) -> Ints:
    """Where each window's first column lies. One that fits in several places would be a guess."""
    length = windows.shape[1]
    places = np.arange(max(0, len(stream) - (length - 1) * step))
    wanted = _hashes([windows[:, n, 0] for n in range(length)])
    for column in stream.T if len(places) else ():
        hashes = _hashes([column[n * step :][: len(places)] for n in range(length)])
        known, first, counts = np.unique(hashes, return_index=True, return_counts=True)
        at = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        if (found := known[at] == wanted).mean() > 0.5:
            if (counts[at][found] > 1).any():
                raise Unsettled("the series repeats itself, so a window could lie in several places")
            return np.where(found, first[at], -1)
    raise Unsettled("their values are changed after they are cut")


def _hashes(steps: list[Array]) -> Array:
    total = np.zeros(len(steps[0]), np.uint64)
    for values in steps:
        total = (total + (values + np.float32(0)).view(np.uint32)) * MULTIPLIER
        total ^= total >> np.uint64(29)
    return total


def _targets(stream: Array, lasts: Ints, targets: Array, span: int) -> tuple[int, tuple[int, ...]]:
    """The column that the targets come from, and their distances from a window's last step."""
    known = np.flatnonzero(lasts >= span - 1)
    known = known[np.linspace(0, len(known) - 1, min(len(known), 4 * COMPARED)).astype(int)]
    distances = np.arange(1 - span, FURTHEST_TARGET)
    places = lasts[known, None] + distances
    for column in range(stream.shape[1]):
        near = np.where(places < len(stream), stream[places.clip(max=len(stream) - 1), column], np.nan)
        ahead = set[int]()
        for target in targets[known].T[:FURTHEST_TARGET]:
            fitting = distances[((near == target[:, None]) | np.isnan(target)[:, None]).all(axis=0)]
            ahead.update(fitting.tolist() if len(fitting) == 1 else ())
        if ahead:
            return column, tuple(sorted(ahead))
    return 0, ()
