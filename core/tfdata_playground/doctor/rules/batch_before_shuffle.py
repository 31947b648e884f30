"""A shuffle of whole batches."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Change, Move, Remove, Set, insert
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Cell
from tfdata_playground.doctor.places import (
    after,
    batched_later,
    before,
    buffer_for,
    on_path,
    reshuffles,
    shuffles,
)
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above, between
from tfdata_playground.engine.plain.identity import Examples
from tfdata_playground.errors import Unfinished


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
    by_ids = True
    consequence = "Each example is always learned together with the same others."
    advice = (
        "Shuffle the examples, then batch. With a Keras utility, pass batch_size=None and batch at the end."
    )
    faulty = "ds = data.batch(10).shuffle(12)"
    corrected = "ds = data.shuffle(120).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, shuffle, _ in self.suspect(lab):
            # Below a repeat it mixes the passes, and changes no batch. So they are compared without it.
            reading = (lab.changed((Remove(shuffle.key),)) if above(shuffle, Kind.REPEAT) else lab).ids.whole
            first, second = map(_members, reading.two(name))
            earlier = set(first)
            same = [batch for batch in second if batch in earlier and len(batch) > 1]
            if len(second) < 2:
                if reading.sample:
                    lab.doubt(Unfinished("a sample that there is time for holds only one batch"))
                continue
            if len(same) < 0.8 * len(second):
                continue
            batch = on_path(shuffle, Ids.BATCH)[-1]
            changes: list[Change] = (
                batched_later(lab, batch, shuffle) if batch.utility else [Move(shuffle.key, before(batch))]
            )
            movable = bool(changes) and not between(batch, shuffle, Trait.SPLITS)
            if shuffle.args["buffer_size"] < (size := buffer_for(lab, batch.inputs[0])):
                changes.append(Set(shuffle.key, "buffer_size", size))
            if (caches := between(batch, lab.outputs[name], Kind.CACHE)) and not batch.utility:
                changes.insert(0, Move(caches[0].key, before(batch)))
            description = "Shuffle first, then batch."
            if caches and not batch.utility:
                description = "Cache first, then shuffle, then batch."
                if between(batch, caches[0], Kind.MAP):  # above the batch, the cache would lose that work
                    description = "Cache single examples, then shuffle and batch them again."
                    changes = _batched_again(lab, batch, shuffle, caches[0])
            if not shuffle.args["reshuffle_each_iteration"]:
                changes.append(Set(shuffle.key, "reshuffle_each_iteration", True))
            example = reading.two(name)[1]
            members = exhibits.positions(example.part(np.isin(example.names, list(same[0]))).distinct())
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
                [fix(description, *changes)] if movable else [],
            )

    def suspect(self, lab: Lab) -> Iterator[tuple[str, Op, str]]:
        for name, end in lab.training.items():
            late = [op for op in shuffles(end) if op.batch_dims and _stays_a_batch(op, end)]
            if late and not any(reshuffles(op, end) and not op.batch_dims for op in shuffles(end)):
                yield name, late[0], "the shuffle stands below batch, so it moves whole batches"

    def is_cured(self, lab: Lab) -> bool:
        """A cache below the shuffle, or one order for all epochs, would still keep the batches as they are."""
        return all(
            any(reshuffles(op, end) for op in shuffles(end)) for end in lab.training.values() if shuffles(end)
        )


def _batched_again(lab: Lab, batch: Op, shuffle: Op, cache: Op) -> list[Change]:
    again = insert("batch", after(cache), batch_size=batch.args.get("batch_size", 1))
    larger = Set(shuffle.key, "buffer_size", buffer_for(lab, batch.inputs[0]))
    return [again, Move(shuffle.key, after(cache)), larger, insert("unbatch", before(cache))]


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
