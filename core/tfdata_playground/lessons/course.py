"""All the lessons, the app's and a teacher's, and the guide that points into them."""

import itertools
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.lesson_file import FOLDER, Lesson, read_lesson, read_toml
from tfdata_playground.pipeline.document import Strict

TOUR, SHORT_TOUR = TOURS = "tour", "short-tour"
TRACKS = {
    "First steps": ("specs", "map-and-filter", "batch", "padding"),
    "Order matters": ("shuffle-buffer", "shuffle-and-batch", "shuffle-and-repeat", "cache", "orders"),
    "Right data": ("splitting", "sharding", "determinism", "text", "masks-and-boxes"),
    "Speed": ("throughput", "speed", "stalls"),
    "Beyond photos": ("series", "balance", "sound", "memory"),
    "Several GPUs": ("replicas", "resuming"),
    "Files, and common advice": ("interleave", "tfrecord", "shards", "advice"),
}
OTHERS = "Your own lessons"


@dataclass
class Course:
    lessons: dict[str, Lesson] = field(default_factory=dict)
    """By the file's name, less its leading number."""
    files: dict[str, Path] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Why a file could not be read, and what has no effect in one that could."""


class Position(Strict):
    stage: str
    reason: str
    example: str


class Symptom(Strict):
    symptom: str
    cause: str
    fix: str
    example: str


class Guide(Strict):
    order: tuple[Position, ...]
    symptoms: tuple[Symptom, ...]


@cache
def guide() -> Guide:
    return Guide.model_validate(read_toml(FOLDER / "guide.toml"))


def tracks(lessons: Collection[str]) -> dict[str, list[str]]:
    """The names of these lessons, by track. A newcomer starts with the first."""
    listed = {*TOURS, *itertools.chain(*TRACKS.values())}
    found = {track: [name for name in names if name in lessons] for track, names in TRACKS.items()}
    found[OTHERS] = [name for name in lessons if name not in listed]
    return {track: names for track, names in found.items() if names}


def course(own: Path | None = None) -> Course:
    """A teacher's files are read again when they change. One with the name of the app's takes its place."""
    files = sorted(path for path in own.glob("*.toml") if not path.name.startswith(".")) if own else []
    return _with_own(tuple((path, path.stat().st_mtime_ns) for path in files if path.is_file()))


@lru_cache(maxsize=1)
def _with_own(files: tuple[tuple[Path, int], ...]) -> Course:
    return _extended(_bundled(), [path for path, _ in files])


@cache
def _bundled() -> Course:
    return _extended(Course(), sorted((FOLDER / "course").glob("*.toml")))


def _extended(base: Course, files: list[Path]) -> Course:
    found = Course(dict(base.lessons), dict(base.files), list(base.problems))
    for path in files:
        name = re.sub(r"^\d+[-_ ]", "", path.stem)[:40]
        try:
            found.lessons[name], found.files[name] = read_lesson(path, found.lessons), path
        except PlaygroundError as error:
            found.problems.append(str(error))
        else:
            found.problems += found.lessons[name].oversights(path.name)
    return found
