"""Augmentation that is the same in every epoch."""

import itertools
from collections.abc import Iterator

import numpy as np

from tfdata_playground.changes import Move
from tfdata_playground.doctor.augmentation import doubt_generators, random_maps, repeats
from tfdata_playground.doctor.places import after, before, is_cached
from tfdata_playground.doctor.roles import ORDER, RANDOM, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import SHADED, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import identical
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import above, between
from tfdata_playground.engine.plain.identity import COINCIDENCE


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
    consequence = "The model sees one fixed version of each example, so the augmentation adds no variety."
    advice = (
        "Augment below the cache, with no fixed seed. For runs that repeat, feed stateless ops from "
        "Dataset.random(seed, rerandomize_each_iteration=True)."
    )
    setup = SHADED
    faulty = "ds = data.map(shade).cache().shuffle(64).batch(8)"
    corrected = "ds = data.cache().map(shade).shuffle(64).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for end in lab.training.values():
            doubt_generators(lab, (op for op in above(end, Ids.RECORDS) if is_cached(op, end)))
        for name, op in random_maps(lab, lab.training):
            end = lab.outputs[name]
            found = repeats(lab, op, end, mark_same=True)
            if found.same <= found.total / 4:
                continue
            draws = lab.calls.draws(op)
            # How often two calls agree by themselves: half of the time, for a flip.
            chance = float(np.mean([identical(a, b) for d in draws for a, b in itertools.pairwise(d.after)]))
            if chance == 1 and not op.traced.draws_stateless:
                continue  # it does nothing at all, which is another rule's business
            if chance == 1 and lab.calls.traces(op)[1] > 1:
                continue  # its seed was drawn when it was traced: likewise
            racing = bool(op.args.get("num_parallel_calls")) and chance == 0
            if not (racing or found.same == found.total):
                continue
            if chance**found.total > COINCIDENCE and chance < 1:
                lab.doubt(
                    f"{op.name} changes too few of the {found.total:,} examples to tell a repeat from chance"
                )
                continue
            later = between(op, end, Kind.SHUFFLE)[:1]
            if found.cache:
                cause = "The cache below it replays its first results."
                fixes = [fix("Cache first, then augment.", Move(found.cache.key, before(op)))]
                fixes.append(fix("Cache first, then augment.", Move(op.key, after(found.cache))))
                fixes = fixes[::-1] if between(op, found.cache, Kind.MAP) else fixes
            else:
                cause = "Its seed gives the same draws in every epoch."
                description = "Shuffle first, so that each example meets another draw in every epoch."
                fixes = [fix(description, Move(shuffle.key, before(op))) for shuffle in later]
            evidence = (
                f"{found.same:,} of {found.total:,} examples in epoch 2 were byte for byte as in epoch 1."
            )
            advice = f"Take this {op.name} out of interleave or flat_map, and put it below the cache."
            yield Found(
                name,
                op,
                f"{evidence} {cause}",
                found.exhibit,
                fixes,
                advice if op.inside and found.cache else "",
            )
