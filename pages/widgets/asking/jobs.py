"""Starting a page's jobs in the visitor's lanes, and waiting a moment for them."""

import time
from typing import Any

from pages.widgets.state.visitor import Visitor, visitor
from tfdata_playground import server
from tfdata_playground.engine.plain.requests import Queue, R, Request
from tfdata_playground.jobs.queues import Job

WAIT_SECONDS = 1.2
"""A result that comes within this is drawn in the same run as the edit. Later ones are polled for."""
ASIDE_SECONDS = 0.1
POLL_SECONDS = 0.004


class PageJobs:
    """For one run of a page."""

    def __init__(self, who: Visitor) -> None:
        self._work = who.work
        self._scheduler = server.current().scheduler
        self._deadline = time.monotonic()
        if who.runs and self._scheduler.ready:
            self._deadline += WAIT_SECONDS
        self.pending: Job[Any] | None = None
        """The job that the page is waiting for."""
        self.beside: Job[Any] | None = None
        """A job that goes on without holding up the page's others."""
        who.work.requests = []

    def get(self, request: Request[R], start: bool = True) -> Job[R] | None:
        """The job, which is over unless it is `pending`. A lane holds one, so none is started while one is."""
        self._work.requests.append(request)
        if self.pending is not None or not start:
            return self._scheduler.finished(request)
        visitor()  # a run that has been replaced stops here, before it can cancel its successor's job
        is_long = request.queue is Queue.LONG
        if is_long and request != self._work.diagnosing and not self._scheduler.finished(request):
            self._work.stop_doctor()
        job = self._scheduler.submit(self._work.lanes.page, request)
        # A long job is waited for only until its specs are known, so a timed run's clock starts after the drawing.
        while not (is_long and job.stages) and time.monotonic() < self._deadline:
            if job.finished.wait(POLL_SECONDS) or job.lacks_only_a_check:
                break
        if not job.done:
            self.pending = job
        return job

    def stop_waiting(self) -> None:
        """What has come is drawn now. The page's further jobs are polled for."""
        self._deadline = time.monotonic()

    def aside(self, request: Request[R]) -> Job[R]:
        """The job, which is over unless it is `beside`."""
        self._work.requests.append(request)
        job = self._scheduler.submit(self._work.lanes.aside, request)
        self.beside = None if job.finished.wait(ASIDE_SECONDS) else job
        return job

    def clicked(self, request: Request[R]) -> Job[R] | None:
        """The job that a button has started for it, or an earlier one that is over. This starts nothing."""
        job = self._work.asked
        if job is None or job.request != request:
            return self._scheduler.finished(request)
        if not job.done and self.pending is None:
            self.pending = job
        return job

    def cancel_unwanted_aside(self) -> None:
        if self.beside is None:
            self._scheduler.cancel(self._work.lanes.aside)
