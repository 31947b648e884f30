"""Finding out what this system allows, by trying it in processes that are thrown away."""

import os
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground.confinement import linux
from tfdata_playground.confinement.journal import Journal
from tfdata_playground.confinement.overlay import Overlay


@dataclass(frozen=True)
class Support:
    """Whether a worker can have a private view of the files, and a private network."""

    files: bool = False
    network: bool = False


def try_out(pool_folder: Path) -> Callable[[], Support]:
    """It returns at once, with a function that waits for the outcome."""

    def files() -> None:
        folder = Path(tempfile.mkdtemp(dir=pool_folder))
        linux.separate(network=False)
        Overlay(folder, Journal(folder), [], [folder])
        (folder / "trial").touch()

    trials = [_start(files), _start(lambda: linux.separate(network=True))]
    return lambda: Support(*(os.waitpid(trial, 0)[1] == 0 for trial in trials))


def _start(trial: Callable[[], None]) -> int:
    assert sys.platform == "linux"
    if pid := os.fork():
        return pid
    try:
        trial()
        os._exit(0)
    finally:
        os._exit(1)
