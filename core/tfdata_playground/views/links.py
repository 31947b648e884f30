"""Everything on screen as one value, and that value as text for a URL."""

import base64
import binascii
import json
import zlib
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, ValidationError, create_model

from tfdata_playground import words
from tfdata_playground.access import not_samples
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import (
    MAX_DOCUMENT_BYTES,
)
from tfdata_playground.pipeline.document import Name, Pipeline, Strict, first_problem, read_json
from tfdata_playground.views import folders
from tfdata_playground.views.records.request import TFRecordSettings
from tfdata_playground.views.settings import Offered, Page, Settings, Word

PARAMETER = "chain"
"""The link's name in an address."""
FIRST_TOUR = {13: ("shuffle-and-batch", 0), 14: ("shuffle-and-batch", 1), 27: ("tour", 29)}
"""Where steps of the tour are now, for links that were saved before they had the setting `solution_shown`."""


class LessonSettings(Settings):
    lesson: Word = ""
    lesson_step: int = Field(0, ge=0, le=1_000)
    slide: Word = ""
    """In a demo, the mark of the slide. Each browser has a demo of its own, so a step's number does not say which."""
    solution_shown: bool = False
    """In this step, which then earns no tick."""


LESSONS = Page("Lessons", 100, LessonSettings, ("Lessons", "Guide", "My demo"))
PAGES = {page.title: page for page in sorted([*folders.pages(), LESSONS], key=lambda page: page.place)}

if TYPE_CHECKING:

    class OfPages(LessonSettings):
        pass

else:
    OfPages = create_model("OfPages", __base__=tuple(page.settings for page in PAGES.values()))


class View(OfPages):
    """All the settings: these of the frame, and every page's. A page takes its own with `Settings.of`."""

    output: Annotated[Name | None, Offered(of_one_chain=True)] = None
    pinned_output: Name | None = None
    """That of chain A, if it is not the same."""
    code: bool = False
    """Whether the chain is shown as code, and not as cards."""
    welcome: bool = False
    """Whether the strip for newcomers is shown."""
    tab: Word = ""
    presenter: bool = False
    hidden: tuple[Word, ...] = Field(("notes", "data"), max_length=20)
    """What presenter mode leaves out."""


class Workspace(Strict):
    """The chain being edited, the chain pinned beside it as A, and how they are viewed."""

    pipeline: Pipeline
    pinned: Pipeline | None = None
    view: View = View()


def encode(workspace: Workspace) -> str:
    text = json.dumps(workspace.model_dump(mode="json"), separators=(",", ":"))
    if len(text) > MAX_DOCUMENT_BYTES:
        raise PlaygroundError(
            f"The chain would pass the limit of {words.size(MAX_DOCUMENT_BYTES)} for a link."
        )
    return base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def files_needed(workspace: Workspace) -> list[str]:
    """The paths and uploads that it names, which a link cannot carry."""
    named = [path for chain in (workspace.pinned, workspace.pipeline) if chain for path in chain.own_files()]
    return not_samples([*named, TFRecordSettings.of(workspace.view).records.path])


def decode(link: str) -> Workspace:
    unpacker = zlib.decompressobj()
    try:
        content = unpacker.decompress(base64.urlsafe_b64decode(link + "=="), MAX_DOCUMENT_BYTES + 1)
    except (binascii.Error, zlib.error, ValueError):
        raise PlaygroundError("The link is damaged: some of its characters were changed or lost.") from None
    if not unpacker.eof and len(content) <= MAX_DOCUMENT_BYTES:
        raise PlaygroundError("The link is damaged: its end is cut off. Copy all of it.")
    data = read_json(content, "link")
    if not isinstance(data, dict):
        raise PlaygroundError("The link does not hold a pipeline.")
    chains = {
        key: Pipeline.from_data(data[key]) for key in ("pipeline", "pinned") if data.get(key) is not None
    }
    try:
        workspace = Workspace.model_validate({**data, **chains})
    except ValidationError as error:
        raise PlaygroundError(f"The link cannot be used: {first_problem(error)}.") from None
    return workspace.model_copy(update={"view": _in_todays_tour(workspace.view)})


def _in_todays_tour(view: View) -> View:
    if (
        view.lesson != "tour"
        or "solution_shown" in view.model_fields_set
        or view.lesson_step not in FIRST_TOUR
    ):
        return view
    lesson, step = FIRST_TOUR[view.lesson_step]
    return view.model_copy(update={"lesson": lesson, "lesson_step": step})
