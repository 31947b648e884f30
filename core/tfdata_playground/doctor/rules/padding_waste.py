"""Batches that are mostly padding."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Remove, insert
from tfdata_playground.doctor.findings import Bars
from tfdata_playground.doctor.places import before
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above

WASTEFUL = 0.5
BOUNDARIES = (0.25, 0.5, 0.75, 0.85, 0.95)
"""As quantiles of the lengths."""


class PaddingWaste(Rule):
    """`padded_batch` pads every example to the longest in its batch. If over half of a batch is padding,
    batching by length is tried, and reported if it at least halves the padding.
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
        for name, batch in lab.each(Kind.PADDED_BATCH, among=lab.training):
            uneven = [
                n for n, t in enumerate(lab.elements.tensors(batch)) if t.shape and t.shape[1:2] == (None,)
            ]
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


def _waste(lab: Lab, batch: Op, place: int, lengths: dict[int, int]) -> float:
    examples = [
        pair for item in lab.elements.first(batch, 512) for pair in item.examples() if pair[0] in lengths
    ]
    padded = sum(len(arrays[place]) for _, arrays in examples)
    return 1 - sum(lengths[example or 0] for example, _ in examples) / padded if padded else 0
