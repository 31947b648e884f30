"""A survey of orders in words, and as the `orders` command prints it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from tfdata_playground import words
from tfdata_playground.views.claims import Claim
from tfdata_playground.views.orders.constraints import Constraint, badness, best, unexplained
from tfdata_playground.views.orders.moves import keys_of, moves_between
from tfdata_playground.views.orders.request import Examined, Judged, OrderSurvey, Repair


@dataclass(frozen=True)
class Tally(Claim):
    total: int
    judged: int
    right: int
    wasteful: int
    differing: int
    unsure: int
    """Both among the right and the wasteful."""

    def sentence(self) -> str:
        right, wasteful = self.right, self.wasteful
        if self.judged < self.total:
            return (
                f"So far, {self.judged:,} of {self.total:,} orders are judged: {right:,} {_are(right)} right."
            )
        sentence = f"None of the {self.total:,} orders is right"
        if right:
            sentence = f"{right:,} of {self.total:,} orders {_are(right)} right"
        if wasteful:
            waste = "wastes" if wasteful == 1 else "waste"
            sentence += f", and {wasteful:,}{' more' if right else ''} only {waste} work"
        caveats = []
        if self.differing:
            give = "gives" if self.differing == 1 else "give"
            caveats.append(f"{self.differing:,} of those {give} other data than the order given")
        if self.unsure:
            caveats.append(
                f"{self.unsure:,} of those {'was' if self.unsure == 1 else 'were'} not fully checked"
            )
        return f"{sentence}, but {words.listing(caveats)}." if caveats else f"{sentence}."


def tally(survey: OrderSurvey) -> Tally:
    counts = Counter(each.outcome for each in survey.judged)
    good = [each for each in survey.judged if each.outcome in ("right", "wasteful")]
    return Tally(
        survey.total,
        len(survey.judged),
        counts["right"],
        counts["wasteful"],
        differing=sum(each.differs for each in good),
        unsure=sum(bool(each.not_checked) for each in good),
    )


def _are(count: int) -> str:
    return "is" if count == 1 else "are"


def order(survey: OrderSurvey, judged: Judged) -> str:
    return " → ".join(survey.labels[key] for key in survey.chosen_in(judged))


def fault(survey: OrderSurvey, judged: Judged, without: Sequence[str] = ()) -> str:
    """To follow "otherwise". The rules `without` are left out, unless it has no others."""
    if judged.outcome == "fails":
        return f"{survey.labels.get(judged.failing, 'the chain')} fails"
    rules = [rule for rule in judged.rules if rule not in without] or judged.rules
    if judged.differs and judged.outcome != "wrong" and set(judged.rules) <= set(without):
        return "it gives another amount of data" if judged.other_amount else "it gives other values"
    return words.listing([survey.summaries[rule] for rule in rules])


def groups(survey: OrderSurvey) -> list[tuple[str, list[Judged]]]:
    """The orders that have one outcome for one reason, with that reason. The best come first."""
    found: dict[tuple[str, str], list[Judged]] = {}
    for each in sorted(
        survey.judged, key=lambda each: (badness(each), each.rules, each.failing, survey.oddness(each))
    ):
        found.setdefault((each.outcome, fault(survey, each)), []).append(each)
    return [(reason, members) for (_, reason), members in found.items()]


def reason(survey: OrderSurvey, constraint: Constraint) -> str:
    return f"otherwise {fault(survey, constraint.broken, constraint.kept.rules)}"


def remainder(survey: OrderSurvey, found: list[Constraint]) -> str:
    """What the constraints do not explain."""
    good, sentences = best(survey)[0], []
    if good.outcome == "fails":
        return f"Every order fails: {good.failure}"
    if good.rules:
        sentences.append(
            f"Even in the best order, {fault(survey, good)}. Moving these stages does not cure that."
        )
    if others := unexplained(survey, found):
        sentences.append(
            f"Of the orders that keep all of these, {others:,} {_are(others)} still worse than the best."
        )
    elif not found:
        sentences.append("The order of these stages makes no difference to any rule.")
    return " ".join(sentences)


def method(survey: OrderSurvey) -> list[str]:
    ran = sum(each.ran for each in survey.judged)
    sentences = [
        f"Measured on the CPU in {words.duration(survey.seconds)}: {words.count(ran, 'order')} run, and "
        f"{len(survey.judged) - ran:,} inferred from runs that must give the same.",
        f"Right means that it runs, and that the Doctor's {len(survey.summaries)} rules about order find no fault.",
        "Values are compared with those of the order given, unless a map is random.",
        *survey.sampling,
    ]
    reasons = dict.fromkeys(
        (item.rule, item.reason)
        for each in survey.judged
        if each.outcome != "wrong"
        for item in each.not_checked
    )
    return [*sentences, *(f"Not checked in some orders ({rule}): {why}." for rule, why in reasons)]


def costs(examined: Examined) -> dict[str, str]:
    seconds, size = examined.second_epoch, examined.buffer_bytes
    time = "no end in time" if seconds is None else words.duration(seconds)
    if size is None:
        memory = "not counted"
    elif size == math.inf:
        memory = "no bound"
    else:
        memory = words.size(size)
    return {"for epoch 2 with no step, measured": time, "in its buffers, predicted": memory}


def moves(repair: Repair) -> str:
    """As in "Move cache below resize"."""
    labels = {link.key: link.label for link in repair.chain}
    made = moves_between(keys_of(repair.chain), repair.stages, repair.chain)
    steps = [f"{labels[move.stage]} to just below {labels[move.to.stage]}" for move in made]
    sentence = f"Move {words.listing(steps)}."
    if not repair.left:
        return sentence
    why = (
        "the search ran out of time"
        if repair.timed_out
        else "no move that was tried clears more, and adds none"
    )
    return f"{sentence} That leaves {words.count(len(repair.left), 'finding')}: {why}."
