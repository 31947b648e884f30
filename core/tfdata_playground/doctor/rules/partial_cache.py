"""A cache that is never read to its end."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import after
from tfdata_playground.doctor.roles import SEQUENCE
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import between, endless
from tfdata_playground.errors import Unsettled


class PartialCache(Rule):
    """A cache is kept only if it has been read to its end. If a `take` below it stops early, TensorFlow
    throws the part away and starts again in the next epoch. The elements that it takes from above are
    counted.
    """

    id = "partial-cache"
    severity = "warning"
    symptom = "slow"
    summary = "the cache is never filled"
    ordering = SEQUENCE
    wastes = True
    concerns = (Kind.CACHE,)
    by_ids = True
    consequence = "The stages above the cache run again in every epoch."
    advice = "Take first, then cache."
    faulty = "ds = data.cache().take(90).shuffle(90).batch(10)"
    corrected = "ds = data.take(90).cache().shuffle(90).batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, cache in lab.each(Kind.CACHE):
            cuts = between(cache, lab.outputs[name], Kind.TAKE, Kind.TAKE_WHILE)
            if not cuts or endless(cache.inputs[0]) or lab.elements.written(cache):
                continue
            reading = lab.ids.whole
            if reading.sample and not reading.sample.scaled:
                raise Unsettled("an epoch is too long, and a sample cannot be cut as the whole is")
            first, second = reading.cache_reads[cache]
            if second:
                yield Found(
                    name,
                    cache,
                    f"It took {words.count(first, 'element')} from above in epoch 1, and {second:,} again in epoch 2: "
                    f"{cuts[0].name} stops before its end.",
                    exhibits.counts(
                        "Elements made above the cache", ("epoch 1", first), ("epoch 2", second), marked=(1,)
                    ),
                    []
                    if between(cache, cuts[0], Kind.SHUFFLE, Kind.REPEAT)
                    else [fix("Take first, then cache.", Move(cache.key, after(cuts[0])))],
                )
