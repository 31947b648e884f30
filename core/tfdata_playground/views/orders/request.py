"""The settings of Orders, what it asks of a worker, and the answers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from tfdata_playground.access import Access
from tfdata_playground.doctor.findings import Finding, NotChecked
from tfdata_playground.engine.plain.requests import Probe, R
from tfdata_playground.engine.plain.targets import Generated, Live, Script, Target

Outcome = Literal["right", "wasteful", "wrong", "fails"]
OUTCOMES: tuple[Outcome, ...] = ("right", "wasteful", "wrong", "fails")
"""The best first."""
Keys = tuple[str, ...]
"""Stages, in an order."""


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

    def find(self, stages: Keys) -> Judged | None:
        return next((each for each in self.judged if each.stages == stages), None)


@dataclass(frozen=True)
class Examined:
    """One order, run for itself."""

    failure: str = ""
    findings: tuple[Finding, ...] = ()
    second_epoch: float | None = None
    """Its seconds, with no step. `None` if the data is endless or two epochs take too long."""
    buffer_bytes: int | None = None
    """Predicted for its caches and shuffles, from the size of their first elements. `None` if it is not bounded."""


@dataclass(frozen=True)
class Repair:
    chain: tuple[Link, ...]
    stages: Keys
    """The best order found, which may be the one given."""
    cleared: tuple[str, ...]
    left: tuple[str, ...]
    """The rules that the order given had and this has not, and those that it still has."""


@dataclass(frozen=True)
class Reordering(Probe[R]):
    """It judges the training data with its stages in other orders. The fields are as for `Diagnose`."""

    role = "background"
    keeps_validation = True
    looks_inside = (Generated, Script, Live)
    others: tuple[Target, ...] = ()
    ignore: frozenset[str] = frozenset()
    time_budget: float = 6
    document: tuple[str, Access] | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.others)


@dataclass(frozen=True)
class SurveyOrders(Reordering[OrderSurvey]):
    redraw_seconds = 0.6
    chosen: tuple[str, ...] = ()
    """Keys of stages. Unless two of them can move, the usual ones are taken."""
    named: tuple[str, ...] = ()
    """In place of that, stages as the command line names them. One that cannot move is refused."""
    infer: bool = True
    """If not, every experiment is run on every order."""


@dataclass(frozen=True)
class ExamineOrder(Reordering[Examined]):
    stages: tuple[str, ...] = ()


@dataclass(frozen=True)
class RepairOrder(Reordering[Repair]):
    pass
