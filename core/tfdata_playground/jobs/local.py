"""A job in the calling process, for work that needs no TensorFlow and so no worker."""

import contextlib
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import psutil

from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import Assignment, out_of_memory
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.engine.plain.task import Failed, Task
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits
from tfdata_playground.platforms import uses_more_than

AnyRequest = TypeVar("AnyRequest", bound=Request[Any])


class _LocalTask(Task):
    """No scheduler watches this process, so the task checks its memory whenever it checks its time."""

    def check(self) -> None:
        super().check()
        if uses_more_than(psutil.Process(), self.memory_bytes):
            raise Failed(Failure(f"{out_of_memory(self.memory_bytes)} --memory raises it.", kind="limit"))


def run_locally(answer: Callable[[AnyRequest, Task], R], request: AnyRequest, limits: Limits) -> R:
    """The limits are checked at the start, and each time that `answer` reports its progress."""
    assignment = Assignment(request, request.time_limit(limits), limits.memory_bytes)
    with contextlib.closing(_LocalTask(assignment, threading.Event(), lambda _: None)) as task:
        try:
            task.check()
            return answer(request, task)
        except Failed as failed:
            raise PlaygroundError(failed.failure.message) from None
