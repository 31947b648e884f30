"""A shuffle buffer that does not fit the machine."""

from collections.abc import Iterator

from tfdata_playground.changes import Set
from tfdata_playground.doctor.memory import against_memory, held, maps_just_above, shuffle_above
from tfdata_playground.doctor.places import buffer_for
from tfdata_playground.doctor.roles import ANY, VALUES, Pair, StageRole
from tfdata_playground.doctor.rule import TOO_LARGE, Found, Lab, Rule, fix
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import different_among, room
from tfdata_playground.engine.plain.specs import ELEMENT_BYTES


class ShuffleMemory(Rule):
    """A shuffle holds its whole buffer in memory, and fills it before it gives the first element. The size of
    its elements is measured on a few. The full buffer is a fault if it would take over half of this machine's
    memory.
    """

    id = "shuffle-memory"
    severity = "warning"
    symptom = "crashes"
    summary = "the shuffle does not fit in memory"
    ordering = (*VALUES, Pair(StageRole.SHUFFLE, ANY))
    wastes = True
    concerns = (Kind.SHUFFLE,)
    consequence = "The first batch takes very long, or the process is killed before it comes."
    advice = "Shuffle while the elements are still paths or records, or use a smaller buffer."
    setup = TOO_LARGE
    faulty = "ds = indices.map(load).shuffle(2_000_000).batch(8)"
    corrected = "ds = indices.shuffle(2_000_000).map(load).batch(8)"

    def examine(self, lab: Lab) -> Iterator[Found]:
        for name, shuffle in lab.each(Kind.SHUFFLE):
            size = room(shuffle)
            each = lab.elements.bytes_each(shuffle.inputs[0]) + ELEMENT_BYTES
            if size * each < lab.memory_bytes / 2:
                continue
            count = held(lab, shuffle.inputs[0], size, lab.memory_bytes / 2 / each)
            count = int(different_among(count, shuffle.inputs[0]))
            if count * each > lab.memory_bytes / 2:
                smaller = Set(shuffle.key, "buffer_size", buffer_for(lab, shuffle.inputs[0]))
                fixes = [move for op in maps_just_above(shuffle)[:1] for move in shuffle_above(shuffle, op)]
                yield Found(
                    name,
                    shuffle,
                    *against_memory(lab, "buffer", count, each),
                    [*fixes, fix(f"Use a buffer of {smaller.value:,}.", smaller)],
                )
