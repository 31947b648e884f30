"""Places in a pipeline that several rules look for, and changes that several of them propose."""

import math

from tfdata_playground.changes import Change, Insert, Place, Scalar, Set, insert
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.kinds import Kind, Selector, Trait
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    between,
    carries_data,
    last_working,
    main_path,
    most_elements,
    upstream,
)
from tfdata_playground.engine.source.source_text import loop_around
from tfdata_playground.errors import Unsettled

UNKNOWN_BUFFER = 10_000


def after(op: Op) -> Place:
    return Place(op.key)


def before(op: Op) -> Place:
    return Place(op.key, before=True)


def at_the_end(end: Op) -> Place:
    """For a new stage. A prefetch stays last."""
    last = last_working(end)
    return before(last) if last.is_a(Kind.PREFETCH) and not last.utility else after(end)


def on_path(end: Op, *selectors: Selector) -> list[Op]:
    """Like `above`, but only along the way that `end`'s ids come."""
    return [op for op in main_path(end) if op.is_a(*selectors)]


def decodes_pictures(end: Op) -> bool:
    return any(op.traced.decoded for op in above(end, Kind.MAP))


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
    if op.origin and any(map(loop_around, op.origin.sites)):  # a later round may take more of the source
        count = max(count, main_path(op)[0].cardinality)
    try:
        room = lab.memory_bytes / 10 / (lab.elements.bytes_each(op) + 200)
    except Unsettled:  # none came in time, and that must not cost the finding
        room = UNKNOWN_BUFFER
    return max(2, int(min(count, room)))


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


def batched_later(lab: Lab, batch: Op, last: Op) -> list[Change]:
    """For a batch inside a Keras utility: single examples down to `last`, and the batch after that.

    Empty if another output reads the same batches.
    """
    assert batch.utility is not None
    if sum(batch in upstream(end) for end in lab.outputs.values()) > 1:
        return []
    single: Change = Set(batch.key, "batch_size", None)
    if batch.utility.arguments.get("subset") == "both":  # the call's other Dataset keeps its batches
        single = insert("unbatch", before(next(op for op in main_path(last) if not op.utility)))
    return [single, insert("batch", after(last), batch_size=batch.args["batch_size"])]


def utility_behind(end: Op) -> Op | None:
    """The last op of the Keras directory utility that an output starts from."""
    return next(
        (op for op in reversed(main_path(end)) if op.utility and "subset" in op.utility.arguments), None
    )


def with_arguments(op: Op, **arguments: Scalar) -> list[Change]:
    """For a Keras utility: those that it does not have already."""
    assert op.utility is not None
    return [
        Set(op.key, name, value) for name, value in arguments.items() if op.utility.arguments[name] != value
    ]


def zips_at_random(end: Op) -> bool:
    """Whether a shuffle above a `zip` decides which elements come together."""
    zips = (op for op in above(end, Kind.ZIP) if sum(map(carries_data, op.inputs)) > 1)
    return any(above(op, Kind.SHUFFLE) for op in zips)
