"""A training loop that starts its Dataset anew for every step."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import shuffles
from tfdata_playground.doctor.rule import MODEL, ROWS, Found, Lab, Rule


class RestartedIterator(Rule):
    """`next(iter(ds))` makes a new iterator, and takes its first batch. In a training loop, every step then gets the
    same examples. A Dataset that draws a new order for each iterator is left alone, and so is one of a single batch.
    """

    id = "restarted-iterator"
    severity = "error"
    symptom = "poor"
    summary = "every step trains on the first batch"
    needs = "a loop that calls next(iter(ds))"
    by_ids = True
    consequence = "The loss falls quickly, but the model never sees the other examples."
    advice = (
        "Make one iterator above the loop, with batches = iter(ds.repeat()), and call next(batches) in it."
    )
    setup = ROWS + MODEL
    outputs = ("",)
    faulty = """
        ds = data.batch(10)
        for step in range(100):
            model.train_on_batch(*next(iter(ds)))
    """
    corrected = """
        batches = iter(data.shuffle(120).repeat().batch(10))
        for step in range(100):
            model.train_on_batch(*next(batches))
    """

    def examine(self, lab: Lab) -> Iterator[Found]:
        name, end = next(iter(lab.training.items()))
        if any(op.args["reshuffle_each_iteration"] for op in shuffles(end)):
            return
        first, second = (each.names[each.batches == 0] for each in lab.ids.whole.readings(name))
        batches, complete = lab.orders.count(end)
        if batches < 2 or not np.array_equal(first, second):
            return
        counted = words.count(batches, "batch")
        yield Found(
            name,
            end,
            f"Two new iterators began with the same {words.count(len(first), 'example')}. "
            f"The Dataset has {counted if complete else f'at least {counted}'}.",
            exhibits.counts("Batches", ("trained on", 1), ("never read", batches - 1)),
            site=lab.usage.restarted_at,
            call="iter",
        )
