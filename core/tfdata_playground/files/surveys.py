"""A look at a source's files before anything runs: may they be read, what is there, has it changed."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

from tfdata_playground import words
from tfdata_playground.access import SAMPLES, Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.readers import find_files

FRESH_SECONDS = 2
"""A survey is reused this long, so that the several runs behind one edit share it."""
STATTED_FILES = 5_000
"""Beyond this many, a file that is rewritten in place under the same name goes unnoticed."""
FILES_NAMED = 3


@dataclass(frozen=True)
class Survey:
    root: Path
    paths: list[str] = field(compare=False)
    state: str
    """Changes when the files do."""

    @property
    def first(self) -> Path:
        return Path(self.paths[0])

    @property
    def folders(self) -> tuple[str, ...]:
        """The names of those that hold the files."""
        return (
            ()
            if self.root == self.first
            else tuple(sorted({path.rsplit(os.sep, 2)[-2] for path in self.paths}))
        )

    @property
    def bundled(self) -> bool:
        return self.root.is_relative_to(SAMPLES)


_recent: dict[tuple[Any, ...], tuple[float, Survey]] = {}


def _briefly_cached(survey: Callable[..., Survey]) -> Callable[..., Survey]:
    @wraps(survey)
    def lookup(*args: Any) -> Survey:
        for key, (made, _) in list(_recent.items()):
            if time.monotonic() - made > FRESH_SECONDS:
                _recent.pop(key, None)
        if (found := _recent.get((survey, *args))) is None:
            result = survey(*args)
            found = _recent[(survey, *args)] = time.monotonic(), result
        return found[1]

    return lookup


def forget_surveys() -> None:
    """For when files are known to have just changed."""
    _recent.clear()


@_briefly_cached
def survey_files(path: str, pattern: str | None, access: Access) -> Survey:
    """One file or, given a `pattern`, a folder of them."""
    root = access.locate(path)
    if root.is_file():
        return Survey(root, [str(root)], state_of([str(root)]))
    if pattern is None:
        raise PlaygroundError(f"{root} is not a file.")
    if access.roots is not None:
        _check_links(root, access)
    paths = find_files(str(root), pattern)
    if not paths:
        raise PlaygroundError(
            f"no file under {root} matches {pattern}." if pattern != "*" else f"{root} holds no files."
        )
    return Survey(root, paths, state_of(paths))


def survey_folder(path: str, access: Access, within: str = "") -> Survey:
    """All the files of a folder, or of one `within` it."""
    root = inside(path, within, access)
    if not root.is_dir():
        raise PlaygroundError(f"{root} is not a folder.")
    return survey_files(str(root), "*", access)


def inside(path: str, name: str, access: Access) -> Path:
    return access.locate(str(access.locate(path) / name.strip()))


def passed_over(survey: Survey, used: Iterable[str]) -> str:
    """A sentence on the other files."""
    root, unused = survey.root, sorted(set(survey.paths).difference(used))
    if not unused:
        return ""
    from_phone = [path for path in unused if path.lower().endswith((".heic", ".heif"))]
    first = list(dict.fromkeys([*from_phone[:1], *unused]))[:FILES_NAMED]
    names = [words.printable(os.path.relpath(path, root)) for path in first]
    names += [f"{len(unused) - len(first):,} more"] if len(unused) > len(first) else []
    sentence = f"Passed over {words.count(len(unused), 'file')}: {words.listing(names)}."
    if from_phone:
        sentence += (
            f" HEIC cannot be read ({words.count(len(from_phone), 'file')}): save those photos as JPEG."
        )
    return sentence


def state_of(paths: list[str]) -> str:
    """Changes when the files do."""
    digest = hashlib.sha256(os.fsencode("\0".join(paths)))
    for path in paths[:STATTED_FILES]:
        try:
            status = os.stat(path)
        except OSError as error:
            raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
        digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
    return digest.hexdigest()


def _check_links(root: Path, access: Access) -> None:
    """Refuse a link anywhere under `root` that leads outside the data roots."""
    pending, seen = [root], {root}
    while pending:
        try:
            entries = [entry for entry in os.scandir(pending.pop()) if not entry.name.startswith(".")]
        except OSError as error:
            raise PlaygroundError(f"{error.filename} cannot be read: {error.strerror}.") from None
        for entry in entries:
            if entry.is_symlink() or entry.is_dir():
                real = access.resolve(entry.path)
                if real not in seen and real.is_dir():
                    seen.add(real)
                    pending.append(real)
