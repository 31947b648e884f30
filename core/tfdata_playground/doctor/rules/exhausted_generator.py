"""A generator that has nothing left for the second epoch."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.kinds import Ids
from tfdata_playground.engine.graph.ops import above
from tfdata_playground.errors import Unsettled


class ExhaustedGenerator(Rule):
    """`from_generator` calls its function at the start of every epoch. If that returns the same iterator or
    open file each time, the first epoch uses it up.
    """

    id = "exhausted-generator"
    severity = "error"
    symptom = "crashes"
    summary = "the generator runs only once"
    consequence = "Training ends, or runs on nothing, after the first epoch."
    advice = "Give from_generator a function that starts the iteration anew: the generator function, not its result."
    setup = """
    def numbers():
        yield from range(30)

    spec = tf.TensorSpec([], tf.int32)
    """
    faulty = """
        started = numbers()
        ds = tf.data.Dataset.from_generator(lambda: started, output_signature=spec).batch(10)
    """
    corrected = "ds = tf.data.Dataset.from_generator(numbers, output_signature=spec).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.outputs.items():
            generators = [
                op for op in above(end, Ids.RECORDS) if op.traced.runs_users_generator and not op.inside
            ]
            if all(map(lab.calls.never_ends, generators)):
                continue
            reading = lab.ids.real
            if not reading.complete:  # and a sample would start where this reading stopped
                raise Unsettled("its generator did not come to an end in time")
            first, second = reading.rounds[name]
            if second < first / 2:
                yield Found(
                    name,
                    generators[0],
                    f"Epoch 1 gave {words.count(first, 'example')}, and epoch 2 gave {second:,}.",
                    exhibits.counts("Examples", ("epoch 1", first), ("epoch 2", second), marked=(1,)),
                )
