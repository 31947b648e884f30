"""What the rules about buffers share."""

import itertools
import math

from tfdata_playground import words
from tfdata_playground.changes import Move
from tfdata_playground.doctor import exhibits
from tfdata_playground.doctor.findings import Bars, Fix
from tfdata_playground.doctor.places import before
from tfdata_playground.doctor.rule import Lab, fix
from tfdata_playground.engine.graph.kinds import Kind, Trait
from tfdata_playground.engine.graph.ops import Op, between, carries_data, endless, main_path, most_elements
from tfdata_playground.errors import Unfinished, Unsettled


def held(lab: Lab, op: Op, room: float, decisive: float) -> int:
    """How many of an op's elements a buffer with this much room comes to hold.

    Where they cannot all be counted in time, those that were will do if they are at least `decisive`.
    """
    if op.cardinality >= 0 or (endless(op) and math.isfinite(room)):
        return int(min(room, most_elements(op)))
    if most_elements(op) < decisive:
        return int(min(room, most_elements(op)))
    if (passed := lab.survey.known_count(op)) is not None:
        return int(min(room, passed))
    count, all_counted = lab.orders.count(op)
    if not all_counted and count < min(room, decisive):
        raise Unsettled(
            Unfinished(f"there was no time to count the elements that reach the buffer: at least {count:,}")
        )
    return int(min(room, count))


def against_memory(lab: Lab, what: str, count: int, each: int) -> tuple[str, Bars]:
    evidence = (
        f"The full {what} is predicted to take {words.size(count * each)}: {words.count(count, 'element')} of "
        f"{words.size(each)}. This machine has {words.size(lab.memory_bytes)}."
    )
    return evidence, exhibits.sizes(
        "Memory", (f"the {what}, predicted", count * each), ("this machine", lab.memory_bytes)
    )


def maps_just_above(shuffle: Op) -> list[Op]:
    """The maps whose inputs a shuffle could mix just as well as their outputs, the highest first."""
    passable = (Kind.MAP, Trait.NO_EFFECT, Kind.IGNORE_ERRORS, Kind.FILTER, Kind.ZIP)
    path = itertools.takewhile(lambda op: op.is_a(*passable), reversed(main_path(shuffle)[:-1]))
    return [op for op in path if op.is_a(Kind.MAP)][::-1]


def shuffle_above(shuffle: Op, op: Op) -> list[Fix]:
    """Nothing if a zip lies between them: shuffling one of its sides would part the pairs."""
    paired = any(all(map(carries_data, zipped.inputs)) for zipped in between(op, shuffle, Kind.ZIP))
    return [] if paired else [fix(f"Shuffle above {op.name}.", Move(shuffle.key, before(op)))]
