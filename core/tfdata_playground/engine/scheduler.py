"""Who runs when: one job for each visitor, a slot kept for previews, and one long job at a time."""

import contextlib
import sys
import threading
import time
from collections import OrderedDict, deque
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal

from tfdata_playground import words
from tfdata_playground.engine.messages import CANCEL, CANCELLED, Assignment, Update, out_of_time
from tfdata_playground.engine.pool import Pool, Worker
from tfdata_playground.engine.requests import Probe, R, Request, Role, Timed
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits
from tfdata_playground.results import Built, Failure, StageInfo
from tfdata_playground.timings import Timeline

GRACE_SECONDS = 0.4
"""How long an outdated run has to stop by itself before it is killed."""
IDLE_SECONDS = 60
"""After this, the device's worker exits to give the device's memory back."""
RETIRE_BYTES = 500_000_000
"""A preview worker that holds this much after a job is replaced by the spare."""
LOST_SECONDS = 5
"""The news that a worker died is kept this long. After that the same request runs again."""
CACHED_RESULTS = 32
POLL_SECONDS = 0.05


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
    started: bool = False
    visitors: set[str] = field(default_factory=set)
    finished: threading.Event = field(default_factory=threading.Event)
    finished_at: float = 0

    @property
    def stages(self) -> list[StageInfo]:
        return self.built.stages

    @property
    def done(self) -> bool:
        return self.finished.is_set()


@dataclass
class _Slot:
    role: Role
    queue: deque[Job[Any]] = field(default_factory=deque)
    worker: Worker | None = None
    busy: bool = False
    jobs_started: int = 0


def _stopped(job: Job[Any], message: str, kind: Literal["limit", "lost"]) -> Failure:
    if job.running is None:
        return Failure(message, job.stage, kind)
    return Failure(f"the script was still here when {message}", None, kind, job.running[1], job.running[0])


class Scheduler:
    def __init__(self, limits: Limits | None = None, *, warm: bool = True, fork: bool | None = None) -> None:
        """`warm` starts a preview worker now and keeps a spare. A single command does without."""
        self.limits = limits or Limits()
        self._pool = Pool(fork=warm and sys.platform == "linux" if fork is None else fork)
        self.folder = self._pool.folder
        self._changed = threading.Condition()
        self._jobs: OrderedDict[Request[Any], Job[Any]] = OrderedDict()
        self._light, self._heavy = _Slot("preview"), _Slot("heavy")
        background = _Slot("background" if warm else "heavy")
        self._slots = {"preview": self._light, "heavy": self._heavy, "background": background}
        self._kept: set[Request[Any]] = set()
        self._one_heavy_job = threading.Lock()
        self._starter = ThreadPoolExecutor(1)
        self._spare: Future[Worker] | None = (
            self._starter.submit(self._pool.start, None, "preview") if warm else None
        )
        self._closed = False
        for slot in self._slots.values():
            threading.Thread(target=self._serve, args=(slot,), daemon=True).start()

    @property
    def ready(self) -> bool:
        """Whether a preview can start without waiting for TensorFlow's import."""
        return self._light.jobs_started > 0 or (self._spare is not None and self._spare.done())

    def submit(self, visitor: str, request: Request[R]) -> Job[R]:
        """Return the request's job: cached, under way or new. It replaces the visitor's unfinished one."""
        with self._changed:
            job = self._jobs.get(request)
            if job is None or self._spent(job):
                job = self._jobs[request] = Job(request)
                self._slots[request.role].queue.append(job)
            self._jobs.move_to_end(request)
            if not job.done:
                self.cancel(visitor)
                job.visitors.add(visitor)
                self._changed.notify_all()
            droppable = [old for old in self._jobs.values() if old.done and old.request not in self._kept]
            for old in droppable[:-CACHED_RESULTS]:
                del self._jobs[old.request]
            return job

    def finished(self, request: Request[R]) -> Job[R] | None:
        """The request's cached job, if it has one. This starts nothing."""
        with self._changed:
            job = self._jobs.get(request)
            return job if job and job.done and not self._spent(job) else None

    def run(self, request: Request[R], visitor: str = "caller") -> Job[R]:
        job = self.submit(visitor, request)
        job.finished.wait()
        return job

    def keep(self, request: Request[Any]) -> None:
        """Never drop its result to make room."""
        with self._changed:
            self._kept.add(request)

    def cancel(self, visitor: str) -> None:
        """A job stops when nobody wants it any more."""
        with self._changed:
            for job in self._jobs.values():
                job.visitors.discard(visitor)

    def forget(self, request: Request[Any]) -> None:
        """Drop a finished result, so that the request runs again."""
        with self._changed:
            if request in self._jobs and self._jobs[request].done:
                del self._jobs[request]

    def worker_pids(self) -> list[int]:
        """The workers that hold a slot, the preview's first."""
        return [slot.worker.process.pid for slot in self._slots.values() if slot.worker]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._pool.close()
        self._starter.shutdown()
        if self._spare is not None and self._spare.exception() is None:
            self._spare.result().kill()
        for slot in self._slots.values():
            self._retire(slot)

    @staticmethod
    def _spent(job: Job[Any]) -> bool:
        if not job.done:
            return not job.visitors
        kind = job.failure.kind if job.failure else None
        return kind == "cancelled" or (kind == "lost" and time.monotonic() - job.finished_at > LOST_SECONDS)

    def _unwanted(self, job: Job[Any]) -> bool:
        with self._changed:
            return not job.visitors

    def _serve(self, slot: _Slot) -> None:
        while True:
            with self._changed:
                if not self._changed.wait_for(lambda: slot.queue or self._closed, IDLE_SECONDS):
                    if slot is not self._light:
                        self._retire(slot)
                    continue
                if self._closed:
                    return
                job = slot.queue.popleft()
            try:
                with contextlib.nullcontext() if slot is self._light else self._one_heavy_job:
                    job.failure = CANCELLED if self._unwanted(job) else self._run(slot, job)
            except PlaygroundError as error:
                job.failure = Failure(str(error), kind="lost")
            slot.busy = False
            job.finished_at = time.monotonic()
            job.finished.set()
            if slot is not self._heavy and slot.worker and slot.worker.uses_more_than(RETIRE_BYTES):
                self._retire(slot)

    def _run(self, slot: _Slot, job: Job[Any]) -> Failure | None:
        request = job.request
        device = request.device if isinstance(request, Timed) else "CPU:0" if slot is self._heavy else None
        throwaway = isinstance(request, Probe) and request.spoils_worker
        if throwaway or slot.worker is None or slot.worker.device != device or not slot.worker.alive():
            self._retire(slot)
            slot.worker = self._new_worker(device, slot.role)
        previews_before = self._light.jobs_started - self._light.busy
        slot.jobs_started += 1
        job.started = slot.busy = True
        seconds = self.limits.preview_seconds if slot is self._light else self.limits.run_seconds
        failure, reusable = self._watch(slot.worker, job, seconds)
        if throwaway or not reusable:
            self._retire(slot)
        if isinstance(job.result, Timeline):
            job.result = replace(job.result, other_jobs=self._light.jobs_started - previews_before)
        return failure

    def _new_worker(self, device: str | None, role: Role) -> Worker:
        if role == "preview" and self._spare is not None and not self._closed:
            spare, self._spare = self._spare, self._starter.submit(self._pool.start, None, role)
            if (worker := spare.result()).alive():
                return worker
        return self._pool.start(device, role)

    def _watch(self, worker: Worker, job: Job[Any], seconds: float) -> tuple[Failure | None, bool]:
        """Relay updates until the job ends. Also says whether the worker can be used again."""
        deadline, cancelled = time.monotonic() + seconds, False
        with contextlib.suppress(EOFError, OSError):
            worker.connection.send(Assignment(job.request, seconds, self.limits.memory_bytes))
            while time.monotonic() < deadline:
                if worker.connection.poll(POLL_SECONDS):
                    update: Update = worker.connection.recv()
                    job.result = job.result if update.result is None else update.result
                    job.stage, job.progress = update.stage or job.stage, update.progress or job.progress
                    job.built, job.running = update.built or job.built, update.running
                    if update.done:
                        return (CANCELLED if cancelled and update.failure else update.failure), True
                if worker.uses_more_than(self.limits.memory_bytes):
                    message = (
                        f"the run was stopped at the memory limit of {words.size(self.limits.memory_bytes)}."
                    )
                    return _stopped(
                        job, f"{message} Use a smaller buffer, or raise --memory.", "limit"
                    ), False
                if not cancelled and self._unwanted(job):
                    worker.connection.send(CANCEL)
                    deadline, cancelled = min(deadline, time.monotonic() + GRACE_SECONDS), True
            return (CANCELLED if cancelled else _stopped(job, out_of_time(seconds), "limit")), False
        message = "the worker process ended in mid-run: it was killed, ran out of memory or crashed."
        return _stopped(job, message, "lost"), False

    @staticmethod
    def _retire(slot: _Slot) -> None:
        worker, slot.worker = slot.worker, None
        if worker is not None:
            worker.kill()
