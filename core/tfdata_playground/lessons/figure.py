"""Lessons as HTML: the panel above a page, the list and the guide. `data-choose` says what a button does."""

import re
from collections.abc import Container, Mapping, Sequence

from markupsafe import Markup

from tfdata_playground.lessons.claims import Outcome
from tfdata_playground.lessons.course import Guide, tracks
from tfdata_playground.lessons.judging import Check
from tfdata_playground.lessons.lesson_file import Lesson, LessonStep, Scene
from tfdata_playground.pipeline import naming
from tfdata_playground.views.blocks.markup import NO_HTML, join
from tfdata_playground.views.blocks.palette import stage_colour
from tfdata_playground.views.links import PAGES

Checks = Sequence[Check]
MARKS = {"running": "…", "holds": "✓", "fails": "✗"}
QUIET = Markup('class="quiet"')


def panel_html(
    lesson: Lesson,
    index: int,
    guess: int | None,
    checks: Checks,
    edited: bool,
    *,
    shown: bool = False,
    own: bool = False,
) -> Markup:
    """`shown` says that the solution was asked for, and `own` that the lesson is the visitor's demo."""
    step = lesson.steps[index]
    solved = bool(step.scene.task) and all(outcome and outcome.holds for _, outcome in checks)
    tools = []
    if edited:
        tools.append(_step("reset", "Undo my edits", QUIET))
    if edited and own and not step.scene.task:
        tools.append(_step("keep", "Keep them in this slide", QUIET))
    if step.scene.task and not solved:
        tools.append(_step("solve", "Show a solution", QUIET))
    tools += _navigation(index, len(lesson.steps))
    title = Markup("<h2>{} <small>{} of {}</small></h2>").format(
        _prose(lesson.title), index + 1, len(lesson.steps)
    )
    body = _question(step) if step.asking else _explanation(step, guess, solved, shown) + _checks(checks)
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


def _step(choice: str, label: str | Markup, attributes: Markup = NO_HTML) -> Markup:
    """A button of the panel. It goes the same way as a key, so that none is lost while a page changes."""
    return Markup('<button data-lesson="{}" {}>{}</button>').format(choice, attributes, label)


def _navigation(index: int, steps: int) -> list[Markup]:
    back = Markup("disabled") if index == 0 else NO_HTML
    onward = "Finish" if index + 1 == steps else "Next →"
    return [
        _step("back", "← Back", back),
        _step("next", onward, Markup('class="main"')),
        _step("leave", "×", Markup('class="quiet" aria-label="Leave the lesson" title="Leave the lesson"')),
    ]


def _question(step: LessonStep) -> Markup:
    options = []
    for key, option in zip(step.scene.keys, step.scene.options, strict=True):
        options.append(_step(f"guess {key}", Markup("<kbd>{}</kbd>{}").format(key, _prose(option))))
    return Markup(
        '<p class="ask">{ask}</p><div class="options">{options}</div>'
        "<small>Read the chain and predict. The {page} page then runs it.</small>"
    ).format(ask=_prose(step.scene.ask), options=join(options), page=step.scene.page)


def _explanation(step: LessonStep, guess: int | None, solved: bool, shown: bool) -> Markup:
    scene = step.scene
    if scene.task and solved:
        return Markup("<p><b>{}</b> {}</p>").format(
            "This is a solution." if shown else "Repaired.", _prose(scene.say)
        )
    if scene.task:
        return Markup("<p><b>Repair it.</b> {}</p>").format(_prose(scene.task))
    if not scene.ask:
        return Markup("<p>{}</p>").format(_prose(scene.say))
    options = [_prose(option.removesuffix(".")) for option in scene.options]
    wrong = guess is not None and guess != scene.answer and 1 <= guess <= len(options)
    guessed = Markup("You chose “{}”. ").format(options[guess - 1]) if guess and wrong else NO_HTML
    verdict = "Right" if guess == scene.answer else "The answer"
    return Markup("<p>{}<b>{}: {}.</b> {}</p>").format(
        guessed, verdict, options[scene.answer - 1], _prose(scene.say)
    )


def _checks(checks: Checks) -> Markup:
    if not checks:
        return NO_HTML
    items = join(_check(*check) for check in checks)
    return Markup('<ul class="checks"><li><small>Checked by running it:</small></li>{}</ul>').format(items)


def _check(sentence: str, outcome: Outcome | None) -> Markup:
    state = "running"
    text = _prose(sentence)
    if outcome is not None:
        state = "holds" if outcome.holds else "fails"
        if outcome.measured:
            text += Markup(" <small>({})</small>").format(outcome.measured)
    return Markup('<li class="{state}"><b role="img" aria-label="{state}">{mark}</b>{text}</li>').format(
        state=state, mark=MARKS[state], text=text
    )


def list_html(lessons: Mapping[str, Lesson], repaired: Container[str]) -> Markup:
    sections: list[Markup] = []
    for track, names in tracks(lessons).items():
        cards = []
        for name in names:
            label = Markup("<b>{title}{tick}</b><span>{summary}</span>").format(
                title=_prose(lessons[name].title),
                tick=" ✓" if name in repaired else "",
                summary=_prose(lessons[name].summary),
            )
            cards.append(_button(f"{name}:1", label))
        start = Markup(" <mark>Start here</mark>") if not sections else ""
        sections.append(
            Markup("<section><h3>{} <small>{:g} minutes</small>{}</h3>{}</section>").format(
                track, sum(lessons[name].minutes for name in names), start, join(cards)
            )
        )
    return Markup('<div class="course">{}</div>').format(join(sections))


def strip_html(demo: Lesson, edited: int | None) -> Markup:
    """`edited` is the place, from 0, of the slide whose form is open."""
    slides = (
        _slide(scene, place, len(demo.scenes), place == edited) for place, scene in enumerate(demo.scenes)
    )
    return Markup('<ol class="deck">{}</ol>').format(join(slides))


def _slide(scene: Scene, place: int, count: int, edited: bool) -> Markup:
    shown = scene.workspace
    tab = PAGES[scene.page].open_tab(shown.view.tab)
    stages = [node.kind for node in shown.pipeline.chain(shown.view.output) if node.enabled]
    bars = join(Markup('<i style="background: {}"></i>').format(stage_colour(kind)) for kind in stages[:30])
    kind = "a repair" if scene.task else "a question" if scene.ask else ""
    facts = " · ".join(filter(None, ["A and B" if shown.pinned else "", kind, f"{scene.length:g} min"]))
    label = Markup(
        '<b>{}. {}</b><span class="stages" title="{}">{}</span><span class="said">{}</span><small>{}</small>'
    ).format(
        place + 1,
        f"{scene.page}: {tab}" if tab else scene.page,
        naming.summary(shown.pipeline, shown.view.output),
        bars,
        _prose(scene.ask or scene.task or scene.say),
        facts,
    )

    def tool(action: str, sign: str, name: str, possible: bool = True) -> Markup:
        attributes = Markup('aria-label="{0}" title="{0}" {1}').format(
            name.format(place + 1), "" if possible else "disabled"
        )
        return _button(f"{action} {place} {scene.mark}", sign, attributes)

    tools = [
        tool("earlier", "←", "Move slide {} earlier", place > 0),
        tool("later", "→", "Move slide {} later", place + 1 < count),
        tool("edit", "Edit", "Edit slide {}"),
        tool("delete", "Delete", "Delete slide {}"),
    ]
    return Markup('<li class="{}">{}<div>{}</div></li>').format(
        "edited" if edited else "",
        _button(f"show {place} {scene.mark}", label, Markup('class="slide"')),
        join(tools),
    )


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
