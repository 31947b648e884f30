"""A visitor's lessons and their demo. Going to a step, or leaving it, gives the command that does so."""

import contextlib
from dataclasses import dataclass, field

from tfdata_playground import server
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson
from tfdata_playground.lessons.progress import Progress
from tfdata_playground.lessons.rehearsal import Rehearsal
from tfdata_playground.limits import MAX_ADDRESS_LENGTH
from tfdata_playground.views import links
from tfdata_playground.views.links import View, Workspace
from tfdata_playground.workspace.commands import Restore
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.history import UNDO_STEPS


@dataclass
class Teaching:
    progress: Progress = field(default_factory=Progress)
    before_lesson: Desk | None = None
    own_chain: str = ""
    """Its link, which this tab keeps through a reload. That in `progress` is for a new tab."""
    demo: Lesson | None = None
    demo_file: str = ""
    earlier_demos: list[Lesson | None] = field(default_factory=list)
    added_slides: int = 0
    edited_slide: int | None = None
    rehearsal: Rehearsal | None = None

    def lesson_of(self, workspace: Workspace) -> Lesson | None:
        """`None` also if a link names a lesson, a step or a slide that is not here."""
        view = workspace.view
        if not view.lesson:
            return None
        own = view.lesson == demo.NAME
        lesson = self.demo if own else course(server.current().settings.lessons).lessons.get(view.lesson)
        if lesson is None or view.lesson_step >= len(lesson.steps):
            return None
        return (
            lesson if not own or demo.is_on_slide(workspace, lesson.steps[view.lesson_step].scene) else None
        )

    def entering(self, now: Desk, name: str, lesson: Lesson, index: int) -> Restore:
        """A lesson's step: its chains, its settings and its page."""
        if not now.view.lesson or not (self.before_lesson or self.lesson_of(now)):
            self.before_lesson = now
            link = links.encode(now)
            self.own_chain = self.progress.own_chain = link if len(link) <= MAX_ADDRESS_LENGTH else ""
        if name != demo.NAME:
            self.progress.place = name, index
        return Restore(desk_of(name, lesson, index, now.view), page=lesson.steps[index].scene.page)

    def leaving(self, now: Desk) -> Restore:
        """What was on screen before the lesson. Undo then gives the lesson's chain."""
        own = self.before_lesson
        if own is None and (link := self.own_chain or self.progress.own_chain):
            with contextlib.suppress(PlaygroundError):
                own = Desk(**dict(links.decode(link)))
        self.before_lesson, self.own_chain, self.progress.own_chain = None, "", ""
        return Restore((own or now).viewed({"lesson": "", "lesson_step": 0, "slide": "", **_room(now.view)}))

    def set_demo(self, lesson: Lesson | None) -> None:
        self.earlier_demos = [*self.earlier_demos[-UNDO_STEPS:], self.demo]
        self.demo, self.demo_file = lesson, demo.as_file(lesson)
        self.edited_slide = None


def desk_of(name: str, lesson: Lesson, index: int, now: View) -> Desk:
    scene = lesson.steps[index].scene
    place = {"lesson": name, "lesson_step": index, "slide": scene.mark if name == demo.NAME else ""}
    return Desk(**dict(scene.workspace), script=SCRIPTS.get(scene.script)).viewed(place | _room(now))


def _room(view: View) -> dict[str, object]:
    """The settings that go with the room, and not with what is shown in it."""
    return {"presenter": view.presenter, "hidden": view.hidden}
