"""A job, the queue that it waits in, and the cache that keeps its result."""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Generic

from tfdata_playground.confinement.downloads import Status
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Queue, R, Request
from tfdata_playground.engine.plain.specs import Built, StageInfo

MISHAP_SECONDS = 10
"""A dead worker, or a preview at its limit, may be due to a busy moment. After this the request runs again."""
CACHED_RESULTS, CACHED_BYTES = 300, 80_000_000
HALF_LIFE_SECONDS = 30


@dataclass(frozen=True, eq=False)
class JobLane:
    """It holds one job at a time: a new one replaces the one before. A visitor may have several lanes."""

    visitor: str
    """Who is charged for the time that its jobs take."""
    is_drawn: bool = False


@dataclass(eq=False)
class Job(Generic[R]):
    request: Request[R]
    result: R | None = None
    """The whole result once done. Before that, or after a failure, as much as there is."""
    failure: Failure | None = None
    built: Built = field(default_factory=Built)
    progress: float = 0
    stage: str | None = None
    running: tuple[int, int] | None = None
    """While a script is being run: which target it is, and its line."""
    download: Status | None = None
    """While a script is downloading: what, and how far it is."""
    thrown_away: str = ""
    """Once done: a sentence on what its script has written, if anything."""
    started: bool = False
    """Whether a worker has said that it has the job."""
    overlapped: int = 0
    """The previews that ran while this long job did."""
    nbytes: int = 0
    lanes: set[JobLane] = field(default_factory=set)
    """Those that want it."""
    finished: threading.Event = field(default_factory=threading.Event)
    asked_at: float = field(default_factory=time.monotonic)
    finished_at: float = 0
    seconds: float = 0
    """How long it ran, without the start of its worker."""

    @property
    def stages(self) -> list[StageInfo]:
        return self.built.stages

    @property
    def done(self) -> bool:
        return self.finished.is_set()

    @property
    def lacks_only_a_check(self) -> bool:
        return self.result is not None and self.request.lacks_only_a_check(self.result)

    @property
    def spent(self) -> bool:
        """Whether asking for it again should start a new job."""
        if not self.done:
            return not self.lanes
        kind = self.failure.kind if self.failure else None
        passing = kind == "lost" or (kind == "limit" and self.request.queue is Queue.SHORT)
        return kind == "cancelled" or (passing and time.monotonic() - self.finished_at > MISHAP_SECONDS)


class FairQueue:
    """First come, first served, but a job counts as later by the time that its visitor has lately been charged."""

    def __init__(self) -> None:
        self.waiting: list[Job[Any]] = []
        self._used: dict[str, float] = {}
        self._charged_at = time.monotonic()

    def take(self) -> Job[Any]:
        job = min(self.waiting, key=self._turn)
        self.waiting.remove(job)
        return job

    def position(self, job: Job[Any]) -> int | None:
        """1 is next."""
        line = sorted((each for each in self.waiting if each.lanes), key=self._turn)
        return line.index(job) + 1 if job in line else None

    def charge(self, lanes: Iterable[JobLane], seconds: float) -> None:
        now = time.monotonic()
        fade = 0.5 ** ((now - self._charged_at) / HALF_LIFE_SECONDS)
        self._used = {name: used * fade for name, used in self._used.items() if used * fade > 0.01}
        self._charged_at = now
        for lane in lanes:
            self._used[lane.visitor] = self._used.get(lane.visitor, 0) + seconds

    def _turn(self, job: Job[Any]) -> float:
        """One that nobody wants goes first, since it ends at once."""
        return min((job.asked_at + self._used.get(lane.visitor, 0) for lane in job.lanes), default=0)


class JobCache:
    """Jobs by request. Of the finished ones, those asked for least lately make room."""

    def __init__(self) -> None:
        self._jobs: OrderedDict[Request[Any], Job[Any]] = OrderedDict()
        self.kept: set[Request[Any]] = set()

    def __iter__(self) -> Iterator[Job[Any]]:
        return iter(self._jobs.values())

    def get(self, request: Request[R]) -> Job[R] | None:
        job = self._jobs.get(request)
        if job is None or job.spent:
            return None
        self._jobs.move_to_end(request)
        return job

    def put(self, job: Job[Any]) -> None:
        self._jobs.pop(job.request, None)
        self._jobs[job.request] = job
        finished = [old for old in self if old.done and not (self.kept and old.request in self.kept)]
        count = len(finished)
        nbytes = sum(old.nbytes for old in finished)
        for old in finished[:-2]:  # A and B stay, however large
            if count <= CACHED_RESULTS and nbytes <= CACHED_BYTES:
                break
            count -= 1
            nbytes -= old.nbytes
            self.drop(old.request)

    def drop(self, request: Request[Any]) -> None:
        if request in self._jobs and self._jobs[request].done:
            del self._jobs[request]
