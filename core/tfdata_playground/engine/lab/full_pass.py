"""Reading every element of an output once, to see whether any of them fails."""

import contextlib
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above, between, endless, most_elements
from tfdata_playground.engine.internals import bookkeeping, inline_map
from tfdata_playground.engine.lab.runs import Broken, Runs, TooSlow, one_pass

LARGE_BUFFER = 100_000
CHUNK = 32
"""Single examples are counted in batches of this many, because a call from Python costs more than most do."""


@dataclass(frozen=True)
class Pass:
    elements: int
    complete: bool
    error: tf.errors.OpError | None = None


def full_pass(runs: Runs, end: Op, share: float) -> Pass:
    """For this share of an experiment's time."""
    changes, uncut = one_pass(end), _uncut(end)
    if uncut:
        found = _read(runs, end, changes | uncut, share)
        if found.error is None:
            return found  # otherwise the element that failed may be one that the output never gets
    return _read(runs, end, changes, share)


def _uncut(end: Op) -> dict[Op, dict[str, Any]]:
    """Reading all that a split is drawn from is quicker than filling a large shuffle above it."""
    changes: dict[Op, dict[str, Any]] = {}
    for shuffle in above(end, Kind.SHUFFLE):
        cuts = between(shuffle, end, Kind.TAKE, Kind.SKIP)
        large = LARGE_BUFFER < most_elements(shuffle.inputs[0]) <= shuffle.args["buffer_size"]
        if large and cuts and not between(shuffle, end, Kind.REPEAT, Kind.ZIP):
            changes |= {op: {"left_out": True} for op in (shuffle, *cuts)}
    return changes


def _read(runs: Runs, end: Op, changes: dict[Op, dict[str, Any]], share: float) -> Pass:
    serial = [op for op in above(end, Kind.MAP) if not (op.is_parallel or op.inside or op.traced.runs_python)]
    changes = {op: {"num_parallel_calls": tf.data.AUTOTUNE} for op in serial} | changes
    for repeat in [op for op in changes if op.is_a(Kind.REPEAT) and endless(op)]:
        # An endless input never gives a short batch, and the stages below may count on that.
        changes |= {
            op: {"drop_remainder": True} for op in between(repeat, end, Kind.BATCH, Kind.PADDED_BATCH)
        }
    replay = runs.replay(changes, ids=False, quick=True)
    ones = inline_map(replay.build(end), bookkeeping(_one))
    count = 0
    try:
        with contextlib.suppress(TooSlow):
            for chunk in runs.read(replay.finish(ones.batch(1 if end.batch_dims else CHUNK), end), share):
                count += len(chunk)
            return Pass(count, True)
    except Broken as broken:
        return Pass(count, False, broken.error)
    return Pass(count, False)


def _one(*_: Any) -> Any:
    return tf.constant(1)
