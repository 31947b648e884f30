"""Ending a process with all that it has started."""

import contextlib
import os
import signal
import sys
import time

import psutil

PATIENCE_SECONDS = 5


def kill_children(process: psutil.Process) -> None:
    """Until none is left, since one may start another before it dies."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    with contextlib.suppress(psutil.Error):
        while time.monotonic() < deadline and (
            alive := list(filter(_lives, process.children(recursive=True)))
        ):
            for child in alive:
                with contextlib.suppress(psutil.Error):
                    child.kill()
            time.sleep(0.005)


def kill(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.Error):
        process.suspend()  # so that it starts no more
        kill_children(process)
        if sys.platform != "win32":  # on macOS, only its group finds a child that has lost its parent
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()


def await_death(process: psutil.Process) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while _lives(process) and time.monotonic() < deadline:
        time.sleep(0.005)


def _lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
