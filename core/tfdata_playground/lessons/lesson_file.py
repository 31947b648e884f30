"""The lesson file. docs/teaching.md describes it."""

import re
import textwrap
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.jobs.requests import Script
from tfdata_playground.lessons.claims import Claim
from tfdata_playground.limits import MAX_DOCUMENT_BYTES
from tfdata_playground.pipeline import links, notation
from tfdata_playground.pipeline.document import Pipeline, Strict, first_problem
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.pipeline.presets import LANDING, PRESETS

FOLDER = Path(__file__).resolve().parent
SCRIPTS = {path.name: Script(path, "ds", names=("ds",)) for path in sorted((FOLDER / "scripts").glob("*.py"))}
"""These come with the app. No lesson can name any other Python."""
Page = Literal["Build", "Orders", "Shuffle", "Images", "Timeline", "Doctor", "TFRecord", "Lessons"]


def is_bundled(script: Script) -> bool:
    return script.source is None and any(script.path == own.path for own in SCRIPTS.values())


def _workspace(text: str) -> links.Workspace:
    """From an example's name, a link or the stages."""
    text = textwrap.dedent(text).strip()
    if text in MISTAKES:
        return links.Workspace(pinned=MISTAKES[text][0], pipeline=MISTAKES[text][1])
    if link := re.fullmatch(rf"https?://\S*[?&]{links.PARAMETER}=([\w-]+)", text):
        return links.decode(link[1])
    return links.Workspace(pipeline=PRESETS.get(text) or notation.parse(text))


class Scene(Strict):
    """A chain on a page, with a question about it, a repair to make, or only something to say."""

    page: Page = "Build"
    chain: str = ""
    pinned: str = ""
    script: str = ""
    view: dict[str, Any] = Field(default_factory=dict)
    ask: str = ""
    options: tuple[str, ...] = ()
    answer: int = 0
    """Counted from 1."""
    task: str = ""
    solution: str = ""
    say: str = ""
    claims: dict[str, str] = Field(default_factory=dict)
    """By the sentence that is shown. For a task, they are its goals."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ask and not 1 <= self.answer <= len(self.options):
            raise ValueError("a question needs options, and the answer's number among them, from 1")
        if self.task and (self.ask or self.script or not (self.solution and self.claims)):
            raise ValueError("a task needs a solution and claims, and can have no question or script")
        if self.script and self.script not in SCRIPTS:
            raise ValueError(f"a script must be one of the app's own: {words.listing(list(SCRIPTS), 'or')}")
        if not (self.chain or self.script or self.page == "Lessons"):
            raise ValueError("a scene needs a chain")
        try:
            if any(claim.of_pinned for claim in self.checks) and not self.workspace.pinned:
                raise ValueError("a claim speaks of A, but no chain is pinned")
            _ = self.workspace, self.solved
        except PlaygroundError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        return self

    @cached_property
    def checks(self) -> list[Claim]:
        return [Claim.parse(*claim) for claim in self.claims.items()]

    @cached_property
    def workspace(self) -> links.Workspace:
        base = _workspace(self.chain) if self.chain else links.Workspace(pipeline=LANDING)
        return links.Workspace(
            pipeline=base.pipeline,
            pinned=_workspace(self.pinned).pipeline if self.pinned else base.pinned,
            view=links.View.model_validate({**base.view.model_dump(), **self.view}),
        )

    @cached_property
    def solved(self) -> Pipeline | None:
        return _workspace(self.solution).pipeline if self.solution else None


@dataclass(frozen=True)
class Step:
    scene: Scene
    number: int
    """The scene's, from 1."""
    asking: bool
    """A question takes two steps. In the first, the page stays hidden."""


class Lesson(Strict):
    version: Literal[1]
    title: str
    summary: str = ""
    scenes: tuple[Scene, ...] = Field(alias="scene", min_length=1, max_length=200)

    @cached_property
    def steps(self) -> list[Step]:
        return [
            Step(scene, number, asking)
            for number, scene in enumerate(self.scenes, 1)
            for asking in ((True, False) if scene.ask else (False,))
        ]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_DOCUMENT_BYTES + 1)
        if len(content) > MAX_DOCUMENT_BYTES:
            raise PlaygroundError(
                f"{path.name} is larger than the limit of {words.size(MAX_DOCUMENT_BYTES)}."
            )
        text = content.decode(text_files.decoded(path.name, content[: text_files.HEAD_BYTES])[0])
        return tomllib.loads(re.sub(r"\r\n?", "\n", text))
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise PlaygroundError(f"{path.name} is not valid TOML: {error}.") from None


def read_lesson(path: Path, others: Mapping[str, Lesson]) -> Lesson:
    """A scene that has `use = "name:2"` starts as a copy of that scene of one of `others`."""
    data, scenes = read_toml(path), list[Scene]()
    if isinstance(version := data.get("version"), int) and version > 1:
        raise PlaygroundError(f"{path.name} has format version {version}. Upgrade tfdata-playground.")
    try:
        for given in data["scene"] if isinstance(data.get("scene"), list) else ():
            if isinstance(given, dict) and "use" in given:
                name, number = scene_named(str(given.pop("use")), others)
                given = others[name].scenes[number - 1].model_dump() | given
            scenes.append(Scene.model_validate(given))
    except (ValidationError, PlaygroundError) as error:
        problem = f"{first_problem(error)}." if isinstance(error, ValidationError) else error
        raise PlaygroundError(f"{path.name}, scene {len(scenes) + 1}: {problem}") from None
    try:
        return Lesson.model_validate(data | ({"scene": scenes} if scenes else {}))
    except ValidationError as error:
        raise PlaygroundError(f"{path.name}: {first_problem(error)}.") from None


def scene_named(text: str, lessons: Mapping[str, Lesson]) -> tuple[str, int]:
    """`"batch:2"` is the lesson's name and the scene's number."""
    name, _, number = text.partition(":")
    if name not in lessons or number not in map(str, range(1, len(lessons[name].scenes) + 1)):
        raise PlaygroundError(f"{words.shorten(text, 40)!r} names no scene of an earlier lesson.")
    return name, int(number)
