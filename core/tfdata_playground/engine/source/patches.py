"""An edit of a user's file as a patch that `git apply` takes in the working folder."""

import difflib
import io
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import notebooks

CONTEXT_LINES = 2


def patch_for(file: str, before: str, after: str, folder: str) -> str:
    """`before` and `after` are texts as Python reads them. The patch is of the file as it is saved."""
    lines = [list(io.StringIO(text, newline="\n")) for text in as_saved(file, before, after)]
    name = _path_from(folder, file)
    name += "\t" if " " in name else ""  # which tells git where the name ends
    patch = difflib.unified_diff(lines[0], lines[1], f"a/{name}", f"b/{name}", n=CONTEXT_LINES)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in patch
    )


def as_saved(file: str, before: str, after: str) -> tuple[str, str]:
    """Both texts with the file's line ends and byte order mark, and for a notebook inside its JSON."""
    saved = _saved(file)
    newline = "\r\n" if "\r\n" in saved else "\n"
    mark = "\ufeff" if saved.startswith("\ufeff") else ""
    if notebooks.is_notebook(file):
        before = saved.removeprefix(mark).replace("\r\n", "\n")
        after = notebooks.with_script(before, after)
    if saved and not saved.endswith("\n"):  # Python adds one to the text of a module
        before, after = before.removesuffix("\n"), after.removesuffix("\n")
    return mark + before.replace("\n", newline), mark + after.replace("\n", newline)


def write_all(edits: Mapping[str, tuple[str, str]]) -> None:
    """Nothing is written unless each file is still, byte for byte, what its edit was made from."""
    contents = {
        Path(file).resolve(): [text.encode() for text in as_saved(file, *pair)]
        for file, pair in edits.items()
    }
    try:
        for path, (before, _) in contents.items():
            if path.read_bytes() != before:
                raise PlaygroundError(
                    f"{path} was not fixed: it has changed since it was checked, has mixed line ends, or is not UTF-8."
                )
        for path, (_, after) in contents.items():
            with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}-", delete=False) as new:
                new.write(after)
            shutil.copymode(path, new.name)
            os.replace(new.name, path)
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be written: {error.strerror}.") from None


def _saved(file: str) -> str:
    """Empty for a script that was pasted."""
    return Path(file).read_bytes().decode(errors="replace") if os.path.isfile(file) else ""


def _path_from(folder: str, file: str) -> str:
    """Git refuses a path that leads out of the folder, so such a file goes by its name."""
    path, base = Path(file).resolve(), Path(folder).resolve()
    return path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name
