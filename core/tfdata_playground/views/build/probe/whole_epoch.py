"""Counting one epoch's classes and lengths, and measuring what its buffers hold."""

import contextlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.labels import label_index, label_origin
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    endless,
    id_paths,
    main_path,
    upstream,
)
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.runs import (
    Broken,
    Runs,
    TooSlow,
    one_pass,
    unshuffled,
    without_endless_repeats,
)
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.balance import first_to_run_out
from tfdata_playground.engine.plain.identity import are_classes
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.specs import TensorInfo, leaves
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.replay.id_replay import CHUNK, IdReplay, Tag
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import Unsettled
from tfdata_playground.views.build.epoch import (
    MOST_COUNTED,
    PARTS,
    Classes,
    Lengths,
    SurveyEpoch,
    WholeEpoch,
)
from tfdata_playground.views.build.probe.buffers import measure_buffers
from tfdata_playground.views.shuffle.probe.order import OrderReader

SECONDS = 3
"""For each reading."""
SLOW_CHUNK = 32
"""Of examples that may come slowly, so that some have come when the time is over."""
SHORTEST_PADDED, MOST_CLASSES = 8, 1_000


@answer.register
def run(_: SurveyEpoch, session: Session) -> WholeEpoch:
    chain, unsettled = checked_chain(session), list[str]()
    runs = Runs(session, chain, session.at_most(SECONDS, 1 / 6))

    def measured(what: str, measure: Callable[[Runs], Any]) -> Any:
        try:
            return measure(runs)
        except Broken as broken:
            raise broken.error from None
        except Unsettled as reason:
            unsettled.append(f"Could not measure {what}: {reason}.")
            return None

    parts = (
        measured("the classes", _classes),
        measured("the lengths", _lengths),
        measured("the buffers", measure_buffers),
    )
    return WholeEpoch(*parts, tuple(unsettled))


def _table(
    runs: Runs, end: Op, notes: Sequence[tuple[Op, Tag]], *changes: Any, most: float = MOST_COUNTED
) -> tuple[Ints, bool]:
    """A row for each example: its element's number, its id and these notes. Also whether the end was reached."""
    options: dict[str, Any] = {"kind": IdReplay, "ends": [end], "notes": notes}
    is_plain = all(op.traced.is_plain for op in upstream(end) if op.function)
    if changes or not is_plain:
        replay = runs.replay(*changes, quick=True, **options)
    else:  # a brake would cost more than the functions do
        replay = runs.session.replay(runs.chain, **options)
    replay.build(end)
    if any(note.lane not in replay.lanes[end] for _, note in notes):
        raise Unsettled("not every example can be followed to the end")
    rows = replay.rows(
        end,
        [0, *(replay.lanes[end].index(note.lane) for _, note in notes)],
        CHUNK if is_plain else SLOW_CHUNK,
    )
    chunks, count = [np.zeros((0, 2 + len(notes)), np.int64)], 0
    with contextlib.suppress(TooSlow), contextlib.closing(runs.read(rows)) as reading:
        for chunk in reading:
            chunks.append(chunk.numpy())
            if (count := count + len(chunk)) > most:
                return np.concatenate(chunks)[: int(most)], False
        return np.concatenate(chunks), True
    if not count:
        raise Unsettled(f"no example came within {runs.time_budget:g} s")
    return np.concatenate(chunks), False


def _classes(runs: Runs) -> Classes | None:
    """An endless epoch is as long as the source."""
    end = runs.chain.end
    if (found := label_origin(end)) is None:
        return None
    note, stored = [(found[0], Tag("label", found[1]))], None
    firsts = dict.fromkeys(
        next((op for op in path if _label_place(op) is not None), found[0]) for path in id_paths(found[0])
    )
    makers = [found[0]] if not found[0].is_a(Ids.MERGE) else list(firsts)
    changing = above(end, Ids.DROP, Ids.MERGE, Kind.REPEAT) or any(
        op.args.get("drop_remainder") for op in above(end, Ids.BATCH)
    )
    if changing:
        read = [
            _table(runs, op, [(op, Tag("label", _label_place(op) or 0))], one_pass(op), unshuffled(op))
            for op in makers
        ]
        stored = (
            np.concatenate([table[:, 2] for table, _ in read]) if all(whole for _, whole in read) else None
        )
    cut = len(stored) if endless(end) and stored is not None and 0 < len(stored) < MOST_COUNTED else 0
    table, complete = _table(runs, end, note, most=cut or MOST_COUNTED)
    ids, labels, complete = table[:, 1], table[:, 2], complete or bool(cut and len(table) == cut)
    stored = labels if complete and not changing else stored
    if not len(labels) or not are_classes(labels):
        return None
    known = np.unique(labels if stored is None else np.concatenate([labels, stored]))
    if len(known) > MOST_CLASSES:
        return None
    rows, parts = np.searchsorted(known, labels), min(PARTS, len(labels))
    through = np.zeros((len(known), parts), np.int64)
    np.add.at(through, (rows, np.arange(len(labels)) * parts // len(labels)), 1)
    _, first, repeats = np.unique(ids, return_index=True, return_counts=True)
    most_repeats = np.zeros(len(known), np.int64)
    np.maximum.at(most_repeats, rows[first], repeats)
    ended = first_to_run_out(labels) if above(end, Kind.CHOOSE) else None
    return Classes(
        known,
        OrderReader(runs.session).class_names(known),
        None if stored is None else np.bincount(np.searchsorted(known, stored), minlength=len(known)),
        through,
        np.bincount(rows[first], minlength=len(known)),
        most_repeats,
        ended and (ended[0], ended[1] / len(labels)),
        complete,
    )


def _label_place(op: Op) -> int | None:
    return label_index(op.dataset.element_spec, op.batch_dims)


def _examples(op: Op) -> list[TensorInfo]:
    """Its tensors, without the axes of a batch."""
    infos = [info for _, info in leaves(spec_of(op.dataset.element_spec))]
    return [TensorInfo(info.dtype, info.shape and info.shape[op.batch_dims :], info.kind) for info in infos]


def _lengths(runs: Runs) -> Lengths | None:
    """The stage that pads is the first that makes batches of uneven sequences, or gives them one length."""
    path = main_path(runs.chain.end)
    for before, op in reversed(list(itertools.pairwise(path))):
        pairs = (
            []
            if before.batch_dims or not op.is_a(Kind.MAP, Trait.PADS)
            else list(zip(_examples(before), _examples(op), strict=False))
        )
        for place, (given, made) in enumerate(pairs):
            is_sequence = (
                given.kind == made.kind == "tensor"
                and given.shape
                and given.shape[0] is None
                and None not in given.shape[1:]
            )
            if (
                is_sequence
                and made.shape
                and len(made.shape) == len(given.shape or ())
                and (op.is_a(Trait.PADS) or made.shape[0])
            ):
                end = path[-1]
                table, complete = _table(
                    runs,
                    end,
                    [(before, Tag("length", place)), (op, Tag("width", place))],
                    without_endless_repeats(end),
                )
                return (
                    Lengths(table[:, 2], table[:, 3], table[:, 0], op.key, False, complete)
                    if len(table)
                    else None
                )
    return _padded_beforehand(runs, path)


def _padded_beforehand(runs: Runs, path: list[Op]) -> Lengths | None:
    """Rows of ids that end in zeros, as a fixed `output_sequence_length` leaves them."""

    def holds_rows(op: Op) -> bool:
        first = _examples(op)[:1]
        return any(
            t.kind == "tensor" and t.dtype in ("int32", "int64") and len(t.shape or ()) == 1 for t in first
        )

    if (op := next(filter(holds_rows, path), None)) is None or not op.cardinality:
        return None
    rows = [arrays[0] for arrays in Elements(runs).examples(op, 32)]
    filled = sum(len(np.trim_zeros(row, "b")) for row in rows)
    if (
        min(map(len, rows)) < SHORTEST_PADDED
        or max(map(np.max, rows)) < 2
        or sum(map(np.count_nonzero, rows)) < 0.9 * filled
    ):
        return None
    table, complete = _table(
        runs, path[-1], [(op, Tag("filled")), (op, Tag("width"))], without_endless_repeats(path[-1])
    )
    is_padded = (table[:, 2] < table[:, 3]).any()
    return Lengths(table[:, 2], table[:, 3], table[:, 0], op.key, True, complete) if is_padded else None
