"""Orders as tuples of keys, and the moves that lead from one to another."""

import itertools
from collections.abc import Collection, Iterator, Sequence

from tfdata_playground.changes import Move, Place
from tfdata_playground.views.orders.request import Keys, Link


def keys_of(chain: Sequence[Link]) -> Keys:
    return tuple(link.key for link in chain)


def permuted(stages: Keys, chosen: Collection[str]) -> Iterator[Keys]:
    """The `chosen` stages take each other's places in every way. The order given comes first."""
    for order in itertools.permutations(key for key in stages if key in chosen):
        following = iter(order)
        yield tuple(next(following) if key in chosen else key for key in stages)


def moved(stages: Keys, key: str, place: int) -> Keys:
    others = [other for other in stages if other != key]
    return (*others[:place], key, *others[place:])


def moves_between(now: Keys, wanted: Keys, chain: Sequence[Link]) -> tuple[Move, ...]:
    """The fewest. The stages that stay are the longest run that both orders have, with all that cannot move."""
    weights = {link.key: 1 if link.movable else len(chain) for link in chain}
    place = {key: number for number, key in enumerate(now)}
    runs: dict[Keys, int] = {}  # with their weights
    for key in wanted:
        best = max((run for run in runs if place[run[-1]] < place[key]), key=runs.__getitem__, default=())
        runs[(*best, key)] = runs.get(best, 0) + weights[key]
    staying = max(runs, key=runs.__getitem__)
    return tuple(Move(key, Place(above)) for above, key in itertools.pairwise(wanted) if key not in staying)


def swapped_pairs(first: Keys, second: Keys) -> list[tuple[str, str]]:
    place = {key: number for number, key in enumerate(second)}
    return [(a, b) for a, b in itertools.combinations(first, 2) if place[a] > place[b]]
