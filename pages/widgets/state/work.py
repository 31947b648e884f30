"""A visitor's running work, and what is kept of its results."""

from dataclasses import dataclass, field
from typing import Any

from tfdata_playground import server
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.jobs.queues import Job, JobLane
from tfdata_playground.subject import Editable
from tfdata_playground.subject.base import Shown
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.orders.request import SurveyOrders
from tfdata_playground.views.timeline.request import ReadProfile, Timeline
from tfdata_playground.workspace.switches import Board, Position


@dataclass(frozen=True)
class Lanes:
    """A visitor's jobs run side by side in these, so that none replaces another."""

    page: JobLane
    aside: JobLane
    """For a job that the page does not wait for."""
    doctor: JobLane
    """For the check whose findings are shown on the cards."""

    @classmethod
    def of(cls, visitor: str) -> "Lanes":
        return cls(JobLane(visitor, is_drawn=True), JobLane(visitor), JobLane(visitor))


@dataclass
class OverlapMemory:
    """What the Timeline keeps from one edit of a chain to the next, so that a gain looks like one."""

    step_ms: float | None = None
    """The simulated step that suits the chain as it was first timed."""
    axis: float | None = None
    latest: tuple[Request[Any], Timeline] | None = None
    before: Timeline | None = None
    board: Board | None = None
    position: Position = frozenset()
    """That of the switches, when it was last known."""


@dataclass
class Work:
    lanes: Lanes
    gpu: int | None = None
    """Its number, or `devices.CPU`, once they have chosen."""
    own_step: Script | None = None
    own_step_name: str | None = None
    """What they have typed for it. `None` unless they have chosen a step of their own."""
    profile: ReadProfile | None = None
    """One that was recorded elsewhere and uploaded."""
    requests: list[Request[Any]] = field(default_factory=list)
    """Those of the page's latest run."""
    asked: Job[Any] | None = None
    """The long job that a button has started."""
    diagnosing: Diagnose | None = None
    """What the Doctor is working on for the cards."""
    cancelled: object = None
    """The work of a page's for which Cancel was pressed."""
    stopped_script: Script | None = None
    """The one that was stopped while it loaded. It stays so until it is run again."""
    loading_script: Script | None = None
    """The one that is being run to find its Datasets."""
    outputs: dict[Script, tuple[str, ...]] = field(default_factory=dict)
    """The Datasets that were found in each script, by the script as it was opened."""
    last_shown: dict[tuple[type, bool], Shown[Any]] = field(default_factory=dict)
    """By the type of the request, and whether it was about A."""
    overlap: OverlapMemory = field(default_factory=OverlapMemory)
    surveyed: tuple[Editable, SurveyOrders] | None = None
    """The chain whose orders were last asked for."""

    def start(self, request: Request[Any]) -> None:
        """Run a button's long job, even if it has been run before."""
        scheduler = server.current().scheduler
        self.stop_doctor()
        scheduler.forget(request)
        self.asked = scheduler.submit(self.lanes.page, request)

    def stop(self) -> None:
        server.current().scheduler.cancel(self.lanes.page)

    def stop_script(self, script: Script | None) -> None:
        self.stopped_script = script
        self.stop()
        self.stop_doctor()

    def cancel(self, work: object) -> None:
        self.cancelled = work
        self.stop_script(self.loading_script)

    def run_again(self) -> None:
        """So that the page's next run has its requests run again."""
        for request in self.requests:
            server.current().scheduler.forget(request)
        self.stopped_script = self.cancelled = None

    def forget_pictures(self) -> None:
        """So that no result for an earlier chain is shown while the next one runs."""
        self.last_shown.clear()
        self.overlap = OverlapMemory()

    def start_doctor(self, request: Diagnose) -> Job[Diagnosis]:
        self.diagnosing = request
        return server.current().scheduler.submit(self.lanes.doctor, request)

    def stop_doctor(self) -> None:
        self.diagnosing = None
        server.current().scheduler.cancel(self.lanes.doctor)
