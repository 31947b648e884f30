"""What all subjects share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic

from tfdata_playground.access import Access
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.requests import R
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.targets import Target
from tfdata_playground.pipeline.document import Node


class Subject(ABC):
    """A pipeline, wherever it came from. It is immutable, and holds nothing that a run has found."""

    @property
    @abstractmethod
    def target(self) -> Target:
        """The Dataset that is looked at."""

    @abstractmethod
    def locate(self, failure: Failure, stages: Sequence[StageInfo]) -> str:
        """The failure's message with its place. `stages` are those that the run built."""

    @property
    def targets(self) -> tuple[Target, ...]:
        """The Datasets that the Doctor examines together, the training data first."""
        return (self.target,)

    # Only a document says the following without being run.

    @property
    def problem(self) -> Failure | None:
        """Why its code cannot be written to the end."""
        return None

    @property
    def nodes(self) -> list[Node]:
        """The stages that lead to the output and are switched on."""
        return []

    @property
    def flows(self) -> Mapping[str, Flow]:
        """What each stage's elements mean."""
        return {}

    @property
    def parts(self) -> tuple[Part, ...]:
        """What each tensor of the output's elements means."""
        return ()

    @property
    def classes(self) -> tuple[str, ...]:
        return ()

    @property
    def notes(self) -> list[str]:
        """What was chosen or passed over in reading its files."""
        return []

    @property
    def simulated(self) -> bool:
        """Whether a stage has a simulated cost."""
        return False

    @property
    def document(self) -> tuple[str, Access] | None:
        """The pipeline file on which a worker tries changes, and the files that it may read."""
        return None


@dataclass(frozen=True)
class Shown(Generic[R]):
    """A result, with the chain that it is for. That is an earlier one while `stale`."""

    result: R
    subject: Subject
    stages: list[StageInfo]
    stale: bool = False
