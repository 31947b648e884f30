"""A slow map that runs one call at a time."""

from collections.abc import Iterator

from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.rule import SLOW_READ, Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import if_faster, recurring_maps
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.platforms import usable_cores

SHORTEST_SECONDS = 0.0007
"""A quicker call gains little from a thread of its own."""


class SerialMap(Rule):
    """A costly map runs one call at a time. TensorFlow makes a map parallel by itself only if it has no
    state, which random ops and Python code have. The order of the elements stays as it is.
    """

    id = "serial-map"
    severity = "note"
    symptom = "slow"
    summary = "a slow map runs one call at a time"
    concerns = (Kind.MAP,)
    consequence = "One core works while the others wait."
    advice = "Pass num_parallel_calls=tf.data.AUTOTUNE."
    setup = SLOW_READ
    faulty = "ds = tf.data.Dataset.range(80).map(read).batch(2)"
    corrected = "ds = tf.data.Dataset.range(80).map(read, num_parallel_calls=tf.data.AUTOTUNE).batch(2)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        costs = {}
        for name, op in recurring_maps(lab):
            automatic = (
                lab.outputs[name].dataset.options().experimental_optimization.map_parallelization is not False
            )
            serial = not op.is_parallel and (op.traced.stateful or not automatic)
            if serial and op.as_reader:
                if not op.as_reader.is_parallel:
                    lab.doubt("a map inside interleave or flat_map cannot be timed with parallel calls")
            elif serial and not proposals.needs_calls_in_turn(lab, op):
                costs[name, op] = lab.calls.seconds(op)
        if costs and max(costs.values()) > SHORTEST_SECONDS:
            name, op = max(costs, key=costs.__getitem__)
            for proposal in proposals.with_calls([op], "AUTOTUNE"):
                parallel = fix("Run its calls in parallel.", *proposal.changes)
                threads = (
                    lab.outputs[name].dataset.options().threading.private_threadpool_size or usable_cores()
                )
                yield from if_faster(lab, name, op, parallel, "with parallel calls", most_gain=2 * threads)
