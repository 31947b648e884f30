"""Telling the guard what Python itself is about to do, from its audit events."""

import functools
import importlib.machinery
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from tfdata_playground import words
from tfdata_playground.confinement.guard import Guard, path_of
from tfdata_playground.confinement.libraries import KNOWN, before, wrap

WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC | os.O_CREAT
ASKING = ("uname", "ldconfig", "lscpu", "sysctl", "fc-list", "system_profiler", "nvidia-smi")
"""Programs that libraries start in order to learn about the machine."""
HARMLESS = ("tfdata_playground.", "from multiprocessing.resource_tracker import")
"""How the arguments begin that start this package's own processes, and the one that Python's locks need."""
COMPILED = tuple(importlib.machinery.EXTENSION_SUFFIXES)


class _Events:
    """What each kind of event means for the guard."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    def opening(self, path: Any, mode: str | None, flags: int) -> None:
        if flags & os.O_EXCL and flags & os.O_CREAT:
            self._guard.make(path)
        elif flags & WRITING or set(mode or "") & set("wa+"):
            self._guard.write(path, 'use mode "r"' if flags & os.O_RDWR and not flags & os.O_CREAT else "")

    def altering(self, path: Any, folder: int = -1) -> None:
        self._guard.change(_at(path, folder), "alter", follow=True)

    def starting(self, arguments: Any) -> None:
        """On Windows they are one string."""
        texts = arguments.split() if isinstance(arguments, str) else list(map(os.fsdecode, arguments))
        asks = os.path.basename("".join(texts[:1])) in ASKING or texts[1:] == ["/c", '"ver"']
        if not (asks or any(text.startswith(HARMLESS) for text in texts)):
            self._guard.unwatchable(f"start {words.shorten(' '.join(texts), 40) or 'another process'}")

    def linking(self, source: Any, target: Any, source_folder: int, target_folder: int) -> None:
        self._guard.change(_at(source, source_folder), "make a second name for", follow=True)
        self._guard.make(_at(target, target_folder))

    def loading(self, name: str) -> None:
        if name.partition(".")[0] not in KNOWN and KNOWN.isdisjoint(_calling_packages()):
            self._guard.unwatchable(f"run the compiled code of {name}")

    def importing(self, name: str, file: str | None, *_: Any) -> None:
        if file and file.endswith(COMPILED) and name not in sys.stdlib_module_names:
            self.loading(name)

    def connecting(self, database: Any) -> None:
        name, _, settings = os.fsdecode(database).removeprefix("file:").partition("?")
        if name != ":memory:" and not any(
            each in settings for each in ("mode=ro", "mode=memory", "immutable")
        ):
            for suffix in ("", "-journal", "-wal", "-shm"):
                self._guard.write(name and name + suffix, 'connect to "file:NAME?mode=ro" with uri=True')


def install(guard: Guard) -> None:
    """For all threads, and for the life of the process."""
    on = _Events(guard)
    events: dict[str, Callable[..., None]] = {
        "open": on.opening,
        "os.mkdir": lambda path, _, folder: guard.make(_at(path, folder)),
        "os.symlink": lambda _, path, folder: guard.make(_at(path, folder)),
        "os.link": on.linking,
        "os.remove": lambda path, folder: guard.change(_at(path, folder), "delete"),
        "os.rmdir": lambda path, folder: guard.change(_at(path, folder), "delete"),
        "shutil.rmtree": lambda path, folder=None: guard.change(_at(path, folder), "delete"),
        "os.rename": lambda old, new, here, there: guard.move(_at(old, here), _at(new, there)),
        "os.truncate": lambda path, _: guard.write(path),
        **dict.fromkeys(
            ["os.chmod", "os.chown", "os.utime"], lambda path, *rest: on.altering(path, rest[-1])
        ),
        **dict.fromkeys(["os.chflags", "os.setxattr", "os.removexattr"], lambda path, *_: on.altering(path)),
        "_winapi.CopyFile2": lambda _, path, *__: guard.write(path),
        "sqlite3.connect": on.connecting,
        **dict.fromkeys(
            ["subprocess.Popen", "os.exec", "os.posix_spawn"], lambda _, run, *__: on.starting(run)
        ),
        "_winapi.CreateProcess": lambda _, run, *__: on.starting(run),
        **dict.fromkeys(["os.fork", "os.forkpty", "os.spawn", "os.startfile"], lambda *_: on.starting([])),
        "os.system": lambda command: on.starting(["sh", "-c", command]),
        "import": on.importing,
        "ctypes.dlsym": lambda _, name: on.loading(f"ctypes ({name})"),
    }

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in events:
            events[event](*arguments)

    # These have no event, or one that leaves out the folder.
    before("_posixsubprocess", "fork_exec", lambda arguments, *_: on.starting(arguments))
    for name in ("mkfifo", "mknod"):
        before("os", name, lambda path, *_, dir_fd=None, **__: guard.make(_at(path, dir_fd)))
    wrap("os", "open", _with_whole_path)
    sys.addaudithook(hook)


def _with_whole_path(original: Callable[..., int]) -> Callable[..., int]:
    @functools.wraps(original)
    def open_(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
        if flags & WRITING:
            return original(_at(path, dir_fd), flags, mode)
        return original(path, flags, mode, dir_fd=dir_fd)

    return open_


def _at(path: Any, folder: int | None) -> Any:
    if isinstance(path, int):
        return path_of(path)
    return path if folder is None or folder < 0 else os.path.join(path_of(folder), os.fsdecode(path))


def _calling_packages() -> list[str]:
    """Those on the stack, from here to the script's own code."""
    packages = []
    for frame, _ in traceback.walk_stack(sys._getframe()):
        name = str(frame.f_globals.get("__name__")).partition(".")[0]
        if name in ("__main__", "__mp_main__"):
            break
        packages.append(name)
    return packages
