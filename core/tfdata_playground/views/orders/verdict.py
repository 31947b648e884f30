"""A survey of orders in words, and as the `orders` command prints it."""

from collections import Counter
from collections.abc import Sequence

from tfdata_playground import words
from tfdata_playground.views.orders.constraints import Constraint, badness, best, unexplained
from tfdata_playground.views.orders.moves import keys_of, moves_between
from tfdata_playground.views.orders.request import Examined, Judged, OrderSurvey, Repair


def headline(survey: OrderSurvey) -> str:
    counts = Counter(each.outcome for each in survey.judged)
    right, wasteful, total = counts["right"], counts["wasteful"], survey.total
    if not survey.complete:
        return (
            f"So far, {len(survey.judged):,} of {total:,} orders are judged: {right:,} {_are(right)} right."
        )
    sentence = (
        f"{right:,} of {total:,} orders {_are(right)} right"
        if right
        else f"None of the {total:,} orders is right"
    )
    if wasteful:
        sentence += (
            f", and {wasteful:,}{' more' if right else ''} only {'wastes' if wasteful == 1 else 'waste'} work"
        )
    good = [each for each in survey.judged if each.outcome in ("right", "wasteful")]
    caveats = []
    if differing := sum(each.differs for each in good):
        caveats.append(
            f"{differing:,} of those {'gives' if differing == 1 else 'give'} other data than the order given"
        )
    if unsure := sum(bool(each.not_checked) for each in good):
        caveats.append(f"{unsure:,} of those {'was' if unsure == 1 else 'were'} not fully checked")
    return f"{sentence}, but {words.listing(caveats)}." if caveats else f"{sentence}."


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
    for each in sorted(survey.judged, key=lambda each: (badness(each), each.rules, each.failing)):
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


def method(survey: OrderSurvey) -> str:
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
    return " ".join([*sentences, *(f"Not checked in some orders ({rule}): {why}." for rule, why in reasons)])


def costs(examined: Examined) -> dict[str, str]:
    seconds, size = examined.second_epoch, examined.buffer_bytes
    return {
        "for epoch 2 with no step, measured": "no end in time"
        if seconds is None
        else words.duration(seconds),
        "in its buffers at most, predicted": "no bound" if size is None else words.size(size),
    }


def moves(repair: Repair) -> str:
    """As in "Move cache below resize"."""
    labels = {link.key: link.label for link in repair.chain}
    made = moves_between(keys_of(repair.chain), repair.stages, repair.chain)
    steps = [f"{labels[move.stage]} to just below {labels[move.to.stage]}" for move in made]
    return f"Move {words.listing(steps)}."
