"""The settings of Orders, what it asks of a worker, and the answers."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field

from tfdata_playground.doctor.findings import Finding, NotChecked
from tfdata_playground.doctor.roles import StageRole
from tfdata_playground.limits import MOST_REORDERED, Limits
from tfdata_playground.subject import Subject
from tfdata_playground.views.examining import Examining
from tfdata_playground.views.settings import Ignoring, Offered, Page, Settings, Word

Outcome = Literal["right", "wasteful", "wrong", "fails"]
OUTCOMES: tuple[Outcome, ...] = ("right", "wasteful", "wrong", "fails")
"""The best first."""
Keys = tuple[str, ...]
"""Stages, in an order."""


class OrdersSettings(Ignoring):
    reordered: Annotated[tuple[Word, ...], Offered(of_one_chain=True)] = Field((), max_length=MOST_REORDERED)
    """The stages that are ticked. Without any, the usual ones are."""
    picked: Annotated[tuple[Word, ...], Offered(of_one_chain=True)] = Field((), max_length=MOST_REORDERED)
    """The order of those that is looked at."""


PAGE = Page("Orders", 20, OrdersSettings)


@dataclass(frozen=True)
class Link:
    """A stage on the way from the source to the training data."""

    key: str
    name: str
    label: str
    """Its name, and what tells it from another of that name."""
    handle: str
    """What the command line calls it: its id, or its line in a script."""
    movable: bool
    usual_place: int = 0
    """Stages are usually written with this number rising: plain maps first, and prefetch last."""
    role: StageRole = StageRole.OTHER


def oddness(stages: Keys, chain: Sequence[Link]) -> int:
    """How many pairs of stages stand the other way round from usual."""
    place = {link.key: link.usual_place for link in chain}
    return sum(place[first] > place[then] for first, then in itertools.combinations(stages, 2))


@dataclass(frozen=True)
class Judged:
    stages: Keys
    """The whole chain."""
    outcome: Outcome
    rules: tuple[str, ...] = ()
    failure: str = ""
    failing: str = ""
    """The stage that fails, if that is known."""
    not_checked: tuple[NotChecked, ...] = ()
    spec: str = ""
    """Of the elements that come out."""
    other_amount: bool = False
    other_values: bool = False
    """Both against the order that was given. No rule can say which of the two is meant."""
    ran: bool = False
    """Whether it was built and run. Otherwise all its verdicts are those of orders that must give the same."""

    @property
    def differs(self) -> bool:
        return self.other_amount or self.other_values


@dataclass(frozen=True)
class OrderSurvey:
    """Every order of the `chosen` stages. The others keep their places."""

    chain: tuple[Link, ...]
    chosen: Keys
    judged: tuple[Judged, ...] = ()
    """Those that are done. Once all are, the first is the order as it was given."""
    summaries: Mapping[str, str] = field(default_factory=dict)
    """For each rule that was asked, its fault in a few words."""
    sampling: tuple[str, ...] = ()
    seconds: float = 0

    @property
    def total(self) -> int:
        return math.factorial(len(self.chosen))

    @property
    def complete(self) -> bool:
        return len(self.judged) == self.total

    @property
    def labels(self) -> dict[str, str]:
        return {link.key: link.label for link in self.chain}

    def chosen_in(self, judged: Judged) -> Keys:
        return tuple(key for key in judged.stages if key in self.chosen)

    def oddness(self, judged: Judged) -> int:
        return oddness(judged.stages, self.chain)

    def find(self, stages: Keys) -> Judged | None:
        return next((each for each in self.judged if each.stages == stages), None)


@dataclass(frozen=True)
class Examined:
    """One order, run for itself."""

    failure: str = ""
    findings: tuple[Finding, ...] = ()
    second_epoch: float | None = None
    """Its seconds, with no step. `None` if the data is endless or two epochs take too long."""
    buffer_bytes: float | None = None
    """Predicted for its caches and shuffles, from the size of their first elements. `None` if they were not counted."""


@dataclass(frozen=True)
class Repair:
    chain: tuple[Link, ...]
    stages: Keys
    """The best order found, which may be the one given."""
    cleared: tuple[str, ...]
    left: tuple[str, ...]
    """The rules that the order given had and this has not, and those that it still has."""
    timed_out: bool = False


@dataclass(frozen=True)
class SurveyOrders(Examining[OrderSurvey]):
    redraw_seconds = 0.6
    chosen: tuple[str, ...] = ()
    """Keys of stages. Unless two of them can move, the usual ones are taken."""
    named: tuple[str, ...] = ()
    """In place of that, stages as the command line names them. One that cannot move is refused."""
    infer: bool = True
    """If not, every experiment is run on every order."""

    @classmethod
    def of(cls, subject: Subject, view: Settings, limits: Limits) -> Self:
        own = OrdersSettings.of(view)
        return cls.about(subject, limits, own.ignore, chosen=own.reordered)


@dataclass(frozen=True)
class ExamineOrder(Examining[Examined]):
    stages: tuple[str, ...] = ()


@dataclass(frozen=True)
class RepairOrder(Examining[Repair]):
    pass
