"""The few "this before that" which explain a survey's outcomes."""

import itertools
from dataclasses import dataclass

from tfdata_playground.views.orders.moves import swapped_pairs
from tfdata_playground.views.orders.request import OUTCOMES, Judged, OrderSurvey


@dataclass(frozen=True)
class Constraint:
    first: str
    then: str
    kept: Judged
    broken: Judged
    """One of the best orders, and the nearest to it that has the two stages the other way round."""


def badness(judged: Judged) -> tuple[int, int, bool]:
    return OUTCOMES.index(judged.outcome), len(judged.rules), judged.differs


def best(survey: OrderSurvey) -> list[Judged]:
    """The most usual comes first."""
    least = min(map(badness, survey.judged))
    return sorted((each for each in survey.judged if badness(each) == least), key=survey.oddness)


def constraints(survey: OrderSurvey) -> list[Constraint]:
    """Those that all the best orders keep, less any that follow from two others."""
    good = best(survey)
    held = [
        pair
        for pair in itertools.combinations(survey.chosen_in(good[0]), 2)
        if all(_keeps(each, pair) for each in good)
    ]
    found = []
    for first, then in held:
        if any((first, middle) in held and (middle, then) in held for middle in survey.chosen):
            continue
        breaking = [each for each in survey.judged if not _keeps(each, (first, then))]
        kept, broken = min(
            itertools.product(good, breaking),
            key=lambda pair: len(swapped_pairs(pair[0].stages, pair[1].stages)),
        )
        found.append(Constraint(first, then, kept, broken))
    return found


def unexplained(survey: OrderSurvey, found: list[Constraint]) -> int:
    """How many orders keep every constraint and are still not among the best."""
    keeping = sum(all(_keeps(each, (c.first, c.then)) for c in found) for each in survey.judged)
    return keeping - len(best(survey))


def _keeps(judged: Judged, pair: tuple[str, str]) -> bool:
    return judged.stages.index(pair[0]) < judged.stages.index(pair[1])
