"""A script's downloads: each is fetched once for all views, and goes into the usual caches whole or not at all."""

import contextlib
import hashlib
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tfdata_playground import words
from tfdata_playground.confinement.guard import Guard
from tfdata_playground.confinement.overlay import Overlay

CHUNK_BYTES = 1 << 16
CACHES = {
    "KERAS_HOME": "~/.keras",
    "TFDS_DATA_DIR": "~/tensorflow_datasets",
    "HF_HOME": "~/.cache/huggingface",
    "HF_HUB_CACHE": "~/.cache/huggingface/hub",
    "KAGGLEHUB_CACHE": "~/.cache/kagglehub",
    "TORCH_HOME": "~/.cache/torch",
    "SCIKIT_LEARN_DATA": "~/scikit_learn_data",
}
"""The usual ones, by the variables that move them."""


def caches() -> list[Path]:
    return [Path(os.environ.get(name) or usual).expanduser().resolve() for name, usual in CACHES.items()]


@dataclass(frozen=True)
class Status:
    text: str
    share: float = 0
    """How much has come, where that is known."""


@dataclass(frozen=True)
class HttpReply:
    """A server's, of which the body has not been read."""

    response: Any
    status: int
    url: str
    headers: list[tuple[str, str]]
    read: Callable[[int], bytes]


@dataclass(frozen=True)
class StoredReply:
    url: str
    headers: list[tuple[str, str]]
    body: Path


class Downloader:
    def __init__(self, folder: Path, opening: str, confinement: Overlay | Guard | None) -> None:
        """What `folder` holds of another `opening` of the script is fetched anew."""
        self._folder, self._opening, self._confinement = folder, opening, confinement
        self._doing: dict[object, Status] = {}
        self._keeping = 0

    @property
    def status(self) -> Status | None:
        """What is being downloaded now, if anything is."""
        return next(reversed(list(self._doing.values())), None)

    @contextlib.contextmanager
    def kept(self, function: str) -> Iterator[None]:
        """For a library's function that fills a cache. If it returns, what it has added there stays."""
        before = self._in_caches()
        with self._saying(f"Fetching data with {function}"):
            self._keeping += 1
            try:
                yield
            finally:
                self._keeping -= 1
            if self._confinement and not self._keeping:
                for path in sorted(self._in_caches() - before):
                    with contextlib.suppress(OSError):  # it is then absent, and the script still has its own
                        self._confinement.keep(path)

    def fetch(
        self, url: str, headers: Mapping[str, str], ask: Callable[[], HttpReply]
    ) -> StoredReply | HttpReply:
        """A GET. A reply that is no file, such as a page or a stream, is given back unread."""
        sent = sorted(
            (name.lower(), str(value)) for name, value in headers.items() if name.lower() != "cookie"
        )
        body = self._folder / hashlib.sha256(repr((url, sent)).encode()).hexdigest()
        name = words.printable(words.shorten(urlsplit(url).path.rpartition("/")[2] or "a file", 60))
        with self._saying(f"Downloading {name}") as say, body.with_suffix(".json").open("a+") as record:
            if sys.platform != "win32":
                import fcntl

                fcntl.flock(record, fcntl.LOCK_EX)  # another view may be fetching it
            record.seek(0)
            with contextlib.suppress(ValueError):
                opening, final_url, got = json.load(record)
                if opening == self._opening:
                    return StoredReply(final_url, list(map(tuple, got)), body)
            reply = ask()
            facts = {key.lower(): value for key, value in reply.headers}
            length = facts.get("content-length", "")
            is_file = length.isdecimal() and "text/html" not in facts.get("content-type", "")
            if reply.status != 200 or not (is_file or self._keeping):
                return reply
            whole = f" of {words.size(int(length))}" if length.isdecimal() else ""
            with contextlib.closing(reply.response), tempfile.NamedTemporaryFile(delete=False) as file:
                while chunk := reply.read(CHUNK_BYTES):
                    file.write(chunk)
                    share = file.tell() / max(1, int(length)) if whole else 0
                    say(Status(f"Downloading {name}: {words.size(file.tell())}{whole}", share))
                if whole and file.tell() < int(length):
                    raise ConnectionError(
                        f"the download of {name} broke off at {words.size(file.tell())}{whole}"
                    )
            record.truncate(0)
            os.replace(file.name, body)
            json.dump([self._opening, reply.url, reply.headers], record)
            return StoredReply(reply.url, reply.headers, body)

    def _in_caches(self) -> set[str]:
        confinement = self._confinement
        return {path for folder in caches() for path in confinement.made_in(folder)} if confinement else set()

    @contextlib.contextmanager
    def _saying(self, text: str) -> Iterator[Callable[[Status], None]]:
        key = object()
        self._doing[key] = Status(text)
        try:
            yield lambda later: self._doing.update({key: later})
        finally:
            del self._doing[key]
