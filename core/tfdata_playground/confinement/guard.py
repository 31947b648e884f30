"""Where there is no private view: stopping a script before it changes something that was there.

What it makes is real. That is entered in the journal, and removed when the run ends.
"""

import fnmatch
import glob
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from tfdata_playground.confinement.journal import Journal
from tfdata_playground.files.saving import PARTIAL

Stop = Callable[[str], NoReturn]
"""It is given what the script would have done, as in "delete logs"."""
NO_COPY = "and this system cannot give it a private copy of the files"


class Watch:
    """What a script is about to do. This one stops only what no private view can hold: a change to a remote file."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop

    def write(self, path: Any, to_read: str = "") -> None:
        """Make it, or write to it. `to_read` says how to open it instead. What is no path is passed over."""
        self._local(path)

    def change(self, path: Any, verb: str, follow: bool = False) -> None:
        """Delete or alter it, if it exists."""
        self._local(path)

    def make(self, path: Any, parents: bool = False) -> None:
        """Make it, in a way that fails or does nothing if it exists."""
        self._local(path)

    def move(self, source: Any, target: Any) -> None:
        self._local(source)
        self._local(target)

    def write_matching(self, start: Any, pattern: str) -> None:
        """Write files whose paths are `start` and then a glob."""
        self._local(start)

    def unwatchable(self, action: str) -> None:
        """Do something of which nothing can be seen."""

    def _local(self, path: Any) -> str:
        if not isinstance(path, str | bytes | os.PathLike):
            return ""
        name = os.fsdecode(path).removeprefix("file://")
        if "://" in name and not name.startswith("ram://"):
            self.stop(f"change {name}, of which there can be no private copy")
        return "" if "://" in name else name


class Guard(Watch):
    def __init__(self, stop: Stop, journal: Journal, shared: Sequence[Path]) -> None:
        """Anything may be done in the `shared` folders."""
        super().__init__(stop)
        self._journal = journal
        self._free = tuple(os.path.join(folder.resolve(), "") for folder in shared)
        self._downloads: list[Path] = []

    def way_out(self, path: Path) -> str:
        """Let a new path be written for good, through a scratch folder beside it."""
        self._free += (os.path.join(path, ""), str(path.with_name(PARTIAL)))
        return ""

    def made_in(self, folder: Path) -> set[str]:
        self._downloads.append(folder)
        return {path for path in list(self._journal.made) if path.startswith(os.path.join(folder, ""))}

    def keep(self, path: str) -> None:
        self._journal.enter("kept", path)

    def write(self, path: Any, to_read: str = "") -> None:
        real = self._resolved(path, follow=True)
        if os.path.isfile(real):
            opening = f"open {{}} for writing ({to_read} if it only reads)" if to_read else "write to {}"
            self._require_own(real, opening)
        self.make(real)

    def change(self, path: Any, verb: str, follow: bool = False) -> None:
        if os.path.lexists(real := self._resolved(path, follow)):
            self._require_own(real, f"{verb} {{}}")
            for inner in _tree(real):
                self._require_own(inner, f"{verb} {{}}")

    def make(self, path: Any, parents: bool = False) -> None:
        if real := self._resolved(path, follow=False):
            for each in [real, *map(str, Path(real).parents)] if parents else [real]:
                if not (os.path.lexists(each) or self._is_own(each)):
                    self._journal.enter("made", each)

    def move(self, source: Any, target: Any) -> None:
        old, new = self._resolved(source, follow=False), self._resolved(target, follow=False)
        if os.path.lexists(old):
            self.change(old, "move")
            self.change(new, "replace")
            for path in (old, *_tree(old)):
                self.make(new + path[len(old) :])

    def write_matching(self, start: Any, pattern: str) -> None:
        if given := self._local(start):
            folder, name = os.path.split(given)
            self.make(folder := os.path.realpath(folder), parents=True)
            whole = glob.escape(os.path.join(folder, name)) + pattern
            for path in glob.glob(whole, include_hidden=True):
                self._require_own(path, "write to {}")
            self._journal.enter("pattern", whole)

    def unwatchable(self, action: str) -> None:
        self.stop(f"{action}, which cannot be watched, {NO_COPY}")

    def _resolved(self, path: Any, follow: bool) -> str:
        if not (given := self._local(path)):
            return ""
        folder, name = os.path.split(given)
        if follow or name in ("", ".", ".."):
            return os.path.realpath(given)
        return os.path.join(os.path.realpath(folder), name)

    def _is_own(self, path: str) -> bool:
        return path in self._journal.made or os.path.join(path, "").startswith(self._free)

    def _require_own(self, path: str, action: str) -> None:
        if self._is_own(path) or any(fnmatch.fnmatch(path, each) for each in list(self._journal.patterns)):
            return
        if path.endswith(".lock") and any(map(Path(path).is_relative_to, self._downloads)):
            return  # it is empty, and is opened for writing each time that its download is used
        self.stop(f"{action.format(shown(path, os.getcwd()))}, {NO_COPY}")


def shown(path: str, working: str | Path) -> str:
    return (path.removeprefix(os.path.join(working, "")) or path) if working else path


def path_of(handle: int) -> str:
    """That of an open file or folder."""
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(handle, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.readlink(f"/proc/self/fd/{handle}") if sys.platform == "linux" else ""


def _tree(path: str) -> list[str]:
    if os.path.islink(path):
        return []
    return [
        os.path.join(folder, name) for folder, folders, files in os.walk(path) for name in folders + files
    ]
