"""Reading every element of an output once, to see whether any of them fails, and to tally their values."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, endless, most_elements
from tfdata_playground.engine.graph.values import SMALL_BYTES, example_bytes
from tfdata_playground.engine.internals import inline_map
from tfdata_playground.engine.lab.runs import Broken, Runs, TooSlow, is_light_map, one_pass
from tfdata_playground.engine.lab.tallies import Tally, Tallying
from tfdata_playground.engine.ops.pairs import as_written

LARGE_BUFFER = 100_000
CHUNK = 32
"""Small elements are counted this many at a time, because a call from Python costs more than most do."""


@dataclass(frozen=True)
class Pass:
    elements: int
    tally: Tally
    complete: bool
    error: tf.errors.OpError | None = None


@dataclass(frozen=True)
class Asked:
    """What is tallied, and how far."""

    floats: bool = False
    labels: tuple[int, ...] = ()
    most_examples: float = math.inf
    progress: Callable[[int], None] = lambda _: None
    """It is told how many elements have been read."""


def full_pass(runs: Runs, end: Op, share: float, asked: Asked | None = None) -> Pass:
    """For this share of an experiment's time."""
    changes, uncut, asked = one_pass(end), _uncut(end), asked or Asked()
    if uncut:
        found = _read(runs, end, changes | uncut, share, asked)
        if found.error is None and not any(found.tally.not_finite.values()):
            return found  # otherwise the element at fault may be one that the output never gets
    return _read(runs, end, changes, share, asked)


def in_parallel(end: Op) -> dict[Op, dict[str, Any]]:
    """Changes that give parallel calls to the maps that can take them. A light one is quicker without."""
    serial = [op for op in above(end, Kind.MAP) if not (op.is_parallel or op.inside or op.traced.runs_python)]
    return {
        op: {"untimed": True} if is_light_map(op) else {"num_parallel_calls": tf.data.AUTOTUNE}
        for op in serial
    }


def _uncut(end: Op) -> dict[Op, dict[str, Any]]:
    """Reading all that a split is drawn from is quicker than filling a large shuffle above it."""
    changes: dict[Op, dict[str, Any]] = {}
    for shuffle in above(end, Kind.SHUFFLE):
        cuts = between(shuffle, end, Kind.TAKE, Kind.SKIP)
        large = LARGE_BUFFER < most_elements(shuffle.inputs[0]) <= shuffle.args["buffer_size"]
        if large and cuts and not between(shuffle, end, Kind.REPEAT, Kind.ZIP):
            changes |= {op: {"left_out": True} for op in (shuffle, *cuts)}
    return changes


def _read(runs: Runs, end: Op, changes: dict[Op, dict[str, Any]], share: float, asked: Asked) -> Pass:
    changes = in_parallel(end) | changes
    for repeat in [op for op in changes if op.is_a(Kind.REPEAT) and endless(op)]:
        # An endless input never gives a short batch, and the stages below may count on that.
        changes |= {
            op: {"drop_remainder": True} for op in between(repeat, end, Kind.BATCH, Kind.PADDED_BATCH)
        }
    replay = runs.replay(changes, ids=False, quick=True)
    tallying, count = Tallying(end, asked.floats, list(asked.labels)), 0
    rows = inline_map(replay.build(end).prefetch(2), as_written(tallying.row))
    try:
        with contextlib.suppress(TooSlow):
            for chunk in runs.read(replay.finish(rows.batch(_chunk(end)), end), share):
                count += len(chunk)
                tallying.add(chunk.numpy())
                asked.progress(count)
                if tallying.tally.examples > asked.most_examples:
                    return Pass(count, tallying.tally, False)
            return Pass(count, tallying.tally, True)
    except Broken as broken:
        return Pass(count, tallying.tally, False, broken.error)
    return Pass(count, tallying.tally, False)


def _chunk(end: Op) -> int:
    """A chunk cannot be stopped half way, so batches that may be slow to make come singly."""
    if not end.batch_dims:
        return CHUNK
    slow = any(op.traced.runs_python or op.traced.decoded for op in above(end, Kind.MAP, Ids.RECORDS))
    return (
        CHUNK if not slow and 0 < example_bytes(end.dataset.element_spec, end.batch_dims) < SMALL_BYTES else 1
    )
