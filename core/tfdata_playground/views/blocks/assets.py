"""The CSS and JavaScript that figures need, in the app and in a report."""

from functools import cache
from pathlib import Path

WEB = Path(__file__).parent / "web"
PICTURE_STYLES = (
    "film.css",
    "images.css",
    "lesson.css",
    "order.css",
    "orders.css",
    "overlap.css",
    "records.css",
    "picture.css",
)
PICTURE_SCRIPTS = ("dom.js", "film.js", "overlap.js")


@cache
def asset(*names: str, folder: Path = WEB) -> str:
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
