"""Batches that are mostly padding."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Remove, insert
from tfdata_playground.doctor import elements
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.places import before, on_path
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above

WASTEFUL = 0.5
SHORTEST = 16
UNPADDED = (
    "Leave the examples unpadded, and batch them with bucket_by_sequence_length. Or pad to a shorter length."
)
BOUNDARIES = (0.25, 0.5, 0.75, 0.85, 0.95)
"""As quantiles of the lengths."""


class PaddingWaste(Rule):
    """`padded_batch` pads every example to the longest in its batch. If over half of a batch is padding,
    batching by length is tried, and reported if it at least halves the padding. Rows of ids that were padded
    to one length beforehand get the note too.
    """

    id = "padding-waste"
    severity = "note"
    symptom = "slow"
    summary = "batches are mostly padding"
    concerns = (Kind.PADDED_BATCH,)
    consequence = "Most of the model's work goes into padding."
    advice = "Batch examples of similar length together, with bucket_by_sequence_length."
    setup = """
    lengths = np.random.default_rng(0).choice([4, 8, 100], 240, p=[0.45, 0.45, 0.1])
    data = tf.data.Dataset.from_tensor_slices(lengths).map(tf.range)
    """
    faulty = "ds = data.padded_batch(16)"
    corrected = "ds = data.bucket_by_sequence_length(lambda row: tf.shape(row)[0], [10], [16, 16])"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            if end.batch_dims == 1 and not above(end, Trait.PADS):
                yield from _padded_beforehand(lab, name, end)
        for name, batch in lab.each(Kind.PADDED_BATCH, among=lab.training):
            uneven = [
                n
                for n, t in enumerate(lab.elements.tensors(batch.inputs[0]))
                if t.shape is None or t.shape[:1] == (None,)
            ]
            uneven = [n for n in uneven if lab.elements.first(batch.inputs[0])[0].arrays[n].ndim]
            if not uneven or batch.batch_dims != 1:
                continue
            place = uneven[0]
            lengths = {
                int(i.ids): len(i.arrays[place])
                for i in lab.elements.first(batch.inputs[0], 512)
                if i.ids is not None
            }
            if (waste := _waste(lab, batch, place, lengths)) < WASTEFUL:
                continue
            bounds = np.unique(np.quantile(list(lengths.values()), BOUNDARIES).astype(int) + 1)
            bucketing = insert(
                "bucket_by_sequence_length",
                before(batch),
                batch_size=batch.args["batch_size"],
                boundaries=", ".join(map(str, bounds)),
            )
            change = fix(
                f"Batch by length, with the boundaries {bounds.tolist()}.", bucketing, Remove(batch.key)
            )
            changed = lab.changed(change.changes)
            less = _waste(changed, above(changed.outputs[name], Kind.GROUP_BY_WINDOW)[-1], place, lengths)
            if less <= waste / 2:
                bars = (("as it is", waste, f"{waste:.0%}"), ("batched by length", less, f"{less:.0%}"))
                evidence = f"{waste:.0%} of the values in its batches are padding. Batched by length, {less:.0%} are."
                yield Found(name, batch, evidence, Bars("Padding", bars), [change])


def _padded_beforehand(lab: Lab, name: str, end: Op) -> Iterator[Found]:
    """Rows of ids that begin or end in zeros, as `pad_sequences` and a fixed `output_sequence_length` leave them."""
    for leaf in elements.leaves(lab, end, elements.INPUTS):
        shape = leaf.info.shape or ()
        if not (
            leaf.is_numbers
            and "int" in leaf.info.dtype
            and len(shape) == 2
            and (shape[1] or SHORTEST) >= SHORTEST
        ):
            continue
        rows = [row for item in lab.elements.first(end, 256) for row in item.arrays[leaf.place]]
        lengths = np.array([len(np.trim_zeros(row)) for row in rows])
        waste = 1 - lengths.sum() / sum(map(len, rows))
        is_ids = sum(map(np.count_nonzero, rows)) >= 0.9 * lengths.sum() and all(
            row[0] or row[-1] or not row.any() for row in rows
        )
        if waste >= WASTEFUL and is_ids and max(map(np.max, rows)) > 1 and np.ptp(lengths):
            needed = (
                f"Rows hold {len(rows[0]):,} ids, and half of them need {np.median(lengths):,.0f} or fewer."
            )
            evidence = f"{waste:.0%} of its {leaf.name} are padding. {needed}"
            bars = Bars(
                "Its values", (("padding", waste, f"{waste:.0%}"), ("ids", 1 - waste, f"{1 - waste:.0%}"))
            )
            yield Found(name, on_path(end, Ids.BATCH)[-1], evidence, bars, advice=UNPADDED)
            return


def _waste(lab: Lab, batch: Op, place: int, lengths: dict[int, int]) -> float:
    examples = [
        pair for item in lab.elements.first(batch, 512) for pair in item.examples() if pair[0] in lengths
    ]
    padded = sum(len(arrays[place]) for _, arrays in examples)
    return 1 - sum(lengths[example or 0] for example, _ in examples) / padded if padded else 0
