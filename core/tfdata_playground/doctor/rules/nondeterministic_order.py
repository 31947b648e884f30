"""An order that differs between runs with the same seeds."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import above, gives_up_order
from tfdata_playground.errors import Unsettled

RUNS, EXAMPLES = 3, 500


class NondeterministicOrder(Rule):
    """With `deterministic=False`, a parallel stage hands on whichever element is ready first. Parallel calls
    alone keep the order. Runs with the same seeds are compared. Code that sets no seed has chosen speed over
    runs that repeat, and nothing is said.
    """

    id = "nondeterministic-order"
    severity = "note"
    symptom = "poor"
    summary = "runs cannot be repeated"
    consequence = "A run cannot be repeated exactly, whatever its seeds."
    advice = "Leave deterministic on, unless the speed is worth it."
    setup = """
    import time
    tf.random.set_seed(0)

    def read(index):
        return tf.numpy_function(lambda i: time.sleep(np.random.rand() / 200) or i, [index], tf.int64)
    """
    faulty = "ds = tf.data.Dataset.range(60).map(read, num_parallel_calls=4, deterministic=False)"
    corrected = "ds = tf.data.Dataset.range(60).map(read, num_parallel_calls=4)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            inner = [op for op in above(end, Ids.RECORDS) if op.traced.gives_up_order]
            if inner and lab.seeded:
                lab.doubt(
                    "a stage inside interleave or flat_map gives up its order, where records cannot be followed"
                )
            loose = [
                op
                for op in above(end, Kind.MAP, Ids.RECORDS, Kind.BATCH)
                if not op.inside and gives_up_order(op, end)
            ]
            if not loose or not lab.seeded:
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
            else:
                lab.doubt(
                    f"{loose[0].name} may change the order, but no call overtook another in {RUNS} runs"
                )
