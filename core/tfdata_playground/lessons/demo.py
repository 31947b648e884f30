"""A demo that is made in the app. It is an ordinary lesson, whose scenes are called slides."""

from collections.abc import Mapping, Sequence
from typing import Any

import tomli_w
from pydantic import ValidationError

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.lesson_file import MOST_SCENES, Lesson, Scene, lesson_from, parse_toml
from tfdata_playground.limits import MAX_DOCUMENT_BYTES
from tfdata_playground.pipeline.document import first_problem
from tfdata_playground.views import links

NAME = "(my demo)"
"""Among the lessons."""
TITLE = "My demo"
OF_THE_OCCASION = ("presenter", "hidden", "welcome", "lesson", "lesson_step", "slide", "solution_shown")
"""The settings that a slide does not keep."""


def showing(workspace: links.Workspace, page: str) -> dict[str, Any]:
    """The keys of a scene that say what is on screen."""
    view = links.View.model_validate(workspace.view.model_dump(exclude=set(OF_THE_OCCASION)))
    link = links.encode(links.Workspace(pipeline=workspace.pipeline, pinned=workspace.pinned, view=view))
    return {"page": page, "chain": f"http://localhost/?{links.PARAMETER}={link}", "pinned": "", "view": {}}


def is_on_slide(workspace: links.Workspace, slide: Scene) -> bool:
    """Whether this is the slide that the workspace came from. A stored link without a mark goes by its chain."""
    mark = workspace.view.slide
    return mark == slide.mark if mark else workspace.pipeline == slide.workspace.pipeline


def saying(caption: str, question: str, options: str, answer: int) -> dict[str, Any]:
    """The keys of a scene for what is typed into a form. `options` has one on each line."""
    choices = [line.strip() for line in options.splitlines() if line.strip()]
    if choices and not question.strip():
        raise PlaygroundError("The slide has answers to choose from, but no question.")
    if question.strip() and not (2 <= len(choices) <= 9 and 1 <= answer <= len(choices)):
        raise PlaygroundError(
            "A question needs 2 to 9 answers, one on each line, and the number of the right one."
        )
    return {
        "say": caption.strip(),
        "ask": question.strip(),
        "options": choices,
        "answer": answer if choices else 0,
    }


def slide(keys: Mapping[str, Any], like: Scene | None = None) -> Scene:
    try:
        return Scene.model_validate({**(like.model_dump() if like else {}), **keys})
    except ValidationError as error:
        raise PlaygroundError(f"That is not possible: {first_problem(error)}.") from None


def of(title: str, slides: Sequence[Scene], summary: str = "") -> Lesson | None:
    """Without slides there is no demo. One that could not be saved and opened again is refused."""
    if len(slides) > MOST_SCENES:
        raise PlaygroundError(f"A demo can have {MOST_SCENES} slides.")
    demo = (
        Lesson.model_validate(
            {"version": 1, "title": title.strip() or TITLE, "summary": summary, "scene": slides}
        )
        if slides
        else None
    )
    if len(as_file(demo).encode()) > MAX_DOCUMENT_BYTES:
        raise PlaygroundError(f"The demo would pass the limit of {words.size(MAX_DOCUMENT_BYTES)}.")
    return demo


def merged(base: Lesson | None, ours: Lesson | None, theirs: Lesson | None) -> Lesson | None:
    """Two tabs' demos, which both began as `base`: theirs, with the slides that we have added or deleted."""
    if ours in (base, theirs):
        return theirs
    if theirs == base:
        return ours
    before, own, other = (list(each.scenes) if each else [] for each in (base, ours, theirs))
    slides = [slide for slide in other if slide in own or slide not in before]
    for place, slide in enumerate(own):
        if slide not in before and slide not in other:
            slides.insert(place, slide)
    renamed = ours is not None and ours.title != (base.title if base else TITLE)
    titled = ours if renamed or theirs is None else theirs
    return of(titled.title, slides, titled.summary) if titled else of("", slides)


def as_file(demo: Lesson | None) -> str:
    if demo is None:
        return ""
    head = tomli_w.dumps(demo.model_dump(exclude={"scenes"}, exclude_defaults=True))
    scenes = (scene.model_dump(mode="json", exclude_defaults=True) for scene in demo.scenes)
    return head + "".join(f"\n[[scene]]\n{_as_table(scene)}" for scene in scenes)


def _as_table(scene: dict[str, Any]) -> str:
    """Left to itself, the library would write a short scene on one line."""
    return tomli_w.dumps({"scene": scene}, multiline_strings=True).removeprefix("[scene]\n")


def from_file(name: str, content: bytes, lessons: Mapping[str, Lesson]) -> Lesson:
    demo = lesson_from(name, parse_toml(name, content), lessons)
    of(demo.title, demo.scenes)
    return demo
