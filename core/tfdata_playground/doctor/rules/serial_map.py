"""A slow map that runs one call at a time."""

from collections.abc import Iterator

from tfdata_playground.changes import Set
from tfdata_playground.doctor.rule import SLOW_READ, Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import if_faster, recurring_maps

SHORTEST_SECONDS = 0.001
"""A quicker call gains little from a thread of its own."""


class SerialMap(Rule):
    """A costly map runs one call at a time. TensorFlow makes a map parallel by itself only if it has no
    state, which random ops and Python code have. The order of the elements stays as it is.
    """

    id = "serial-map"
    severity = "note"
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
            # Seeds that are used up in turn, as an image's and its mask's may be, would get out of step.
            in_step = op.traced.changes_variables or (op.traced.draws and len(lab.pixels.places(op)) > 1)
            if not op.is_parallel and (op.traced.stateful or not automatic) and not in_step:
                costs[name, op] = lab.calls.seconds(op)
        if costs and max(costs.values()) > SHORTEST_SECONDS:
            name, op = max(costs, key=costs.__getitem__)
            parallel = fix("Run its calls in parallel.", Set(op.key, "num_parallel_calls", "AUTOTUNE"))
            yield from if_faster(lab, name, op, parallel, "with parallel calls")
