"""Places in a pipeline that several rules look for, and changes that several of them propose."""

import math

from tfdata_playground.changes import Change, Insert, Place, Set, insert
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.kinds import Kind, Selector, Trait
from tfdata_playground.engine.graph.ops import Op, above, between, main_path, most_elements

UNKNOWN_BUFFER = 10_000


def after(op: Op) -> Place:
    return Place(op.key)


def before(op: Op) -> Place:
    return Place(op.key, before=True)


def on_path(end: Op, *selectors: Selector) -> list[Op]:
    """Like `above`, but only along the way that `end`'s ids come."""
    return [op for op in main_path(end) if op.is_a(*selectors)]


def shuffles(end: Op) -> list[Op]:
    """A buffer of one moves nothing."""
    return [op for op in on_path(end, Kind.SHUFFLE) if op.args["buffer_size"] != 1]


def is_cached(op: Op, end: Op) -> bool:
    return bool(between(op, end, Kind.CACHE))


def reshuffles(op: Op, end: Op) -> bool:
    """Whether a shuffle can give `end` a new order in each epoch."""
    return op.args["reshuffle_each_iteration"] and not is_cached(op, end)


def own_start(lab: Lab, end: Op) -> Op | None:
    """The last op of the split that gives this output its own examples."""
    shared = {op for other in lab.outputs.values() if other is not end for op in above(other, Trait.SPLITS)}
    return next((op for op in reversed(on_path(end, Trait.SPLITS)) if op not in shared), None)


def buffer_for(lab: Lab, op: Op) -> int:
    """All of an op's elements, or as many as fit in a tenth of the machine's memory."""
    count = most_elements(op)
    count = count if math.isfinite(count) else UNKNOWN_BUFFER
    return max(2, int(min(count, lab.memory_bytes / 10 / (lab.elements.bytes_each(op) + 200))))


def shuffle_after(lab: Lab, op: Op) -> Insert:
    return insert("shuffle", after(op), buffer_size=buffer_for(lab, op))


def shuffled_once(shuffle: Op, seed: bool) -> list[Change]:
    """One order for every epoch. With `seed`, the same one in each copy of the shuffle."""
    if shuffle.name == "list_files":
        size = shuffle.args["buffer_size"]
        once = insert("shuffle", after(shuffle), buffer_size=size, seed=0, reshuffle_each_iteration=False)
        return [Set(shuffle.key, "shuffle", False), once]
    changes: list[Change] = [Set(shuffle.key, "seed", 0)] if seed else []
    return [*changes, Set(shuffle.key, "reshuffle_each_iteration", False)]
