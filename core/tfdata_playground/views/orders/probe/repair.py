"""The fewest moves that clear a chain's ordering findings."""

from collections.abc import Callable, Iterator

from tfdata_playground.doctor.roles import MAP, StageRole
from tfdata_playground.views.orders.moves import moved, swapped_pairs
from tfdata_playground.views.orders.probe.judge import Judge
from tfdata_playground.views.orders.request import Judged, Keys, Repair, oddness

MOST_MOVES = 3
ABOUT_AMOUNTS = {"empty-dataset", "dropped-examples", "split-leak"}
"""Only to clear one of these may a repair change how much comes out."""
MOST_ORDERS = 300_000
"""Listing this many takes about a second. A chain of over a dozen stages is thus tried with fewer moves."""


def repair(judge: Judge, is_late: Callable[[], bool]) -> Repair:
    """A finding that no order clears is left. No repair adds a finding, or changes the elements' spec."""
    lineup = judge.lineup
    given = best = judge.judge(lineup.keys, thorough=True)
    timed_out = False
    for stages in _nearest_first(judge):
        if (best.outcome != "fails" and not best.rules) or (timed_out := is_late()):
            break
        known = judge.known_faults(stages)
        if known is None or not _improves(known, best, given):
            continue
        if _is_better(judge.judge(stages), best, given):
            candidate = judge.judge(stages, thorough=True)
            best = candidate if _is_better(candidate, best, given) else best
    cleared = tuple(rule for rule in given.rules if rule not in best.rules)
    return Repair(lineup.chain, best.stages, cleared, best.rules, timed_out)


def _improves(faults: set[str], best: Judged, given: Judged) -> bool:
    if best.outcome == "fails":
        return True
    return len(faults) < len(best.rules) and (given.outcome == "fails" or faults <= set(given.rules))


def _is_better(candidate: Judged, best: Judged, given: Judged) -> bool:
    """A finding whose rule could not look is not cleared."""
    if candidate.outcome == "fails" or given.spec not in ("", candidate.spec):
        return False
    if candidate.other_amount and given.outcome != "fails" and not {*given.rules} & ABOUT_AMOUNTS:
        return False
    unsettled = {item.rule for item in candidate.not_checked} & set(given.rules)
    return _improves(set(candidate.rules) | unsettled, best, given)


def _nearest_first(judge: Judge) -> Iterator[Keys]:
    """By the number of moves; then those that leave the values as they are; then the most usual."""
    lineup = judge.lineup
    start = lineup.keys

    def distance(stages: Keys) -> tuple[int, int, int, Keys]:
        swapped = swapped_pairs(start, stages)
        working = MAP | StageRole.BATCH | StageRole.OTHER
        changing = sum(lineup.roles[a] in working and lineup.roles[b] in working for a, b in swapped)
        return changing, oddness(stages, lineup.chain), len(swapped), stages

    seen, frontier = {start}, [start]
    for _ in range(MOST_MOVES):
        if len(frontier) * len(lineup.movable) * len(start) > MOST_ORDERS:
            return
        reached = {
            moved(stages, key, place)
            for stages in frontier
            for key in lineup.movable
            for place in range(1, len(start))
        }
        frontier = sorted(reached - seen, key=distance)
        seen |= reached
        yield from frontier
