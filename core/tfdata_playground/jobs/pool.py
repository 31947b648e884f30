"""Starting, watching and killing worker processes, from a process that never imports TensorFlow."""

import contextlib
import itertools
import os
import queue
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

import psutil

from tfdata_playground import platforms
from tfdata_playground.confinement import processes, tidying
from tfdata_playground.confinement.journal import Journal
from tfdata_playground.confinement.support import Support
from tfdata_playground.engine.plain.messages import USERS_BACKEND, Start
from tfdata_playground.engine.plain.requests import WorkerRole
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.output import Output, Relay

FULL_BYTES = 1_000_000
"""A disk with less room than this counts as full."""


class Worker:
    def __init__(self, connection: Connection, pid: int, start: Start, given: Support) -> None:
        self.connection = connection
        self.process = psutil.Process(pid)
        self.device = start.device
        """`None` for a preview worker, which cannot see a GPU."""
        self.given = given
        self._folder = start.folder
        self._bytes_at_start = platforms.memory_of(self.process)

    def grew_by_more_than(self, nbytes: int) -> bool:
        """TensorFlow's own memory does not count. It is 700 MB where it is not shared with a supervisor."""
        return platforms.uses_more_than(self.process, self._bytes_at_start + nbytes)

    @property
    def has_gpu(self) -> bool:
        return self.device is not None and self.device.startswith("GPU")

    @property
    def has_made_files(self) -> bool:
        """Whether there are real ones, which go when it does."""
        journal = Journal(self._folder)
        return bool(journal.made or journal.patterns)

    def kill(self, working: str = "") -> str:
        """It returns what its script had written, as `tidying.clear_worker` does."""
        processes.kill(self.process)
        self.connection.close()
        if self.has_made_files:
            processes.await_death(self.process)
        return tidying.clear_worker(self._folder, working)


class Pool:
    """With `fork`, workers are forked from a supervisor that has imported TensorFlow once."""

    def __init__(self, fork: bool, printed: Callable[[str], object] | None = None) -> None:
        """The lines that scripts print go to `printed`, or else to standard error."""
        self._fork = fork
        self._key = secrets.token_bytes(32)
        with contextlib.ExitStack() as undoing:
            try:
                self.folder = Path(tempfile.mkdtemp(prefix="tfdp-")).resolve()
                """Private, and removed when the pool closes or its process is killed."""
                undoing.callback(tidying.clear_pool, self.folder)
                (self.folder / "downloads").mkdir()
                address = platforms.socket_in(self.folder) if platforms.HAS_SOCKET_FILES else None
                self._listener = Listener(address, authkey=self._key)
            except OSError as error:
                raise PlaygroundError(
                    f"The temporary folder cannot be used: {error.strerror or error}. Set TMPDIR to another."
                ) from None
            undoing.pop_all()
        self._numbers = itertools.count()
        self._relay = Relay()
        self._last_words = deque(["its process ended without a message."], maxlen=1)
        self._printed = Output(printed or self._relay)
        self._errors = Output(lambda line: self._last_words.extend(filter(None, [line.strip()])))
        self._arrivals: queue.Queue[Connection] = queue.Queue()
        self._launchers: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()
        self._closed = False
        threading.Thread(target=self._accept, daemon=True).start()

    def start(
        self, device: str | None, role: WorkerRole, for_script: bool = False, private_network: bool = False
    ) -> Worker:
        """Block until a new worker is ready."""
        if for_script:
            self._relay.lines = 0
        folder = self.folder / f"{tidying.WORKER}{next(self._numbers)}"
        start = Start(device, role, for_script, private_network, folder)
        try:
            with self._lock:
                connection = self._arrival(self._launch())
            start.temporary.mkdir(parents=True)
            connection.send(start)
            pid, given, problem = connection.recv()
            if problem:
                raise PlaygroundError(problem)
            return Worker(connection, pid, start, given)
        except (EOFError, OSError, psutil.Error):
            raise PlaygroundError(
                self.shortage() or f"TensorFlow could not start: {self._last_words[0]}"
            ) from None

    def shortage(self) -> str:
        """A sentence if the temporary folder is full, which can make anything fail."""
        with contextlib.suppress(OSError):
            if shutil.disk_usage(self.folder).free < FULL_BYTES:
                return (
                    f"the temporary folder {self.folder.parent} is full. Make room, or set TMPDIR to another."
                )
        return ""

    def close(self) -> None:
        self._closed = True
        for launcher in self._launchers:
            with contextlib.suppress(psutil.Error):
                processes.kill(psutil.Process(launcher.pid))
            launcher.communicate()
        self._listener.close()
        tidying.clear_pool(self.folder)
        self._printed.close()
        self._errors.close()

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
            "PYTHONIOENCODING": "utf-8:backslashreplace",
            "MPLBACKEND": "agg",  # a script's plt.show() would wait for its window to be closed
        }
        # -P keeps the working directory off the path: a user's own random.py must not be imported.
        command = [sys.executable, "-P", "-u", "-m", "tfdata_playground.views.worker"]
        pipe = "" if platforms.HAS_SOCKET_FILES else self._listener.address
        return subprocess.Popen(
            [*command, "fork" if self._fork else "single", str(pipe), str(self.folder)],
            stdin=subprocess.PIPE,
            stdout=self._printed.handle,
            stderr=self._errors.handle,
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
