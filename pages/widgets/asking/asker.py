"""What a page asks through."""

from dataclasses import replace
from typing import Any

from pages.widgets.asking.jobs import PageJobs
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from pages.widgets.state.work import Work
from tfdata_playground import server
from tfdata_playground.doctor.findings import FULL_PASS
from tfdata_playground.engine.plain.devices import Devices, choose, label
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import FindOutputs, Probe, R, Request
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.subject import DocumentSubject, ScriptSubject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.settings import Following, Page
from tfdata_playground.workspace.answers import Answer, DeviceAnswer, Reply, Side, can_run


class Asker:
    """For one run of a page. Each question gives an immutable answer, and `screen` gathers them for drawing."""

    def __init__(self, who: Visitor) -> None:
        self.visitor = who
        self.work = who.work
        self.desk = desk = who.desk
        self.view = desk.view
        self.lesson = who.teaching.lesson_of(desk)
        self.access = visitor_access()
        self.limits = server.current().scheduler.limits
        self.jobs = PageJobs(who)
        device_job = server.current().find_devices()
        self._device_search = None if device_job.done else device_job
        self.devices = _devices(who.work, device_job)

        self.work.loading_script = None
        current = self._open("B" if desk.pinned else "", desk.pipeline, desk.script)
        opened = [self._open("A", desk.pinned, desk.pinned_script), current] if desk.pinned else [current]
        self._answers = {answer.side.name: answer for answer in opened}
        self.sides = tuple(answer.side for answer in opened)
        self.current = current.side
        self.preview = PreviewStages(self.current.subject.target, Following.of(self.view).follow)
        self.diagnosis = self.diagnosis_of(self.current)
        # For the cards, after each edit. It does not read every element.
        self.glance = replace(self.diagnosis, ignore=self.diagnosis.ignore | {FULL_PASS}, pass_seconds=0)
        if self.work.diagnosing != self.glance:
            self.work.stop_doctor()

    def tab(self, page: Page) -> str:
        return page.open_tab(self.view.tab)

    def diagnosis_of(self, side: Side) -> Diagnose:
        """In a lesson or on a shared server, reading every element gets only an experiment's time."""
        seconds = 0 if self.lesson or server.current().settings.shared else self.limits.run_seconds
        return Diagnose.of(side.subject, self.view, self.limits, seconds)

    def cancelled(self, work: object) -> bool:
        """Whether Cancel was pressed for this work of a page's."""
        return self.work.cancelled == work

    def about(
        self,
        side: Side,
        request: Probe[R],
        *,
        partial: bool = False,
        start: bool = True,
    ) -> Answer[R]:
        """It shows the request's result or, until that comes, the one before.

        With `partial`, a chain that fails or is still running shows what there is of it.
        """
        known = self._answers[side.name]
        answer = Answer(side, known.failure, known.built, request)
        job = self.jobs.get(request, start) if can_run(known, partial) else None
        if job is not None:
            answer = self._with_job(answer, job, partial)
        slot = (type(request), side.name == "A")
        if answer.shown:
            self.work.last_shown[slot] = replace(answer.shown, stale=True)
        elif not answer.failure:
            answer = replace(answer, shown=self.work.last_shown.get(slot))
        self._answers[side.name] = answer
        return answer

    def reply(self, request: Request[R], start: bool = True, partial: bool = False) -> Reply[R]:
        """For a request that is not about a side. With `partial`, one that has not ended well gives what it has."""
        job = self.jobs.get(request, start)
        reply = _reply(request, job, running=job is None or job is self.jobs.pending)
        return replace(reply, result=job.result) if job and partial else reply

    def aside(self, request: Request[R]) -> Reply[R]:
        """As `reply`, for a job that should not hold up the page's others."""
        job = self.jobs.aside(request)
        return _reply(request, job, running=job is self.jobs.beside)

    def on_demand(self, request: Request[R]) -> Reply[R]:
        """For a long job that only a button starts. Its result is given while the request stays the same."""
        job = self.jobs.clicked(request)
        return _reply(request, job, running=job is not None and not job.done)

    def finished(self, request: Request[R]) -> Job[R] | None:
        """The request's job once it is over. The cards learn nothing from it."""
        job = self.jobs.get(request)
        return job if job and job.done else None

    def for_cards(self) -> Answer[Any]:
        """The page's answer about the chain being edited, with a preview's stages if the page has built none.

        In a lesson, the specs of a document might give the answer away.
        """
        answer = self._answers[self.current.name]
        subject = self.current.subject
        if answer.stages or not can_run(answer, partial=True):
            return answer
        if isinstance(subject, ScriptSubject):  # it has no cards without them
            return self.about(self.current, self.preview, partial=True)
        job = None if self.lesson else self.jobs.get(self.preview)
        return replace(answer, built=job.built) if job else answer

    @property
    def answers(self) -> tuple[Answer[Any], ...]:
        """The latest about each side."""
        return tuple(self._answers.values())

    @property
    def refusal(self) -> Failure | None:
        """Why the script being edited cannot take its last change."""
        failure = self._answers[self.current.name].failure
        return failure if failure and failure.kind == "refused" else None

    @property
    def awaited(self) -> Job[Any] | None:
        """The job that will give the page more to draw."""
        return self.jobs.pending or self.jobs.beside or self._device_search

    def screen(self) -> Screen:
        busy = self.jobs.pending is not None
        return Screen(self.visitor, self.desk, self.lesson, self.devices, self.answers, busy)

    def _with_job(self, answer: Answer[R], job: Job[R], partial: bool) -> Answer[R]:
        if job is not self.jobs.pending:
            return answer.with_finished(job, partial)
        result, answer = job.result, replace(answer, built=job.built if job.stages else answer.built)
        if result is None or not partial:
            return answer
        return replace(answer, shown=Shown(result, answer.side.subject, answer.stages))

    def _open(self, name: str, pipeline: Pipeline, script: Script | None) -> Answer[Any]:
        """What is known of a side before the page asks. A script that names no Datasets is run to find them."""
        if script is None or not (self.access.runs_scripts or is_bundled(script)):
            output = (self.view.pinned_output if name == "A" else None) or self.view.output
            document = DocumentSubject.of(pipeline, output, self.access)
            return Answer(Side(name, document), document.problem)
        subject = ScriptSubject(script)
        if script == self.work.stopped_script:
            return Answer(Side(name, subject), Failure("it was stopped.", kind="cancelled"))
        return Answer(Side(name, subject)) if script.names else self._with_outputs(name, script)

    def _with_outputs(self, name: str, script: Script) -> Answer[Any]:
        subject, as_opened = ScriptSubject(script), replace(script, name="", changes=())
        if as_opened not in self.work.outputs:
            job = self.jobs.get(FindOutputs(as_opened))
            if job is None or job is self.jobs.pending:
                self.work.loading_script = script
                return Answer(Side(name, subject))
            if not job.result:
                return Answer(Side(name, subject), job.failure, job.built)
            self.work.outputs[as_opened] = job.result
        return Answer(Side(name, subject.with_outputs(self.work.outputs[as_opened])))


def _reply(request: Request[R], job: Job[R] | None, running: bool) -> Reply[R]:
    if job is None or running:
        return Reply(request, running=running)
    if job.failure:
        return Reply(request, failure=job.failure)
    return Reply(request, job.result, overlapped=job.overlapped)


def _devices(work: Work, job: Job[Devices]) -> DeviceAnswer:
    found = job.result
    if found is None:
        return DeviceAnswer(None, None, job.failure)
    wanted = server.current().settings.gpu if work.gpu is None else work.gpu
    try:
        chosen = choose(found, wanted)
    except PlaygroundError as error:
        chosen = choose(found, None)
        return DeviceAnswer(found, chosen, None, f"{error} Using {label(found, chosen)}.")
    return DeviceAnswer(found, chosen, None, was_asked_for=wanted is not None)
