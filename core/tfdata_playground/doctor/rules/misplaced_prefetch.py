"""A prefetch with work still to do below it."""

import math
from collections.abc import Iterator

from tfdata_playground.changes import Move
from tfdata_playground.doctor.places import after, is_cached, on_path
from tfdata_playground.doctor.roles import MAP, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import SLOW_READ, Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import SHORTEST_HIDDEN, if_faster
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, between, gets_a_prefetch, last_working, main_path

BOOKKEEPING = (Kind.CACHE, Kind.SHUFFLE, Kind.REPEAT, Trait.NO_EFFECT)
"""These hand on references to tensors, which takes microseconds."""
COPIED_A_SECOND = 10**9
"""Bytes, by a slow machine that puts a batch together."""
WORKING = MAP | StageRole.BATCH | StageRole.OTHER


class MisplacedPrefetch(Rule):
    """A `prefetch` runs ahead only the stages above it. Those below it still take turns with the step, and above a
    full cache it does nothing at all. TensorFlow adds another at the end unless the options forbid it. The gain
    from moving it is measured with any cache full, against a simulated step as long as the input.
    """

    id = "misplaced-prefetch"
    severity = "note"
    symptom = "slow"
    summary = "the step waits for the stages below prefetch"
    ordering = (*VALUES, Pair(StageRole.PREFETCH, WORKING | StageRole.CACHE), Pair(StageRole.CACHE, MAP))
    wastes = True
    consequence = "The device waits while the stages below the prefetch finish each batch."
    advice = "Make prefetch the last stage."
    setup = (
        SLOW_READ
        + """
    options = tf.data.Options()
    options.experimental_optimization.inject_prefetch = False
    options.experimental_optimization.apply_default_optimizations = False
    data = tf.data.Dataset.range(40).with_options(options)
    """
    )
    faulty = "ds = data.prefetch(2).map(read).batch(2)"
    corrected = "ds = data.map(read).batch(2).prefetch(2)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        name, end = next(iter(lab.outputs.items()))
        last = last_working(end)
        prefetches = [op for op in on_path(end, Kind.PREFETCH) if not op.utility]
        if not prefetches or last.is_a(Kind.PREFETCH) or gets_a_prefetch(end):
            return
        if prefetches[-1].inside:
            lab.doubt("a prefetch inside interleave or flat_map cannot be moved to be timed")
            return
        working = [op for op in main_path(end)[1:] if not (op.is_a(*BOOKKEEPING) or is_cached(op, end))]
        below = [op for op in working if prefetches[-1] in main_path(op)]
        if not below or _surely_quick(lab, below, end):
            return
        if not (rate := lab.rate(name, later=True)):
            lab.doubt("too few elements came in time to measure a speed")
        elif rate < 1 / SHORTEST_HIDDEN:
            moved = fix("Move the prefetch to the end.", Move(prefetches[-1].key, after(last)))
            yield from if_faster(lab, name, prefetches[-1], moved, "with prefetch last", 1 / rate, later=True)


def _surely_quick(lab: Lab, ops: list[Op], end: Op) -> bool:
    """By the least that each call takes, which a busy machine does not stretch as it does a whole run."""
    if not all(op.is_a(Kind.MAP, Kind.BATCH, Kind.TAKE, Kind.SKIP, Kind.ZIP) for op in ops):
        return False
    seconds = lab.elements.bytes_each(end) / COPIED_A_SECOND
    for op in (op for op in ops if op.is_a(Kind.MAP)):
        calls = math.prod(
            batch.args["batch_size"] for batch in between(op, end, Kind.BATCH, Kind.PADDED_BATCH)
        )
        seconds += calls * lab.calls.seconds(op)
    return seconds < SHORTEST_HIDDEN
