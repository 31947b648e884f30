"""Finding files.

These functions are copied into generated code, so they use nothing else in this package.
"""

import fnmatch
import os
import tempfile


def find_files(root: str, pattern: str) -> list[str]:
    """The files under `root` that match, sorted. Unlike in a glob, `root` is never read as a pattern."""
    found = []
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        for name in files:
            clutter = name.startswith(".") or name in ("Thumbs.db", "desktop.ini")
            if not clutter and fnmatch.fnmatchcase((prefix + name).lower(), pattern.lower()):
                found.append(folder + os.sep + name)
    return sorted(found)


def path_inside(folder: str, name: bytes) -> bytes:
    """A path found in data, which may not lead out of `folder`."""
    path = os.path.realpath(os.path.join(folder, os.fsdecode(name).replace("\\", "/")))
    if not path.startswith(os.path.join(folder, "")):
        raise ValueError(f"{os.fsdecode(name)} leads outside {folder}")
    return os.fsencode(path)


def cache_file(name: str) -> str:
    """Where a file cache is kept. Delete its files after changing a stage above it, or it will be stale."""
    folder = os.path.join(tempfile.gettempdir(), "tfdata_cache")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    return os.path.join(folder, name)
