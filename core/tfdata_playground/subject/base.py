"""What all subjects share: the requests that they build."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from tfdata_playground.access import Access
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.jobs import requests
from tfdata_playground.jobs.requests import Script, Target
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import Node
from tfdata_playground.pipeline.links import View
from tfdata_playground.pipeline.record_settings import Sharding
from tfdata_playground.results.failures import Failure
from tfdata_playground.results.specs import StageInfo

Reordering = TypeVar("Reordering", bound=requests.Reordering[Any])
INPUT_SECONDS = 0.4
NO_TRAINING = (
    "Training needs the sample fashion as its source: only that has held-out images for a true accuracy."
)


@dataclass(frozen=True)
class RunSettings:
    """How a pipeline is timed. These are the fields of `requests.Timed`, which explains them."""

    device: str
    step_ms: float | None
    epochs: int
    seconds: float
    model: str = "auto"
    step: Script | None = None
    backend: str = "tensorflow"
    device_chosen: bool = False

    @classmethod
    def of(cls, view: View, device: str, own_step: Script | None = None) -> Self:
        without_gpu = view.step == "auto" and not device.startswith("GPU")
        simulated = (view.step == "simulated" or without_gpu) and own_step is None
        step_ms = view.step_ms if simulated else None
        return cls(
            device,
            step_ms,
            view.epochs,
            view.seconds,
            view.model,
            own_step,
            "tensorflow" if simulated else view.backend,
        )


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

    @property
    def selection(self) -> str:
        """See `requests.WatchPictures`."""
        return ""

    # The requests.

    def preview(self, follow: int | None = None, epoch: int = 1) -> requests.PreviewStages:
        return requests.PreviewStages(self.target, follow, epoch=epoch)

    def elements(self, count: int) -> requests.TakeElements:
        return requests.TakeElements(self.target, count)

    def order(self, epochs: int = requests.ReadOrder.epochs) -> requests.ReadOrder:
        return requests.ReadOrder(self.target, epochs)

    def buffer(self) -> requests.WatchBuffer:
        return requests.WatchBuffer(self.target)

    def pictures(self, chosen: int | None = None, redraws: int = 0) -> requests.WatchPictures:
        """Each redraw goes on to the epochs after those shown before."""
        first = redraws * requests.WatchPictures.epochs
        return requests.WatchPictures(self.target, first_epoch=first, chosen=chosen, selection=self.selection)

    def variations(
        self, chosen: int | None = None, redraws: int = 0, count: int = requests.WatchVariations.epochs
    ) -> requests.WatchVariations:
        return requests.WatchVariations(
            self.target, count, first_epoch=redraws * count, chosen=chosen, selection=self.selection
        )

    def batches(self, epoch: int = 0) -> requests.WatchBatches:
        return requests.WatchBatches(self.target, epoch)

    def diagnosis(
        self, limits: Limits, shards: bool = False, ignore: Iterable[str] = (), pass_seconds: float = 0
    ) -> requests.Diagnose:
        first, *others = self.targets
        return requests.Diagnose(
            first,
            tuple(others),
            shards=shards and bool(others),
            ignore=frozenset(ignore),
            pass_seconds=pass_seconds,
            time_budget=limits.experiment_seconds,
            document=self.document,
        )

    def reordering(
        self, kind: type[Reordering], limits: Limits, ignore: Iterable[str] = (), **fields: Any
    ) -> Reordering:
        first, *others = self.targets
        return kind(
            first, tuple(others), frozenset(ignore), limits.experiment_seconds, self.document, **fields
        )

    def timing(
        self, settings: RunSettings, cores: int | None = None, follows_batches: bool = True
    ) -> requests.TimeRun:
        return requests.TimeRun(self.target, **vars(settings), cores=cores, follows_batches=follows_batches)

    def input_timing(self, device: str) -> requests.TimeRun:
        """A short run with no step, to see how long a batch takes to make."""
        return requests.TimeRun(self.target, device, step_ms=0, seconds=INPUT_SECONDS, detailed=False)

    def tuning(self, settings: RunSettings, limits: Limits) -> requests.Tune:
        return requests.Tune(
            self.target, **vars(settings), document=self.document, time_budget=limits.experiment_seconds
        )

    def ladder(self, settings: RunSettings, limits: Limits) -> requests.ClimbLadder:
        return requests.ClimbLadder(
            self.target, **vars(settings), document=self.document, time_budget=limits.experiment_seconds
        )

    def service(self, workers: int, address: str = "") -> requests.Serve:
        stage = next((node.id for node in self.nodes if node.kind == "service"), None)
        return requests.Serve(self.target, workers=workers, address=address, stage=stage)

    def writing(self, sharding: Sharding, destination: Destination | None = None) -> requests.WriteShards:
        return requests.WriteShards(self.target, sharding, self.parts, destination)

    def training(self) -> requests.Train:
        raise PlaygroundError(NO_TRAINING)
