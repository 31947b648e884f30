"""A cheap map that is called for each example."""

from collections.abc import Iterator

from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import if_faster, recurring_maps
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import between, main_path, most_elements

FEWEST = 5_000
"""With fewer examples, a whole epoch of calls takes a moment."""


class UnvectorizedMap(Rule):
    """A cheap function costs less than calling it does. If it gives the same values for a whole batch, one
    call can do the work of many. Random maps and decoding stay where they are.
    """

    id = "unvectorized-map"
    severity = "note"
    symptom = "slow"
    summary = "a cheap map is called for each example"
    concerns = (Kind.MAP, Kind.BATCH)
    consequence = "Most of the map's time goes into making calls."
    advice = "Batch first, then map."
    setup = "data = tf.data.Dataset.range(1_000_000)"
    faulty = "ds = data.map(lambda n: tf.sqrt(tf.cast(n, tf.float32))).batch(512)"
    corrected = "ds = data.batch(512).map(lambda n: tf.sqrt(tf.cast(n, tf.float32)))"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in recurring_maps(lab):
            end = lab.outputs[name]
            batch = next(iter(between(op, end, Kind.BATCH)), None)
            if batch is None or batch.inputs[0] is not op or most_elements(op) < FEWEST:
                continue
            if op.traced.stateful or op.traced.draws or op.traced.decoded:
                continue
            if op not in main_path(end):
                lab.doubt("a map above a join cannot be timed on whole batches")
                continue
            for proposal in list(proposals.vectorized(lab, end))[-1:]:  # the last moves this map alone
                if proposals.takes_batches(lab, name, proposal):
                    moved = fix("Batch first, then map.", *proposal.changes)
                    yield from if_faster(lab, name, op, moved, "with one call for each batch")
