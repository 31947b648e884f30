"""A cache that does not fit the machine."""

import math
from collections.abc import Iterator

from tfdata_playground.changes import Remove
from tfdata_playground.doctor.memory import against_memory, held
from tfdata_playground.doctor.roles import ANY, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import TOO_LARGE, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.plain.specs import ELEMENT_BYTES


class CacheMemory(Rule):
    """A cache without a file name keeps every element in memory. The size of its elements is measured on a
    few. The full cache is a fault if it would take over half of this machine's memory.
    """

    id = "cache-memory"
    severity = "warning"
    symptom = "crashes"
    summary = "the cache does not fit in memory"
    ordering = (*VALUES, Pair(StageRole.CACHE, ANY))
    wastes = True
    needs_count = True
    concerns = (Kind.CACHE,)
    consequence = "Memory grows all through the first epoch, until the process is killed."
    advice = "Cache smaller elements, such as encoded or uint8 images, or give the cache a file name."
    setup = TOO_LARGE
    faulty = "ds = indices.map(load).cache().batch(8)"
    corrected = "ds = indices.map(load).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, cache in lab.each(Kind.CACHE):
            if cache.args["filename"] or endless(cache.inputs[0]):
                continue
            each = lab.elements.bytes_each(cache.inputs[0]) + ELEMENT_BYTES
            count = held(lab, cache.inputs[0], math.inf, lab.memory_bytes / 2 / each)
            if count * each > lab.memory_bytes / 2:
                yield Found(
                    name,
                    cache,
                    *against_memory(lab, "cache", count, each),
                    [fix("Remove the cache.", Remove(cache.key))],
                )
