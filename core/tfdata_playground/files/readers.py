"""Finding files.

These functions are copied into generated code, so they use nothing else in this package.
"""

import fnmatch
import hashlib
import inspect
import os
import re
import sys
import tempfile


def find_files(root: str, pattern: str) -> list[str]:
    """The files under `root` that match, sorted. Unlike in a glob, `root` is never read as a pattern."""
    if not os.path.exists(root):
        raise FileNotFoundError(f"{root} does not exist")
    found, wanted = [], re.compile(fnmatch.translate(pattern), re.IGNORECASE)
    for folder, folders, files in os.walk(root, followlinks=True):
        above = os.path.realpath(folder) + os.sep  # a link back up the tree would never end
        folders[:] = [
            name
            for name in folders
            if not name.startswith((".", "__MACOSX"))
            and not above.startswith(os.path.realpath(os.path.join(folder, name)) + os.sep)
        ]
        prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        for name in files:
            if name[0] != "." and name not in ("Thumbs.db", "desktop.ini") and wanted.match(prefix + name):
                found.append(folder + os.sep + name)
    return sorted(found)


def path_inside(folder: str, name: bytes) -> bytes:
    """A path found in data, which may not lead out of `folder`."""
    path = os.path.realpath(os.path.join(folder, os.fsdecode(name).replace("\\", "/")))
    if not path.startswith(os.path.join(folder, "")):
        raise ValueError(f"{os.fsdecode(name)} leads outside {folder}")
    return os.fsencode(path)


def cache_file(name: str, *data: str) -> str:
    """Where a file cache is kept. Its name changes with the code that calls this and with the files under `data`."""
    caller = sys._getframe(1)
    facts, followed, pending = [], set[str](), list[object]([caller.f_code])
    for item in pending:
        if inspect.isfunction(item):
            pending += [item.__code__, item.__defaults__]
        elif inspect.iscode(item):
            facts.append(repr((item.co_code, item.co_names)))
            names = [name for name in item.co_names if name in caller.f_globals and name not in followed]
            followed.update(names)
            pending += [*item.co_consts, *(caller.f_globals[name] for name in names)]
            owners = [getattr(caller.f_globals.get(name), "__dict__", {}) for name in item.co_names]
            settings = [owner.get(name) for owner in owners for name in item.co_names]
            pending += [
                each for each in settings if isinstance(each, int | float | str | tuple | list | dict)
            ]
        elif inspect.isclass(item):
            pending += [item.__name__, *filter(inspect.isfunction, vars(item).values())]
        else:
            whole = item.tolist() if hasattr(item, "tolist") else item  # an array prints only its ends
            facts.append(repr(sorted(whole) if isinstance(whole, frozenset) else whole))
    for root in data:
        walk = os.walk(root, followlinks=True)
        for path in sorted(
            [root, *(os.path.join(folder, file) for folder, _, files in walk for file in files)]
        ):
            if os.path.isfile(path):
                status = os.stat(path)
                facts.append(repr((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)))
    folder = os.path.join(tempfile.gettempdir(), "tfdata_cache")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    digest = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    return os.path.join(folder, f"{name}-{digest}")
