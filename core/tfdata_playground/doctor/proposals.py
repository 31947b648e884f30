"""Changes that may make a pipeline faster, for the Doctor, Tune and the ladder. Each times them in its own way."""

import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from tfdata_playground import words
from tfdata_playground.changes import Change, Move, Place, Remove, Scalar, Set, insert
from tfdata_playground.doctor.findings import Fix
from tfdata_playground.doctor.rule import Lab
from tfdata_playground.engine.graph.arrays import alike
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    between,
    carries_data,
    endless,
    last_working,
    main_path,
)
from tfdata_playground.engine.plain.specs import Switch
from tfdata_playground.engine.source.source_text import spot_of
from tfdata_playground.errors import PlaygroundError

if TYPE_CHECKING:  # the app lists the rules that use these, and must not import TensorFlow to do it
    from tfdata_playground.engine.graph.chain import Chain

COMPARED = 16
MEMORY_SHARE = 0.25
"""Of the machine's, for a cache that is proposed."""


def named(ops: list[Op]) -> str:
    def with_place(op: Op) -> str:
        if op.site is None or op.site.file.startswith("<"):
            return op.name
        return f"{op.name} ({spot_of(op.site.file, op.site.line).in_file})"

    return words.listing(list(map(with_place, ops)))


def workers(chain: "Chain") -> list[Op]:
    """The ops that can make parallel calls, one for each stage."""
    return [stage.working for stage in chain.stages if stage.info.parallelizable and carries_data(stage.op)]


def with_calls(ops: list[Op], calls: Scalar) -> Iterator[Fix]:
    now = {-1: "AUTOTUNE"}
    differing = [
        op for op in ops if now.get(given := op.args.get("num_parallel_calls", 0), given or None) != calls
    ]
    how = f"with {calls} parallel calls" if calls else "one call at a time"
    if differing:
        yield Fix(
            f"Run {named(differing)} {how}.",
            tuple(Set(op.key, "num_parallel_calls", calls) for op in differing),
        )


def in_parallel(lab: Lab, ops: list[Op], calls: Scalar) -> Iterator[Fix]:
    """For those of `ops` whose calls may overlap without changing the data."""
    return with_calls([op for op in ops if not keeps_state(lab, op)], calls)


def needs_calls_in_turn(lab: Lab, op: Op) -> bool:
    """Seeds that are used up in turn, as an image's and its mask's may be, would get out of step."""
    if not op.is_a(Kind.MAP):
        return False
    own_draws = op.traced.draws and not op.traced.draws_stateless
    return op.traced.changes_variables or (own_draws and len(lab.pixels.places(op)) > 1)


def with_prefetch(end: Op, depth: Scalar) -> Iterator[Fix]:
    last = last_working(end)
    if not last.is_a(Kind.PREFETCH):
        yield Fix(
            f"Add prefetch({depth}) at the end.", (insert("prefetch", Place(last.key), buffer_size=depth),)
        )
    elif last.args["buffer_size"] != (-1 if depth == "AUTOTUNE" else depth):
        yield Fix(f"Set the last prefetch to {depth}.", (Set(last.key, "buffer_size", depth),))


def with_cache(chain: "Chain", is_random: Callable[[Op], bool]) -> Iterator[Fix]:
    """After the last costly stage whose results are the same in every epoch. Shuffles above it move below it."""
    path = main_path(chain.end)

    def fixed(op: Op) -> bool:
        return not (endless(op) or op.is_a(Kind.REPEAT) or (op.is_a(Kind.MAP) and is_random(op)))

    steady = list(itertools.takewhile(fixed, path))
    drawing = [op for op in steady if op.is_a(Kind.SHUFFLE) and op.args["reshuffle_each_iteration"]]
    if drawing:  # it can be moved only past stages that treat elements one by one
        passed = itertools.takewhile(
            lambda op: op.is_a(Kind.MAP, Kind.SHUFFLE, Trait.NO_EFFECT, Kind.CACHE),
            steady[steady.index(drawing[0]) :],
        )
        steady = [*steady[: steady.index(drawing[0])], *passed]
    costly = [
        op
        for op in steady
        if op.is_a(Kind.MAP, Kind.FILTER, Ids.RECORDS) and op is chain.by_key[op.key].working
    ]
    if not costly or between(costly[-1], chain.end, Kind.CACHE):
        return
    last, caches = costly[-1], above(costly[-1], Kind.CACHE)
    moved = [op for op in drawing if op in main_path(last)]
    changes: list[Change] = [Move(op.key, Place(last.key)) for op in reversed(moved)]
    changes.append(Move(caches[-1].key, Place(last.key)) if caches else insert("cache", Place(last.key)))
    shuffled = ", and shuffle below the cache" if moved else ""
    yield Fix(f"Cache after {named([last])}{shuffled}.", tuple(changes))


def vectorized(lab: Lab, end: Op) -> Iterator[Fix]:
    """The maps just above the batch, moved below it: all of them, then fewer."""
    path = main_path(end)
    batch = next((op for op in path if op.is_a(Kind.BATCH)), None)
    if batch is None:
        return
    maps = []
    for op in reversed(path[: path.index(batch)]):
        if not op.is_a(Kind.MAP, Kind.SHUFFLE, Kind.REPEAT) or (
            op.is_a(Kind.MAP) and lab.calls.is_random(op)
        ):
            break
        if op.is_a(Kind.MAP) and not lab.chain.by_key[op.key].has(Kind.ZIP):
            maps.append(op)
    for count in range(len(maps), 0, -1):
        moves = tuple(Move(op.key, Place(batch.key)) for op in maps[:count])
        yield Fix(f"Batch first, then run {named(maps[:count][::-1])} on whole batches.", moves)


def takes_batches(lab: Lab, output: str, proposal: Fix) -> bool:
    """Whether the maps that `vectorized` moves give a batch the values that they give its examples one by one."""
    batch = next(op for op in main_path(lab.outputs[output]) if op.is_a(Kind.BATCH))
    last_map = next(change.stage for change in proposal.changes if isinstance(change, Move))
    expected = lab.elements.examples(batch, COMPARED)
    try:
        changed = lab.changed(proposal.changes)
        return alike(expected, changed.elements.examples(changed.chain.by_key[last_map].op, COMPARED))
    except PlaygroundError:
        return False


def stripped(chain: "Chain") -> tuple[Change, ...]:
    """The pipeline as a beginner would write it: no parallel calls, prefetch or cache."""
    removed = [
        Remove(s.key)
        for s in chain.stages
        if s.has(Kind.PREFETCH, Kind.CACHE) and not s.has(Ids.BATCH, Kind.MAP)
    ]
    return (
        *(change for proposal in with_calls(workers(chain), None) for change in proposal.changes),
        *removed,
    )


def switches(chain: "Chain") -> tuple[Switch, ...]:
    """For the Timeline. They are judged by the graph alone, so that they are known before anything runs."""
    last = last_working(chain.end)
    prefetched = last.is_a(Kind.PREFETCH)
    if last.utility:
        prefetch: tuple[Change, ...] = ()
    elif prefetched:
        ending = itertools.takewhile(
            lambda op: op.is_a(Kind.PREFETCH, Kind.OPTIONS, Kind.SAME) and not op.utility,
            reversed(main_path(last)),
        )
        prefetch = tuple(Remove(op.key) for op in ending if op.is_a(Kind.PREFETCH))
    else:
        prefetch = _changes(with_prefetch(chain.end, 1))
    parallel = [op for op in workers(chain) if op.is_parallel]
    free = [op for op in workers(chain) if not (op.function and uses_up_seeds(op))]
    caches = [stage for stage in chain.stages if stage.has(Kind.CACHE)]
    return (
        Switch("prefetch", prefetched, prefetch),
        Switch(
            "parallel calls",
            bool(parallel),
            _changes(with_calls(parallel, None) if parallel else with_calls(free, 4)),
        ),
        Switch(
            "cache",
            bool(caches),
            tuple(Remove(stage.key) for stage in caches)
            or _changes(with_cache(chain, lambda op: op.traced.draws)),
        ),
    )


def keeps_state(lab: Lab, op: Op) -> bool:
    """Whether a call's result can depend on the calls before it, so that parallel calls could change the data."""
    if op.function is None:
        return False
    return uses_up_seeds(op) or (op.is_a(Kind.MAP) and op.traced.runs_python and lab.calls.is_random(op))


def uses_up_seeds(op: Op) -> bool:
    return op.traced.changes_variables or (op.traced.draws and not op.traced.draws_stateless)


def _changes(proposals: Iterator[Fix]) -> tuple[Change, ...]:
    return tuple(change for proposal in proposals for change in proposal.changes)
