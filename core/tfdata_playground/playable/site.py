"""The course as a folder of playable pages."""

import hashlib
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.course import TOURS
from tfdata_playground.lessons.figure import list_html
from tfdata_playground.lessons.lesson_file import Lesson
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.playable.chains import chain_stand
from tfdata_playground.playable.lessons import lesson_page
from tfdata_playground.playable.page import Page
from tfdata_playground.playable.runs import Runs
from tfdata_playground.playable.states import Position
from tfdata_playground.subject import DocumentSubject
from tfdata_playground.views.orders.moves import moved

HOME, MANIFEST = "index.html", ".tfdata-playground-site"
FIRST_CHAIN_WEIGHT = 25
"""It takes about as long as this many scenes."""


def write_site(folder: Path, lessons: Mapping[str, Lesson], runs: Runs) -> str:
    """It is made beside `folder`, and takes its place only once it is whole. This gives its first page."""
    folder = folder.resolve()
    _require_own(folder)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as beside:
            made = Path(beside) / "new"
            made.mkdir()
            _write_pages(made, lessons, runs)
            _require_own(folder)
            if folder.exists():
                folder.rename(Path(beside) / "old")
            made.rename(folder)
    except OSError as error:
        raise PlaygroundError(f"{folder} cannot be written: {error.strerror}.") from None
    return str(folder / HOME)


def _require_own(folder: Path) -> None:
    """The manifest has the digest of each page, so one that was edited is not lost either."""
    if folder.is_file():
        raise PlaygroundError(f"{folder} is a file. Give a new folder.")
    found = {path.name: path for path in folder.iterdir()} if folder.exists() else {}
    listed = found.pop(MANIFEST).read_text().splitlines() if MANIFEST in found else []
    if others := sorted(
        name for name, path in found.items() if not path.is_file() or _entry(path) not in listed
    ):
        raise PlaygroundError(
            f"{folder} holds {words.listing(others[:3])}, which this command did not make. Give a new or empty folder."
        )


def _entry(path: Path) -> str:
    return f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}"


def _write_pages(folder: Path, lessons: Mapping[str, Lesson], runs: Runs) -> None:
    files = {name: _file_name(name) for name in lessons}
    weights = [FIRST_CHAIN_WEIGHT, *(len(lesson.scenes) for lesson in lessons.values())]
    for name in runs.each([None, *lessons], weights):
        html = _home(lessons, files, runs) if name is None else lesson_page(name, lessons[name], runs, HOME)
        (folder / (HOME if name is None else files[name])).write_text(html, encoding="utf-8")
    (folder / MANIFEST).write_text("\n".join(map(_entry, sorted(folder.iterdir()))))


def _file_name(lesson: str) -> str:
    """It is the same on every file system and in an address."""
    is_plain = re.fullmatch(r"[a-z0-9-]+", lesson)
    return f"lesson-{lesson if is_plain else hashlib.sha256(lesson.encode()).hexdigest()[:12]}.html"


def _home(lessons: Mapping[str, Lesson], files: Mapping[str, str], runs: Runs) -> str:
    tours = sorted((name for name in TOURS if name in lessons), key=lambda name: lessons[name].minutes)
    course = {
        "list": list_html(lessons, ()),
        "files": files,
        "tours": [[name, f"Start the {lessons[name].minutes:g}-minute tour"] for name in tours],
        "pitfalls": _pitfalls(),
    }
    stand = chain_stand(DocumentSubject.of(LANDING), runs)
    return Page("The first chain", [stand], runs.made_with, more={"course": course}).html()


def _pitfalls() -> dict[str, Position]:
    ids = {node.kind: node.id for node in LANDING.nodes}
    own = tuple(ids.values())
    frozen = moved(own, ids["random_crop"], own.index(ids["cache"]))
    return {
        "Freeze the augmentation": {"view": "Build", "order": ",".join(frozen), "epoch": 2},
        "Break the shuffle": {"view": "Shuffle", "buffer": 4},
        "Starve the GPU": {"view": "Overlap", "prefetch": False},
    }
