"""What asking returns. Jobs go on changing in the scheduler's threads; these values do not."""

from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self

from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.engine.plain.specs import Built, StageInfo
from tfdata_playground.jobs.queues import Job
from tfdata_playground.subject import Editable, ScriptSubject
from tfdata_playground.subject.base import Shown


@dataclass(frozen=True)
class Side:
    """One chain on screen."""

    name: str
    """The pinned chain is "A", and the one being edited "B". A chain that stands alone has none."""
    subject: Editable


@dataclass(frozen=True)
class Answer(Generic[R]):
    """What is known of a side. Without a `request`, the page has asked nothing about it."""

    side: Side
    failure: Failure | None = None
    built: Built = field(default_factory=Built)
    request: Request[R] | None = None
    shown: Shown[R] | None = None
    overlapped: int = 0
    """The previews that ran while its job did."""
    thrown_away: str = ""
    """A sentence on what a script has written."""

    @property
    def stages(self) -> list[StageInfo]:
        return self.built.stages

    def with_finished(self, job: Job[R], partial: bool = False) -> Self:
        """With `partial`, a chain that fails shows what there is of it."""
        usable = job.request.so_far(job.result, job.failure)
        failure, result = (job.failure, job.result) if usable is None else (None, usable)
        is_shown = result is not None and (partial or failure is None)
        return replace(
            self,
            built=job.built,
            failure=failure or self.failure,
            shown=Shown(result, self.side.subject, job.stages) if is_shown else None,  # type: ignore[arg-type]
            overlapped=job.overlapped,
            thrown_away=job.thrown_away,
        )


@dataclass(frozen=True)
class Reply(Generic[R]):
    """The state of a request whose outcome is not a side's, such as one about files or one behind a button."""

    request: Request[R]
    result: R | None = None
    """Only once it has succeeded, unless a partial one was asked for."""
    failure: Failure | None = None
    running: bool = False
    overlapped: int = 0
    """The previews that ran while it did."""


@dataclass(frozen=True)
class DeviceAnswer:
    found: Devices | None
    chosen: str | None
    """Where the step runs, once the devices are known."""
    failure: Failure | None
    problem: str = ""
    """Why that is not the one that was asked for."""
    was_asked_for: bool = False


def can_run(known: Answer[Any], partial: bool = False) -> bool:
    """With `partial`, it is enough that the stages above a document's problem can."""
    subject = known.side.subject
    if isinstance(subject, ScriptSubject):
        return known.failure is None and bool(subject.script.names)
    return known.failure is None or (partial and subject.has_code)
