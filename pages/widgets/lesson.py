"""The panel that leads through a lesson, above whichever page its step is on."""

from pages.widgets.components import picture
from pages.widgets.header import chosen_device
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor, current_lesson
from tfdata_playground.figures.lessons import panel_html
from tfdata_playground.lessons.claims import Claim, Outcome
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson
from tfdata_playground.lessons.measures import Subject, timing


def asking(screen: Screen) -> bool:
    return screen.lesson is not None and screen.lesson.steps[screen.view.lesson_step].asking


def draw(screen: Screen, lesson: Lesson) -> None:
    visitor, view, desk = screen.visitor, screen.view, screen.visitor.workspace
    step = lesson.steps[view.lesson_step]
    scene, own = step.scene, step.scene.workspace
    edited = (desk.pipeline, desk.pinned, desk.script) != (
        own.pipeline,
        own.pinned,
        SCRIPTS.get(scene.script),
    )
    # An explanation speaks of the lesson's own chain, and a task of the learner's.
    claims = [] if step.asking or (edited and not scene.task) else scene.checks
    checks = [(claim, _outcome(screen, claim)) for claim in claims]
    if scene.task and all(outcome and outcome.holds for _, outcome in checks):
        visitor.repaired.add(view.lesson)
    html = panel_html(
        lesson, view.lesson_step, visitor.guesses.get((view.lesson, step.number)), checks, edited
    )
    picture(html, "lesson", False, lambda choice: _choose(visitor, choice))


def _outcome(screen: Screen, claim: Claim) -> Outcome | None:
    side, device = screen.sides[0 if claim.of_pinned else -1], chosen_device(screen)
    if device is None and claim.measure.request is timing:
        return None
    subject = Subject(side, screen.view, screen.scheduler.limits, device or "")
    return claim.settle(subject, lambda request: screen.finished(side, request))


def _choose(visitor: Visitor, choice: str) -> None:
    view = visitor.workspace.view
    if (lesson := current_lesson(view)) is None:
        return
    step, (action, _, number) = lesson.steps[view.lesson_step], choice.partition(" ")
    if action == "guess" and step.asking and number.isdecimal():
        visitor.guesses[view.lesson, step.number], action = int(number[:3]), "next"
    index = max(0, view.lesson_step + {"next": 1, "back": -1}.get(action, 0))
    if action == "leave" or index == len(lesson.steps):
        visitor.look(lesson="", lesson_step=0)
        visitor.page = None if action == "leave" else "Lessons"
    elif action == "solve" and step.scene.solved:
        visitor.replace(pipeline=step.scene.solved)
    else:
        visitor.enter(view.lesson, lesson, index)
