"""Who runs when: one job in each lane, workers kept for previews, and one long job at a time."""

import contextlib
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Literal

from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import (
    CANCEL,
    CANCELLED,
    Assignment,
    Update,
    out_of_memory,
    out_of_time,
)
from tfdata_playground.engine.plain.requests import Queue, R, Request, WorkerRole
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.pool import Pool, Worker
from tfdata_playground.jobs.queues import FairQueue, Job, JobCache, JobLane
from tfdata_playground.jobs.store import Store
from tfdata_playground.limits import Limits
from tfdata_playground.platforms import FORKS, give_memory_back

GRACE_SECONDS = 0.4
"""How long an outdated run has to stop by itself before it is killed."""
IDLE_SECONDS = 60
"""After this, a long job's worker exits to give its memory, and the device's, back."""
REST_SECONDS = 4
RETIRE_BYTES = 400_000_000
"""A worker that has grown by this much after a job is replaced, unless it is the device's."""
GPU_BYTES = 3_000_000_000
"""Allowed to a worker on a GPU beyond the limit, for CUDA's own libraries. It is an estimate."""
POLL_SECONDS = 0.02
OFFERS = 3
"""How many workers are offered a job that none takes up: the slot's own and the spare may both be dying."""


@dataclass
class _Slot:
    role: WorkerRole
    worker: Worker | None = None
    busy: bool = False
    jobs_started: int = 0
    idle_since: float = 0


def _stopped(job: Job[Any], message: str, kind: Literal["limit", "lost"]) -> Failure:
    if job.running is None:
        return Failure(message, job.stage, kind)
    return Failure(f"the script was still here when {message}", None, kind, job.running[1], job.running[0])


def _apply(update: Update, nbytes: int, job: Job[Any]) -> None:
    job.started = True
    if update.result is not None:
        job.result = update.result
        job.nbytes = nbytes
    job.stage = update.stage or job.stage
    job.progress = update.progress or job.progress
    job.built = update.built or job.built
    job.running = update.running
    job.download = update.download


class Scheduler:
    def __init__(
        self,
        limits: Limits | None = None,
        *,
        warm: bool = True,
        fork: bool = FORKS,
        previews: int = 1,
        printed: Callable[[str], object] | None = None,
        store: Store | None = None,
    ) -> None:
        """`warm` starts a preview worker now and keeps a spare. A single command does without.

        With two `previews` at once, one visitor's slow chain holds up nobody else's.
        """
        self.limits = limits or Limits()
        self._pool = Pool(fork, printed)
        self.folder = self._pool.folder
        self._changed = threading.Condition()
        self._real_files = threading.Lock()
        """Held for a script that has no private view, so that no other finds the files that it makes."""
        self._cache = JobCache()
        self._store = store
        self._guessing = JobLane("idle")
        self._guessed: Job[Any] | None = None
        self._queues = {queue: FairQueue() for queue in Queue}
        self._light = [_Slot("preview") for _ in range(previews)]
        self._heavy = _Slot("heavy")
        background = _Slot("background" if warm else "heavy")
        self._slots = [*self._light, self._heavy, background]
        self._starter = ThreadPoolExecutor(1)
        self._spares: dict[bool, Future[Worker]] = {}
        """For previews: one for documents and, once a script has been run, one for scripts."""
        if warm:
            self._spares[False] = self._starter.submit(self._pool.start, None, "preview")
        self._closed = False
        for slot in self._light:
            self._start_serving(Queue.SHORT, {"preview": slot})
        self._start_serving(Queue.LONG, {"heavy": self._heavy, "background": background})

    @property
    def ready(self) -> bool:
        """Whether a preview can start without waiting for TensorFlow's import."""
        return self._previews_started() > 0 or any(spare.done() for spare in list(self._spares.values()))

    def submit(self, lane: JobLane, request: Request[R]) -> Job[R]:
        """Return the request's job: cached, under way or new. It replaces the lane's unfinished one."""
        with self._changed:
            job = self._known(request)
            if job is None:
                job = Job(request)
                self._cache.put(job)
                self._queue(job).waiting.append(job)
            if not job.done:
                self.cancel(lane)
                self.cancel(self._guessing)
                job.lanes.add(lane)
                self._changed.notify_all()
            return job

    def finished(self, request: Request[R]) -> Job[R] | None:
        """The request's cached job, if it has one. This starts nothing."""
        with self._changed:
            job = self._known(request)
            return job if job and job.done else None

    def run_if_idle(self, request: Request[Any], seconds: float) -> bool:
        """Give a preview up to `seconds`, or until another job comes. False means that it should be offered again."""
        with self._changed:
            if self._closed:
                return True
            if not all(job.done for job in self._cache):
                return False
            self._guessed = job = self.submit(self._guessing, request)
        job.finished.wait(seconds)
        with self._changed:
            job.lanes.discard(self._guessing)
        return True

    def position(self, job: Job[Any]) -> int | None:
        """Its place in its queue, from 1, while it waits there."""
        with self._changed:
            return self._queue(job).position(job)

    def run(self, request: Request[R], lane: JobLane | None = None) -> Job[R]:
        job = self.submit(lane or JobLane("caller"), request)
        job.finished.wait()
        return job

    def keep(self, request: Request[Any]) -> None:
        """Never drop its result to make room, and store it for the next start."""
        with self._changed:
            self._cache.kept.add(request)
            if (job := self._cache.get(request)) and job.done:
                self._save(job)

    def cancel(self, lane: JobLane) -> None:
        """A job stops when nobody wants it any more."""
        with self._changed:
            for job in self._cache:
                job.lanes.discard(lane)

    def forget(self, request: Request[Any]) -> None:
        """Drop a finished result, so that the request runs again."""
        with self._changed:
            self._cache.drop(request)
            if self._store:
                self._store.delete(request)

    def worker_pids(self) -> list[int]:
        """The workers that hold a slot, the preview's first."""
        return [slot.worker.process.pid for slot in self._slots if slot.worker]

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._pool.close()
        self._starter.shutdown()
        for spare in self._spares.values():
            if spare.exception() is None:
                spare.result().kill()
        for slot in self._slots:
            self._retire(slot)

    def _known(self, request: Request[R]) -> Job[R] | None:
        job = self._cache.get(request)
        if job is None and self._store and (job := self._store.load(request)):
            self._cache.put(job)
        return job

    def _save(self, job: Job[Any]) -> None:
        if self._store and job.failure is None and job.request in self._cache.kept:
            self._store.save(job)

    def _queue(self, job: Job[Any]) -> FairQueue:
        return self._queues[job.request.queue]

    def _previews_started(self) -> int:
        return sum(slot.jobs_started for slot in self._light)

    def _unwanted(self, job: Job[Any]) -> bool:
        with self._changed:
            return not job.lanes

    def _start_serving(self, kind: Queue, slots: dict[WorkerRole, _Slot]) -> None:
        threading.Thread(target=self._serve, args=(kind, slots), daemon=True).start()

    def _serve(self, kind: Queue, slots: dict[WorkerRole, _Slot]) -> None:
        queue = self._queues[kind]
        while not self._closed:
            with self._changed:
                is_at_rest = not (queue.waiting or self._closed or self._changed.wait(REST_SECONDS))
                job = queue.take() if queue.waiting else None
            if is_at_rest and kind is Queue.LONG:
                give_memory_back()  # that of the results which the cache has dropped
            if job and kind is Queue.LONG and (guessed := self._guessed) and not guessed.lanes:
                guessed.finished.wait()  # it has been told to stop, and must not slow a timed run
            if job:
                self._do(queue, slots[job.request.role], job)
            for slot in slots.values():
                if kind is Queue.LONG and time.monotonic() - slot.idle_since > IDLE_SECONDS:
                    self._retire(slot)

    def _do(self, queue: FairQueue, slot: _Slot, job: Job[Any]) -> None:
        with self._changed:
            lanes = list(job.lanes)
        try:
            job.failure = self._run(slot, job) if lanes else CANCELLED
        except PlaygroundError as error:
            job.failure = Failure(str(error), kind="lost")
        slot.busy = False
        slot.idle_since = time.monotonic()
        job.finished_at = slot.idle_since
        with self._changed:
            # The wait for a long job is watched, so nobody is passed there.
            if job.request.queue is Queue.SHORT:
                queue.charge(lanes, job.seconds)
            self._save(job)
            job.finished.set()
            self._changed.notify_all()
        if slot is not self._heavy and slot.worker and slot.worker.grew_by_more_than(RETIRE_BYTES):
            self._retire(slot)

    def _run(self, slot: _Slot, job: Job[Any]) -> Failure | None:
        request = job.request
        for _ in range(OFFERS):
            if request.spoils_worker or slot.worker is None or slot.worker.device != request.worker_device:
                self._retire(slot)
                slot.worker = self._new_worker(request, slot.role)
            previews_before = self._previews_started() - sum(each.busy for each in self._light)
            slot.jobs_started += 1
            slot.busy = True
            started = time.monotonic()
            failure = self._attempt(slot, slot.worker, job)
            job.seconds = time.monotonic() - started
            if job.started or failure is None or failure.kind != "lost":
                break
        if request.queue is Queue.LONG:
            job.overlapped = self._previews_started() - previews_before
        if job.result is not None:
            job.result = request.with_overlap(job.result, job.overlapped)
        return failure

    def _attempt(self, slot: _Slot, worker: Worker, job: Job[Any]) -> Failure | None:
        request = job.request
        with contextlib.ExitStack() as turn:
            if request.is_confined and not worker.given.files:
                while not self._real_files.acquire(timeout=POLL_SECONDS):
                    if self._unwanted(job):
                        return CANCELLED
                turn.callback(self._real_files.release)
            failure, reusable = self._watch(worker, job, request.time_limit(self.limits), turn.close)
            if failure and failure.kind != "cancelled" and (shortage := self._pool.shortage()):
                failure = replace(failure, message=f"{failure.message.rstrip('.')}, and {shortage}")
            if request.spoils_worker or not reusable:
                job.thrown_away = self._retire(
                    slot, request.scripts[0].working_folder if request.scripts else ""
                )
        return failure

    def _new_worker(self, request: Request[Any], role: WorkerRole) -> Worker:
        for_script = request.runs_script
        if role == "preview" and self._spares and not (self._closed or request.starts_service):
            with self._changed:
                spare = self._spares.get(for_script)
                self._spares[for_script] = self._starter.submit(self._pool.start, None, role, for_script)
            with contextlib.suppress(PlaygroundError):  # it may have been killed while it started
                if spare is not None:
                    return spare.result()
        return self._pool.start(request.worker_device, role, for_script, request.starts_service)

    def _watch(
        self, worker: Worker, job: Job[Any], seconds: float, end_turn: Callable[[], None]
    ) -> tuple[Failure | None, bool]:
        """Relay updates until the job ends. Also says whether the worker can be used again."""
        deadline = time.monotonic() + seconds
        cancelled = False
        with self._changed:
            is_drawn = any(lane.is_drawn for lane in job.lanes)
        with contextlib.suppress(EOFError, OSError):
            worker.connection.send(Assignment(job.request, seconds, self.limits.memory_bytes, is_drawn))
            while time.monotonic() < deadline:
                if worker.connection.poll(POLL_SECONDS):
                    content = worker.connection.recv_bytes()
                    update: Update = pickle.loads(content)
                    _apply(update, len(content), job)
                    if not cancelled:
                        deadline += update.downloaded_for
                    if update.built and not worker.has_made_files:
                        end_turn()
                    if update.done:
                        return (CANCELLED if cancelled and update.failure else update.failure), True
                if worker.grew_by_more_than(self.limits.memory_bytes + (GPU_BYTES if worker.has_gpu else 0)):
                    message = (
                        f"{out_of_memory(self.limits.memory_bytes)} Use a smaller buffer, or raise --memory."
                    )
                    return _stopped(job, message, "limit"), False
                if not cancelled and self._unwanted(job):
                    worker.connection.send(CANCEL)
                    deadline = min(deadline, time.monotonic() + GRACE_SECONDS)
                    cancelled = True
            return (CANCELLED if cancelled else _stopped(job, out_of_time(seconds), "limit")), False
        message = "the worker process ended in mid-run: it was killed, ran out of memory or crashed."
        return _stopped(job, message, "lost"), False

    @staticmethod
    def _retire(slot: _Slot, working: str = "") -> str:
        worker, slot.worker = slot.worker, None
        return worker.kill(working) if worker else ""
