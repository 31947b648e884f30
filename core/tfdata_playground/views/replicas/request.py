"""Replicas' settings, what it asks of a worker, and the answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field

from tfdata_playground.engine.plain.dealing import Cluster, Policy
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.requests import Probe, R
from tfdata_playground.engine.plain.values import Value
from tfdata_playground.limits import MAX_REPLICAS
from tfdata_playground.subject import Subject
from tfdata_playground.views.settings import Distributing, Offered, Page, Settings

USUAL_REPLICAS = 4
Restart = Literal["plain", "skip", "checkpoint"]


class ReplicasSettings(Distributing):
    replicas: Annotated[
        int | None,
        Offered(
            flag="--replicas",
            help="GPUs on each worker. Default: the script's, or 4 on a lone worker and 1 on each of several.",
        ),
    ] = Field(None, ge=1, le=MAX_REPLICAS)
    policy: Annotated[
        Policy | None,
        Offered(flag="--policy", help="How the data is sharded. Default: as the pipeline says."),
    ] = None
    stop_after: Annotated[int | None, Offered(of_one_chain=True)] = Field(None, ge=1, le=10**9)


def cluster_for(workers: int | None, replicas: int | None, scripts_own: Cluster) -> Cluster:
    """What was asked for, or else what the script has. One GPU alone would show nothing."""
    workers = workers or scripts_own.workers
    usual = scripts_own.replicas if workers > 1 or scripts_own.replicas > 1 else USUAL_REPLICAS
    return Cluster(workers, replicas or usual)


PAGE = Page("Replicas", 55, ReplicasSettings, ("Each GPU", "Stop and resume"))


@dataclass(frozen=True)
class Cells:
    """The first examples of a batch, or of a run."""

    positions: Ints
    labels: Ints | None
    twice: tuple[bool, ...]
    count: int
    """With those that are not among them."""


@dataclass(frozen=True)
class Followed:
    """What both tabs know of the epoch."""

    examples: int
    """The different ones."""
    complete: bool
    endless: bool
    classes: Ints | None
    class_names: Mapping[int, str]
    """For labels that are text, which are held as hashes."""


@dataclass(frozen=True)
class Dealt:
    epoch: Followed
    cluster: Cluster
    used: Policy
    sizes: Ints
    """The examples in each batch, by replica and step."""
    worker_steps: list[int]
    seen_twice: int
    never_seen: Cells
    cut_off: int
    """How many examples one device would not get either."""
    unseeded: bool
    """Whether a shuffle has no seed."""
    caveat: str
    shown: Mapping[int, list[Cells]]
    """For some steps, each replica's batch."""
    pictures: Mapping[int, Value] = field(default_factory=dict)
    """By position."""


@dataclass(frozen=True)
class Restarted:
    after: Cells
    seen_twice: int
    never_seen: Cells


@dataclass(frozen=True)
class Resumed:
    epoch: Followed
    steps: int
    stopped_after: int
    before: Cells
    restarts: Mapping[Restart, Restarted]
    obstacle: str = ""
    """Why the iterator cannot be saved."""
    checkpoint: tuple[int, int] | None = None
    """Its bytes, and the step after which they were measured."""


@dataclass(frozen=True)
class InProcesses(Probe[R]):
    @property
    def rewinds_generators(self) -> bool:
        """Each process would run the generator anew."""
        return False


@dataclass(frozen=True)
class DealOut(InProcesses[Dealt]):
    workers: int | None = None
    replicas: int | None = None
    policy: Policy | None = None

    @classmethod
    def of(cls, subject: Subject, view: Settings) -> Self:
        own = ReplicasSettings.of(view)
        return cls(subject.target, own.workers, own.replicas, own.policy)


@dataclass(frozen=True)
class Resume(InProcesses[Resumed]):
    stop_after: int | None = None
    """Without it, two fifths of the way."""

    @classmethod
    def of(cls, subject: Subject, view: Settings) -> Self:
        return cls(subject.target, ReplicasSettings.of(view).stop_after)

    def so_far(self, result: Resumed | None, failure: Failure | None) -> Resumed | None:
        """Only the checkpoint's size needs the real elements, and so may take too long."""
        return result if failure is None or failure.kind == "limit" else None
