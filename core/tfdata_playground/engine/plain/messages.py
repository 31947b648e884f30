"""What passes between the scheduler and a worker, besides requests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfdata_playground import words
from tfdata_playground.confinement.downloads import Status
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Request, WorkerRole
from tfdata_playground.engine.plain.specs import Built

CANCEL = "cancel"
CANCELLED = Failure("the run was cancelled.", kind="cancelled")


def out_of_time(seconds: float) -> str:
    return f"the run was stopped at the time limit of {seconds:g} s. --seconds raises it."


def out_of_memory(nbytes: int) -> str:
    return f"the run was stopped at the memory limit of {words.size(nbytes)}."


@dataclass(frozen=True)
class Start:
    """What a new worker is for."""

    device: str | None
    role: WorkerRole
    for_script: bool
    private_network: bool
    folder: Path
    """Its own, in the pool's. It is removed when the worker ends."""

    @property
    def temporary(self) -> Path:
        return self.folder / "t"

    @property
    def downloads(self) -> Path:
        return self.folder.parent / "downloads"


@dataclass(frozen=True)
class Assignment:
    request: Request[Any]
    seconds: float
    memory_bytes: int
    is_drawn: bool = False
    """Whether a page is waiting to draw what is reported."""


@dataclass(frozen=True)
class Update:
    """A job's state. Fields that are `None` keep their last value."""

    result: Any = None
    stage: str | None = None
    """The stage to blame if the worker has to be killed now."""
    running: tuple[int, int] | None = None
    """The target that is being loaded, and the line that its script has reached."""
    download: Status | None = None
    """What the script is downloading."""
    downloaded_for: float = 0
    """The seconds that have gone on downloads since the last update. They do not count against the limit."""
    progress: float | None = None
    built: Built | None = None
    failure: Failure | None = None
    done: bool = False


USERS_BACKEND = "TFDATA_PLAYGROUND_KERAS_BACKEND"
"""The variable that keeps the user's own KERAS_BACKEND for their script."""
