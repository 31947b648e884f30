"""A private copy-on-write view of all files, on Linux.

The whole tree is bound read-only first, and overlays then make it writable again. So a place that no overlay
can cover refuses a change, and none lets one through.
"""

import contextlib
import errno
import glob
import itertools
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from tfdata_playground.confinement import linux
from tfdata_playground.confinement.journal import Journal
from tfdata_playground.files.saving import PARTIAL

MOST_LAYERS, MOST_ENTRIES, MOST_COPIED_BYTES = 200, 500, 1_000_000
"""They bound the time that it takes to set up."""
HOLDS_CHANGES = ("ext4", "xfs", "btrfs", "f2fs", "tmpfs")
"""The file systems on which an overlay can keep its changes."""
CANNOT_TAKE = (errno.EROFS, errno.EOVERFLOW, errno.EBUSY, errno.EXDEV)
"""How the view refuses a change that the real files might take."""


class Overlay:
    def __init__(
        self, folder: Path, journal: Journal, shared: Sequence[Path], wanted: Sequence[Path]
    ) -> None:
        """Enter the view, after `linux.separate`. The changes lie in `folder`, and the `shared` folders stay real.

        The `wanted` folders are those that are likeliest to be written in.
        """
        self._journal, self._store, self._root = journal, folder / "layers", folder / "root"
        self._wanted = [path.resolve() for path in wanted]
        self._mounts = _mounts()
        self._uppers: dict[Path, Path] = {}
        self._outside = f"/proc/self/fd/{os.open('/', os.O_RDONLY)}"
        self._store.mkdir()
        self._root.mkdir()
        if self._mount_of(self._store)[0] not in HOLDS_CHANGES:
            linux.mount("tmpfs", self._store, "tmpfs")
        linux.bind_read_only("/", self._root)
        linux.mount("none", self._root, flags=linux.UNBINDABLE)
        self._cover(Path("/"))
        for path in (Path("/proc"), *shared):
            linux.mount(path, self._inside(path), flags=linux.BIND | linux.RECURSIVE)
        for path in _sockets():  # nobody answers on a socket's copy, as of a database or of the list of users
            with contextlib.suppress(OSError):
                linux.bind_read_only(path, self._inside(path))
        working = os.getcwd()
        os.chroot(self._root)
        os.chdir(working)

    def way_out(self, _: Path) -> str:
        """What to put before a resolved path, to write the real one."""
        return self._outside

    def made_in(self, folder: Path) -> set[str]:
        """What has been written in it."""
        place = next((each for each in (folder, *folder.parents) if each in self._uppers), None)
        if place is None:
            return set()
        upper = Path(self._outside + str(self._uppers[place]))
        return {
            str(place / path.relative_to(upper)) for path in (upper / folder.relative_to(place)).rglob("*")
        }

    def keep(self, path: str) -> None:
        """Copy it out of the view, whole or not at all, and never over something that is there."""
        real = Path(self._outside + path)
        if os.path.lexists(path) and not os.path.lexists(real):
            staged = Path(path).with_name(PARTIAL + secrets.token_hex(4))
            self._journal.enter("pattern", glob.escape(str(staged)))
            real.parent.mkdir(parents=True, exist_ok=True)
            copy(path, real.with_name(staged.name))
            real.with_name(staged.name).rename(real)
        self._journal.enter("kept", path)

    def _cover(self, path: Path) -> None:
        kind, writable = self._mount_of(path)
        beneath = [mount for mount in self._mounts if path in mount.parents]
        parts = [mount for mount in beneath if not any(other in mount.parents for other in beneath)]
        covered = False
        is_plain = writable and kind != "autofs" and path.parts[1:2] not in [("proc",), ("sys",)]
        if is_plain and path != Path("/dev") and kind != "devpts" and os.path.isdir(path):
            covered = self._overlay(path, path)
            if beneath and not covered:  # in a user namespace, a folder with mounts in it cannot be a layer
                covered, parts = self._cover_in_parts(path)
        for part in sorted(parts, key=lambda part: not self._wanted_in(part)):
            with contextlib.suppress(OSError):
                if covered:
                    linux.bind_read_only(part, self._inside(part))
                self._cover(part)

    def _cover_in_parts(self, path: Path) -> tuple[bool, list[Path]]:
        """Whether the folder itself has an overlay now, and the entries that each need their own."""
        with os.scandir(path) as listing:
            entries = list(itertools.islice(listing, MOST_ENTRIES + 1))
        if len(entries) > MOST_ENTRIES:
            known = [*self._wanted, *self._mounts]
            return False, list(
                {path / each.relative_to(path).parts[0] for each in known if path in each.parents}
            )
        parts = [Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False)]
        if not os.access(path, os.W_OK):
            return False, parts
        (listed := self._store / f"listing {secrets.token_hex(4)}").mkdir()
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                (listed / entry.name).mkdir()
            elif entry.is_symlink() or _is_small(entry):
                copy(entry.path, listed / entry.name)
            else:
                (listed / entry.name).touch()
                parts.append(Path(entry))
        return self._overlay(path, listed), parts

    def _overlay(self, path: Path, lower: Path) -> bool:
        if len(self._uppers) >= MOST_LAYERS and not self._wanted_in(path):
            return False
        layer = self._store / secrets.token_hex(4)
        upper, work = layer / "upper", layer / "work"
        for folder in (layer, upper, work):
            folder.mkdir()
        (layer / "place").symlink_to(path)
        shutil.copymode(path, upper)
        for wanted in filter(os.path.isdir, self._wanted_in(path)):  # others' folders cannot be copied later
            (upper / wanted.relative_to(path)).mkdir(parents=True, exist_ok=True)
        handles = [os.open(folder, os.O_PATH) for folder in (lower, upper, work)]  # a name may hold a comma
        options = "lowerdir={},upperdir={},workdir={}".format(*(f"/proc/self/fd/{each}" for each in handles))
        try:
            linux.mount("overlay", self._inside(path), "overlay", options=f"{options},userxattr,volatile")
        except OSError:
            shutil.rmtree(layer, ignore_errors=True)
            return False
        finally:
            for handle in handles:
                os.close(handle)
        self._uppers[path] = upper
        return True

    def _wanted_in(self, path: Path) -> list[Path]:
        return [wanted for wanted in self._wanted if wanted.is_relative_to(path)]

    def _mount_of(self, path: Path) -> tuple[str, bool]:
        return next(
            (self._mounts[each] for each in (path, *path.parents) if each in self._mounts), ("", False)
        )

    def _inside(self, path: Path) -> Path:
        return self._root / path.relative_to("/")


def changes(folder: Path) -> Iterator[tuple[str, bool]]:
    """For the view that had this folder: each changed path, and whether it was deleted. A new folder is one path,
    and ends in a slash.
    """
    for place in folder.glob("layers/*/place"):
        yield from _changes(str(place.with_name("upper")), os.readlink(place))


def _changes(upper: str, place: str) -> Iterator[tuple[str, bool]]:
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(upper)):
            path, mode = os.path.join(place, entry.name), entry.stat(follow_symlinks=False).st_mode
            if (
                stat.S_ISDIR(mode)
                and os.path.isdir(path)
                and "user.overlay.opaque" not in os.listxattr(entry)
            ):
                yield from _changes(entry.path, path)
            else:
                is_folder = stat.S_ISDIR(mode) or (stat.S_ISCHR(mode) and os.path.isdir(path))
                yield os.path.join(path, "") if is_folder else path, stat.S_ISCHR(mode)


def copy(source: str | Path, target: str | Path) -> None:
    if os.path.isdir(source) and not os.path.islink(source):
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target, follow_symlinks=False)


def _is_small(entry: os.DirEntry[str]) -> bool:
    return entry.is_file() and entry.stat().st_size <= MOST_COPIED_BYTES and os.access(entry, os.R_OK)


def _mounts() -> dict[Path, tuple[str, bool]]:
    """By its place, the file system of each, and whether it is writable."""
    found = {}
    for line in Path("/proc/self/mountinfo").read_bytes().splitlines():
        fields = line.split(b" ")
        place = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), fields[4])
        kind = fields[fields.index(b"-") + 1].decode()
        found[Path(os.fsdecode(place))] = kind, fields[5].startswith(b"rw")
    return found


def _sockets() -> list[Path]:
    names = re.findall(rb" 00010000 \w+ \w+ +\d+ (/.*)", Path("/proc/self/net/unix").read_bytes())
    paths = {os.path.realpath(os.fsdecode(name)) for name in names if not name.startswith(b"/proc/")}
    return [Path(path) for path in paths]
