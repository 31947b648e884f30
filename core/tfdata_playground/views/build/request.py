"""Build's settings, what it asks of a worker, and the answers."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.specs import Form, StageInfo
from tfdata_playground.engine.plain.targets import Generated, Script
from tfdata_playground.engine.plain.values import Value
from tfdata_playground.limits import MAX_STAGES
from tfdata_playground.subject import Subject
from tfdata_playground.views.settings import Following, Offered, Page, Settings, Word

PICTURES_SHOWN = 4
"""Of a batch, so that the next one is in sight too."""


class BuildSettings(Following):
    epoch: Annotated[
        Literal[1, 2], Offered("Epoch", control="buttons", options={1: "Epoch 1", 2: "Epoch 2"})
    ] = 1
    forms: Annotated[tuple[tuple[Word, Form], ...], Offered(of_one_chain=True)] = Field(
        (), max_length=MAX_STAGES
    )
    """By stage, where a click has changed how its row is drawn."""
    data_size: Annotated[int | None, Offered(of_one_chain=True)] = Field(None, ge=1, le=10**12)
    """The examples for which memory is predicted."""


PAGE = Page("Build", 10, BuildSettings, ("Elements", "Whole epoch"))


@dataclass(frozen=True)
class Example:
    id: int | None
    values: tuple[Value, ...]
    repeated: bool = False
    """In epoch 2, below a random stage: it is byte for byte as in epoch 1."""


@dataclass(frozen=True)
class Element:
    """What one `next()` gives: a single example, or the first examples of a batch."""

    examples: tuple[Example, ...]
    size: int
    nbytes: int
    padding: float | None = None
    """The share of the whole element that is padding."""
    rows: int | None = None
    """The length of its first tensor. A map below a batch can make that differ from `size`."""


@dataclass
class StageSample:
    elements: list[Element] = field(default_factory=list)
    count: int | None = None
    """How many elements there are, if the end was reached."""
    followed: tuple[int, Example] | None = None
    """The position of the element that holds the followed example, and the example."""
    dropped: bool = False
    """This stage dropped the followed example."""
    tokens: int = 0
    unknown_tokens: int = 0
    """Counted, for a stage with a vocabulary, in its first elements."""
    skipped: bool = False
    """In epoch 2, a cache has spared this stage. The rest of the sample is then that of epoch 1."""
    same_order: bool = False
    """In epoch 2, below a shuffle: the examples shown came in the order of epoch 1."""


@dataclass(frozen=True)
class BatchSizes:
    """What the ops say of all batches, also of those that were not read."""

    most: int
    short: int | None
    """The size of the one batch that has fewer. It is 0 if none has, and `None` if any may."""


@dataclass
class Preview:
    stages: list[StageInfo]
    samples: dict[str, StageSample] = field(default_factory=dict)
    follow: int | None = None
    check: Literal["same", "differs", "not checked"] = "not checked"
    """Whether the elements with ids attached equal those of the untouched pipeline."""
    check_note: str = ""
    is_being_checked: bool = False
    epoch: int = 1
    no_second_epoch: str = ""
    """Why it is epoch 1, although epoch 2 was asked for."""
    batch_sizes: BatchSizes | None = None
    forms: dict[str, Form] = field(default_factory=dict)


@dataclass(frozen=True)
class PreviewStages(Probe[Preview]):
    shows_model = (Generated,)
    looks_inside = (Script,)  # a document has cards for those stages already

    follow: int | None = None
    time_budget: float = 1.5
    """After this many seconds a few elements will do, and the check against the untouched pipeline is left out."""
    epoch: int = 1
    """1 or 2."""
    forms: tuple[tuple[str, Form], ...] = ()

    @classmethod
    def of(cls, subject: Subject, view: Settings) -> Self:
        own = BuildSettings.of(view)
        return cls(subject.target, own.follow, epoch=own.epoch, forms=own.forms)

    def lacks_only_a_check(self, result: Preview) -> bool:
        return result.is_being_checked


@dataclass(frozen=True)
class TakeElements(Probe[list[Any]]):
    count: int = 10
