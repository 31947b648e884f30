"""The runs behind an export, one after another, with its progress."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from tfdata_playground.access import Access
from tfdata_playground.engine.plain import devices
from tfdata_playground.engine.plain.requests import FindDevices, FindOutputs, Probe, R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.queues import Job, JobLane
from tfdata_playground.jobs.scheduler import Scheduler
from tfdata_playground.lessons.measures import Conditions
from tfdata_playground.subject import DocumentSubject, Editable, ScriptSubject, Subject
from tfdata_playground.views.links import View
from tfdata_playground.workspace.answers import Answer, Side, can_run
from tfdata_playground.workspace.desk import Chain

T = TypeVar("T")


class Cancelled(Exception):
    pass


class Runs:
    def __init__(
        self,
        scheduler: Scheduler,
        access: Access,
        visitor: str = "export",
        device: str | None = None,
        device_chosen: bool = False,
    ) -> None:
        """The runs count as the `visitor`'s."""
        self.access, self.limits = access, scheduler.limits
        self._scheduler, self._lane, self._device = scheduler, JobLane(visitor), device
        self._device_chosen = device_chosen
        self._cancelled = threading.Event()
        self._span = 0.0, 1.0

    @property
    def share(self) -> float:
        """Of the work, which is done."""
        return self._span[0]

    def each(self, items: Sequence[T], weights: Sequence[float] = ()) -> Iterator[T]:
        """A loop that counts towards `share`, also inside another. Without `weights`, its items take equally long."""
        start, width = self._span
        weights = weights or [1] * len(items)
        for number, item in enumerate(items):
            self._span = (
                start + width * sum(weights[:number]) / sum(weights),
                width * weights[number] / sum(weights),
            )
            yield item
        self._span = min(1, start + width), 0

    def cancel(self) -> None:
        self._cancelled.set()
        self._scheduler.cancel(self._lane)

    def job(self, request: Request[R]) -> Job[R]:
        job = self._scheduler.submit(self._lane, request)
        while not (self._cancelled.is_set() or job.finished.wait(0.2)):
            pass
        if self._cancelled.is_set():
            self._scheduler.cancel(self._lane)
            raise Cancelled
        if job.failure and job.failure.kind in ("lost", "cancelled"):  # that says nothing of the chain
            raise PlaygroundError(f"A run was cut short, so no file was made: {job.failure.message}")
        return job

    def result(self, request: Request[R], subject: Subject | None = None) -> R:
        job = self.job(request)
        if (result := request.so_far(job.result, job.failure)) is not None and not job.failure:
            return result
        assert job.failure is not None
        raise PlaygroundError(subject.locate(job.failure, job.stages) if subject else job.failure.message)

    def answer(self, side: Side, request: Probe[R], partial: bool = False) -> Answer[R]:
        known = Answer(side, side.subject.problem, request=request)
        return known.with_finished(self.job(request), partial) if can_run(known, partial) else known

    def subject(self, chain: Chain, output: str | None) -> Editable:
        if chain.script is None:
            return DocumentSubject.of(chain.pipeline, output, self.access)
        script = chain.script
        names = script.names or ((script.name,) if script.name else ())
        found = names or self.result(FindOutputs(replace(script, changes=())), ScriptSubject(script))
        return ScriptSubject(script).with_outputs(found)

    @cached_property
    def _devices(self) -> devices.Devices:
        return self.result(FindDevices())

    @property
    def device(self) -> str:
        return self._device or devices.choose(self._devices, None)

    @property
    def made_with(self) -> str:
        version = self._devices.versions.partition(";")[0].partition(",")[0]
        return f"{version}, on {devices.label(self._devices, self.device)}"

    def conditions(self, view: View) -> Conditions:
        return Conditions(view, self.access, self.limits, self.device, self._device_chosen)
