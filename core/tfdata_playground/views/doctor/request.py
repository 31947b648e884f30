"""The Doctor's settings, what it asks of a worker, and the answers."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import Probe
from tfdata_playground.engine.plain.targets import Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import straight
from tfdata_playground.subject import DocumentSubject, Subject
from tfdata_playground.views.examining import Examining
from tfdata_playground.views.settings import Distributing, Ignoring, Offered, Page, Settings

NO_TRAINING = (
    "Training needs the sample fashion as its source: only that has held-out images for a true accuracy."
)


class DoctorSettings(Ignoring, Distributing):
    shards: Annotated[
        bool,
        Offered(
            "The outputs are workers' shards",
            "--shards",
            "The targets are workers' shares of one dataset. Otherwise the first is the training data.",
            of_one_chain=True,
        ),
    ] = False


PAGE = Page("Doctor", 60, DoctorSettings, ("Findings", "What it costs"))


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
class Diagnose(Examining[Diagnosis]):
    shards: bool = False
    workers: int | None = None
    pass_seconds: float = 0
    """How long after the start the reading of every element may go on. It gets at least an experiment's time."""

    def so_far(self, diagnosis: Diagnosis | None, failure: Failure | None) -> Diagnosis | None:
        """What a job has to report. One that was stopped has something if it found a fault or only met its limit.

        A pipeline that fails has nothing: its error comes before any finding.
        """
        if failure is None or diagnosis is None:
            return diagnosis
        if failure.kind == "error":
            return None
        only_late = failure.kind == "limit" and failure.line is None
        return replace(diagnosis, was_stopped=True) if only_late or diagnosis.faults else None

    @classmethod
    def of(cls, subject: Subject, view: Settings, limits: Limits, pass_seconds: float = 0) -> Self:
        own = DoctorSettings.of(view)
        shards = own.shards and len(subject.targets) > 1
        return cls.about(
            subject, limits, own.ignore, shards=shards, workers=own.workers, pass_seconds=pass_seconds
        )


@dataclass(frozen=True)
class Train(Probe[Training]):
    role = "background"

    held_out: Target
    """Examples that the chain never sees, which give the true accuracy."""
    validation: Target | None = None
    seeds: int = 5
    examples: int = 15_000
    """About this many are trained on for each seed, in whole epochs."""

    @classmethod
    def of(cls, subject: Subject) -> Self:
        """The held-out images go through the image stages that are not random."""
        if not isinstance(subject, DocumentSubject):
            raise PlaygroundError(NO_TRAINING)
        source, *rest = (node for node in subject.pipeline.chain() if node.enabled)
        if source.kind != "sample" or source.params.get("name") != "fashion":
            raise PlaygroundError(NO_TRAINING)
        fixed = [(node.kind, node.params) for node in rest if node.definition.family == "image"]
        unseen = straight(("sample", {"name": "fashion_held_out"}), *fixed, ("batch", {"batch_size": 500}))
        train, *others = subject.targets
        return cls(train, subject.of(unseen, access=subject.access).target, others[0] if others else None)

    @property
    def targets(self) -> tuple[Target, ...]:
        if self.validation is None:
            return (self.target, self.held_out)
        return (self.target, self.validation, self.held_out)
