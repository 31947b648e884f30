"""Reading every element of an output once, to see whether any of them fails."""

import contextlib
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, between, endless
from tfdata_playground.engine.internals import bookkeeping, inline_map
from tfdata_playground.engine.lab.runs import Broken, Runs, TooSlow, one_pass

CHUNK = 32
"""Single examples are counted in batches of this many, because a call from Python costs more than most do."""


@dataclass(frozen=True)
class Pass:
    elements: int
    complete: bool
    error: tf.errors.OpError | None = None


def full_pass(runs: Runs, end: Op, share: float) -> Pass:
    """For this share of an experiment's time."""
    changes = one_pass(end)
    for repeat in [op for op in changes if op.is_a(Kind.REPEAT) and endless(op)]:
        # An endless input never gives a short batch, and the stages below may count on that.
        changes |= {
            op: {"drop_remainder": True} for op in between(repeat, end, Kind.BATCH, Kind.PADDED_BATCH)
        }
    replay = runs.replay(changes, ids=False)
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
