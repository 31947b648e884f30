"""The lesson file. docs/teaching.md describes it."""

import hashlib
import json
import re
import textwrap
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from tfdata_playground import words
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import text_files
from tfdata_playground.lessons.claims import LessonClaim
from tfdata_playground.limits import MAX_DOCUMENT_BYTES
from tfdata_playground.pipeline import notation
from tfdata_playground.pipeline.document import Node, Pipeline, Strict, first_problem
from tfdata_playground.pipeline.mistakes import MISTAKES
from tfdata_playground.pipeline.presets import LANDING, PRESETS
from tfdata_playground.views import links
from tfdata_playground.views.links import PAGES

FOLDER = Path(__file__).resolve().parent
SCRIPTS = {path.name: Script(path, "ds", names=("ds",)) for path in sorted((FOLDER / "scripts").glob("*.py"))}
"""These come with the app. No lesson can name any other Python."""
MOST_SCENES = 200
FREE_SETTINGS = ("seed", "num_parallel_calls", "deterministic")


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

    page: str = "Build"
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
    keep: tuple[str, ...] = ()
    """What a repair must leave as it is: a stage with all its settings, or one setting, as in `batch.batch_size`."""
    minutes: float | None = Field(None, gt=0, le=600)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.page not in PAGES:
            raise ValueError(f"page should be {words.listing(list(PAGES), 'or')}")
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
            _ = self.workspace, self.solved, self.kept
        except PlaygroundError as error:
            raise ValueError(str(error).removesuffix(".")) from None
        return self

    @cached_property
    def checks(self) -> list[LessonClaim]:
        return [LessonClaim.parse(*claim) for claim in self.claims.items()]

    @cached_property
    def workspace(self) -> links.Workspace:
        base = _workspace(self.chain) if self.chain else links.Workspace(pipeline=LANDING)
        view = links.View.model_validate({**base.view.model_dump(), **self.view})
        return links.Workspace(
            pipeline=base.pipeline,
            pinned=_workspace(self.pinned).pipeline if self.pinned else base.pinned,
            view=view.model_copy(update={"tab": PAGES[self.page].stored_tab(view.tab)}),
        )

    @cached_property
    def mark(self) -> str:
        """A short name that is the same for equal scenes, and for no others."""
        content = json.dumps(self.model_dump(mode="json", exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()[:12]

    @cached_property
    def kept(self) -> list[tuple[Node, list[str]]]:
        """The stages of `keep`, each with the names of its settings that count."""
        found = []
        shown = [
            inner
            for node in self.workspace.pipeline.chain(self.workspace.view.output)
            for inner in node.walk()
        ]
        for entry in self.keep:
            kind, _, name = entry.partition(".")
            node = next((each for each in shown if each.kind == kind), None)
            if node is None or (name and name not in node.params):
                raise PlaygroundError(
                    f"keep names {words.shorten(entry, 40)!r}, which the chain does not have."
                )
            found.append(
                (node, [name] if name else [each for each in node.params if each not in FREE_SETTINGS])
            )
        return found

    @property
    def keys(self) -> list[str]:
        """Those that choose its options. They are letters where a digit could be taken for an answer."""
        has_numbers = any(option[:1].isdecimal() for option in self.options)
        return [chr(ord("a") + n) if has_numbers else str(n + 1) for n in range(len(self.options))]

    @property
    def length(self) -> float:
        """In minutes. Unless it is given, it goes by what the class has to do."""
        return self.minutes or (3 if self.task else 2 if self.ask else 1)

    def oversights(self) -> Iterator[str]:
        """What has no effect, and was surely meant to have one."""
        tab, tabs = self.view.get("tab"), PAGES[self.page].tabs
        if tab and tab not in (*tabs, *PAGES[self.page].former_tabs):
            yield f"{self.page} has no tab {tab!r}" + (f", only {words.listing(tabs)}" if tabs else "")
        if (self.options or self.answer) and not self.ask:
            yield "it has options or an answer, but no ask"
        if self.solution and not self.task:
            yield "it has a solution, but no task"

    @cached_property
    def solved(self) -> Pipeline | None:
        return _workspace(self.solution).pipeline if self.solution else None


@dataclass(frozen=True)
class LessonStep:
    scene: Scene
    number: int
    """The scene's, from 1."""
    asking: bool
    """A question takes two steps. In the first, the page stays hidden."""


class Lesson(Strict):
    version: Literal[1]
    title: str
    summary: str = ""
    scenes: tuple[Scene, ...] = Field(alias="scene", min_length=1, max_length=MOST_SCENES)

    @cached_property
    def steps(self) -> list[LessonStep]:
        return [
            LessonStep(scene, number, asking)
            for number, scene in enumerate(self.scenes, 1)
            for asking in ((True, False) if scene.ask else (False,))
        ]

    @property
    def minutes(self) -> float:
        return sum(scene.length for scene in self.scenes)

    def first_step(self, number: int) -> int:
        """Of the scene with this number."""
        return next(index for index, step in enumerate(self.steps) if step.number == number)

    def oversights(self, name: str) -> list[str]:
        return [
            f"{name}, scene {number}: {oversight}."
            for number, scene in enumerate(self.scenes, 1)
            for oversight in scene.oversights()
        ]


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return parse_toml(path.name, file.read(MAX_DOCUMENT_BYTES + 1))
    except OSError as error:
        raise PlaygroundError(f"{path} cannot be read: {error.strerror}.") from None


def parse_toml(name: str, content: bytes) -> dict[str, Any]:
    if len(content) > MAX_DOCUMENT_BYTES:
        raise PlaygroundError(f"{name} is larger than the limit of {words.size(MAX_DOCUMENT_BYTES)}.")
    text = ""
    try:
        text = re.sub(
            r"\r\n?",
            "\n",
            content.decode(text_files.encoding_of(name, content[: text_files.HEAD_BYTES])).removeprefix(
                "\ufeff"
            ),
        )
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        above = text.split("\n")[: int(line[1]) if line else None]
        number = sum(each.strip() == "[[scene]]" for each in above)
        raise PlaygroundError(
            f"{name}{f', in scene {number},' if number else ''} is not valid TOML: {error}."
        ) from None


def read_lesson(path: Path, others: Mapping[str, Lesson]) -> Lesson:
    return lesson_from(path.name, read_toml(path), others)


def lesson_from(name: str, data: dict[str, Any], others: Mapping[str, Lesson]) -> Lesson:
    """A scene that has `use = "name:2"` starts as a copy of that scene of one of `others`."""
    if isinstance(version := data.get("version"), int) and version > 1:
        raise PlaygroundError(f"{name} has format version {version}. Upgrade tfdata-playground.")
    written, scenes = data.get("scene"), list[Scene]()
    if not isinstance(written, list):
        raise PlaygroundError(f"{name} has no scenes. Each starts with a line [[scene]], in double brackets.")
    if len(written) > MOST_SCENES:
        raise PlaygroundError(f"{name} has {len(written):,} scenes; the limit is {MOST_SCENES}.")
    try:
        for given in written:
            if isinstance(given, dict) and "use" in given:
                lesson, number = scene_named(str(given.pop("use")), others)
                given = others[lesson].scenes[number - 1].model_dump() | given
            scenes.append(Scene.model_validate(given))
    except (ValidationError, PlaygroundError) as error:
        problem = f"{first_problem(error)}." if isinstance(error, ValidationError) else error
        raise PlaygroundError(f"{name}, scene {len(scenes) + 1}: {problem}") from None
    try:
        return Lesson.model_validate(data | {"scene": scenes})
    except ValidationError as error:
        raise PlaygroundError(f"{name}: {first_problem(error)}.") from None


def scene_named(text: str, lessons: Mapping[str, Lesson]) -> tuple[str, int]:
    """`"batch:2"` is the lesson's name and the scene's number."""
    name, _, number = text.partition(":")
    if name not in lessons or number not in map(str, range(1, len(lessons[name].scenes) + 1)):
        raise PlaygroundError(f"{words.shorten(text, 40)!r} names no scene of an earlier lesson.")
    return name, int(number)
