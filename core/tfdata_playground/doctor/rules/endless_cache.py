"""A cache below an endless repeat."""

from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.places import after, before, on_path
from tfdata_playground.doctor.roles import Pair, StageRole
from tfdata_playground.doctor.rule import Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, between, endless, main_path
from tfdata_playground.errors import Unfinished, Unsettled


class EndlessCache(Rule):
    """A cache is used once its input has ended. Below an endless `repeat` or generator that never happens, so it stores
    every pass and replays none.
    """

    id = "endless-cache"
    severity = "error"
    symptom = "crashes"
    summary = "the cache grows for ever"
    ordering = (Pair(StageRole.CACHE, StageRole.REPEAT),)
    concerns = (
        Kind.CACHE,
        Kind.REPEAT,
    )
    by_ids = True
    consequence = "Nothing is saved, and the cache grows until memory or the disk runs out."
    advice = "Cache one pass over the data, then shuffle and repeat."
    faulty = "ds = data.shuffle(120).repeat().cache().batch(10)"
    corrected = "ds = data.cache().shuffle(120).repeat().batch(10)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, cache in lab.each(Kind.CACHE):
            if not _is_endless(lab, cache.inputs[0]):
                continue
            reading = lab.ids.real
            stored, examples = reading.cache_reads[cache][0], len(reading.everything[name].distinct())
            if not stored:
                raise Unsettled(Unfinished("no element came to the cache in time"))
            # It must end up above whatever has to run again in each pass.
            path = main_path(cache)[1:-1]
            again = [
                op
                for op in path
                if op.is_a(Kind.REPEAT, Kind.SHUFFLE) or (op.is_a(Kind.MAP) and lab.calls.is_random(op))
            ]
            moves = [Move(repeat.key, after(cache)) for repeat in on_path(cache, Kind.REPEAT)]
            fixes = [fix("Repeat below the cache.", *moves)] if len(again) == len(moves) > 0 else []
            fixes += [
                fix("Cache one pass, above the shuffle and the repeat.", Move(cache.key, before(op)))
                for op in again
            ]
            yield Found(
                name,
                cache,
                f"Its input is endless. While {words.count(examples, 'different example')} came out, it stored "
                f"{words.count(stored, 'element')} and replayed none.",
                exhibits.counts(
                    "In the first passes", ("stored by the cache", stored), ("replayed by it", 0)
                ),
                fixes,
            )


def _is_endless(lab: Lab, op: Op) -> bool:
    generators = [each for each in on_path(op, Ids.RECORDS) if each.traced.runs_users_generator]
    if endless(op) or not generators or between(generators[-1], op, Kind.TAKE, Kind.TAKE_WHILE):
        return endless(op)
    count, ended = lab.orders.count(op)
    for_ever = lab.calls.reads_for_ever(op)
    if not (ended or for_ever):
        lab.doubt(f"the generator above its cache had not ended after {words.count(count, 'element')}")
    return not ended and for_ever
