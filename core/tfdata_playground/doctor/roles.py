"""The parts that stages play in an order, so that a rule can say which of their places its verdict depends on.

Two orders that agree on every pair that a rule names get one verdict from it. The reasons are these:

- A prefetch changes neither values nor order.
- A cache, a shuffle and a repeat hand on the values that they get, so a map meets the same examples on either side.
- A map gives one element for one, so the order of the examples is the same on either side of it.
- Nothing is assumed of any other stage: its place matters to every rule.
"""

import itertools
from collections.abc import Mapping
from enum import Flag, auto
from typing import NamedTuple


class StageRole(Flag):
    PLAIN = auto()
    """A map with no state."""
    FRESH = auto()
    """A random map that is given new seeds in every epoch."""
    STATEFUL = auto()
    """Any other map. Its draws may follow from how many calls came before."""
    CACHE = auto()
    SHUFFLE = auto()
    REPEAT = auto()
    BATCH = auto()
    PREFETCH = auto()
    OTHER = auto()


RANDOM = StageRole.FRESH | StageRole.STATEFUL
MAP = StageRole.PLAIN | RANDOM
ORDER = StageRole.CACHE | StageRole.SHUFFLE | StageRole.REPEAT | StageRole.BATCH
ANY = MAP | ORDER | StageRole.OTHER
"""All but the prefetch."""


class Pair(NamedTuple):
    """It matters which comes first of a stage with one of these roles and a stage with one of those."""

    these: StageRole
    those: StageRole
    given: StageRole = ANY
    """Only in a chain that has such a stage."""


Pairs = tuple[Pair, ...]

VALUES: Pairs = (Pair(MAP, MAP | StageRole.BATCH), Pair(StageRole.BATCH, StageRole.BATCH))
"""What decides the values and shapes that each map is given."""
SEQUENCE: Pairs = (Pair(ORDER, ORDER),)
"""What decides which examples come when, and in which batch."""
EVERYTHING: Pairs = (Pair(ANY, ANY),)
ALWAYS: Pairs = (Pair(StageRole.OTHER, ANY), Pair(MAP, MAP | StageRole.BATCH, given=StageRole.OTHER))
"""Another stage may go by the values, as a filter does."""


def deciding(roles: Mapping[str, StageRole], pairs: Pairs) -> list[tuple[str, str]]:
    """The pairs of these stages that `pairs` name. Leave the source out: it is above all others."""
    active = [pair for pair in (*pairs, *ALWAYS) if any(each in pair.given for each in roles.values())]
    return [
        (a, b)
        for a, b in itertools.combinations(roles, 2)
        if any(
            roles[x] in pair.these and roles[y] in pair.those for pair in active for x, y in ((a, b), (b, a))
        )
    ]
