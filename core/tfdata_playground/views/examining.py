"""What the requests for the Doctor's experiments share."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from tfdata_playground.access import Access
from tfdata_playground.engine.plain.requests import Probe, R
from tfdata_playground.engine.plain.targets import Generated, Live, Script, Target
from tfdata_playground.limits import Limits
from tfdata_playground.subject import Subject


@dataclass(frozen=True)
class Examining(Probe[R]):
    role = "background"
    keeps_validation = True
    looks_inside = (Generated, Script, Live)

    others: tuple[Target, ...] = ()
    """Evaluation data, or the other workers' data."""
    ignore: frozenset[str] = frozenset()
    time_budget: float = 6
    """The seconds that one experiment may take."""
    document: tuple[str, Access] | None = None
    """The pipeline file behind all the targets, if there is one. Changes are tried on it."""

    @classmethod
    def about(cls, subject: Subject, limits: Limits, ignore: Iterable[str] = (), **fields: Any) -> Self:
        first, *others = subject.targets
        return cls(
            first, tuple(others), frozenset(ignore), limits.experiment_seconds, subject.document, **fields
        )

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.others)
