"""One random draw for a whole batch."""

import itertools
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.augmentation import random_maps
from tfdata_playground.doctor.places import batched_later, before, on_path
from tfdata_playground.doctor.roles import VALUES
from tfdata_playground.doctor.rule import SHADED, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array, alike
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import between

CALLS = 16


class BatchSharedRandom(Rule):
    """A random map below `batch` makes one draw for the whole batch. The colour ops and crops of `tf.image`
    do, and so does Keras's `RandomCrop`; flips and most Keras layers draw for each image. The map is given a
    batch of copies of one example, and the versions within a batch are counted against those between calls.
    """

    id = "batch-shared-random"
    severity = "warning"
    symptom = "poor"
    summary = "a whole batch shares one random draw"
    ordering = VALUES
    concerns = (
        Kind.MAP,
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    consequence = (
        "All examples in a step get the same change, so there is less variety than the code suggests."
    )
    advice = "Augment above batch, or draw one value for each example."
    setup = SHADED
    faulty = "ds = data.shuffle(64).batch(8).map(shade)"
    corrected = "ds = data.shuffle(64).map(shade).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, op in random_maps(lab, lab.training):
            if op.batch_dims != 1 or lab.outputs[name].batch_dims != 1:
                if op.batch_dims and not lab.outputs[name].batch_dims:
                    lab.doubt(f"{op.name} works on batches that are taken apart again")
                continue
            item = lab.elements.first(op.inputs[0])[0]
            size = 0 if item.ids is None else len(item.ids)
            copies = [np.repeat(a[:1], size, 0) if a.shape[:1] == (size,) else a for a in item.arrays]
            if size < 2:
                continue
            calls = [
                [
                    [array.copy() for array in arrays]
                    for _, arrays in itertools.islice(lab.calls.on(op, item, copies).examples(), CALLS)
                ]
                for _ in range(CALLS)
            ]
            within, firsts = max(map(_versions, calls[:4])), [call[0] for call in calls]
            # A flip for each example and a colour for the batch give two versions, where there should be many.
            mixed = size >= 8 and 3 * within <= _versions(firsts[:size])
            if not (mixed or max(map(_versions, calls)) == 1 < _versions(firsts)):
                continue
            batch = on_path(op, Ids.BATCH)[-1]
            if batch.utility:
                changes = batched_later(lab, batch, op)
            else:
                changes = [] if between(batch, op, Kind.CACHE) else [Move(op.key, before(batch))]
            yield Found(
                name,
                op,
                f"A batch of {size:,} copies of one example came out in {words.count(within, 'version')}, but "
                f"{CALLS} batches came out in {_versions(firsts)}.",
                exhibits.strips(
                    "Copies of one example, after the map",
                    *((f"batch {n}", exhibits.cells(call)) for n, call in enumerate(calls[:3], 1)),
                ),
                [fix("Augment first, then batch.", *changes)] if changes else [],
            )


def _versions(examples: list[list[Array]]) -> int:
    """Mixing copies of one example, as mixup does, changes only their last digits."""
    distinct: list[list[Array]] = []
    for example in examples:
        if not any(alike([example], [other]) for other in distinct):
            distinct.append(example)
    return len(distinct)
