"""Lessons as HTML: the panel above a page, the list and the guide. `data-choose` says what a button does."""

import re
from collections.abc import Container, Mapping, Sequence

from markupsafe import Markup

from tfdata_playground.figures.markup import NO_HTML, join
from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.lessons.claims import Claim, Outcome
from tfdata_playground.lessons.course import TOUR, Guide
from tfdata_playground.lessons.lesson_file import Lesson, Step

Checks = Sequence[tuple[Claim, Outcome | None]]
"""A claim has no outcome while its run goes on."""
MARKS = {"running": "…", "holds": "✓", "fails": "✗"}
QUIET = Markup('class="quiet"')


def panel_html(lesson: Lesson, index: int, guess: int | None, checks: Checks, edited: bool) -> Markup:
    step = lesson.steps[index]
    solved = bool(step.scene.task) and all(outcome and outcome.holds for _, outcome in checks)
    tools = []
    if edited:
        tools.append(_button("reset", "Undo my edits", QUIET))
    if step.scene.task and not solved:
        tools.append(_button("solve", "Show a solution", QUIET))
    tools += _navigation(index, len(lesson.steps))
    title = Markup("<h2>{} <small>{} of {}</small></h2>").format(
        _prose(lesson.title), index + 1, len(lesson.steps)
    )
    body = _question(step) if step.asking else _explanation(step, guess, solved) + _checks(checks)
    return Markup(
        '<section class="{kind}" aria-label="Lesson"><header>{title}{tools}</header>{body}</section>'
    ).format(kind="lesson solved" if solved else "lesson", title=title, tools=join(tools), body=body)


def _prose(text: str) -> Markup:
    """Backticks mark code. All else is text."""
    parts = re.split(r"`([^`]+)`", " ".join(text.split()))
    parts[1::2] = [Markup("<code>{}</code>").format(code) for code in parts[1::2]]
    return join(parts)


def _button(choice: str, label: str | Markup, attributes: Markup = NO_HTML) -> Markup:
    return Markup('<button data-choose="{}" {}>{}</button>').format(choice, attributes, label)


def _navigation(index: int, steps: int) -> list[Markup]:
    back = Markup('data-keys="ArrowLeft PageUp"')
    if index == 0:
        back += Markup(" disabled")
    onward = "Finish" if index + 1 == steps else "Next →"
    return [
        _button("back", "← Back", back),
        _button("next", onward, Markup('class="main" data-keys="ArrowRight PageDown"')),
        _button("leave", "×", Markup('class="quiet" aria-label="Leave the lesson" title="Leave the lesson"')),
    ]


def _question(step: Step) -> Markup:
    options = []
    for number, option in enumerate(step.scene.options, 1):
        label = Markup("<kbd>{}</kbd>{}").format(number, _prose(option))
        options.append(_button(f"guess {number}", label, Markup('data-keys="{}"').format(number)))
    return Markup(
        '<p class="ask">{ask}</p><div class="options">{options}</div>'
        "<small>Read the chain and predict. The {page} page then runs it.</small>"
    ).format(ask=_prose(step.scene.ask), options=join(options), page=step.scene.page)


def _explanation(step: Step, guess: int | None, solved: bool) -> Markup:
    scene = step.scene
    if scene.task and solved:
        return Markup("<p><b>Repaired.</b> {}</p>").format(_prose(scene.say))
    if scene.task:
        return Markup("<p><b>Repair it.</b> {}</p>").format(_prose(scene.task))
    if not scene.ask:
        return Markup("<p>{}</p>").format(_prose(scene.say))
    verdict = ""
    if guess is not None:
        verdict = "Right: " if guess == scene.answer else "Not quite: "
    answer = scene.options[scene.answer - 1].removesuffix(".")
    return Markup("<p><b>{}{}.</b> {}</p>").format(verdict, _prose(answer), _prose(scene.say))


def _checks(checks: Checks) -> Markup:
    if not checks:
        return NO_HTML
    items = join(_check(claim, outcome) for claim, outcome in checks)
    return Markup('<ul class="checks"><li><small>Checked by running it:</small></li>{}</ul>').format(items)


def _check(claim: Claim, outcome: Outcome | None) -> Markup:
    state = "running"
    text = _prose(claim.sentence)
    if outcome is not None:
        state = "holds" if outcome.holds else "fails"
        if outcome.measured:
            text += Markup(" <small>({})</small>").format(outcome.measured)
    return Markup('<li class="{state}"><b role="img" aria-label="{state}">{mark}</b>{text}</li>').format(
        state=state, mark=MARKS[state], text=text
    )


def list_html(lessons: Mapping[str, Lesson], repaired: Container[str]) -> Markup:
    names = [name for name in lessons if name != TOUR]
    cards = []
    for number, name in enumerate(names, 1):
        label = Markup("<b>{number}. {title}{tick}</b><span>{summary}</span>").format(
            number=number,
            title=_prose(lessons[name].title),
            tick=" ✓" if name in repaired else "",
            summary=_prose(lessons[name].summary),
        )
        cards.append(_button(f"{name}:1", label))
    return Markup('<div class="course">{}</div>').format(join(cards))


def guide_html(guide: Guide) -> Markup:
    order = join(
        Markup('<li style="--stage: {}">{}<span>{}</span></li>').format(
            stage_colour(position.stage.split()[0]),
            _button(position.example, _prose(position.stage)),
            _prose(position.reason),
        )
        for position in guide.order
    )
    symptoms = join(
        Markup("<tr><td>{}</td><td>{}</td><td>{}</td></tr>").format(
            _button(row.example, _prose(row.symptom)), _prose(row.cause), _prose(row.fix)
        )
        for row in guide.symptoms
    )
    return Markup(
        '<div class="guide"><section><h3>The order, and why</h3><ol>{order}</ol></section>'
        "<section><h3>When something is wrong</h3>"
        "<table><tr><th>Symptom</th><th>Cause</th><th>Fix</th></tr>{symptoms}</table></section></div>"
    ).format(order=order, symptoms=symptoms)
