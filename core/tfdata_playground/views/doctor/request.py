"""The Doctor's settings, what it asks of a worker, and the answers."""

from dataclasses import dataclass

from tfdata_playground.access import Access
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.targets import Generated, Live, Script, Target


@dataclass(frozen=True)
class Training:
    epochs: tuple[int, ...]
    """Those after which the model was scored."""
    seeds: int
    true: tuple[tuple[float, ...], ...]
    """For each seed so far, the accuracies on the held-out examples."""
    reported: tuple[tuple[float, ...], ...]
    """The same on the chain's own validation output, if it has one."""
    scored_on: tuple[int, ...]
    """How many examples are held out, and how many the validation output has."""
    seconds: float


@dataclass(frozen=True)
class Diagnose(Probe[Diagnosis]):
    role = "background"
    keeps_validation = True
    looks_inside = (Generated, Script, Live)

    others: tuple[Target, ...] = ()
    """Evaluation data or, with `shards`, the other workers' data."""
    shards: bool = False
    ignore: frozenset[str] = frozenset()
    time_budget: float = 6
    """The seconds that one experiment may take."""
    pass_seconds: float = 0
    """How long after the start the reading of every element may go on. It gets at least an experiment's time."""
    document: tuple[str, Access] | None = None
    """The pipeline file behind all the targets, if there is one. Fixes are tried on it."""

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target, *self.others)


@dataclass(frozen=True)
class Train(Probe[Training]):
    role = "background"

    held_out: Target
    """Examples that the chain never sees, which give the true accuracy."""
    validation: Target | None = None
    seeds: int = 5
    examples: int = 15_000
    """About this many are trained on for each seed, in whole epochs."""

    @property
    def targets(self) -> tuple[Target, ...]:
        if self.validation is None:
            return (self.target, self.held_out)
        return (self.target, self.validation, self.held_out)
