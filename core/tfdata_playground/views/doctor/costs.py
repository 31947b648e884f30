"""What trainings say about a chain, given how much their seeds disagree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground.views.doctor.request import Training

Curves = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Spread:
    """The last accuracies of the seeds."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, curves: Curves) -> "Spread":
        last = [curve[-1] for curve in curves]
        return cls(sum(last) / len(last), min(last), max(last))

    def apart_from(self, other: "Spread") -> bool:
        """Every seed of one is above every seed of the other."""
        return self.low > other.high or other.low > self.high

    def __str__(self) -> str:
        return f"{self.mean:.1%} ({self.low:.1%} to {self.high:.1%})"


def finished(training: Training) -> bool:
    return len(training.true) == training.seeds and len(training.true[-1]) == len(training.epochs)


def overstatement(training: Training) -> float:
    """By how much the chain's own validation flatters the model, or 0 if chance could explain it.

    Both figures are samples of a few hundred images, so chance is more than the spread of the seeds.
    """
    if not training.reported:
        return 0
    reported, true = Spread.of(training.reported), Spread.of(training.true)
    error = math.sqrt(true.mean * (1 - true.mean) * sum(1 / max(1, count) for count in training.scored_on))
    gap = reported.mean - true.mean
    return gap if reported.low > true.high and gap > 2.5 * error else 0


def verdict(trainings: Sequence[Training]) -> tuple[str, bool]:
    """For one chain, or for A and B. Also whether it is a cause for concern."""
    true = [Spread.of(training.true) for training in trainings]
    differ = len(true) > 1 and true[0].apart_from(true[1])
    if len(true) == 1:
        sentence = f"The model's true accuracy is {true[0]}."
    elif differ:
        (better, best), (worse, worst) = sorted(zip("AB", true, strict=True), key=lambda pair: -pair[1].mean)
        sentence = (
            f"{worse} costs {100 * (best.mean - worst.mean):.1f} points: its true accuracy is {worst.mean:.1%}, "
            f"and {better}'s {best.mean:.1%}. That is beyond the spread of the seeds."
        )
    else:
        sentence = (
            f"No measurable difference in true accuracy: A has {true[0].mean:.1%} and B {true[1].mean:.1%}, "
            "and their seeds overlap."
        )
    names = ("A's", "B's") if len(trainings) > 1 else ("The",)
    flattered = [
        f"{name} validation reports {Spread.of(each.reported).mean:.1%}, which is {100 * gap:.1f} points too high. "
        for name, each in zip(names, trainings, strict=True)
        if (gap := overstatement(each))
    ]
    return "".join(flattered) + sentence, differ or bool(flattered)
