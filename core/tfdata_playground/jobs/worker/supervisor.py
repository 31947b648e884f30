"""Imports TensorFlow once, then starts a worker for each line on standard input.

It runs no op and opens no device, which is what makes forking it safe. Where there is no fork
("single"), it becomes the one worker itself.
"""

import contextlib
import gc
import importlib
import os
import select
import subprocess
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Client, Connection
from pathlib import Path
from typing import Any, NoReturn

import psutil

from tfdata_playground.confinement import linux, processes, support, tidying
from tfdata_playground.engine.plain.requests import Request
from tfdata_playground.platforms import socket_in

KEY_BYTES = 65
REAP_SECONDS = 0.1


def main(mode: str, address: str, folder: Path, load: Callable[[], Request[Any]]) -> None:
    """`load` imports the probes, and gives a request for preview workers to warm up on."""
    supported = support.try_out(folder) if mode == "fork" else support.Support
    gc.disable()  # collections would take a quarter of the import's time, and free next to nothing
    _import_tensorflow()
    from tfdata_playground.jobs.worker import main

    warm_up = load()
    gc.freeze()  # later ones would touch, and so copy, every shared page
    gc.enable()
    address, given = address or socket_in(folder), supported()

    def connect(key: bytes) -> Connection:
        return Client(address, authkey=bytes.fromhex(key.decode()))

    def abandoned() -> NoReturn:
        """Another process clears up, because the script's threads could go on writing in this one."""
        processes.kill_children(psutil.Process())
        subprocess.Popen([sys.executable, "-P", "-m", tidying.__name__, str(folder)])
        os._exit(0)

    with contextlib.suppress(EOFError, OSError):  # the app is gone
        if mode == "single":
            main.serve(connect(os.read(0, KEY_BYTES)), given, warm_up, abandoned)
        _fork_workers(connect, lambda connection: main.serve(connection, given, warm_up, lambda: os._exit(0)))
    processes.kill_children(psutil.Process())
    tidying.clear_pool(folder)
    os._exit(0)


def _import_tensorflow() -> None:
    """With one module, 2.20 and 2.21 would make their LLVM global, and Triton crashes on that when PyTorch loads it."""
    sharing = "tensorflow.python.pywrap_dlopen_global_flags"
    sys.modules[sharing] = None  # type: ignore[assignment]
    importlib.import_module("tensorflow")
    del sys.modules[sharing]


def _fork_workers(connect: Callable[[bytes], Connection], serve: Callable[[Connection], NoReturn]) -> None:
    """Until standard input closes. What a dead worker had started comes to this process, and is killed."""
    assert sys.platform == "linux"
    linux.adopt_orphans()
    workers: set[int] = set()
    while True:
        if select.select([0], [], [], REAP_SECONDS)[0]:
            if not (key := os.read(0, KEY_BYTES)):
                return
            with connect(key) as connection:  # before the fork, so that a worker's earliest death is seen
                if (pid := os.fork()) == 0:
                    try:
                        os.setpgid(0, 0)
                        serve(connection)
                    except BaseException:
                        traceback.print_exc()
                    os._exit(1)
                workers.add(pid)
        with contextlib.suppress(ChildProcessError):
            while ended := os.waitpid(-1, os.WNOHANG)[0]:
                workers.discard(ended)
                for child in psutil.Process().children():
                    if child.pid not in workers:
                        processes.kill(child)
