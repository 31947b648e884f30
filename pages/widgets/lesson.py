"""The panel that leads through a lesson, above whichever page its step is on."""

from functools import partial

from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from pages.widgets.state import Visitor, current_lesson
from tfdata_playground.figures.lessons import panel_html
from tfdata_playground.lessons.claims import Claim, Outcome
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.lessons.measures import Conditions, timing


def hides_page(asker: Asker) -> bool:
    """While a question is open, the page would give its answer away."""
    return asker.lesson is not None and asker.lesson.steps[asker.view.lesson_step].asking


def ask(asker: Asker, lesson: Lesson) -> Draw:
    step = lesson.steps[asker.view.lesson_step]
    edited = _is_edited(asker.visitor, step.scene)
    # An explanation speaks of the lesson's own chain, and a task of the learner's.
    claims = [] if step.asking or (edited and not step.scene.task) else step.scene.checks
    checks = [(claim, _outcome(asker, claim)) for claim in claims]
    if step.scene.task and all(outcome and outcome.holds for _, outcome in checks):
        asker.visitor.repaired.add(asker.view.lesson)
    return partial(_draw, lesson, checks, edited)


def _is_edited(visitor: Visitor, scene: Scene) -> bool:
    desk = visitor.workspace
    own = (scene.workspace.pipeline, scene.workspace.pinned, SCRIPTS.get(scene.script))
    return (desk.pipeline, desk.pinned, desk.script) != own


def _outcome(asker: Asker, claim: Claim) -> Outcome | None:
    device = asker.devices.chosen
    if device is None and claim.measure.request is timing:
        return None
    answer = asker.answers[0 if claim.of_pinned else -1]
    given = Conditions(asker.view, asker.access, asker.limits, device or "")
    return claim.settle(answer.side.subject, given, asker.finished, answer.failure)


def _draw(lesson: Lesson, checks: list[tuple[Claim, Outcome | None]], edited: bool, screen: Screen) -> None:
    view = screen.view
    guess = screen.visitor.guesses.get((view.lesson, lesson.steps[view.lesson_step].number))
    html = panel_html(lesson, view.lesson_step, guess, checks, edited)
    picture(html, "lesson", False, lambda choice: _choose(screen.visitor, choice))


def _choose(visitor: Visitor, choice: str) -> None:
    view = visitor.workspace.view
    if (lesson := current_lesson(view)) is None:
        return
    step = lesson.steps[view.lesson_step]
    action, _, number = choice.partition(" ")
    if action == "guess" and step.asking and number.isdecimal():
        visitor.guesses[view.lesson, step.number] = int(number[:3])
        action = "next"
    index = max(0, view.lesson_step + {"next": 1, "back": -1}.get(action, 0))
    if action == "leave" or index == len(lesson.steps):
        visitor.look(lesson="", lesson_step=0)
        visitor.page = None if action == "leave" else "Lessons"
    elif action == "solve" and step.scene.solved:
        visitor.replace(pipeline=step.scene.solved)
    else:
        visitor.enter(view.lesson, lesson, index)
