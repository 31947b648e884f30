"""Choosing the pictures to show, and putting only those through a chain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above, between, carries_data, endless, main_path, zip_sides
from tfdata_playground.engine.internals import bookkeeping
from tfdata_playground.engine.lab.orders import counted
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.ids import RECORD_MASK, SOURCE_SHIFT, Ints
from tfdata_playground.engine.replay.id_replay import IdReplay
from tfdata_playground.engine.replay.replay import SOURCES, Hook
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.views.shuffle.probe.order import OrderReader

CANDIDATES = 100_000
COMPANY = 16
REMEMBERED = 8
PLACE_MASK = (1 << SOURCE_SHIFT) - 1
"""Of an id: all but the number of its source."""


@dataclass
class Arrivals:
    """The examples that reach the end of a chain."""

    ids: Ints
    """Each once, in the order of the source."""
    per_epoch: int
    complete: bool
    too_slow: bool = False
    """For whole epochs, as an earlier run has found."""


_arrivals: dict[str, Arrivals] = {}


def arrivals(session: Session, selection: str) -> Arrivals:
    """They are remembered by `selection`: below a filter, finding them can take the decoding of every photo."""
    if selection in _arrivals:
        return _arrivals[selection]
    reader = OrderReader(session)
    first = reader.epochs(1)[0] if reader.endless else reader.read(reader.dataset(), CANDIDATES)
    found = Arrivals(np.unique(first.ids), len(first.ids), first.complete)
    if selection and not _left_to_chance(reader.chain):
        _arrivals[selection] = found
    if len(_arrivals) > REMEMBERED:
        del _arrivals[next(iter(_arrivals))]
    return found


def _left_to_chance(chain: Chain) -> bool:
    """Whether another run could have other examples at its end."""
    cuts = above(chain.end, Ids.DROP)
    shuffles = [op for cut in cuts if not cut.is_a(Kind.IGNORE_ERRORS) for op in above(cut, Kind.SHUFFLE)]
    return any(not (op.args["seed"] or op.args["seed2"]) for op in shuffles) or any(map(_after_draws, cuts))


def spread(ids: Ints, count: int) -> list[int]:
    middles = (np.arange(count) + 0.5) * len(ids) // count
    return sorted(set(ids[middles.astype(int)].tolist())) if len(ids) else []


def draws_may_restart(chain: Chain) -> bool:
    """A random op with a state of its own starts again with each iterator, if it has a seed."""
    functions = [op.function for op in chain.ops if op.function]
    return any(each.draws and not (each.draws_stateless or each.changes_variables) for each in functions)


def with_company(chain: Chain, shown: Sequence[int], candidates: Ints) -> Ints:
    """Others go along where a picture's fate depends on its batch, or on its place in the epoch."""
    random = [op for op in above(chain.end, Kind.MAP) if op.traced.draws]
    counted = any(
        op.is_a(Kind.COUNTER, Kind.RANDOM) and not op.args.get("rerandomize_each_iteration")
        for op in chain.ops
    )
    by_place = bool(random and above(chain.end, Kind.SHUFFLE)) and (draws_may_restart(chain) or counted)
    others = spread(candidates, COMPANY) if by_place or any(op.batch_dims for op in random) else []
    return np.array(sorted({*shown, *others}), np.int64)


def only(chain: Chain, wanted: Ints) -> Hook:
    """It lets only the wanted examples, and the files that hold them, leave their source."""
    parents = np.unique(wanted & ~RECORD_MASK)
    sources = [op for op in chain.ops if op.is_a(Ids.START)]
    numbers = {op: number % SOURCES for number, op in enumerate(sources)}
    kept = {op: parents[parents >> SOURCE_SHIFT == numbers[op]] for op in sources}
    for join in (
        op for op in chain.ops if op.is_a(Kind.ZIP)
    ):  # labels from a source of their own must follow
        main, *others = (main_path(side)[0] for side in zip_sides(join))
        for other in others:
            if other in kept and main in kept and other.cardinality == main.cardinality:
                kept[other] = (kept[main] & PLACE_MASK) | (numbers[other] << SOURCE_SHIFT)
    counted_on = [  # a map that was traced for full batches may fail on a short one
        op
        for op in above(chain.end, Kind.BATCH, Kind.PADDED_BATCH)
        if op.args["drop_remainder"] and op.batch_dims == 1 and between(op, chain.end, Kind.MAP)
    ]

    def hook(op: Op, ds: Dataset) -> Dataset:
        if op in kept and len(kept[op]):
            return _among(ds, kept[op]).take(len(kept[op])).cache()
        if op.is_a(Ids.RECORDS) and (wanted & RECORD_MASK).any() and carries_data(op):
            return _among(ds, wanted).take(len(wanted))
        if op in counted_on:
            return _filled(ds, op.args["batch_size"])
        return ds

    return hook


def _filled(batches: Dataset, size: int) -> Dataset:
    """A short batch gets copies of its rows, under an id that no example has."""

    def fill(ids: tuple[Any, ...], batch: Any) -> Any:
        places, count = tf.range(size), tf.shape(ids[0])[0]
        ids, batch = tf.nest.map_structure(lambda part: tf.gather(part, places % count), (ids, batch))
        return tuple(tf.where(places < count, each, -1) for each in ids), batch

    return batches.map(as_written(fill))


def at_the_end(chain: Chain, wanted: Ints, decoded_after: Op | None) -> Hook:
    """For whole epochs. It drops the others once nothing below depends on them, or could fail on them."""
    place = None
    for op in reversed(main_path(chain.end)):
        specs = tf.nest.flatten(op.dataset.element_spec)
        sized = all(isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined() for spec in specs)
        if sized and not op.batch_dims and all(spec.dtype != tf.string for spec in specs):
            place = op
        if op is decoded_after or not _treats_each_alone(op):
            break
    return lambda op, ds: _among(ds, wanted) if op is place else ds


def _treats_each_alone(op: Op) -> bool:
    if op.is_a(Kind.MAP):
        function = op.traced
        return not (op.batch_dims or function.runs_python) and (
            function.draws_stateless or not function.draws
        )
    if op.is_a(Kind.BATCH):
        return not op.args["drop_remainder"] and op.batch_dims == 1
    return op.is_a(Trait.NO_EFFECT)


def _among(ds: Dataset, ids: Ints) -> Dataset:
    return ds.filter(bookkeeping(lambda found, _: tf.reduce_any(found[0] == ids), ids.tobytes()))


def keeping_all(session: Session, chain: Chain) -> dict[Op, Mapping[str, Any]]:
    """The sample is drawn from what reaches the end, so the stages that chose it must not choose again."""
    changes: dict[Op, Mapping[str, Any]] = {op: {"left_out": True} for op in _never_filled(session, chain)}
    for op in filter(carries_data, chain.ops):
        if op.is_a(Kind.FILTER) and not _after_draws(op):
            changes[op] = {"left_out": True}
        elif op.type.keep_all and not (op.is_a(Kind.TAKE) and endless(op.inputs[0])):
            changes[op] = op.type.keep_all
    return changes


def _never_filled(session: Session, chain: Chain) -> list[Op]:
    """The caches that a take leaves unfinished, so that they keep nothing. The sample alone would fill them."""
    cut = [op for op in above(chain.end, Kind.CACHE) if between(op, chain.end, Kind.TAKE)]
    if not cut or endless(chain.end):
        return []
    counters = {op.inputs[0]: tf.Variable(0, dtype=tf.int64) for op in cut}
    replay = session.replay(
        chain,
        IdReplay,
        after=lambda op, ds: counted(ds, counters[op]) if op in counters else ds,
        ends=[chain.end],
    )
    replay.build(chain.end)
    rows, reader = replay.rows(chain.end, [0, 0]), OrderReader(session)
    if not reader.read(rows, CANDIDATES).complete:
        return []
    first = {op: int(counter) for op, counter in counters.items()}
    reader.read(rows, CANDIDATES)
    return [op for op in cut if int(counters[op.inputs[0]]) > first[op.inputs[0]]]


def _after_draws(op: Op) -> bool:
    """Whether it is a filter that may decide otherwise in each epoch."""
    return op.is_a(Kind.FILTER) and any(each.traced.draws for each in [op, *above(op, Kind.MAP)])
