"""The panel that leads through a lesson, above whichever page its step is on."""

from functools import partial

from pages.widgets.asking.asker import Asker
from pages.widgets.components import picture
from pages.widgets.screen import Draw, Screen
from pages.widgets.state import Visitor
from pages.widgets.teaching import slides
from tfdata_playground.figures.lessons import panel_html
from tfdata_playground.lessons import demo, judging
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.lessons.measures import Conditions


def hides_page(asker: Asker) -> bool:
    """While a question is open, the page would give its answer away."""
    return asker.lesson is not None and asker.lesson.steps[asker.view.lesson_step].asking


def ask(asker: Asker, lesson: Lesson) -> Draw:
    view, step = asker.view, lesson.steps[asker.view.lesson_step]
    edited = _is_edited(asker.visitor, step.scene)
    checks = []
    # An explanation speaks of the lesson's own chain, and a task of the learner's.
    if not step.asking and (step.scene.task or not edited):
        subjects = [(answer.side.subject, answer.failure) for answer in asker.answers]
        given = Conditions(view, asker.access, asker.limits, asker.devices.chosen or "")
        checks = list(judging.checks(step.scene, subjects, given, asker.finished))
    if (
        step.scene.task
        and not view.solution_shown
        and all(outcome and outcome.holds for _, outcome in checks)
    ):
        asker.visitor.progress.repaired.add(view.lesson)
    return partial(_draw, lesson, checks, edited)


def _is_edited(visitor: Visitor, scene: Scene) -> bool:
    desk = visitor.workspace
    own = (scene.workspace.pipeline, scene.workspace.pinned, SCRIPTS.get(scene.script))
    return (desk.pipeline, desk.pinned, desk.script) != own


def _draw(lesson: Lesson, checks: list[judging.Check], edited: bool, screen: Screen) -> None:
    view, own = screen.view, screen.view.lesson == demo.NAME
    guess = screen.visitor.progress.guesses.get(f"{view.lesson}:{lesson.steps[view.lesson_step].number}")
    if own and screen.visitor.export:
        guess = None
    html = panel_html(lesson, view.lesson_step, guess, checks, edited, shown=view.solution_shown, own=own)
    picture(html, "lesson", False)


def choose(visitor: Visitor, choice: str) -> None:
    """A key or a button of the panel."""
    view = visitor.workspace.view
    if (lesson := visitor.lesson_of(view)) is None:
        return
    if visitor.export and not visitor.export.done:
        visitor.export = None
    step = lesson.steps[view.lesson_step]
    action, _, number = choice.partition(" ")
    if action == "guess":
        if not (step.asking and number in map(str, range(1, len(step.scene.options) + 1))):
            return
        visitor.progress.guesses[f"{view.lesson}:{step.number}"] = int(number)
        action = "next"
    index = max(0, view.lesson_step + {"next": 1, "back": -1}.get(action, 0))
    if action == "leave":
        visitor.leave_lesson()
    elif index == len(lesson.steps):
        finish(visitor)
    elif action == "solve" and step.scene.solved:
        visitor.replace(pipeline=step.scene.solved)
        visitor.look(solution_shown=True)
    elif action == "keep" and view.lesson == demo.NAME:
        slides.keep_edits(visitor, step.number - 1)
    else:
        visitor.enter(view.lesson, lesson, index)


def finish(visitor: Visitor) -> None:
    own = visitor.workspace.view.lesson == demo.NAME
    visitor.leave_lesson()
    visitor.look(tab="My demo" if own else "")
    visitor.page = "Lessons"
    if not own:
        visitor.progress.place = None
