"""A survey as blocks: every order as a small stack of stages, and the constraints that explain them."""

import itertools
import re

from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.views.blocks import (
    Block,
    Box,
    Columns,
    Controls,
    Figures,
    Method,
    Note,
    Picture,
    Table,
)
from tfdata_playground.views.blocks.markup import NO_HTML, fill, join
from tfdata_playground.views.blocks.palette import ink_on, stage_colour
from tfdata_playground.views.claims import headline
from tfdata_playground.views.doctor.figure import finding_picture
from tfdata_playground.views.orders import verdict
from tfdata_playground.views.orders.constraints import Constraint, badness, constraints
from tfdata_playground.views.orders.request import Examined, Judged, Keys, OrderSurvey


def survey_blocks(
    survey: OrderSurvey, current: Keys, picked: Judged, examined: Examined | None
) -> list[Block]:
    """`current` is the chain's own order. `examined` is about the `picked` one."""
    rows = [
        (members[0].outcome, f"{len(members):,}", why, verdict.order(survey, members[0]))
        for why, members in verdict.groups(survey)
    ]
    html = survey_html(survey, current, picked.stages if survey.complete else ())
    blocks = [
        headline([verdict.tally(survey)]),
        Controls("stages"),
        Picture("survey", html, [Table(("Outcome", "Orders", "Because", "For example"), rows)]),
    ]
    if not survey.complete:
        return blocks
    outcome = ": ".join(filter(None, [picked.outcome, verdict.fault(survey, picked)]))
    in_words = Note(f"As written, {verdict.order(survey, picked)}: {outcome}.")
    about: list[Block] = [Picture("picked", order_html(survey, picked, picked.stages == current), [in_words])]
    if picked.failure:
        about.append(Note(f"TensorFlow's reason: {picked.failure}"))
    elif examined and not examined.failure:
        about.append(Figures(verdict.costs(examined)))
    findings = [
        Box([finding_picture(finding, survey.labels.get(finding.stage, ""), number)])
        for number, finding in enumerate(examined.findings if examined else ())
    ]
    columns = Columns([_constraints(survey)], [*about, Controls("picked")])
    return [*blocks, columns, *findings, Method(*verdict.method(survey))]


def _constraints(survey: OrderSurvey) -> Picture:
    found, labels = constraints(survey), survey.labels
    rules = [
        f"{labels[each.first]} before {labels[each.then]}: {verdict.reason(survey, each)}." for each in found
    ]
    return Picture(
        "constraints", constraints_html(survey, found), [Note(*rules, verdict.remainder(survey, found))]
    )


STACK = Markup('<button class="{0}" data-choose="pick {1}" title="{2}" aria-label="{2}">{3}</button>')
MOST_WRITTEN = 6
"""Of the right orders. The others are stacks like the rest."""
GROUP = Markup('<figure><div>{}<span class="stacks">{}</span></div><figcaption>{}</figcaption>{}</figure>')
MEANINGS = {
    "right": "",
    "wasteful": "right data, at a cost",
    "wrong": "runs, with no error",
    "fails": "stops with an error",
}


def survey_html(survey: OrderSurvey, current: Keys, picked: Keys) -> Markup:
    """A click chooses "pick A,B,C", by the keys of the order's stages."""
    initials = _initials(survey)
    layers = {key: _chip(survey, key, initials[key], "i") for key in survey.chosen}
    right = sorted(
        (each for each in survey.judged if each.outcome == "right"),
        key=lambda each: (badness(each), survey.oddness(each)),
    )

    def stack(judged: Judged) -> Markup:
        stages, written = survey.chosen_in(judged), judged in right[:MOST_WRITTEN]
        classes = ["written" if written else "stack"]
        classes += [
            name for name, order in (("yours", current), ("picked", picked)) if order == judged.stages
        ]
        return fill(
            STACK,
            " ".join(classes),
            ",".join(stages),
            ": ".join(filter(None, [verdict.order(survey, judged), verdict.fault(survey, judged)])),
            _chips(survey, stages, "→") if written else join(layers[key] for key in stages),
        )

    def group(why: str, members: list[Judged]) -> Markup:
        """On a narrow screen, the picked order's reason stands right here."""
        chosen = (each for each in members if each.stages == picked != current)
        told = join(
            fill(Markup('<div class="tapped">{}</div>'), order_html(survey, each, False)) for each in chosen
        )
        written = [each for each in members if each in right[:MOST_WRITTEN]]
        others = [each for each in members if each not in written]
        return fill(GROUP, join(map(stack, written)), join(map(stack, others)), why, told)

    rows = []
    for outcome, found in itertools.groupby(_groups(survey), lambda group: group[1][0].outcome):
        groups = list(found)
        rows.append(
            fill(
                Markup('<section class="{}"><h3>{:,} {}<small>{}</small></h3><div>{}</div></section>'),
                outcome,
                sum(len(members) for _, members in groups),
                "fail" if outcome == "fails" else outcome,
                MEANINGS[outcome],
                join(itertools.starmap(group, groups)),
            )
        )
    return fill(
        Markup(
            '<div class="orders{}"><p class="key">Each stack is one order, read downwards: {} '
            "<span>The dot marks yours. Click any.</span></p>{}</div>"
        ),
        (" many" if survey.total > 120 else ""),
        join((_chip(survey, key, f"{initials[key]} {survey.labels[key]}") for key in survey.chosen), " "),
        join(rows),
    )


def _initials(survey: OrderSurvey) -> dict[str, str]:
    """Of a stage's function, or the last word of its name. Where two would be alike, they take a second letter."""
    names = {
        key: re.findall(r"[^\W\d_]+", survey.labels[key].partition(" (")[0])[-1] for key in survey.chosen
    }
    found: dict[str, str] = {}
    for key, name in names.items():
        shared = sum(other[0].upper() == name[0].upper() for other in names.values()) > 1
        short = name[: 2 if shared else 1].capitalize()
        found[key] = f"{short[0]}{len(found) + 1}" if short in found.values() else short
    return found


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


def constraints_html(survey: OrderSurvey, found: list[Constraint]) -> Markup:
    """A click chooses "compare A,B,C B,A,C"."""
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
    return join((_chip(survey, key, survey.labels[key]) for key in stages), f" {separator} ")


def _chip(survey: OrderSurvey, key: str, text: str, tag: str = "code") -> Markup:
    """In the colour of the stage's card."""
    colour = stage_colour(next(link.name for link in survey.chain if link.key == key))
    return fill(
        Markup('<{0} style="background: {1}; color: {2}">{3}</{0}>'), tag, colour, ink_on(colour), text
    )
