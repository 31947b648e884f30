"""A cache file that holds other data than the code would make."""

import os
from collections.abc import Iterator

from tfdata_playground import words
from tfdata_playground.changes import Set
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.rule import ROWS, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.arrays import Array, alike, digest
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.errors import Unfinished, Unsettled

COMPARED = 2_000


class StaleCache(Rule):
    """A file cache is found by its name alone. If the files exist, they are read and the stages above do not
    run, whatever has changed there. The files are compared with what those stages give now. Two caches with
    one name and different data count too.
    """

    id = "stale-cache"
    severity = "error"
    symptom = "poor"
    summary = "the cache's files hold old data"
    concerns = (Kind.CACHE,)
    consequence = "The model gets old data, and changes to the stages above the cache have no effect."
    advice = "Delete the cache's files, or put the settings that its data depends on into its name."
    setup = (
        ROWS
        + """
    import tempfile

    folder = tempfile.mkdtemp()
    list(data.cache(f"{folder}/rows"))  # an earlier run
    doubled = data.map(lambda row, label: (row * 2, label))
    """
    )
    faulty = 'ds = doubled.cache(f"{folder}/rows").shuffle(120).batch(10)'
    corrected = 'ds = doubled.cache(f"{folder}/rows_doubled").shuffle(120).batch(10)'

    def examine(self, lab: Lab) -> Iterator[Found]:
        writers: dict[str, Op] = {}
        for name, cache in lab.each(Kind.CACHE):
            if (
                "compression" in cache.args
            ):  # a snapshot is found by the stages above it, and not by its name alone
                continue
            file = os.fsdecode(cache.args["filename"])
            writer = writers.setdefault(os.path.abspath(file), cache) if file else cache
            if lab.elements.written(cache):
                holder, stored = "Its files hold", lab.elements.in_files(cache, COMPARED)
            elif writer is not cache:
                holder = "Another cache with the same name runs first, and writes"
                stored = lab.elements.unsampled(writer.inputs[0], COMPARED)
            else:
                continue
            fresh = lab.elements.unsampled(cache.inputs[0], COMPARED)
            if difference := _difference(lab, cache, *stored, *fresh):
                yield Found(
                    name,
                    cache,
                    f"{holder} {difference}.",
                    exhibits.strips(
                        "The first elements",
                        ("from the cache", exhibits.cells(stored[0], marked=True)),
                        ("from the stages above", exhibits.cells(fresh[0])),
                    ),
                    [fix("Give the cache a name that is not in use.", Set(cache.key, "file", f"{file}_2"))],
                )


def _difference(
    lab: Lab,
    cache: Op,
    stored: list[list[Array]],
    all_stored: bool,
    fresh: list[list[Array]],
    all_fresh: bool,
) -> str:
    if not stored and all_stored and fresh:
        return "nothing that fits the types and shapes which the stages above it give"
    if not stored or not fresh:
        raise Unsettled(Unfinished("the cache's data could not be read in time"))
    expected = len(fresh) if all_fresh else cache.inputs[0].cardinality
    if all_stored and expected >= 0 and len(stored) != expected:
        return f"{words.count(len(stored), 'element')}, but the stages above it give {expected:,}"
    old, new = (
        {tuple(array.shape for array in arrays) for arrays in elements} for elements in (stored, fresh)
    )
    if len(old) == len(new) == 1 and old != new:
        return (
            f"elements of {words.shape(stored[0][0].shape)}, "
            f"but the stages above it give {words.shape(fresh[0][0].shape)}"
        )
    if any(map(lab.calls.is_random, above(cache, Kind.MAP))) or (
        above(cache, Kind.SHUFFLE) and cache.batch_dims
    ):
        raise Unsettled("the stages above the cache are random, so no two runs agree")
    if above(cache, Kind.SHUFFLE) and not all_fresh:
        raise Unsettled("there is a shuffle above the cache, and too much data to compare all of it")
    if not all_stored:
        lab.doubt(f"only the first {words.count(len(stored), 'element')} of its cache were compared")
    known, compared = set(map(digest, fresh)), stored[: len(fresh)]
    pairs = zip(compared, fresh, strict=False)
    differing = sum(digest(arrays) not in known and not alike([arrays], [now]) for arrays, now in pairs)
    return (
        f"other values: {differing:,} of {len(compared):,} elements differ from what the stages above give"
        if differing
        else ""
    )
