"""A survey as blocks: every order as a small stack of stages, and the constraints that explain them."""

import itertools

from markupsafe import Markup
from rich.console import Group
from rich.text import Text

from tfdata_playground import words
from tfdata_playground.views.blocks.markup import NO_HTML, fill, join
from tfdata_playground.views.blocks.palette import CLASSES, ink_on
from tfdata_playground.views.blocks.terminal import Report, text_table
from tfdata_playground.views.orders import verdict
from tfdata_playground.views.orders.constraints import constraints
from tfdata_playground.views.orders.request import Judged, Keys, OrderSurvey
from tfdata_playground.views.orders.verdict import fault, groups, headline, method, order, reason, remainder


def report(survey: OrderSurvey) -> Report:
    handles = {link.key: link.handle for link in survey.chain}
    found = constraints(survey)

    def named(judged: Judged) -> list[str]:
        return [handles[key] for key in survey.chosen_in(judged)]

    data = {
        "stages": [
            {"id": link.handle, "name": link.name} for link in survey.chain if link.key in survey.chosen
        ],
        "orders": [
            {
                "stages": named(each),
                "outcome": each.outcome,
                "rules": list(each.rules),
                "failure": each.failure or None,
                "not_checked": [{"rule": item.rule, "reason": item.reason} for item in each.not_checked],
                "other_data": each.differs,
                "ran": each.ran,
            }
            for each in survey.judged
        ],
        "constraints": [
            {
                "first": handles[each.first],
                "then": handles[each.then],
                "reason": reason(survey, each),
                "kept": named(each.kept),
                "broken": named(each.broken),
            }
            for each in found
        ],
        "sampling": list(survey.sampling),
        "seconds": survey.seconds,
    }
    given = survey.judged[0]
    rows = [
        (members[0].outcome, f"{len(members):,}", why, order(survey, members[0]))
        for why, members in groups(survey)
    ]
    rules = [f"{survey.labels[c.first]} before {survey.labels[c.then]}: {reason(survey, c)}." for c in found]
    outcome = ": ".join(filter(None, [given.outcome, fault(survey, given)]))
    return data, Group(
        Text(headline(survey), style="bold"),
        Text(words.printable(f"As written, {order(survey, given)}: {outcome}.")),
        Text(),
        *(Text(words.printable(line)) for line in [*rules, remainder(survey, found)] if line),
        Text(),
        text_table(("Outcome", "Orders", "Because", "For example"), rows),
        Text(),
        Text(method(survey)),
    )


STACK = Markup(
    '<button class="{0}" data-choose="pick {1}" title="{2}" aria-label="{2}" '
    'style="background: linear-gradient({3})"></button>'
)
GROUP = Markup("<figure><div>{}</div><figcaption>{}</figcaption></figure>")
MEANINGS = {
    "right": "",
    "wasteful": "right data, at a cost",
    "wrong": "runs, with no error",
    "fails": "stops with an error",
}


def survey_html(survey: OrderSurvey, current: Keys, picked: Keys) -> Markup:
    """A click chooses "pick A,B,C", by the keys of the order's stages."""

    def stack(judged: Judged) -> Markup:
        stages = survey.chosen_in(judged)
        stops = (f"{_colour(survey, key)} 0 {100 * n / len(stages):.0f}%" for n, key in enumerate(stages, 1))
        return fill(
            STACK,
            "stack"
            + (" yours" if judged.stages == current else "")
            + (" picked" if judged.stages == picked else ""),
            ",".join(stages),
            ": ".join(filter(None, [verdict.order(survey, judged), verdict.fault(survey, judged)])),
            ", ".join(stops),
        )

    rows = []
    for outcome, found in itertools.groupby(_groups(survey), lambda group: group[1][0].outcome):
        groups = list(found)
        boxes = (fill(GROUP, join(map(stack, members)), why) for why, members in groups)
        rows.append(
            fill(
                Markup('<section class="{}"><h3>{:,} {}<small>{}</small></h3><div>{}</div></section>'),
                outcome,
                sum(len(members) for _, members in groups),
                "fail" if outcome == "fails" else outcome,
                MEANINGS[outcome],
                join(boxes),
            )
        )
    return fill(
        Markup(
            '<div class="orders{}"><p class="key">Each stack is one order, read downwards: {} '
            "<span>The dot marks yours. Click any.</span></p>{}</div>"
        ),
        (" many" if survey.total > 120 else ""),
        _chips(survey, survey.chosen, ""),
        join(rows),
    )


def _groups(survey: OrderSurvey) -> list[tuple[str, list[Judged]]]:
    """Orders with several faults go together by their number. Each fault alone has a group, and a caption."""
    merged: dict[tuple[str, str], list[Judged]] = {}
    for why, members in verdict.groups(survey):
        faults = len(members[0].rules)
        caption = why if faults < 2 else f"{faults} faults at once"
        merged.setdefault((members[0].outcome, caption), []).extend(members)
    return [(caption, members) for (_, caption), members in merged.items()]


def order_html(survey: OrderSurvey, judged: Judged, is_current: bool) -> Markup:
    fault = verdict.fault(survey, judged)
    return fill(
        Markup('<div class="orders one {0}"><h3>{1}: <b>{0}</b></h3><p class="key">{2}</p><p>{3}</p></div>'),
        judged.outcome,
        "Your order" if is_current else "The order you picked",
        _chips(survey, survey.chosen_in(judged), "→"),
        f"{words.capitalized(fault)}." if fault else f"It gives {judged.spec}.",
    )


def constraints_html(survey: OrderSurvey) -> Markup:
    """A click chooses "compare A,B,C B,A,C"."""
    found = constraints(survey)
    items = (
        fill(
            Markup(
                '<li><span>{} before {}: {}.</span><button data-choose="compare {} {}">Compare</button></li>'
            ),
            _chips(survey, (each.first,), ""),
            _chips(survey, (each.then,), ""),
            verdict.reason(survey, each),
            ",".join(survey.chosen_in(each.kept)),
            ",".join(survey.chosen_in(each.broken)),
        )
        for each in found
    )
    rest = verdict.remainder(survey, found)
    return fill(
        Markup('<div class="orders"><h3>What the best orders have in common</h3><ul>{}</ul>{}</div>'),
        join(items),
        fill(Markup("<p>{}</p>"), rest) if rest else NO_HTML,
    )


def _chips(survey: OrderSurvey, stages: Keys, separator: str) -> Markup:
    chip = Markup('<code style="background: {}; color: {}">{}</code>')
    colours = [_colour(survey, key) for key in stages]
    chips = (
        fill(chip, colour, ink_on(colour), survey.labels[key])
        for key, colour in zip(stages, colours, strict=True)
    )
    return join(chips, f" {separator} ")


def _colour(survey: OrderSurvey, key: str) -> str:
    """By name, so that a stage keeps its colour wherever it stands."""
    return CLASSES[sorted(survey.chosen, key=survey.labels.__getitem__).index(key)]
