"""Keeping a visitor's uploads, and unpacking zips within the limits."""

import contextlib
import io
import itertools
import os
import shutil
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import IO

import chardet

from tfdata_playground import words
from tfdata_playground.access import Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.limits import MAX_ZIPPED_FILES, Limits

NAME_ENCODINGS = ("ascii", "utf-8", "cp437", "cp850", "cp866", "cp932", "gb18030", "cp949", "big5")


def store(folder: Path, filename: str, content: IO[bytes], limit: int = Limits.upload_bytes) -> str:
    """Save an upload in the visitor's `folder`, and return the name that a document calls it by.

    It replaces an earlier one of the same name, but only once it has been written whole.
    """
    name = filename.replace("\\", "/").rpartition("/")[2].lstrip(".") or "upload"
    zipped = name.lower().endswith(".zip")
    destination = folder / (name[:-4] if zipped else name)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        room = limit - _taken(folder) + _taken(destination)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            staged = Path(scratch, "staged")
            if zipped:
                staged = _unpack(content, staged, room, limit)
            else:
                _refuse_beyond(room, content.seek(0, os.SEEK_END), limit)
                content.seek(0)
                with staged.open("wb") as file:
                    shutil.copyfileobj(content, file)
            if destination.exists():
                destination.rename(Path(scratch, "earlier"))
            staged.rename(destination)
    except (zipfile.BadZipFile, zlib.error, EOFError):
        raise PlaygroundError("it is not a zip file, or it is damaged.") from None
    except (NotImplementedError, RuntimeError):
        raise PlaygroundError("it needs a password, or is packed in a way that cannot be read.") from None
    except (OSError, ValueError) as error:
        raise PlaygroundError(f"it could not be saved: {getattr(error, 'strerror', error)}.") from None
    return f"upload:{destination.name}"


def allowance(access: Access) -> int:
    """What a visitor's files may take: their own limit, unless the server is nearly full."""
    limits, folder = access.limits, access.uploads
    if limits.all_uploads_bytes is None or folder is None:
        return limits.upload_bytes
    return max(0, min(limits.upload_bytes, limits.all_uploads_bytes - _taken(folder.parent) + _taken(folder)))


def own_destination(access: Access, wanted: str) -> Destination:
    """A name that is still free among the visitor's own files."""
    assert access.uploads is not None
    names = ((f"{number}-" if number > 1 else "") + wanted for number in itertools.count(1))
    path = next(access.uploads / name for name in names if not (access.uploads / name).exists())
    return Destination(path, max(0, allowance(access) - _taken(access.uploads)))


def packed(path: Path) -> bytes:
    """For a download: a file as it is, or a folder as a zip."""
    if path.is_file():
        return path.read_bytes()
    with io.BytesIO() as content:
        with zipfile.ZipFile(content, "w") as archive:
            for file in sorted(path.iterdir()):
                archive.write(file, f"{path.name}/{file.name}")
        return content.getvalue()


def _taken(path: Path) -> int:
    """Files may come and go meanwhile."""
    total = 0
    for file in (path, *(Path(folder, name) for folder, _, names in os.walk(path) for name in names)):
        with contextlib.suppress(OSError):
            total += file.stat().st_size * file.is_file()
    return total


def _unpack(content: IO[bytes], folder: Path, room: int, limit: int) -> Path:
    """Returns what was zipped: the one folder or file inside, or else the folder that holds them all."""
    with zipfile.ZipFile(content) as archive:
        files = [member for member in archive.infolist() if not member.is_dir()]
        members = list(zip(files, map(_steps, _names(files)), strict=True))
        members = [(m, steps) for m, steps in members if steps and not any(map(_is_clutter, steps))]
        if not 0 < len(members) <= MAX_ZIPPED_FILES:
            raise PlaygroundError(f"it holds {len(members):,} files; it may hold 1 to {MAX_ZIPPED_FILES:,}.")
        # zipfile stops each member at its stated size.
        _refuse_beyond(room, sum(member.file_size for member, _ in members), limit)
        for member, steps in members:
            path = folder.joinpath(*steps)
            if path.exists():
                raise PlaygroundError(f"two of its files are called {words.shorten('/'.join(steps), 80)}.")
            path.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, path.open("wb") as file:
                shutil.copyfileobj(source, file)
    inside = list(folder.iterdir())
    return inside[0] if len(inside) == 1 else folder


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """Without the flag for UTF-8, macOS writes UTF-8 all the same, and Windows its own code page."""
    unflagged = {each: each.orig_filename.encode("cp437") for each in members if not each.flag_bits & 0x800}
    found = (
        chardet.detect(b"\n".join(unflagged.values()), include_encodings=NAME_ENCODINGS)["encoding"]
        or "cp437"
    )
    return [
        unflagged[each].decode(found, "replace") if each in unflagged else each.filename for each in members
    ]


def _steps(name: str) -> list[str]:
    steps = [step for step in name.replace("\\", "/").split("/") if step not in ("", ".")]
    if ".." in steps or any(os.path.splitdrive(step)[0] for step in steps):
        raise PlaygroundError(f"{words.shorten(name, 80)} in it would be unpacked outside its folder.")
    return [] if name.endswith("\\") else steps


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "Thumbs.db", "desktop.ini")


def _refuse_beyond(room: int, size: int, limit: int) -> None:
    if size > room:
        left = f", of which {words.size(room)} is left" if room < limit else ""
        raise PlaygroundError(
            f"it takes {words.size(size)}, and uploads may take {words.size(limit)} in all{left}."
        )
