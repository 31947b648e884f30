"""An edit of a user's file as a patch that `git apply` takes in the working folder."""

import difflib
import io
import os
from pathlib import Path

from tfdata_playground.files import notebooks

CONTEXT_LINES = 2


def patch_for(file: str, before: str, after: str, folder: str) -> str:
    """`before` and `after` are texts as Python reads them. The patch is of the file as it is saved."""
    saved = _saved(file)
    newline = "\r\n" if "\r\n" in saved else "\n"
    mark = "\ufeff" if saved.startswith("\ufeff") else ""
    if notebooks.is_notebook(file):
        before = saved.removeprefix(mark).replace("\r\n", "\n")
        after = notebooks.with_script(before, after) or before
    if saved and not saved.endswith("\n"):  # Python adds one to the text of a module
        before, after = before.removesuffix("\n"), after.removesuffix("\n")
    lines = [list(io.StringIO(mark + text.replace("\n", newline), newline="\n")) for text in (before, after)]
    name = _path_from(folder, file)
    name += "\t" if " " in name else ""  # which tells git where the name ends
    patch = difflib.unified_diff(lines[0], lines[1], f"a/{name}", f"b/{name}", n=CONTEXT_LINES)
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in patch
    )


def _saved(file: str) -> str:
    """Empty for a script that was pasted."""
    return Path(file).read_bytes().decode(errors="replace") if os.path.isfile(file) else ""


def _path_from(folder: str, file: str) -> str:
    """Git refuses a path that leads out of the folder, so such a file goes by its name."""
    path, base = Path(file).resolve(), Path(folder).resolve()
    return path.relative_to(base).as_posix() if path.is_relative_to(base) else path.name
