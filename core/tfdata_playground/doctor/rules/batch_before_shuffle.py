"""A shuffle of whole batches."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Change, Move, Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import batched_later, before, buffer_for, on_path, reshuffles, shuffles
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, between
from tfdata_playground.engine.plain.identity import Examples


class BatchBeforeShuffle(Rule):
    """A shuffle below `batch` reorders the batches but not what is in them. Sequences that `batch` has cut
    from a stream, and that are batched again, are examples and are left alone.
    """

    id = "batch-before-shuffle"
    severity = "warning"
    symptom = "poor"
    summary = "batches keep the same members"
    ordering = SEQUENCE
    concerns = (
        Kind.BATCH,
        Kind.PADDED_BATCH,
    )
    follows_first_input = True
    consequence = "Each example is always learned together with the same others."
    advice = (
        "Shuffle the examples, then batch. With a Keras utility, pass batch_size=None and batch at the end."
    )
    faulty = "ds = data.batch(10).shuffle(12)"
    corrected = "ds = data.shuffle(120).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            late = [op for op in shuffles(end) if op.batch_dims and _stays_a_batch(op, end)]
            if not late or any(reshuffles(op, end) and not op.batch_dims for op in shuffles(end)):
                continue
            first, second = map(_members, lab.orders.whole.two(name))
            earlier = set(first)
            same = [batch for batch in second if batch in earlier and len(batch) > 1]
            if len(second) < 2:
                if lab.orders.whole.sample:
                    lab.doubt("a sample that there is time for holds only one batch")
                continue
            if len(same) < 0.8 * len(second):
                continue
            shuffle, batch = late[0], on_path(late[0], Ids.BATCH)[-1]
            changes: list[Change] = (
                batched_later(lab, batch, shuffle) if batch.utility else [Move(shuffle.key, before(batch))]
            )
            movable = bool(changes) and not between(batch, shuffle, Trait.SPLITS)
            if shuffle.args["buffer_size"] < (size := buffer_for(lab, batch.inputs[0])):
                changes.append(Set(shuffle.key, "buffer_size", size))
            if (caches := between(batch, shuffle, Kind.CACHE)) and not batch.utility:
                changes.insert(0, Move(caches[0].key, before(batch)))
            example = lab.orders.whole.two(name)[1]
            members = exhibits.positions(example.part(np.isin(example.names, list(same[0]))))
            yield Found(
                name,
                shuffle,
                f"{len(same):,} of {words.count(len(second), 'batch')} in epoch 2 had the same "
                "members as one in epoch 1.",
                exhibits.strips(
                    "One batch, by place in the source",
                    (f"epoch 1, batch {first.index(same[0]) + 1:,}", members),
                    (
                        f"epoch 2, batch {second.index(same[0]) + 1:,}",
                        [Cell(c.content, True) for c in members],
                    ),
                ),
                [fix("Shuffle first, then batch.", *changes)] if movable else [],
            )


def _stays_a_batch(shuffle: Op, end: Op) -> bool:
    """It is not batched again as a sequence would be, or it is taken apart and batched anew without mixing."""
    if between(shuffle, end, Kind.UNBATCH):
        return end.batch_dims == 1
    return not between(shuffle, end, Ids.BATCH, Ids.RECORDS)


def _members(epoch: Examples) -> list[frozenset[int]]:
    return [
        frozenset(names.tolist())
        for names in np.split(epoch.names, np.flatnonzero(np.diff(epoch.batches)) + 1)
    ]
