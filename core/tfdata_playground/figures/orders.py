"""The Orders page's pictures: every order as a small stack of stages, and the constraints that explain them."""

import itertools

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.analysis.constraints import constraints
from tfdata_playground.figures.markup import NO_HTML, fill, join
from tfdata_playground.figures.palette import CLASSES, ink_on
from tfdata_playground.reports import orders as sentences
from tfdata_playground.results.orders import Judged, Keys, OrderSurvey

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
            ": ".join(filter(None, [sentences.order(survey, judged), sentences.fault(survey, judged)])),
            ", ".join(stops),
        )

    rows = []
    for outcome, found in itertools.groupby(_groups(survey), lambda group: group[1][0].outcome):
        groups = list(found)
        boxes = (fill(GROUP, join(map(stack, members)), reason) for reason, members in groups)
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
    for reason, members in sentences.groups(survey):
        faults = len(members[0].rules)
        caption = reason if faults < 2 else f"{faults} faults at once"
        merged.setdefault((members[0].outcome, caption), []).extend(members)
    return [(caption, members) for (_, caption), members in merged.items()]


def order_html(survey: OrderSurvey, judged: Judged, is_current: bool) -> Markup:
    fault = sentences.fault(survey, judged)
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
            sentences.reason(survey, each),
            ",".join(survey.chosen_in(each.kept)),
            ",".join(survey.chosen_in(each.broken)),
        )
        for each in found
    )
    rest = sentences.remainder(survey, found)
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
