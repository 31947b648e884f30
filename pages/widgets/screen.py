"""What a page draws from: the chain or the two being compared, and their results."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic

import streamlit as st

from pages.widgets import text
from pages.widgets.hosting import visitor_access
from pages.widgets.state import Visitor, visitor
from tfdata_playground import server
from tfdata_playground.engine.requests import FindDevices, Generated, Probe, R, TimeRun
from tfdata_playground.engine.scheduler import Job
from tfdata_playground.pipeline import naming
from tfdata_playground.pipeline.codegen import Program, generate
from tfdata_playground.pipeline.document import Node, Pipeline
from tfdata_playground.results import Failure, StageInfo

PATIENCE_SECONDS = 1.2
"""A result that comes within this is drawn in the same run as the edit. Later ones are polled for."""


@dataclass
class Side:
    """One chain on screen."""

    name: str
    pipeline: Pipeline
    program: Program
    output: str
    failure: Failure | None
    stages: list[StageInfo]

    @property
    def target(self) -> Generated:
        return Generated.of(self.pipeline, self.program, self.output)

    @property
    def nodes(self) -> list[Node]:
        return [node for node in self.pipeline.chain(self.output) if node.enabled]

    @property
    def classes(self) -> tuple[str, ...]:
        end = self.program.ends.get(self.output)
        return self.program.flows[end].classes if end else ()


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
        self.current = self._side("B" if who.workspace.pinned else "", who.workspace.pipeline)
        self.sides = (
            [self._side("A", who.workspace.pinned), self.current] if who.workspace.pinned else [self.current]
        )
        self.pending: Job[Any] | None = None
        self.requests: list[Probe[Any]] = []
        self.device_job = self.scheduler.submit("server", FindDevices())
        self.finding_devices = not self.device_job.done
        self.devices = self.device_job.result
        self._deadline = time.monotonic() + (PATIENCE_SECONDS if who.runs and self.scheduler.ready else 0)

    @property
    def comparing(self) -> bool:
        return len(self.sides) > 1

    def columns(self) -> Iterator[Side]:
        """Each side in turn, with its column open for drawing."""
        for side, column in zip(self.sides, st.columns(len(self.sides), gap="medium"), strict=True):
            with column:
                if self.comparing:
                    text.side_heading(side.name, naming.summary(side.pipeline, side.output))
                yield side

    def show(
        self, side: Side, request: Probe[R], *, partial: bool = False, run: bool = True
    ) -> Shown[R] | None:
        """The request's result or, until it comes, the one before. A failure is said here.

        With `partial`, a chain that fails or is still running shows what there is of it.
        """
        runnable = side.failure is None or (partial and side.output in side.program.ends)
        job = self._job(side, request, run) if runnable else None
        if job is not None and job is not self.pending:
            side.failure, side.stages = job.failure or side.failure, job.stages
        slot = f"{type(request).__name__} {side.name == 'A'}"
        if side.failure:
            self._say_failure(side, side.failure)
        if job is not None and job.result is not None and (partial or (job.done and not job.failure)):
            self.visitor.last_shown[slot] = Shown(job.result, side, stale=True)
            return Shown(job.result, side)
        earlier: Shown[R] | None = None if side.failure else self.visitor.last_shown.get(slot)
        return earlier

    def run_again(self) -> None:
        for request in self.requests:
            self.scheduler.forget(request)

    def _job(self, side: Side, request: Probe[R], run: bool) -> Job[R] | None:
        """A visitor has one job at a time, so nothing is started while an earlier one is pending."""
        self.requests.append(request)
        if self.pending is not None or not run:
            return self.scheduler.finished(request)
        visitor()  # a run that has been replaced stops here, before it can cancel its successor's job
        job = self.scheduler.submit(self.visitor.id, request)
        # A timed run is waited for only until its specs are known, so the page is drawn before its clock starts.
        while not (isinstance(request, TimeRun) and job.stages) and time.monotonic() < self._deadline:
            if job.finished.wait(0.02):
                break
        if not job.done:
            self.pending = job
        side.stages = job.stages or side.stages
        return job

    def _say_failure(self, side: Side, failure: Failure) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.headline(naming.located(failure, side.pipeline, side.output), "error")
            if failure.kind != "error":
                st.button("Run again", key=f"again {side.name}", on_click=self.run_again)

    def _side(self, name: str, pipeline: Pipeline) -> Side:
        program = generate(pipeline, visitor_access())
        return Side(
            name, pipeline, program, pipeline.output(self.view.output), naming.first_problem(program), []
        )
