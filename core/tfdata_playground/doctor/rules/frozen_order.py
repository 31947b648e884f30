"""A shuffle that gives one order in every epoch."""

from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Move, Set, insert
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import (
    after,
    batched_later,
    before,
    buffer_for,
    on_path,
    reshuffles,
    shuffle_after,
    shuffles,
)
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between

FEWEST = 8
"""Fewer examples come in the same order twice by chance more than once in 10,000 times."""


class FrozenOrder(Rule):
    """The training data is shuffled, but every epoch gets the same order. Either a `cache` below the shuffle
    replays its first order, or `reshuffle_each_iteration` is off.
    """

    id = "frozen-order"
    severity = "warning"
    symptom = "poor"
    summary = "every epoch has the same order"
    ordering = SEQUENCE
    concerns = (Kind.CACHE,)
    follows_first_input = True
    by_ids = True
    consequence = "Every epoch has the same batches in the same order, which tends to slow learning."
    advice = "Shuffle below the cache and above batch, with reshuffle_each_iteration left on."
    faulty = "ds = data.shuffle(120).cache().batch(10)"
    corrected = "ds = data.cache().shuffle(120).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, end in lab.training.items():
            if any(reshuffles(op, end) for op in shuffles(end)):
                continue
            inner = [op for op in on_path(end, Ids.RECORDS) if Kind.SHUFFLE in op.hidden and not op.inside]
            if not (shuffles(end) or inner):
                continue
            first, second = lab.ids.whole.two(name)
            if not np.array_equal(first.names, second.names):
                if inner and any(op.traced.draws for op in inner):
                    lab.doubt(
                        f"{inner[0].name} shuffles and changes its records at random, so they cannot be told apart"
                    )
                continue
            if len(first) < FEWEST:
                lab.doubt(
                    f"{words.count(len(first), 'example')} are too few to tell a repeated order from chance"
                )
                continue
            shuffle = (shuffles(end) or inner)[-1]
            cache = next(reversed(between(shuffle, end, Kind.CACHE)), None)
            cause = (
                "The cache below the shuffle replays its first order."
                if cache
                else "reshuffle_each_iteration is off."
                if shuffles(end)
                else f"The shuffle inside {shuffle.name} is made anew for each element, and its seed gives one order."
            )
            yield Found(
                name,
                cache or shuffle,
                f"{len(first):,} of {len(first):,} positions held the same example in epochs 1 and 2. {cause}",
                exhibits.strips(
                    "The first examples, by place in the source",
                    ("epoch 1", exhibits.positions(first)),
                    ("epoch 2", exhibits.positions(second, first.names == second.names)),
                ),
                list(_fixes(lab, shuffle, cache, end)),
            )

    def suspect(self, lab: Lab) -> Iterator[tuple[str, Op, str]]:
        for name, end in lab.training.items():
            if shuffles(end) and not any(reshuffles(op, end) for op in shuffles(end)):
                caches = between(shuffles(end)[-1], end, Kind.CACHE)
                how = "a cache stands below the last shuffle" if caches else "reshuffle_each_iteration is off"
                yield name, (caches or shuffles(end))[-1], how


def _fixes(lab: Lab, shuffle: Op, cache: Op | None, end: Op) -> Iterator[Fix]:
    cuts = between(shuffle, end, Kind.TAKE, Kind.SKIP, Kind.SHARD)
    batch = next((op for op in between(shuffle, end, Ids.BATCH) if op.utility), None)
    if batch and cache and not cuts and (later := batched_later(lab, batch, cache)):
        mixed = insert("shuffle", after(cache), buffer_size=buffer_for(lab, batch.inputs[0]))
        yield fix("Cache single examples, then shuffle and batch.", *later, mixed)
    if cache is None and not cuts:
        yield fix("Draw a new order for every epoch.", Set(shuffle.key, "reshuffle_each_iteration", True))
    if cache and not cuts:
        batches = between(shuffle, cache, Ids.BATCH)
        if batches and not between(shuffle, cache, Kind.MAP, Ids.RECORDS):
            yield fix("Cache first, then shuffle.", Move(cache.key, before(shuffle)))
        unbatched = [Move(cache.key, before(batch)) for batch in batches[:1]]
        yield fix("Cache first, then shuffle.", *unbatched, Move(shuffle.key, after(cache)))
    last = between(shuffle, end, Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.CACHE)[-1:]
    if last and not last[0].batch_dims:
        yield fix(f"Shuffle again below {last[0].name}.", shuffle_after(lab, last[0]))
