"""Throwing away what a worker has written, and saying what that was. Run as a module, it clears a pool's folder."""

import contextlib
import os
import shutil
import sys
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.confinement import overlay
from tfdata_playground.confinement.guard import shown
from tfdata_playground.confinement.journal import Journal
from tfdata_playground.files.saving import PARTIAL

WORKER = "w"
"""How the name of a worker's folder begins. It is short, because a socket's path must be."""
MOST_NAMED = 5


def clear_worker(folder: Path, working: str = "") -> str:
    """It returns a sentence on what was thrown away, if anything was, with paths from the `working` folder."""
    journal = Journal(folder)
    removed = {path for path in journal.undo() if not Path(path).name.startswith(PARTIAL)}
    changes = [(path, False) for path in removed if os.path.join(Path(path).parent, "") not in removed]
    changes += [
        (path, deleted) for path, deleted in overlay.changes(folder) if str(Path(path)) not in journal.kept
    ]
    _remove(folder)
    written = _listed([shown(path, working) for path, deleted in changes if not deleted])
    deleted = _listed([shown(path, working) for path, deleted in changes if deleted])
    done = " and ".join(
        f"{verb} {names}" for verb, names in (("wrote", written), ("deleted", deleted)) if names
    )
    return done and words.printable(f"The script {done}; that was thrown away.")


def clear_pool(folder: Path) -> None:
    for worker in folder.glob(f"{WORKER}*"):
        clear_worker(worker)
    _remove(folder)


def _listed(names: list[str]) -> str:
    names = sorted(names, key=lambda name: (os.path.isabs(name), name))
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    return words.listing(names) if names else ""


def _remove(folder: Path) -> None:
    for parent, folders, _ in os.walk(folder):
        for inner in (Path(parent, name) for name in folders):
            with contextlib.suppress(OSError):
                if not inner.is_symlink():
                    inner.chmod(0o700)  # an overlay's own folder lets nobody in
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    clear_pool(Path(sys.argv[1]))
