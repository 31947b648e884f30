"""A worker's life: answer one request at a time, and exit when the connection closes."""

import contextlib
import gc
import logging
import math
import os
import queue
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import tensorflow as tf

from tfdata_playground import platforms
from tfdata_playground.confinement import linux
from tfdata_playground.confinement.support import Support
from tfdata_playground.engine import internals
from tfdata_playground.engine.graph.explain import explain, last_line
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.messages import CANCEL, Assignment, Start, Update
from tfdata_playground.engine.plain.requests import FindDevices, FindOutputs, Probe, Request, Timed
from tfdata_playground.engine.plain.task import Failed, Task, answer
from tfdata_playground.engine.timing import devices, service
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.worker.confining import confine

REST_SECONDS = 2
"""Between quick edits, memory that was given back would have to be claimed again."""
Inbox = queue.Queue[tuple[Assignment, threading.Event]]


def serve(
    connection: Connection, supported: Support, warm_up: Request[Any], abandoned: Callable[[], NoReturn]
) -> NoReturn:
    """It calls `abandoned` when the connection closes."""
    start: Start = connection.recv()
    device, role, for_script = start.device, start.role, start.for_script
    given = Support(supported.files and for_script, supported.network and start.private_network)
    if given.files or given.network:
        linux.separate(given.network)  # now, while there is one thread
    if sys.platform == "linux":
        linux.adopt_orphans()
    service.network = service.Network(supported.network, given.network)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # a script that asks for input gets an end of file
    sys.setrecursionlimit(20_000)  # a chain is walked recursively, several ops to a stage
    tempfile.tempdir = os.environ["TMPDIR"] = str(start.temporary)
    tf.get_logger().setLevel(logging.ERROR)
    if role == "preview":  # in a run that is timed, threads must not wait for one another's memory
        platforms.share_heaps()
    if role == "background" and hasattr(os, "nice"):
        os.nice(10)  # before TensorFlow starts its threads, which inherit it
    try:
        devices.prepare(device, for_script)
    except PlaygroundError as error:
        connection.send((os.getpid(), given, str(error)))
        os._exit(1)
    if not for_script:  # threads and logical devices can be set only before the first op
        if device is None:
            internals.build_datasets_directly()
        if role == "preview":
            answer_here(warm_up)  # the first ops in a process are slow
    inbox: Inbox = queue.Queue()
    threading.Thread(target=_listen, args=(connection, inbox, abandoned), daemon=True).start()
    lock = threading.Lock()

    def send(update: Update) -> None:
        with lock:
            connection.send(update)

    connection.send((os.getpid(), given, None))
    while True:
        assignment, cancelled = _next_job(inbox)
        send(Update())  # from here on, the job fails if this process dies
        request = assignment.request
        if request.scripts:
            try:
                assignment = replace(assignment, request=confine(request, start, given, send))
            except OSError as error:
                problem = f"a private copy of the files could not be set up: {error.strerror}."
                send(Update(failure=Failure(problem), done=True))
                continue
        if for_script:
            own_gpu = isinstance(request, Timed) and request.backend != "tensorflow"
            insist = own_gpu or (isinstance(request, Timed) and request.device_chosen)
            devices.choose_at_start("CPU:0" if own_gpu else device or "CPU:0", insist)
        send(_answered(assignment, _scope(device, for_script), cancelled, send))
        gc.collect()  # its Datasets refer to one another, and hold their caches until now


def _next_job(inbox: Inbox) -> tuple[Assignment, threading.Event]:
    with contextlib.suppress(queue.Empty):
        return inbox.get(timeout=REST_SECONDS)
    platforms.give_memory_back()
    return inbox.get()


def _scope(device: str | None, for_script: bool) -> str | None:
    """Where a document copies its batches to. A script has its own lines for that, and the runtime must not start."""
    if for_script:
        return device and ("/gpu:0" if device.startswith("GPU") else f"/{device.lower()}")
    placement = devices.in_use(device)
    return placement.scope if placement else None


def _answered(
    assignment: Assignment, placement: str | None, cancelled: threading.Event, send: Callable[[Update], None]
) -> Update:
    request = assignment.request
    task = (
        Session(request, assignment, placement, cancelled, send)
        if isinstance(request, Probe)
        else Task(assignment, cancelled, send)
    )
    with contextlib.closing(task), internals.reusing_traces():
        try:
            return Update(result=answer(request, task), done=True)
        except Failed as failed:
            failure = failed.failure
        except PlaygroundError as error:
            failure = Failure(str(error))
        except tf.errors.OpError as error:
            failure = blame(task, error) if isinstance(task, Session) else Failure(explain(error.message))
        except Exception as error:
            traceback.print_exc()
            failure = Failure(f"the probe failed with {type(error).__name__}: {last_line(str(error))}")
    return Update(failure=failure, done=True)


def answer_here(request: Request[Any], seconds: float = math.inf) -> Update:
    """In the caller's process, with no limit on its memory."""
    placement = devices.in_use(request.device) if isinstance(request, Timed) else None
    assignment = Assignment(request, seconds, sys.maxsize)
    return _answered(assignment, placement.scope if placement else None, threading.Event(), lambda _: None)


def _listen(connection: Connection, inbox: Inbox, abandoned: Callable[[], NoReturn]) -> NoReturn:
    cancelled = threading.Event()
    with contextlib.suppress(EOFError, OSError):
        while True:
            message = connection.recv()
            if message == CANCEL:
                cancelled.set()
            else:
                cancelled = threading.Event()
                inbox.put((message, cancelled))
    abandoned()


@answer.register
def _find_devices(_: FindDevices, task: Task) -> Devices:
    return replace(devices.find(), private_network=service.network.can_be_private)


@answer.register
def _find_outputs(_: FindOutputs, session: Session) -> tuple[str, ...]:
    return tuple(session.chain().ends)
