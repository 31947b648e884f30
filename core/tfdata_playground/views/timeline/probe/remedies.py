"""The changes that answer a run's cause. None is one that the chain has, or that would give the Doctor a finding."""

import contextlib
from collections.abc import Callable, Iterator
from functools import partial

from tfdata_playground.changes import Change, Insert, Move, Set
from tfdata_playground.doctor import proposals
from tfdata_playground.doctor.memory import maps_just_above, shuffle_above
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, between, main_path, most_elements
from tfdata_playground.engine.graph.values import example_bytes
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.errors import Unsettled
from tfdata_playground.views.timeline import causes
from tfdata_playground.views.timeline.request import Remedy, Timeline

LOOKING_SECONDS = 8
USUAL_CALLS, MOST_CALLS = 4, 64
MOST_OFFERED = 2


def remedies(session: Session, timeline: Timeline, is_document: bool) -> tuple[Remedy, ...]:
    """A script's Python is called to see if it is random. That of a document only sleeps or decodes."""
    chain, found = session.chain(), causes.verdict(timeline)
    if found.cause == "no-overlap":
        return tuple(
            Remedy("end the chain with prefetch", each.changes)
            for each in proposals.with_prefetch(chain.end, "AUTOTUNE")
        )
    if found.cause not in ("slow-stage", "epoch-start") or found.lane is None:
        return ()
    lab = Lab(
        Runs(session, chain, session.at_most(LOOKING_SECONDS, 0.1), sample_size=8), False, lambda _: chain
    )
    slow = chain.by_key[found.lane.stages[0]].working
    is_random = (lambda op: op.traced.augments) if is_document else lab.calls.is_random
    has_state = proposals.uses_up_seeds if is_document else partial(proposals.keeps_state, lab)
    ways = [_more_calls(chain, timeline, found.lane, slow, has_state), _cache(lab, slow, is_random)]
    if found.buffer:
        ways.insert(0, _shuffle_first(chain.by_key[found.buffer.stages[0]].working, slow))
    safe: list[Remedy] = []
    for way in ways[:MOST_OFFERED]:
        with contextlib.suppress(Unsettled):
            offered = list(way)
            safe += [] if lab.take_doubts() else offered
    return tuple(safe)


def _shuffle_first(shuffle: Op, slow: Op) -> Iterator[Remedy]:
    if slow in maps_just_above(shuffle) and not (shuffle.utility or slow.utility or slow.inside):
        for fix in shuffle_above(shuffle, slow):
            yield Remedy(f"shuffle above {slow.name}", fix.changes)


def _more_calls(
    chain: Chain, timeline: Timeline, lane: Lane, slow: Op, has_state: Callable[[Op], bool]
) -> Iterator[Remedy]:
    """They help a stage that has a core left to compute on, or that waits. Python computes one call at a time."""
    run, calls = timeline.traced, max(1, lane.parallelism)
    computing = (run.cpu_seconds - timeline.alone.step_cpu_seconds * len(run.steps)) / lane.busy
    in_python = slow.function is not None and slow.traced.runs_python
    has_room = computing < (0.5 if in_python else 0.8 * timeline.cores)
    is_tuned = slow.args.get("num_parallel_calls") == -1
    stage = chain.by_key[slow.key].info
    if not stage.parallelizable or slow.utility or is_tuned or not has_room or calls >= MOST_CALLS:
        return
    if slow.is_a(Kind.MAP) and not has_state(slow):
        more = max(USUAL_CALLS, 2 * calls)
        yield Remedy(f"give {slow.name} {more} parallel calls", (Set(slow.key, "num_parallel_calls", more),))


def _cache(lab: Lab, slow: Op, is_random: Callable[[Op], bool]) -> Iterator[Remedy]:
    """A generator may draw at random out of sight, and a take below would keep the cache from filling."""
    end = lab.chain.end
    hides_chance = any(op.traced.runs_generator or op.traced.shuffles for op in above(end, Ids.RECORDS))
    if hides_chance or above(end, Kind.OPAQUE) or between(slow, end, Kind.CACHE):
        return
    for proposal in proposals.with_cache(lab.chain, is_random):
        last = lab.chain.by_key[_place(proposal.changes[-1])].op
        if slow not in main_path(last) or between(last, end, Kind.TAKE, Kind.TAKE_WHILE) or last.inside:
            continue
        moved = [change.stage for change in proposal.changes[:-1] if isinstance(change, Move)]
        if any(op.utility for key in moved for op in lab.chain.by_key[key].ops):
            continue
        each = example_bytes(last.dataset.element_spec, 0) or lab.elements.bytes_each(last)
        if most_elements(last) * each < proposals.MEMORY_SHARE * lab.memory_bytes:
            yield Remedy(
                f"cache below {last.name}{' and shuffle below that' if moved else ''}", proposal.changes
            )


def _place(change: Change) -> str:
    assert isinstance(change, Move | Insert)
    return (change.to if isinstance(change, Move) else change.at).stage
