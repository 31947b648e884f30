"""A tf.data service on this machine: a dispatcher in this process, and a process for each worker.

Run as a module, it is one worker. It starts serving at its first line of input, and ends when that closes.
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import tensorflow as tf

from tfdata_playground.errors import PlaygroundError

service = tf.data.experimental.service
HEARTBEAT_MS, TIMEOUT_MS = 200, 1_500


@dataclass(frozen=True)
class Network:
    can_be_private: bool = False
    is_private: bool = False


network = Network()
"""This process's. A worker sets it when it starts."""


@dataclass
class LocalService:
    address: str
    _waiting: list["subprocess.Popen[str]"]
    serving: list["subprocess.Popen[str]"]

    def add_worker(self) -> None:
        process = self._waiting.pop(0)
        assert process.stdin is not None
        assert process.stdout is not None
        with contextlib.suppress(OSError):
            print(self.address, file=process.stdin, flush=True)
        if not process.stdout.readline():
            raise PlaygroundError(
                "a service worker ended before it could serve. There may be too little memory."
            )
        self.serving.append(process)


@contextlib.contextmanager
def local_service(workers: int) -> Iterator[LocalService]:
    """The workers import TensorFlow side by side, and join one at a time. The dispatcher ends with the process."""
    if not network.is_private:  # the servers listen on every interface, and run any graph that they are sent
        raise PlaygroundError(
            "a service is started only in a private network, and this system has none. "
            "Give the address of a running dispatcher."
        )
    dispatcher = service.DispatchServer(service.DispatcherConfig(worker_timeout_ms=TIMEOUT_MS))
    command = [sys.executable, "-P", "-m", __name__]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": "-1"}
    with contextlib.ExitStack() as running:
        processes = []
        for _ in range(workers):
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
            )
            processes.append(running.enter_context(process))
            running.callback(process.kill)
        yield LocalService(dispatcher.target.partition("://")[2], processes, [])


if __name__ == "__main__":
    if address := sys.stdin.readline().strip():
        config = service.WorkerConfig(address, heartbeat_interval_ms=HEARTBEAT_MS)
        worker = service.WorkerServer(config)
        print("serving", flush=True)
        sys.stdin.read()
    os._exit(0)
