"""The one pass over each output, shared by the rules that need every value."""

import contextlib
import math
from typing import Any

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, endless, main_path
from tfdata_playground.engine.graph.values import arrays_of, label_places
from tfdata_playground.engine.lab.brake import braked
from tfdata_playground.engine.lab.calls import Calls
from tfdata_playground.engine.lab.elements import Item
from tfdata_playground.engine.lab.full_pass import Asked, Pass, full_pass, in_parallel
from tfdata_playground.engine.lab.runs import Broken, Runs, TooSlow, one_pass
from tfdata_playground.engine.lab.tallies import Tally, holds_floats, not_finite
from tfdata_playground.engine.ops.pairs import as_written

ENDLESS_SHARE = 1 / 3
"""Of an experiment's time, for an output that no time would be enough for."""
MOST_LABELS = 16
PROGRESS_BEFORE, PROGRESS_DURING = 0.3, 0.65


class ValueSurvey:
    def __init__(self, runs: Runs, calls: Calls) -> None:
        self._runs, self._calls = runs, calls
        self._passes: dict[Op, Pass] = {}

    @property
    def is_on(self) -> bool:
        """If not, a pass ends after a few hundred examples."""
        return self._runs.pass_deadline is not None

    def read(self, end: Op) -> Pass:
        """The outputs that are still to be read share the time that is left."""
        if end not in self._passes:
            runs, ends = self._runs, set(self._runs.chain.ends.values())
            left = ((runs.pass_deadline or 0) - runs.session.elapsed) / max(
                1, len(ends - self._passes.keys())
            )
            share = ENDLESS_SHARE if self.is_endless(end) else max(ENDLESS_SHARE, left / runs.time_budget)
            started, done = runs.session.elapsed, len(self._passes)

            def progress(elements: int) -> None:
                by_count = elements / end.cardinality if end.cardinality > 0 else 0
                own = min(1, max(by_count, (runs.session.elapsed - started) / (share * runs.time_budget)))
                runs.session.advance(PROGRESS_BEFORE + PROGRESS_DURING * (done + own) / len(ends))

            labels = tuple(label_places(end.dataset.element_spec)[:MOST_LABELS])
            most = math.inf if self.is_on else 2 * runs.sample_size
            self._passes[end] = full_pass(runs, end, share, Asked(True, labels, most, progress))
        return self._passes[end]

    def tally(self, end: Op) -> Tally:
        """For a rule. It has not checked what there was no time to read."""
        read = self.read(end)
        if read.error:
            raise Broken(read.error)
        if self.is_on and not (read.complete or self.is_endless(end)):
            self._runs.doubts.append(
                f"only the first {words.count(read.tally.examples, 'example')} were read in time. "
                "--thorough reads them all"
            )
        return read.tally

    def known_count(self, op: Op) -> int | None:
        """An op's single examples, if a pass that is over has counted them all further down. This reads nothing."""
        for end, read in self._passes.items():
            path = main_path(end)
            if (
                read.complete
                and op in path
                and not op.batch_dims
                and all(map(_keeps_all, path[path.index(op) + 1 :]))
            ):
                return read.tally.examples
        return None

    def is_endless(self, end: Op) -> bool:
        """Even with its repeats left out."""
        if self._calls.reads_for_ever(end):
            return True
        return endless(end) and not any("count" in change for change in one_pass(end).values())

    def extremes(self, end: Op, place: int, column: int | None) -> tuple[float, float]:
        """The lowest and the highest number in one tensor of an output, or in one place of its last axis."""

        def both(_: Any, element: Any) -> Any:
            values = tf.cast(tf.nest.flatten(element)[place], tf.float64)
            values = values if column is None else values[..., column]
            return tf.stack([tf.reduce_min(values), tf.reduce_max(values)])

        replay = self._runs.replay(in_parallel(end), one_pass(end), ids=False)
        pairs, low, high = (
            replay.finish(replay.build(end).map(as_written(both)).batch(8), end),
            math.inf,
            -math.inf,
        )
        try:
            for chunk in self._runs.read(pairs, ENDLESS_SHARE if self.is_endless(end) else 2):
                low, high = min(low, chunk.numpy()[:, 0].min()), max(high, chunk.numpy()[:, 1].max())
        except TooSlow:
            if low > high:
                raise
            if not self.is_endless(end):
                self._runs.doubts.append("only the ids at the start of the data were read in time")
        return (low, high) if low <= high else (0, 0)

    def first_not_finite(self, op: Op) -> Item | None:
        """The first element there that holds NaN or infinity, if one comes in an experiment's time."""
        places = [n for n, spec in enumerate(tf.nest.flatten(op.dataset.element_spec)) if holds_floats(spec)]

        def is_bad(_: Any, element: Any) -> Any:
            return tf.reduce_any([not_finite(tf.nest.flatten(element)[place], False) for place in places])

        if places:
            replay = self._runs.replay(in_parallel(op), one_pass(op))
            bad = replay.finish(braked(replay.build(op)).filter(as_written(is_bad)), op)
            with contextlib.suppress(TooSlow):
                for ids, element in self._runs.read(bad):
                    return Item(0, ids[0].numpy() if ids else None, arrays_of(element), element)
        return None


def _keeps_all(op: Op) -> bool:
    if op.is_a(Kind.BATCH, Kind.PADDED_BATCH):
        return op.batch_dims == 1 and not op.args["drop_remainder"]
    return op.is_a(Kind.CACHE, Kind.SHUFFLE, Trait.NO_EFFECT) or (op.is_a(Kind.MAP) and not op.batch_dims)
