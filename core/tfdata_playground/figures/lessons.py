"""Lessons as HTML: the panel above a page, the list and the guide. `data-choose` says what a button does."""

import re
from collections.abc import Container, Mapping, Sequence
from html import escape

from tfdata_playground.figures.palette import stage_colour
from tfdata_playground.lessons.claims import Claim, Outcome
from tfdata_playground.lessons.course import TOUR, Guide
from tfdata_playground.lessons.lesson_file import Lesson, Step

Checks = Sequence[tuple[Claim, Outcome | None]]
"""A claim has no outcome while its run goes on."""


def prose(text: str) -> str:
    """Backticks mark code. All else is text."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(" ".join(text.split())))


def button(choice: str, html: str, attributes: str = "") -> str:
    return f'<button data-choose="{escape(choice)}" {attributes}>{html}</button>'


def panel_html(lesson: Lesson, index: int, guess: int | None, checks: Checks, edited: bool) -> str:
    step, last = lesson.steps[index], index + 1 == len(lesson.steps)
    solved = bool(step.scene.task) and all(outcome and outcome.holds for _, outcome in checks)
    tools = [
        button("reset", "Undo my edits", 'class="quiet"') * edited,
        button("solve", "Show a solution", 'class="quiet"') * bool(step.scene.task and not solved),
        button("back", "← Back", 'data-keys="ArrowLeft PageUp"' + " disabled" * (index == 0)),
        button("next", "Finish" if last else "Next →", 'class="main" data-keys="ArrowRight PageDown"'),
        button("leave", "×", 'class="quiet" aria-label="Leave the lesson" title="Leave the lesson"'),
    ]
    title = f"<h2>{prose(lesson.title)} <small>{index + 1} of {len(lesson.steps)}</small></h2>"
    head = f"<header>{title}{''.join(tools)}</header>"
    body = _question(step) if step.asking else _explanation(step, guess, solved) + _checks(checks)
    return f'<section class="lesson{" solved" * solved}" aria-label="Lesson">{head}{body}</section>'


def _question(step: Step) -> str:
    options = "".join(
        button(f"guess {number}", f"<kbd>{number}</kbd>{prose(option)}", f'data-keys="{number}"')
        for number, option in enumerate(step.scene.options, 1)
    )
    return (
        f'<p class="ask">{prose(step.scene.ask)}</p><div class="options">{options}</div>'
        f"<small>Read the chain and predict. The {step.scene.page} page then runs it.</small>"
    )


def _explanation(step: Step, guess: int | None, solved: bool) -> str:
    scene = step.scene
    if scene.task:
        return (
            f"<p><b>Repaired.</b> {prose(scene.say)}</p>"
            if solved
            else f"<p><b>Repair it.</b> {prose(scene.task)}</p>"
        )
    if not scene.ask:
        return f"<p>{prose(scene.say)}</p>"
    verdict = "" if guess is None else "Right: " if guess == scene.answer else "Not quite: "
    return f"<p><b>{verdict}{prose(scene.options[scene.answer - 1].removesuffix('.'))}.</b> {prose(scene.say)}</p>"


def _checks(checks: Checks) -> str:
    def item(claim: Claim, outcome: Outcome | None) -> str:
        state, mark = (
            ("running", "…") if outcome is None else ("holds", "✓") if outcome.holds else ("fails", "✗")
        )
        measured = f" <small>({escape(outcome.measured)})</small>" if outcome and outcome.measured else ""
        sign = f'<b role="img" aria-label="{state}">{mark}</b>'
        return f'<li class="{state}">{sign}{prose(claim.sentence)}{measured}</li>'

    items = "".join(item(*check) for check in checks)
    return f'<ul class="checks"><li><small>Checked by running it:</small></li>{items}</ul>' if checks else ""


def list_html(lessons: Mapping[str, Lesson], repaired: Container[str]) -> str:
    cards = [
        button(
            f"{name}:1",
            f"<b>{number}. {prose(lesson.title)}{' ✓' * (name in repaired)}</b><span>{prose(lesson.summary)}</span>",
        )
        for number, (name, lesson) in enumerate(((n, each) for n, each in lessons.items() if n != TOUR), 1)
    ]
    return f'<div class="course">{"".join(cards)}</div>'


def guide_html(guide: Guide) -> str:
    order = "".join(
        f'<li style="--stage: {stage_colour(position.stage.split()[0])}">'
        f"{button(position.example, prose(position.stage))}<span>{prose(position.reason)}</span></li>"
        for position in guide.order
    )
    symptoms = "".join(
        f"<tr><td>{button(row.example, prose(row.symptom))}</td>"
        f"<td>{prose(row.cause)}</td><td>{prose(row.fix)}</td></tr>"
        for row in guide.symptoms
    )
    return (
        f'<div class="guide"><section><h3>The order, and why</h3><ol>{order}</ol></section>'
        "<section><h3>When something is wrong</h3>"
        f"<table><tr><th>Symptom</th><th>Cause</th><th>Fix</th></tr>{symptoms}</table></section></div>"
    )
