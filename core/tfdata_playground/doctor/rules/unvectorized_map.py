"""A cheap map that is called for each example."""

from collections.abc import Iterator

from tfdata_playground.changes import Move
from tfdata_playground.doctor.places import after, on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import changed_op, if_faster, recurring_maps
from tfdata_playground.engine.graph.arrays import alike
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import most_elements
from tfdata_playground.errors import Unsettled

FEWEST = 5_000
"""With fewer examples, a whole epoch of calls takes a moment."""


class UnvectorizedMap(Rule):
    """A cheap function costs less than calling it does. If it gives the same values for a whole batch, one
    call can do the work of many. Random maps and decoding stay where they are.
    """

    id = "unvectorized-map"
    severity = "note"
    consequence = "Most of the map's time goes into making calls."
    advice = "Batch first, then map."
    setup = "data = tf.data.Dataset.range(1_000_000)"
    faulty = "ds = data.map(lambda n: tf.sqrt(tf.cast(n, tf.float32))).batch(512)"
    corrected = "ds = data.batch(512).map(lambda n: tf.sqrt(tf.cast(n, tf.float32)))"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in recurring_maps(lab):
            batch = next((b for b in on_path(lab.outputs[name], Kind.BATCH) if b.inputs[0] is op), None)
            if (
                batch is None
                or op.traced.stateful
                or op.traced.draws
                or op.traced.decoded
                or most_elements(op) < FEWEST
            ):
                continue
            moved = fix("Batch first, then map.", Move(op.key, after(batch)))
            if (changed := changed_op(lab, moved, op)) is None:
                continue
            try:
                same = alike(lab.elements.examples(batch, 16), changed[0].elements.examples(changed[1], 16))
            except Unsettled:
                continue  # it cannot take a batch
            if same:
                yield from if_faster(lab, name, op, moved, "with one call for each batch")
