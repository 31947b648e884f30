"""One job, as the code that answers it sees it: its time, a scratch folder, and a way to report."""

import tempfile
import threading
import time
from collections.abc import Callable
from functools import singledispatch
from typing import Any

from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import CANCELLED, Assignment, Update, out_of_time

REPORT_SECONDS = 0.1


class Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.message)
        self.failure = failure


class Task:
    def __init__(
        self, assignment: Assignment, cancelled: threading.Event, send: Callable[[Update], None]
    ) -> None:
        self.memory_bytes = assignment.memory_bytes
        self.is_drawn = assignment.is_drawn
        self._seconds = assignment.seconds
        self._cancelled = cancelled
        self._send = send
        self._started = self._reported = time.monotonic()
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    @property
    def scratch(self) -> str:
        if self._scratch is None:
            self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        return self._scratch.name

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        """The seconds left, less those that it takes to say why the run stopped."""
        return self._seconds - min(1, self._seconds / 5) - self.elapsed

    def at_most(self, seconds: float, share: float) -> float:
        """A part's time, cut down where the whole run's limit is low, as on a shared server."""
        return min(seconds, share * self._seconds)

    def check(self) -> None:
        """Stop now if cancelled or nearly out of time, while there is still a chance to say why."""
        if self._cancelled.is_set():
            raise Failed(CANCELLED)
        if self.remaining < 0:
            raise Failed(Failure(out_of_time(self._seconds), kind="limit"))

    def pause(self, seconds: float) -> None:
        self._cancelled.wait(seconds)
        self.check()

    def report(self, result: Any = None, stage: str | None = None, progress: float | None = None) -> None:
        self._send(Update(result, stage, progress=progress))

    def advance(self, progress: float) -> None:
        """For a tight loop: check each time, and report now and then."""
        self.check()
        if time.monotonic() - self._reported > REPORT_SECONDS:
            self._reported = time.monotonic()
            self.report(progress=progress)

    def close(self) -> None:
        if self._scratch is not None:
            self._scratch.cleanup()


@singledispatch
def answer(request: object, task: Task) -> Any:
    """Each probe registers itself here, for its type of request. One about a pipeline is given a `Session`."""
    raise NotImplementedError(f"No probe answers {type(request).__name__}.")
