"""What a page draws from: the chain or the two being compared, and their results."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, Generic

import streamlit as st

from pages.widgets import report, text
from pages.widgets.controls import bound
from pages.widgets.hosting import visitor_access
from pages.widgets.state import Visitor, current_lesson, visitor
from tfdata_playground import server, words
from tfdata_playground.figures.report import Block
from tfdata_playground.jobs.queues import Job
from tfdata_playground.jobs.requests import FindOutputs, PreviewStages, Probe, R, Request, Script
from tfdata_playground.lessons.lesson_file import is_bundled
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.findings import Diagnosis, Finding
from tfdata_playground.sides import BuiltSide, ScriptSide, Side, differing

PATIENCE_SECONDS = 1.2
"""A result that comes within this is drawn in the same run as the edit. Later ones are polled for."""
ASIDE_SECONDS = 0.1


@dataclass(frozen=True)
class Shown(Generic[R]):
    """A result, with the chain that it is for. That is an older one while `stale`."""

    result: R
    side: Side
    stale: bool = False


class Screen:
    def __init__(self, who: Visitor) -> None:
        self.visitor = who
        self.view = who.workspace.view
        self.scheduler = server.current().scheduler
        self.pending: Job[Any] | None = None
        self.beside: Job[Any] | None = None
        """A job that goes on without holding up the page's others."""
        self.requests: list[Request[Any]] = []
        self.device_job = server.current().find_devices()
        self.finding_devices = not self.device_job.done
        self.devices = self.device_job.result
        self._deadline = time.monotonic() + (PATIENCE_SECONDS if who.runs and self.scheduler.ready else 0)
        desk = who.workspace
        self.current = self._side("B" if desk.pinned else "", desk.pipeline, desk.script)
        self.sides = (
            [self._side("A", desk.pinned, desk.pinned_script), self.current]
            if desk.pinned
            else [self.current]
        )
        self.lesson = current_lesson(self.view)
        self.shows_findings = False
        self.drawn: list[Block] = []
        """What the page has drawn, for the report."""
        self.diagnosis = self.current.diagnose(self.view, self.scheduler.limits)
        if who.diagnosing != self.diagnosis:
            self.stop_doctor()

    @property
    def comparing(self) -> bool:
        return len(self.sides) > 1

    def columns(self) -> Iterator[Side]:
        """Each side in turn, with its column open for drawing."""
        for side, column in zip(self.sides, st.columns(len(self.sides), gap="medium"), strict=True):
            with column, report.column(side.name):
                if self.comparing:
                    text.side_heading(side, self.differing(side))
                yield side

    def differing(self, side: Side) -> set[str]:
        other = self.sides[0] if side is self.current else self.current
        return differing(side, other) if self.comparing else set()

    def hides(self, part: str) -> bool:
        return self.view.presenter and part in self.view.hidden

    def height(self, wanted: int) -> int:
        """Of a page's main chart, which gives way to a lesson's panel and to large type."""
        return max(260, wanted - 110 * bool(self.lesson) - 50 * self.view.presenter)

    def tabs(self, names: Sequence[str]) -> tuple[str, AbstractContextManager[Any]]:
        """The open one and its place. Which one that is goes into the link."""
        name = self.view.tab if self.view.tab in names else names[0]
        places = st.tabs(names, **bound(f"tab {names[0]}", name, lambda tab: self.visitor.look(tab=tab)))
        return name, places[names.index(name)]

    def show(
        self,
        side: Side,
        request: Probe[R],
        *,
        partial: bool = False,
        run: bool = True,
        usable: Callable[[R | None, Failure | None], R | None] | None = None,
    ) -> Shown[R] | None:
        """The request's result or, until it comes, the one before. A failure is said here.

        With `partial`, a chain that fails or is still running shows what there is of it. `usable` says
        whether a job that was stopped has a result after all.
        """
        job = self._job(side, request, run) if side.can_run(partial) else None
        if job is not None and job.failure and job.failure.kind == "refused" and side is self.current:
            self._take_back(job.failure)
        if job is not None and job.done and job.failure and usable and usable(job.result, job.failure):
            job = replace(job, failure=None)
        if job is not None and job is not self.pending:
            side.failure, side.built = job.failure or side.failure, job.built
        slot = f"{type(request).__name__} {side.name == 'A'}"
        if side.failure:
            self._say(side.locate(side.failure), side.failure, side.name)
        if job is not None and job.result is not None and (partial or (job.done and not job.failure)):
            self.visitor.last_shown[slot] = Shown(job.result, side, stale=True)
            return Shown(job.result, side)
        earlier: Shown[R] | None = None if side.failure else self.visitor.last_shown.get(slot)
        return earlier

    def finished(self, side: Side, request: Request[R]) -> Job[R] | None:
        """The request's job once it is over. Nothing is drawn, and the cards learn nothing from it."""
        built, job = side.built, self._job(side, request, run=True)
        side.built = built
        return job if job and job.done else None

    def answer(self, request: Request[R], aside: bool = False) -> R | None:
        """The result of a request that is not about a chain. A failure is said here."""
        if aside:
            self.requests.append(request)
            job: Job[R] | None = self.scheduler.submit(self.visitor.lanes.aside, request)
            self.beside = None if job is None or job.finished.wait(ASIDE_SECONDS) else job
        else:
            job = self.finished(self.current, request)
        if job and job.done and job.failure:
            self.say_failure(job)
        return job.result if job and job.done and not job.failure else None

    def say_failure(self, job: Job[Any]) -> None:
        assert job.failure is not None
        of_chain = isinstance(job.request, Probe)
        self._say(
            self.current.locate(job.failure) if of_chain else words.capitalized(job.failure.message),
            job.failure,
            type(job.request).__name__,
        )

    def find_specs(self) -> None:
        """For the cards, on a page that has not run the chain. In a lesson they might give the answer away."""
        side = self.current
        if isinstance(side, BuiltSide) and not (side.stages or self.lesson) and side.can_run(partial=True):
            self._job(side, PreviewStages(side.target, self.view.follow), run=True)

    def run_again(self) -> None:
        for request in self.requests:
            self.scheduler.forget(request)

    def cancelled(self, work: object) -> bool:
        """Whether Cancel was pressed for this work of a page's."""
        return bool(st.session_state.get("cancelled") == work)

    def cancel_or_run_again(self, work: object) -> None:
        """The button that fits. Cancelled work stays so until it is run again."""

        def cancel() -> None:
            st.session_state["cancelled"] = work
            self.scheduler.cancel(self.visitor.lanes.page)
            self.stop_doctor()

        def run_again() -> None:
            st.session_state["cancelled"] = None
            self.run_again()

        if self.pending:
            st.button("Cancel", icon=":material/stop:", on_click=cancel)
        else:
            st.button("Run again", key="run again", icon=":material/replay:", on_click=run_again)

    @property
    def wants_doctor(self) -> bool:
        """Whether the cards still lack their findings.

        In a lesson those would give the answer away, and a shared server has no time for a check of each edit.
        """
        asked = self.diagnosis in self.requests or self.scheduler.finished(self.diagnosis)
        unwanted = self.lesson or server.current().settings.shared
        return self.current.can_run(partial=False) and not asked and not unwanted

    def start_doctor(self) -> Job[Diagnosis]:
        """For the cards. It goes by another visitor's name, so that it never replaces the page's own job."""
        self.visitor.diagnosing = self.diagnosis
        return self.scheduler.submit(self.visitor.lanes.doctor, self.diagnosis)

    def stop_doctor(self) -> None:
        self.visitor.diagnosing = None
        self.scheduler.cancel(self.visitor.lanes.doctor)

    def findings(self) -> list[Finding]:
        """Those of the chain being edited, once they are known."""
        job = self.scheduler.finished(self.diagnosis)
        hidden = self.lesson is not None and not self.shows_findings
        return job.result.findings if job and job.result and not hidden else []

    def _take_back(self, refusal: Failure) -> None:
        self.visitor.undo()
        self.visitor.future.clear()
        self.visitor.notice = f"That change is not possible: {refusal.message}"
        st.rerun()

    def _job(self, side: Side, request: Request[R], run: bool) -> Job[R] | None:
        """A visitor has one job at a time, so nothing is started while an earlier one is pending."""
        self.requests.append(request)
        if self.pending is not None or not run:
            return self.scheduler.finished(request)
        visitor()  # a run that has been replaced stops here, before it can cancel its successor's job
        if request.role != "preview" and request != self.diagnosis and not self.scheduler.finished(request):
            self.stop_doctor()
        job = self.scheduler.submit(self.visitor.lanes.page, request)
        # A long job is waited for only until its specs are known, so a timed run's clock starts after the drawing.
        while not (request.role != "preview" and job.stages) and time.monotonic() < self._deadline:
            if job.finished.wait(0.02):
                break
        if not job.done:
            self.pending = job
        side.built = job.built if job.stages else side.built
        return job

    def _say(self, sentence: str, failure: Failure, key: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.headline(sentence, "error")
            if failure.kind != "error":
                st.button("Run again", key=f"again {key}", on_click=self.run_again)

    def _side(self, name: str, pipeline: Pipeline, script: Script | None) -> Side:
        if script is None or not (visitor_access().runs_scripts or is_bundled(script)):
            return BuiltSide(name, pipeline, self.view.output, visitor_access())
        side = ScriptSide(name, script)
        if not script.names and (job := self._job(side, FindOutputs(script), run=True)) and job.done:
            side.failure = job.failure
            if job.result and script is self.visitor.workspace.script:
                self.visitor.name_outputs(job.result)
            if job.result:
                side.script = replace(script, name=job.result[0], names=job.result)
        return side
