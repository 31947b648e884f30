"""One visitor's workspace: its history, and its copy in the URL."""

import contextlib
import dataclasses
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import streamlit as st
from pydantic import Field, InstanceOf

from pages.widgets.asking.answers import Shown
from tfdata_playground import server
from tfdata_playground.chain_code.reading import Reading
from tfdata_playground.chain_code.values import Unreadable
from tfdata_playground.changes import Change, extended
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.figures.report import Slide
from tfdata_playground.jobs.queues import Job, Lane
from tfdata_playground.jobs.requests import Diagnose, ReadProfile, Request, Script, SurveyOrders
from tfdata_playground.lessons import demo
from tfdata_playground.lessons.course import course
from tfdata_playground.lessons.lesson_file import SCRIPTS, Lesson
from tfdata_playground.lessons.progress import Progress
from tfdata_playground.lessons.rehearsal import Rehearsal
from tfdata_playground.limits import MAX_ADDRESS_LENGTH
from tfdata_playground.pipeline import links
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.edits import applied
from tfdata_playground.pipeline.links import View, Workspace
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.findings import Diagnosis
from tfdata_playground.results.timings import Timeline
from tfdata_playground.subject import Editable
from tfdata_playground.subject.opening import read_again

HISTORY = 100


class Desk(Workspace):
    """A workspace with the scripts that are open in place of its chains. They are never part of a link."""

    script: InstanceOf[Script] | None = Field(None, exclude=True)
    pinned_script: InstanceOf[Script] | None = Field(None, exclude=True)


@dataclass(frozen=True)
class Lanes:
    """A visitor's jobs run side by side in these, so that none replaces another."""

    page: Lane
    aside: Lane
    """For a job that the page does not wait for."""
    doctor: Lane
    """For the check whose findings are shown on the cards."""


@dataclass
class OverlapMemory:
    """What the Timeline keeps from one edit of a chain to the next, so that a gain looks like one."""

    step_ms: float | None = None
    """The simulated step that suits the chain as it was first timed."""
    axis: float | None = None
    latest: tuple[Request[Any], Timeline] | None = None
    before: Timeline | None = None


@dataclass(frozen=True)
class Typed:
    event: int
    """The browser's number for it."""
    text: str
    outcome: Reading | Unreadable | Script


@dataclass
class Export:
    """A demo's steps as they are drawn, one after another."""

    demo: Lesson
    slides: list[Slide] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return len(self.slides) == len(self.demo.steps)


@dataclass
class Visitor:
    id: str = field(default_factory=secrets.token_hex)
    workspace: Desk = field(
        default_factory=lambda: Desk(pipeline=LANDING, view=View(step="auto", welcome=True))
    )
    past: list[Desk] = field(default_factory=list)
    future: list[Desk] = field(default_factory=list)
    notice: str = ""
    """Why the last action changed nothing."""
    remark: str = ""
    """What the last action did that may not have been expected."""
    gpu: int | None = None
    """Its number, or `devices.CPU`, once they have chosen."""
    runs: int = 0
    opened: int = 0
    """How many times their own data has been opened."""
    link: str | None = None
    """What the address bar was last known to hold."""
    damaged_link: bool = False
    linked_files: list[str] = field(default_factory=list)
    """Those that the link names, until the first edit."""
    diagnosing: Diagnose | None = None
    """What the Doctor is working on for the cards."""
    asked: Job[Any] | None = None
    """The long job that a button has started."""
    own_step: Script | None = None
    overlap: OverlapMemory = field(default_factory=OverlapMemory)
    surveyed: tuple[Editable, SurveyOrders] | None = None
    """The chain whose orders were last asked for."""
    shown_edit: tuple[Pipeline, str, str] | None = None
    """A chain that the strip for newcomers has made, the stage that it changed, and how."""
    profile: ReadProfile | None = None
    """One that was recorded elsewhere and uploaded."""
    watched: dict[str, int | None] = field(default_factory=dict)
    """The open script's files, with the times at which they were saved."""
    stopped_script: Script | None = None
    """The one that was stopped while it loaded. It stays so until it is run again."""
    requests: list[Request[Any]] = field(default_factory=list)
    """Those of the page's latest run."""
    cancelled: object = None
    """The work of a page's for which Cancel was pressed."""
    last_shown: dict[tuple[type, bool], Shown[Any]] = field(default_factory=dict)
    """By the type of the request, and whether it was about A."""
    page: str | None = None
    """The page to go to."""
    progress: Progress = field(default_factory=Progress)
    before_lesson: Desk | None = None
    demo: Lesson | None = None
    demo_file: str = ""
    earlier_demos: list[Lesson | None] = field(default_factory=list)
    edited_slide: int | None = None
    rehearsal: Rehearsal | None = None
    export: Export | None = None
    typed: Typed | None = None
    """The code that was last given to be read."""
    handled_events: dict[str, int] = field(default_factory=dict)
    """The number of the last one from each of the browser's editors."""
    applying_events: threading.Lock = field(default_factory=threading.Lock)
    """Streamlit starts a run while the one that it replaces is still going."""

    @cached_property
    def lanes(self) -> Lanes:
        return Lanes(Lane(self.id), Lane(self.id), Lane(self.id))

    def replace(self, **changes: Any) -> None:
        """Change the workspace, as one step for undo."""
        workspace = self.workspace.model_copy(update=changes)
        try:
            links.encode(workspace)
        except PlaygroundError as error:
            self.notice = str(error)
            return
        if workspace != self.workspace:
            self.past = [*self.past[-HISTORY:], self.workspace]
            self.future = []
        self._show(workspace)

    def edit(self, change: Callable[..., Pipeline], *args: Any, **kwargs: Any) -> None:
        """Apply one of `pipeline.edits`. A refusal becomes the notice."""
        try:
            self.replace(pipeline=change(self.workspace.pipeline, *args, **kwargs))
        except PlaygroundError as error:
            self.notice = str(error)

    def open(self, pipeline: Pipeline) -> None:
        self._open(pipeline=pipeline, script=None)

    def compare(self, pinned: Pipeline, pipeline: Pipeline) -> None:
        self._open(pipeline=pipeline, pinned=pinned, script=None, pinned_script=None)
        self.look(pinned_output=None)

    def compare_changes(self, pinned: tuple[Change, ...], edited: tuple[Change, ...]) -> None:
        """The chain on screen, changed in one way as A and in another as B."""
        pipeline, script = self.workspace.pipeline, self.workspace.script
        if script:
            a, b = (dataclasses.replace(script, changes=script.changes + each) for each in (pinned, edited))
            self.replace(pinned=pipeline, pinned_script=a, script=b)
        else:
            self.replace(
                pinned=applied(pipeline, pinned), pinned_script=None, pipeline=applied(pipeline, edited)
            )
            self.look(pinned_output=None)

    def enter(self, name: str, lesson: Lesson, index: int) -> None:
        """Go to a lesson's step: its chains, its settings and its page."""
        scene = lesson.steps[index].scene
        now = self.workspace.view
        if not now.lesson:
            self.before_lesson = self.workspace
            link = links.encode(self.workspace)
            self.progress.own_chain = link if len(link) <= MAX_ADDRESS_LENGTH else ""
        if name != demo.NAME:
            self.progress.place = name, index
        kept = {"presenter": now.presenter, "hidden": now.hidden, "lesson": name, "lesson_step": index}
        shown = dict(scene.workspace) | {"view": scene.workspace.view.model_copy(update=kept)}
        self.replace(**shown, script=SCRIPTS.get(scene.script), pinned_script=None)
        self.page = scene.page
        self.last_shown.clear()
        self.overlap = OverlapMemory()

    def leave_lesson(self) -> None:
        """Bring back what was on screen before it. Undo then gives the lesson's chain."""
        now, own = self.workspace.view, self.before_lesson
        if own is None and self.progress.own_chain:
            with contextlib.suppress(PlaygroundError):
                own = Desk(**dict(links.decode(self.progress.own_chain)))
        if own:
            self.replace(**dict(own))
            self.last_shown.clear()
            self.overlap = OverlapMemory()
        self.look(lesson="", lesson_step=0, presenter=now.presenter, hidden=now.hidden)
        self.before_lesson, self.progress.own_chain = None, ""

    def set_demo(self, lesson: Lesson | None) -> None:
        self.earlier_demos = [*self.earlier_demos[-HISTORY:], self.demo]
        self.demo, self.demo_file = lesson, demo.as_file(lesson)
        self.edited_slide = self.export = None
        self.notice = self.remark = ""

    @property
    def lessons(self) -> dict[str, Lesson]:
        found = course(server.current().settings.lessons).lessons
        return {**found, demo.NAME: self.demo} if self.demo else found

    def lesson_of(self, view: View) -> Lesson | None:
        """`None` also if a link names a lesson or a step that is not here."""
        lesson = self.lessons.get(view.lesson) if view.lesson else None
        return lesson if lesson and view.lesson_step < len(lesson.steps) else None

    def open_script(self, script: Script | None) -> None:
        self._open(script=script)
        self.look(ignore=())  # what was ignored was about another pipeline
        self.watched.clear()

    def read_script_again(self, module_edited: bool = False) -> None:
        """Undo brings back the earlier text with its changes."""
        script = self.workspace.script
        if not (script and script.opened):
            return
        try:
            again = read_again(script, module_edited)
        except PlaygroundError as error:
            self.notice = f"{error} This is the script as it was last read."
            return
        if module_edited or again.source != script.source:
            self.replace(script=again)
            self.stopped_script = None

    def discard_script_changes(self) -> None:
        if script := self.workspace.script:
            self.replace(script=dataclasses.replace(script, changes=()))

    def stop_script(self) -> None:
        self.stopped_script = self.workspace.script
        self.stop()
        self.stop_doctor()

    def change(self, *changes: Change) -> None:
        """Change the chain on screen, whether it is a document or a script's."""
        if script := self.workspace.script:
            self.replace(script=dataclasses.replace(script, changes=extended(script.changes, changes)))
        else:
            self.edit(applied, changes)

    def show_output(self, name: str) -> None:
        script = self.workspace.script
        if script and name in script.names:
            self._show(self.workspace.model_copy(update={"script": dataclasses.replace(script, name=name)}))
            self.look(follow=None)
        elif not script and name in self.workspace.pipeline.outputs:
            self.look(output=name, follow=None)

    def name_outputs(self, script: Script) -> None:
        """Take the script that has just been opened, with the Datasets found in it. Undo passes over this."""
        self.workspace = self.workspace.model_copy(update={"script": script})

    def pin(self) -> None:
        self.replace(pinned=self.workspace.pipeline, pinned_script=self.workspace.script)
        self.look(pinned_output=None)

    def compare_with_output(self, name: str) -> None:
        """Pin another output of the chain on screen as A."""
        script = self.workspace.script
        if script and name in script.names:
            self.replace(pinned=self.workspace.pipeline, pinned_script=dataclasses.replace(script, name=name))
        elif not script and name in self.workspace.pipeline.outputs:
            self.pin()
            self.look(pinned_output=name)

    def swap(self) -> None:
        now = self.workspace
        if now.pinned:
            self.replace(
                pipeline=now.pinned, pinned=now.pipeline, script=now.pinned_script, pinned_script=now.script
            )
            if now.view.pinned_output:
                self.look(output=now.view.pinned_output, pinned_output=now.pipeline.output(now.view.output))

    def look(self, **settings: Any) -> None:
        """Change the view. Undo passes over this."""
        view = View.model_validate({**self.workspace.view.model_dump(), **settings})
        self._show(self.workspace.model_copy(update={"view": view}))

    def look_at_records(self, **settings: Any) -> None:
        self.look(records={**self.workspace.view.records.model_dump(), **settings})

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def take_back(self, refusal: Failure) -> None:
        """Undo a change that a script's pipeline cannot take. It cannot be redone."""
        self.undo()
        self.future.clear()
        self.notice = f"That change is not possible: {refusal.message}"

    def start(self, request: Request[Any]) -> None:
        """Run a button's long job, even if it has been run before."""
        scheduler = server.current().scheduler
        self.stop_doctor()
        scheduler.forget(request)
        self.asked = scheduler.submit(self.lanes.page, request)

    def stop(self) -> None:
        server.current().scheduler.cancel(self.lanes.page)

    def cancel(self, work: object) -> None:
        self.cancelled = work
        if (script := self.workspace.script) and not script.names:  # it is still being run to find them
            self.stopped_script = script
        self.stop()
        self.stop_doctor()

    def forget_results(self) -> None:
        """So that the page's next run has its requests run again."""
        for request in self.requests:
            server.current().scheduler.forget(request)
        self.stopped_script = None
        self.read_script_again()

    def run_again(self) -> None:
        self.cancelled = None
        self.forget_results()

    def start_doctor(self, request: Diagnose) -> Job[Diagnosis]:
        self.diagnosing = request
        return server.current().scheduler.submit(self.lanes.doctor, request)

    def stop_doctor(self) -> None:
        self.diagnosing = None
        server.current().scheduler.cancel(self.lanes.doctor)

    def read_address(self) -> None:
        """Open the link that the page was loaded with.

        Later runs are not asked: one that starts during quick edits brings an earlier address along.
        """
        if self.link is None and (link := st.query_params.get(links.PARAMETER)) is not None:
            self.open_link(link)
            self.past = []
        self.link = self.link or ""

    def open_link(self, link: str) -> None:
        if link == self.link:
            return  # a script that is open stays so
        self.link = link
        try:
            workspace = links.decode(link)
        except PlaygroundError as error:
            self.notice = f"{error} The chain below is not the link's."
            self.damaged_link = True
            return
        lesson = self.lesson_of(workspace.view)
        script = SCRIPTS.get(lesson.steps[workspace.view.lesson_step].scene.script) if lesson else None
        self.replace(**dict(workspace), script=script, pinned_script=None)
        self.linked_files = links.files_needed(workspace)

    def write_address(self) -> None:
        """A damaged link stays in the address bar, to be repaired, until the first edit.

        One that is too long is left out, because the page could not be loaded again from that address.
        """
        link = links.encode(self.workspace)
        written = link == self.link and links.PARAMETER in st.query_params
        if not (written or self.damaged_link or len(link) > MAX_ADDRESS_LENGTH):
            st.query_params[links.PARAMETER] = link
            self.link = link

    def _open(self, **chain: Any) -> None:
        self.overlap = OverlapMemory()
        view = self.workspace.view.model_copy(
            update={
                "follow": None,
                "output": None,
                "shards": False,
                "reordered": (),
                "picked": (),
                "redraws": 0,
                "swept": "",
                "box_order": None,
            }
        )
        self.replace(**chain, view=view)

    def _step(self, source: list[Desk], destination: list[Desk]) -> None:
        if source:
            destination.append(self.workspace)
            self._show(source.pop().model_copy(update={"view": self.workspace.view}))

    def _show(self, workspace: Desk) -> None:
        self.workspace = workspace
        self.notice = self.remark = ""
        self.damaged_link = False
        self.linked_files = []


def visitor() -> Visitor:
    found: Visitor = st.session_state.setdefault("visitor", Visitor())
    return found
