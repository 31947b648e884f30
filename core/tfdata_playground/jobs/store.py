"""Results that outlast the app: those of lessons that were computed ahead, and the first chain's."""

import contextlib
import dataclasses
import hashlib
import importlib.metadata
import os
import pickle
import platform
import time
from collections.abc import Mapping, Set
from functools import cached_property
from pathlib import Path
from typing import Any

from tfdata_playground.access import Access
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.jobs.queues import Job
from tfdata_playground.platforms import is_private

KEPT_SECONDS = 7 * 24 * 3_600
PACKAGE = Path(__file__).resolve().parents[1]


class Store:
    """A cache in a private folder. Whatever cannot be read or written there is computed again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._is_usable = False
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._is_usable = is_private(folder)  # loading another user's pickle would run their code
            for file in folder.iterdir() if self._is_usable else ():
                if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                    file.unlink()

    def load(self, request: Request[R]) -> Job[R] | None:
        if not self._is_usable:
            return None
        try:
            content = self._file(request).read_bytes()
            result, built = pickle.loads(content)
        except Exception:  # a damaged pickle can raise anything
            return None
        job = Job(request, result, built=built, progress=1, nbytes=len(content))
        job.finished.set()
        return job

    def save(self, job: Job[Any]) -> None:
        if not self._is_usable:
            return
        file = self._file(job.request)
        partial = file.with_suffix(f".{os.getpid()}")
        with contextlib.suppress(OSError):
            partial.write_bytes(pickle.dumps((job.result, job.built)))
            partial.replace(file)

    def delete(self, request: Request[Any]) -> None:
        with contextlib.suppress(OSError):
            self._file(request).unlink()

    def _file(self, request: Request[Any]) -> Path:
        return self._folder / hashlib.sha256(repr((self._installation, _plain(request))).encode()).hexdigest()

    @cached_property
    def _installation(self) -> str:
        """A result holds for one machine, one version of each library, and this package's files as they are."""
        versions = sorted(each.name for each in _site().glob("*.dist-info"))
        files = sorted((str(file), file.stat().st_mtime_ns) for file in PACKAGE.rglob("*.py"))
        return hashlib.sha256(repr((platform.node(), versions, files)).encode()).hexdigest()


def _site() -> Path:
    return Path(str(importlib.metadata.distribution("keras").locate_file("")))


def _plain(value: object) -> object:
    """With a `repr` that is the same in every process. A set's is not, and neither is the folder of uploads."""
    if isinstance(value, Access):
        value = dataclasses.replace(value, uploads=None)
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value) if field.compare)
        return type(value).__name__, [_plain(getattr(value, name)) for name in fields]
    if isinstance(value, Set):
        return sorted(repr(_plain(item)) for item in value)
    if isinstance(value, Mapping):
        return _plain(list(value.items()))
    return [_plain(item) for item in value] if isinstance(value, tuple | list) else value
