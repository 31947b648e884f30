"""Augmentation that is the same in every epoch."""

import contextlib
import itertools
from collections.abc import Iterator

import numpy as np

from tfdata_playground import words
from tfdata_playground.changes import Move, Remove
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.augmentation import doubt_generators, repeats
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.places import after, before, is_cached
from tfdata_playground.doctor.roles import ORDER, RANDOM, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import SHADED, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import identical
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between
from tfdata_playground.engine.plain.identity import COINCIDENCE
from tfdata_playground.errors import Unsettled


class FrozenAugmentation(Rule):
    """A random map gives each example the same result in every epoch. A `cache` below it replays its first
    results. `tf.random.set_seed`, or a seed on the op, starts the same draws again with every new iterator. A
    stateless op whose seed is a constant or an index never changes.
    """

    id = "frozen-augmentation"
    severity = "error"
    symptom = "poor"
    summary = "every epoch gets the same augmentations"
    ordering = (
        *VALUES,
        Pair(RANDOM, StageRole.CACHE | StageRole.REPEAT),
        Pair(RANDOM | ORDER, ORDER, given=StageRole.STATEFUL),
    )
    concerns = (Kind.MAP, Kind.CACHE)
    by_ids = True
    consequence = "The model sees one fixed version of each example, so the augmentation adds no variety."
    advice = (
        "Augment below the cache, with no fixed seed. For runs that repeat, feed stateless ops from "
        "Dataset.random(seed, rerandomize_each_iteration=True)."
    )
    setup = SHADED
    faulty = "ds = data.map(shade).cache().shuffle(64).batch(8)"
    corrected = "ds = data.cache().map(shade).shuffle(64).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        cached = {op: name for name, op, _ in self.suspect(lab)}
        for op, name in cached.items():
            yield from _replayed(lab, name, op)
        for end in lab.training.values():
            doubt_generators(lab, (op for op in above(end, Ids.RECORDS) if is_cached(op, end)))
        for name, op in lab.each(Kind.MAP, among=lab.training):
            if op not in cached and lab.calls.is_random(op):
                yield from _measured(lab, name, op)

    def suspect(self, lab: Lab) -> Iterator[tuple[str, Op, str]]:
        for name, op in lab.each(Kind.MAP, among=lab.training):
            if op.traced.augments and is_cached(op, lab.outputs[name]):
                yield name, op, f"a cache stands below this random {op.name}"


def _replayed(lab: Lab, name: str, op: Op) -> Iterator[Found]:
    """For a map that draws, above a cache. Ids settle that, and values are shown only if they come quickly."""
    end = lab.outputs[name]
    cache = between(op, end, Kind.CACHE)[0]
    if not any(each.traced.runs_python for each in above(cache, Kind.MAP)):
        with contextlib.suppress(Unsettled):
            if all(draw.distinct == 1 for draw in lab.calls.draws(op)) and not op.traced.draws_stateless:
                return  # it does nothing at all, which is another rule's business
            if measured := list(_measured(lab, name, op)):
                yield from measured
                return
    first, second = lab.ids.whole.cache_reads[cache]
    if first and not second:
        took = f"took {words.count(first, 'element')} in epoch 1 and none in epoch 2"
        evidence = f"The cache below it {took}, so it replays the first draws."
        exhibit = exhibits.counts(
            "Elements that were made", ("epoch 1", first), ("epoch 2", second), marked=(1,)
        )
        yield Found(name, op, evidence, exhibit, _below_the_cache(op, cache), _advice(op))


def _measured(lab: Lab, name: str, op: Op) -> Iterator[Found]:
    end = lab.outputs[name]
    found = repeats(lab, op, end, mark_same=True)
    if found.same <= found.total / 4:
        return
    draws = lab.calls.draws(op)
    # How often two calls agree by themselves: half of the time, for a flip.
    chance = float(np.mean([identical(a, b) for d in draws for a, b in itertools.pairwise(d.after)]))
    if chance == 1 and not op.traced.draws_stateless:
        return  # it does nothing at all, which is another rule's business
    if chance == 1 and lab.calls.traces(op)[1] > 1:
        return  # its seed was drawn when it was traced: likewise
    racing = bool(op.args.get("num_parallel_calls")) and chance == 0
    if not (racing or found.same == found.total):
        return
    if chance**found.total > COINCIDENCE and chance < 1:
        lab.doubt(f"{op.name} changes too few of the {found.total:,} examples to tell a repeat from chance")
        return
    evidence = f"{found.same:,} of {found.total:,} examples in epoch 2 were byte for byte as in epoch 1."
    if found.cache:
        evidence += " The cache below it replays its first results."
        yield Found(name, op, evidence, found.exhibit, _below_the_cache(op, found.cache), _advice(op))
        return
    description = "Shuffle first, so that each example meets another draw in every epoch."
    fixes = [
        fix(description, Move(shuffle.key, before(op))) for shuffle in between(op, end, Kind.SHUFFLE)[:1]
    ]
    yield Found(name, op, f"{evidence} Its seed gives the same draws in every epoch.", found.exhibit, fixes)


def _below_the_cache(op: Op, cache: Op) -> list[Fix]:
    """The cache keeps as much work as it can. Above a map that also loads, it would hold only names."""
    if op.traced.uses("ReadFile") or op.traced.decoded:
        split = f"To keep one, split {op.name} into loading and augmenting, and cache between the two."
        return [fix(f"Remove the cache. {split}", Remove(cache.key))]
    description = "Cache first, then augment."
    cache_up = fix(description, Move(cache.key, before(op)))
    map_down = fix(description, Move(op.key, after(cache)))
    keeps_more = between(op, cache, Kind.MAP) and not between(op, cache, Ids.BATCH)
    return [map_down, cache_up] if keeps_more else [cache_up, map_down]


def _advice(op: Op) -> str:
    return (
        f"Take this {op.name} out of interleave or flat_map, and put it below the cache." if op.inside else ""
    )
