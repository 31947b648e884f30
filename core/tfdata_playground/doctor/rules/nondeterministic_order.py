"""An order that differs between runs with the same seeds."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import above, gives_up_order
from tfdata_playground.errors import Unsettled

RUNS, EXAMPLES = 3, 500


class NondeterministicOrder(Rule):
    """With `deterministic=False`, a parallel stage hands on whichever element is ready first. Parallel calls
    alone keep the order. Runs with the same seeds are compared.
    """

    id = "nondeterministic-order"
    severity = "note"
    consequence = "A run cannot be repeated exactly, whatever its seeds."
    advice = "Leave deterministic on, unless the speed is worth it."
    setup = """
    import time

    def read(index):
        return tf.numpy_function(lambda i: time.sleep(np.random.rand() / 200) or i, [index], tf.int64)
    """
    faulty = "ds = tf.data.Dataset.range(60).map(read, num_parallel_calls=4, deterministic=False)"
    corrected = "ds = tf.data.Dataset.range(60).map(read, num_parallel_calls=4)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            loose = [
                op for op in above(end, Kind.MAP, Kind.INTERLEAVE, Kind.BATCH) if gives_up_order(op, end)
            ]
            if not loose:
                continue
            first = lab.orders.fresh(loose[-1], EXAMPLES)
            for _ in range(RUNS - 1):
                second = lab.orders.fresh(loose[-1], EXAMPLES)
                length = min(len(first), len(second))
                if not length:
                    raise Unsettled("too few examples came in time")
                if (moved := first[:length] != second[:length]).any():
                    shown = slice(max(0, int(moved.argmax()) - 4), length)
                    places = [
                        np.unique(np.concatenate([first, second])).searchsorted(ids[shown])
                        for ids in (first, second)
                    ]
                    yield Found(
                        name,
                        loose[0],
                        f"{moved.sum():,} of {length:,} positions held another example in a second "
                        "run with the same seeds.",
                        exhibits.strips(
                            "Examples, in their stored order's numbers",
                            ("run 1", exhibits.chips(places[0])),
                            ("run 2", exhibits.chips(places[1], moved[shown])),
                        ),
                        [fix("Keep the order.", *(Set(op.key, "deterministic", True) for op in loose))],
                    )
                    break
