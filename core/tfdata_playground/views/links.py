"""Everything on screen as one value, and that value as text for a URL."""

import base64
import binascii
import json
import zlib
from typing import Annotated, Literal

from pydantic import Field, StringConstraints, ValidationError

from tfdata_playground import words
from tfdata_playground.access import not_samples
from tfdata_playground.doctor.clues.boxes import BoxOrder
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_RUN_SECONDS,
    MAX_STAGES,
    MOST_REORDERED,
    RUN_SECONDS,
)
from tfdata_playground.pipeline.document import Name, Pipeline, Strict, first_problem, read_json
from tfdata_playground.views.images.request import REDRAWS
from tfdata_playground.views.records.request import RecordSettings
from tfdata_playground.views.shuffle.request import Stored
from tfdata_playground.views.timeline.request import SwitchedOff

PARAMETER = "chain"
"""The link's name in an address."""
Word = Annotated[str, StringConstraints(max_length=40)]
FIRST_TOUR = {13: ("shuffle-and-batch", 0), 14: ("shuffle-and-batch", 1), 27: ("tour", 29)}
"""Where steps of the tour are now, for links that were saved before they had the setting `solution_shown`."""


class View(Strict):
    """The pages' settings."""

    output: Name | None = None
    pinned_output: Name | None = None
    """That of chain A, if it is not the same."""
    code: bool = False
    """Whether the chain is shown as code, and not as cards."""
    follow: int | None = Field(None, ge=0, lt=2**63)
    epochs: int = Field(2, ge=1, le=10)
    step: Literal["keras", "simulated", "auto"] = "keras"
    """"auto" is real on a GPU. Without one it is simulated, at a length that suits the chain."""
    backend: Literal["tensorflow", "jax", "torch"] = "tensorflow"
    model: Literal["auto", "mlp", "cnn", "text", "resnet"] = "auto"
    seconds: float = Field(RUN_SECONDS, ge=0.1, le=MAX_RUN_SECONDS)
    step_ms: float = Field(5, ge=0, le=10_000)
    switched_off: tuple[SwitchedOff, ...] = Field((), max_length=MAX_STAGES)
    ignore: tuple[Word, ...] = Field((), max_length=100)
    """Ids of the Doctor's rules. One that a release does not have is passed over."""
    shards: bool = False
    epoch: Literal[1, 2] = 1
    """The one that Build shows."""
    redraws: int = Field(0, ge=0, lt=REDRAWS)
    """How often Images has gone on to later epochs."""
    swept: Word = ""
    """The augmentation whose strength Images sweeps. Without one, the first is."""
    box_order: BoxOrder | None = None
    """How a script writes its boxes. Without one, the usual order for such numbers is taken."""
    reordered: tuple[Word, ...] = Field((), max_length=MOST_REORDERED)
    """The stages that are ticked on Orders. Without any, the usual ones are."""
    picked: tuple[Word, ...] = Field((), max_length=MOST_REORDERED)
    """The order of those that is looked at."""
    welcome: bool = False
    """Whether the strip for newcomers is shown."""
    tab: Word = ""
    """A page that has no such tab shows its first."""
    stored: Stored = Stored()
    records: RecordSettings = RecordSettings()
    presenter: bool = False
    hidden: tuple[Word, ...] = Field(("notes", "data"), max_length=20)
    """What presenter mode leaves out."""
    lesson: Word = ""
    lesson_step: int = Field(0, ge=0, le=1_000)
    slide: Word = ""
    """In a demo, the mark of the slide. Each browser has a demo of its own, so a step's number does not say which."""
    solution_shown: bool = False
    """In this step, which then earns no tick."""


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
    return not_samples([*named, workspace.view.records.path])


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
