"""Ids that an Embedding has no row for."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tfdata_playground import words
from tfdata_playground.doctor import elements, exhibits, feeds
from tfdata_playground.doctor.rule import Found, Lab, Rule
from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, last_working

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.model import Lookup


class IdRange(Rule):
    """An Embedding with `input_dim` rows takes the ids from 0 to one less than that. Ids that count from 1, or
    that leave 0 for padding, need one row more. The model is called to see which input each Embedding gets, and
    then all of that input is read.
    """

    id = "id-range"
    severity = "error"
    symptom = "crashes"
    summary = "some ids are outside the Embedding"
    needs = "a model"
    reads_all = True
    concerns = (Kind.BATCH, Kind.PADDED_BATCH)
    consequence = (
        "On a CPU, training stops at the first such id. On a GPU it goes on, and gives that id zeros."
    )
    advice = "Give the Embedding an input_dim of the largest id plus one, and number the ids from 0."
    setup = """
    ids = np.random.randint(1, 41, (120, 6))
    data = tf.data.Dataset.from_tensor_slices((ids, np.random.rand(120))).batch(10)
    """
    outputs = ("",)
    faulty = """
        model = keras.Sequential([keras.layers.Embedding(40, 4), keras.layers.Flatten(), keras.layers.Dense(1)])
        model.compile("adam", "mse")
        model.fit(data)
    """
    corrected = faulty.replace("(40, 4)", "(41, 4)")

    def examine(self, lab: Lab) -> Iterator[Found]:
        if not lab.model.has_embedding:
            return
        for name, end in feeds.modelled(lab):
            for lookup in lab.model.trial(end).lookups:
                low, high, what = _range(lab, end, lookup)
                if low < 0 or high >= lookup.rows:
                    yield Found(
                        name,
                        last_working(end),
                        f"The ids {what} run from {low:,} to {high:,}, but the Embedding {lookup.name} has "
                        f"{words.count(lookup.rows, 'row')}, for 0 to {lookup.rows - 1:,}.",
                        exhibits.counts(
                            "Rows", ("the ids need", high + 1), ("the Embedding has", lookup.rows)
                        ),
                        advice=f"Give {lookup.name} an input_dim of {high + 1:,}." if low >= 0 else "",
                    )
                    return


def _range(lab: Lab, end: Op, lookup: "Lookup") -> tuple[int, int, str]:
    """The lowest and the highest id, and where they are from."""
    if lookup.vocabulary:
        return 0, lookup.vocabulary - 1, "of the model's lookup layer"
    low, high = int(lookup.ids.min(initial=0)), int(lookup.ids.max(initial=0))
    first = lab.elements.first(end)[0].arrays
    sources = [
        (leaf, column)
        for leaf in elements.leaves(lab, end, elements.INPUTS)
        for column in (_columns_like(first[leaf.place], lookup.ids) if leaf.is_numbers else ())
    ]
    if len(sources) != 1:  # the model makes them itself, as it does positions
        if sources:
            lab.doubt(f"several inputs could be what the Embedding {lookup.name} is given")
        return low, high, "in the first batch"
    leaf, column = sources[0]
    lowest, highest = lab.survey.extremes(end, leaf.place, column)
    return int(lowest), int(highest), f"in {leaf.name}" + ("" if column is None else f"[:, {column}]")


def _columns_like(batch: Array, ids: Array) -> list[int | None]:
    """`None` stands for all of the batch. The model was given only its first rows."""
    rows = batch[: len(ids)] if ids.ndim and batch.ndim else batch
    if rows.size == ids.size:
        return [None] if np.array_equal(rows.ravel(), ids.ravel()) else []
    columns = range(rows.shape[-1]) if rows.ndim > 1 else ()
    return [column for column in columns if np.array_equal(rows[..., column].ravel(), ids.ravel())]
