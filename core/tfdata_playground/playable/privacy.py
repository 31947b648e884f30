"""Keeping the machine's paths out of a file that is passed on."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePath
from typing import Any

from markupsafe import escape

from tfdata_playground.access import not_samples
from tfdata_playground.views.links import Workspace

ABSOLUTE = re.compile(r"""(?<![\w.<:/…])(/[\w.-]+|[A-Za-z]:(?=[\\/]))[\\/][^\s"'<>&]*""")
SHORTEST_PART = 4
"""Text that was cut short is searched for this much of a folder's path, or more."""
BESIDE_DATA = ("sheet", "annotations")
"""Settings that name a file, from the data's folder or in full."""


def by_names(workspace: Workspace) -> Workspace:
    """With the name of each file in place of its path."""

    def renamed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {name: renamed(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return list(map(renamed, value))
        if not isinstance(value, str):
            return value
        is_own_data = key in ("path", "folder") and not_samples([value])
        is_full_path = key in BESIDE_DATA and os.path.isabs(value)
        return PurePath(value).name if is_own_data or is_full_path else value

    return Workspace.model_validate(renamed(workspace.model_dump(mode="json")))


class PathHider:
    """The folders of `files` are known, so they may have spaces. Any other path is told by its existing start."""

    def __init__(self, files: Iterable[str]) -> None:
        parents = [Path(file).expanduser().parent for file in files]
        folders = {str(each) for each in (*parents, Path.home(), Path.cwd()) if len(each.parts) > 1}
        written = {form for each in folders for form in (each, str(escape(each)), repr(each)[1:-1])}
        self._folders = sorted((each for each in written if os.path.isabs(each)), key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for folder in self._folders:
            if folder[:SHORTEST_PART] in text:
                text = text.replace(f"{folder}{os.sep}", f"…{os.sep}")
                starts = (re.escape(folder[:end]) for end in range(len(folder), SHORTEST_PART - 1, -1))
                text = re.sub(rf"""(?:{"|".join(starts)})…|(?<!\w){re.escape(folder)}(?![\w-])""", "…", text)
        return ABSOLUTE.sub(_last_part, text)


def _last_part(found: re.Match[str]) -> str:
    if not os.path.exists(found[1]):
        return found[0]
    name = re.split(r"[\\/]", found[0])[-1]
    return "…" if name.endswith("…") else f"…/{name}"
