"""A cache above the work that it could spare."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Remove
from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.findings import Bars, Fix
from tfdata_playground.doctor.roles import EVERYTHING
from tfdata_playground.doctor.rule import SLOW_READ, Found, Lab, Rule, fix
from tfdata_playground.doctor.speed_notes import recurring_maps
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, endless, most_elements

SHORTEST_SECONDS = 0.0005
"""A quicker call is hard to tell from none. Decoding a small photo takes about this long."""
SPARED_SHARE = 0.25
"""A cache that spares this share of the slowest map below it is taken to be meant, as one of encoded images is."""


class UselessCache(Rule):
    """A cache spares only the stages above it. Here those cost next to nothing, while a slow map below it gives
    the same results again in every epoch. Runs with the cache full are timed against runs without it. A cache
    below a reader of files is left alone, because what it spares depends on the disk.
    """

    id = "useless-cache"
    severity = "note"
    symptom = "slow"
    summary = "the cache spares no work"
    ordering = EVERYTHING
    wastes = True
    concerns = (Kind.CACHE,)
    consequence = "Later epochs are as slow as the first, and the cache only takes memory."
    advice = "Cache below the slow stages, and above the random ones."
    setup = SLOW_READ
    faulty = "ds = tf.data.Dataset.range(40).cache().map(read).batch(2)"
    corrected = "ds = tf.data.Dataset.range(40).map(read).cache().batch(2)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, cache in lab.each(Kind.CACHE, among=lab.training):
            end = lab.outputs[name]
            if endless(cache) or above(cache, Ids.RECORDS, Kind.OPAQUE, Kind.FILTER) or _reads(cache):
                continue
            maps = between(cache, end, Kind.MAP)
            below = [op for _, op in recurring_maps(lab) if op in maps and not op.inside]
            costs = {op: lab.calls.seconds(op) for op in below if not lab.calls.is_random(op)}
            slowest = max(costs, key=costs.__getitem__, default=None)
            if slowest is None or costs[slowest] < SHORTEST_SECONDS:
                continue
            spared = sum(map(lab.calls.seconds, above(cache, Kind.MAP)))
            if spared >= SPARED_SHARE * costs[slowest]:
                continue
            removal = fix("Remove the cache.", Remove(cache.key))
            race = lab.changed(removal.changes).race(lab, name, later=True)
            if race.faster:
                continue
            if not (race.before and race.after):
                lab.doubt(race.doubt)
                continue
            unit = "batches" if end.batch_dims else "elements"
            without, full = words.number(race.before), words.number(race.after)
            yield Found(
                name,
                cache,
                f"It gave {full} {unit} a second with the cache full, and {without} with no cache. "
                f"Below it, {slowest.name} takes {words.duration(costs[slowest])} a call in every epoch.",
                Bars(
                    f"{unit.capitalize()} a second",
                    (("with the cache full", race.after, full), ("with no cache", race.before, without)),
                ),
                [*_moves(lab, slowest), removal],
            )


def _reads(cache: Op) -> bool:
    """A source that has no known length reads files or runs a generator."""
    return any(source.cardinality < 0 for source in above(cache, Kind.SOURCE))


def _moves(lab: Lab, slowest: Op) -> list[Fix]:
    needed = most_elements(slowest) * lab.elements.bytes_each(slowest)
    fits = needed < proposals.MEMORY_SHARE * lab.memory_bytes
    return list(proposals.with_cache(lab.chain, lab.calls.is_random)) if fits else []
