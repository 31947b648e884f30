"""A look at a source's files before anything runs: may they be read, what is there, has it changed."""

import hashlib
import os
import time
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from tfdata_playground.access import Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.stages.image_files import list_images

FRESH_SECONDS = 2
"""A survey is reused this long, so that the several runs behind one edit share it."""
STATTED_FILES = 5_000
"""Beyond this many, a file that is rewritten in place under the same name goes unnoticed."""


@dataclass(frozen=True)
class FolderSurvey:
    root: Path
    classes: tuple[str, ...]
    state: str


def survey_folder(path: str, access: Access) -> FolderSurvey:
    return _survey_folder(path, access, int(time.monotonic() / FRESH_SECONDS))


@lru_cache(maxsize=16)
def _survey_folder(path: str, access: Access, _period: int) -> FolderSurvey:
    root = access.resolve(clean_path(path))
    if not root.is_dir():
        raise PlaygroundError(f"{root} is not a folder." if root.exists() else f"{root} does not exist.")
    if access.roots is not None:
        _check_links(root, access)
    paths, _, classes = list_images(str(root))
    if not paths:
        raise PlaygroundError(f"{root} holds no images. Expected one folder of pictures for each class.")
    return FolderSurvey(root, tuple(classes), file_state(paths))


def clean_path(path: str) -> str:
    """A path as it is pasted: file managers wrap it in quotes."""
    path = path.strip()
    if len(path) > 1 and path[0] == path[-1] and path[0] in "\"'":
        path = path[1:-1]
    if not path:
        raise PlaygroundError("no path is given yet.")
    return path


def file_state(paths: list[str]) -> str:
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
