"""The CSS and JavaScript that figures need, in the app and in a report."""

from functools import cache
from pathlib import Path

WEB = Path(__file__).parent / "web"
OWN = sorted(WEB.parents[1].glob("*/*.*"), key=lambda file: file.name)
"""The files in the views' folders."""
PICTURE_STYLES = (*(file for file in OWN if file.suffix == ".css"), "lesson.css", "picture.css")
PICTURE_SCRIPTS = ("dom.js", "players.js", *(file for file in OWN if file.suffix == ".js"))


@cache
def asset(*names: str | Path, folder: Path = WEB) -> str:
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
