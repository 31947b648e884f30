"""The panel that leads through a lesson, above whichever page its step is on."""

from dataclasses import replace
from functools import partial

from pages.widgets import drawing
from pages.widgets.asking.asker import Asker
from pages.widgets.screen import Draw, Screen
from pages.widgets.state.visitor import Visitor
from pages.widgets.teaching import slides
from tfdata_playground.lessons import demo, judging
from tfdata_playground.lessons.figure import panel_html
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson, Scene
from tfdata_playground.lessons.measures import Conditions
from tfdata_playground.views.blocks import Picture
from tfdata_playground.workspace.commands import Command, Outdated, Retype
from tfdata_playground.workspace.desk import Desk


def hides_page(asker: Asker) -> bool:
    """While a question is open, the page would give its answer away."""
    return asker.lesson is not None and asker.lesson.steps[asker.view.lesson_step].asking


def ask(asker: Asker, lesson: Lesson) -> Draw:
    view, step = asker.view, lesson.steps[asker.view.lesson_step]
    edited = _is_edited(asker.desk, step.scene)
    checks = []
    # An explanation speaks of the lesson's own chain, and a task of the learner's.
    if not step.asking and (step.scene.task or not edited):
        subjects = [(answer.side.subject, answer.failure) for answer in asker.answers]
        devices = asker.devices
        given = Conditions(view, asker.access, asker.limits, devices.chosen or "", devices.was_asked_for)
        checks = list(judging.checks(step.scene, subjects, given, asker.finished))
    if (
        step.scene.task
        and not view.solution_shown
        and all(outcome and outcome.holds for _, outcome in checks)
    ):
        asker.visitor.teaching.progress.repaired.add(view.lesson)
    return partial(_draw, lesson, checks, edited)


def _is_edited(desk: Desk, scene: Scene) -> bool:
    own = (scene.workspace.pipeline, scene.workspace.pinned, SCRIPTS.get(scene.script))
    return (desk.pipeline, desk.pinned, desk.script) != own


def _draw(lesson: Lesson, checks: list[judging.Check], edited: bool, screen: Screen) -> None:
    view, own = screen.view, screen.view.lesson == demo.NAME
    guess = screen.visitor.teaching.progress.guesses.get(
        f"{view.lesson}:{lesson.steps[view.lesson_step].number}"
    )
    html = panel_html(lesson, view.lesson_step, guess, checks, edited, shown=view.solution_shown, own=own)
    drawing.draw([Picture("lesson", html)])


def choose(visitor: Visitor, choice: str, seen: Desk) -> Command | None:
    """A key or a button of the panel. Every Next and Back counts. The others are about the step that was `seen`."""
    desk, teaching = visitor.history.desk, visitor.teaching
    view, lesson = desk.view, teaching.lesson_of(desk)
    if lesson is None:
        return None
    step = lesson.steps[view.lesson_step]
    action, _, key = choice.partition(" ")
    if action in ("solve", "keep", "reset") and seen.view.lesson_step != view.lesson_step:
        raise Outdated
    if action == "leave":
        return teaching.leaving(desk)
    if action == "solve" and step.scene.solved:
        return Retype(step.scene.solved, settings={"solution_shown": True})
    if action == "keep" and view.lesson == demo.NAME:
        return slides.keep_edits(visitor, step.number - 1)
    if action == "guess":
        if not (step.asking and key in step.scene.keys):
            return None
        teaching.progress.guesses[f"{view.lesson}:{step.number}"] = step.scene.keys.index(key) + 1
    index = max(0, view.lesson_step + {"next": 1, "guess": 1, "back": -1}.get(action, 0))
    return (
        teaching.entering(desk, view.lesson, lesson, index) if index < len(lesson.steps) else _finish(visitor)
    )


def _finish(visitor: Visitor) -> Command:
    desk, teaching = visitor.history.desk, visitor.teaching
    own = desk.view.lesson == demo.NAME
    if not own:
        teaching.progress.place = None
    return replace(teaching.leaving(desk), settings={"tab": "My demo" if own else ""}, page="Lessons")
