"""The settings of Images, what it asks of a worker, and the answers."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tfdata_playground.doctor.clues.boxes import BoxOrder
from tfdata_playground.doctor.findings import FULL_PASS
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.specs import MODEL, StageInfo
from tfdata_playground.engine.plain.targets import Generated, Script
from tfdata_playground.engine.plain.values import Value
from tfdata_playground.limits import Limits
from tfdata_playground.subject import DocumentSubject, Subject
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.images.written import WrittenDial
from tfdata_playground.views.settings import Following, Offered, Page, Settings, Word

REDRAWS = 5
"""After so many, Images starts again from epoch 1: a later epoch takes the running of those before it."""


class ImagesSettings(Following):
    redraws: Annotated[int, Offered(of_one_chain=True)] = Field(0, ge=0, lt=REDRAWS)
    """How often it has gone on to later epochs."""
    swept: Annotated[Word, Offered(of_one_chain=True)] = ""
    """The augmentation whose strength is swept. Without one, the first is."""
    box_order: Annotated[BoxOrder | None, Offered(of_one_chain=True)] = None
    """How a script writes its boxes. Without one, the usual order for such numbers is taken."""


PAGE = Page("Images", 40, ImagesSettings, ("By stage", "Batch", "Variations", "Strength"))


@dataclass(frozen=True)
class Shot:
    value: Value
    label: int | str | None
    mask: Value | None = None
    boxes: NDArray[Any] | None = None
    """Rows of four numbers, as the chain has them."""
    mix: tuple[tuple[int, float], ...] = ()
    """For a label that is shared among classes: each with its share, the largest first."""


@dataclass(frozen=True)
class Pictures:
    stages: list[StageInfo]
    """The stages that can change an image, and the last stage."""
    ids: list[int]
    epochs: int
    seen: dict[tuple[str, int, int], Shot]
    """By stage, epoch and id. Epochs count from `first_epoch`, and only the last stage has later ones."""
    total: int | None
    sampled: bool
    """Whole epochs were too slow, so only these pictures were put through the chain."""
    first_epoch: int = 0
    choices: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """The ids of the pictures that reach the end, in the order of the source."""
    dials: tuple[WrittenDial, ...] = ()

    def final(self, example_id: int, epoch: int) -> Shot | None:
        return self.seen.get((self.stages[-1].key, epoch, example_id))

    def original(self, example_id: int) -> tuple[str, Shot] | None:
        """The picture where it is first an image, and that stage."""
        found = ((stage.key, self.seen.get((stage.key, 0, example_id))) for stage in self.stages)
        return next(((key, shot) for key, shot in found if shot), None)


@dataclass(frozen=True)
class ShotBatch:
    """What one `next()` gives, which is a single example if the chain has no batches."""

    number: int
    """From 1."""
    size: int
    ids: list[int]
    pictures: list[Shot]
    """These two are of its first examples."""


@dataclass(frozen=True)
class Batches:
    stages: list[StageInfo]
    """As for `Pictures`."""
    batches: list[ShotBatch]
    originals: dict[int, Shot]
    """By id, from the first of `stages`."""
    epoch: int | None = 0
    """An endless chain has none."""
    shortcut: str = ""
    """What was left out on the way to that epoch."""
    dials: tuple[WrittenDial, ...] = ()


@dataclass(frozen=True)
class WatchPictures(Probe[Pictures]):
    shows_model = (Generated, Script)

    epochs: int = 3
    count: int = 4
    time_budget: float = 2.5
    """If whole epochs take longer than this many seconds, only the pictures shown go through the chain."""
    first_epoch: int = 0
    chosen: int | None = None
    """The id of the picture that comes first, if it reaches the end."""
    selection: str = ""
    """The same for chains that differ only in their augmentations' settings. Empty where that is not known."""

    @classmethod
    def of(cls, subject: Subject, view: Settings, epochs: int = 0) -> Self:
        """Each redraw goes on to the epochs after those shown before."""
        own, epochs = ImagesSettings.of(view), epochs or cls.epochs
        first = own.redraws * epochs
        return cls(
            subject.target, epochs, first_epoch=first, chosen=own.follow, selection=_selection(subject)
        )


@dataclass(frozen=True)
class WatchVariations(WatchPictures):
    """One picture in many epochs. Whole epochs are never run for it."""

    epochs: int = 24
    count: int = 1


@dataclass(frozen=True)
class WatchBatches(Probe[Batches]):
    shows_model = (Generated, Script)

    epoch: int = 0
    time_budget: float = 2.5
    """For the epochs before it."""

    @classmethod
    def of(cls, subject: Subject, view: Settings) -> Self:
        return cls(subject.target, ImagesSettings.of(view).redraws)


def _selection(subject: Subject) -> str:
    if not isinstance(subject, DocumentSubject):
        return ""
    nodes = [
        node.model_copy(update={"params": {}}) if node.definition.family == "augment" else node
        for node in subject.pipeline.nodes
    ]
    described = repr((nodes, subject.pipeline.outputs, subject.output, subject.program.file_state))
    return hashlib.sha256(described.encode()).hexdigest()


def draw_check(subject: Subject, stages: Sequence[StageInfo], limits: Limits) -> Diagnose | None:
    """For a chain that augments whole batches: the Doctor's test of whether their pictures share one draw."""
    if not any(stage.augments and stage.batch_dims and stage.key != MODEL for stage in stages):
        return None
    return Diagnose.about(subject, limits, {*RULES, FULL_PASS} - {"batch-shared-random"})
