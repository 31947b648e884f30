"""A list of the real files that a worker makes. It is written first, so they can be removed however the worker ends."""

import contextlib
import glob
import json
import os
import shutil
from pathlib import Path
from typing import Literal

Kind = Literal["made", "pattern", "kept"]
"""A path; a glob, for what compiled code names itself; and a whole download, which stays."""


class Journal:
    def __init__(self, folder: Path) -> None:
        """It reads what the worker with this folder has entered so far."""
        self._file = folder / "journal"
        self._handle: int | None = None
        self.made: set[str] = set()
        self.patterns: set[str] = set()
        self.kept: set[str] = set()
        with contextlib.suppress(FileNotFoundError):
            for line in self._file.read_text().split("\n")[:-1]:
                self._note(*json.loads(line))

    def open(self) -> None:
        self._handle = os.open(self._file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)

    def enter(self, kind: Kind, path: str) -> None:
        assert self._handle is not None
        os.write(self._handle, f"{json.dumps([kind, path])}\n".encode())
        self._note(kind, path)

    def undo(self) -> list[str]:
        """Remove what was made, and return it, each folder with a slash. One that holds others' files stays."""
        matches = {path for pattern in self.patterns for path in glob.glob(pattern, include_hidden=True)}
        found = sorted(path for path in self.made | matches if os.path.lexists(path))
        folders = {path for path in found if os.path.isdir(path) and not os.path.islink(path)}
        for folder in sorted(folders):
            with contextlib.suppress(OSError):
                os.chmod(folder, os.stat(folder).st_mode | 0o700)
        removed = []
        for path in reversed(found):
            with contextlib.suppress(OSError):
                if path not in folders:
                    os.unlink(path)
                elif path in matches:
                    shutil.rmtree(path)
                else:
                    os.rmdir(path)
                removed.append(os.path.join(path, "") if path in folders else path)
        return removed

    def _note(self, kind: Kind, path: str) -> None:
        {"made": self.made, "pattern": self.patterns, "kept": self.kept}[kind].add(path)
        if kind == "kept":
            self.made.discard(path)
