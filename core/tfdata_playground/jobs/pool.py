"""Starting, watching and killing worker processes, from a process that never imports TensorFlow."""

import contextlib
import os
import queue
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

import psutil

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import Role

USERS_BACKEND = "TFDATA_PLAYGROUND_KERAS_BACKEND"
"""The variable that keeps the user's own KERAS_BACKEND for their script."""


def uses_more_than(process: psutil.Process, nbytes: int) -> bool:
    try:  # private memory is slow to read, and is never more than resident memory
        if (resident := process.memory_info().rss) <= nbytes:
            return False
        with contextlib.suppress(psutil.AccessDenied):  # as on macOS, for any other process
            return process.memory_full_info().uss > nbytes
        return resident > nbytes
    except psutil.Error:
        return False


class Worker:
    def __init__(self, connection: Connection, pid: int, device: str | None) -> None:
        self.connection = connection
        self.process = psutil.Process(pid)
        self.device = device
        """`None` for a preview worker, which cannot see a GPU."""

    @property
    def has_gpu(self) -> bool:
        return self.device is not None and self.device.startswith("GPU")

    def kill(self) -> None:
        with contextlib.suppress(psutil.Error):
            for process in [*self.process.children(recursive=True), self.process]:
                with contextlib.suppress(psutil.Error):
                    process.kill()
        self.connection.close()


class Pool:
    """With `fork`, workers are forked from a supervisor that has imported TensorFlow once."""

    def __init__(self, fork: bool, output: int = 2) -> None:
        """What scripts print goes to the file descriptor `output`."""
        self._fork = fork
        self._output = output
        self.folder = Path(tempfile.mkdtemp(prefix="tfdp-"))
        """Private, and removed when the pool closes or its process is killed."""
        self._key = secrets.token_bytes(32)
        address = None if sys.platform == "win32" else str(self.folder / "socket")
        self._listener = Listener(address, authkey=self._key)
        self._arrivals: queue.Queue[Connection] = queue.Queue()
        self._launchers: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False
        threading.Thread(target=self._accept, daemon=True).start()

    def start(self, device: str | None, role: Role, for_script: bool = False) -> Worker:
        """Block until a new worker is ready."""
        try:
            with self._lock:
                connection = self._arrival(self._launch())
            connection.send((device, role, for_script))
            pid, problem = connection.recv()
            if problem:
                raise PlaygroundError(problem)
            return Worker(connection, pid, device)
        except (EOFError, OSError, psutil.Error):
            raise PlaygroundError(f"TensorFlow could not start: {self._last_words()}") from None

    def close(self) -> None:
        self._closed = True
        for launcher in self._launchers:
            launcher.kill()
            launcher.communicate()
        self._listener.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _launch(self) -> subprocess.Popen[bytes]:
        if self._closed:
            raise EOFError
        for ended in [launcher for launcher in self._launchers if launcher.poll() is not None]:
            ended.communicate()
            self._launchers.remove(ended)
        if not (self._fork and self._launchers):
            self._launchers.append(self._spawn())
        launcher = self._launchers[-1]
        assert launcher.stdin is not None
        launcher.stdin.write(self._key.hex().encode() + b"\n")
        return launcher

    def _spawn(self) -> subprocess.Popen[bytes]:
        import_root = str(Path(__file__).resolve().parents[2])
        environment = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), import_root])),
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "KERAS_BACKEND": "tensorflow",
            USERS_BACKEND: os.environ.get("KERAS_BACKEND", ""),
            "MPLBACKEND": "agg",  # a script's plt.show() would wait for its window to be closed
        }
        # -P keeps the working directory off the path: a user's own random.py must not be imported.
        command = [sys.executable, "-P", "-u", "-m", "tfdata_playground.worker.supervisor"]
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(
                [
                    *command,
                    "fork" if self._fork else "single",
                    str(self._listener.address),
                    str(self.folder),
                ],
                stdin=subprocess.PIPE,
                stdout=self._output,
                stderr=log,
                bufsize=0,
                env=environment,
                start_new_session=True,
            )

    def _arrival(self, launcher: subprocess.Popen[bytes]) -> Connection:
        while launcher.poll() is None:
            with contextlib.suppress(queue.Empty):
                return self._arrivals.get(timeout=0.1)
        raise EOFError

    def _accept(self) -> None:
        while not self._closed:
            with contextlib.suppress(AuthenticationError, EOFError, OSError):
                self._arrivals.put(self._listener.accept())

    def _last_words(self) -> str:
        with contextlib.suppress(OSError, IndexError):
            return (self.folder / "log").read_text(errors="replace").strip().splitlines()[-1]
        return "its process ended without a message."
