"""Making a file or a folder appear whole or not at all."""

import contextlib
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError

PARTIAL = ".partial-"
"""How the name of a scratch folder begins."""


@dataclass(frozen=True)
class Destination:
    path: Path
    room: int | None = None
    """The bytes that may be written, where that is limited."""
    way: str = ""
    """What a worker with a private view of the files puts before the path, to reach the real one."""

    def require_room(self, nbytes: int) -> None:
        if self.room is not None and nbytes > self.room:
            raise PlaygroundError(
                f"it takes more than the {words.size(self.room)} that your files have left."
            )

    def require_new(self) -> None:
        if os.path.lexists(self._real):
            raise PlaygroundError(f"{self.path} exists already, and is never written over. Give a new name.")

    def discard_partial(self) -> None:
        """What a writer that was killed has left."""
        for scratch in self.path.parent.glob(f"{self._scratch_prefix}*"):
            shutil.rmtree(scratch, ignore_errors=True)

    @property
    def _real(self) -> Path:
        return Path(f"{self.way}{self.path}")

    @property
    def _scratch_prefix(self) -> str:
        return f"{PARTIAL}{zlib.crc32(os.fsencode(self.path.name)):08x}-"

    @contextlib.contextmanager
    def staged(self) -> Iterator[Path]:
        """A path to write to, in a hidden folder beside the real one. It is moved there if the block succeeds."""
        self.require_new()
        scratch = None
        try:
            self._real.parent.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(prefix=self._scratch_prefix, dir=self._real.parent))
            yield (staged := scratch / "staged")
            for path in sorted(staged.iterdir()) if staged.is_dir() else [staged]:
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
            self.require_new()
            staged.rename(self._real)
        except OSError as error:
            raise PlaygroundError(f"{self.path} cannot be written: {error.strerror}.") from None
        finally:
            if scratch:
                shutil.rmtree(scratch, ignore_errors=True)
