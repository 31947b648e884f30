"""What all subjects share: the requests that they build."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from tfdata_playground.access import Access
from tfdata_playground.codegen.layout import Flow, Part
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.engine.plain.targets import Target
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files.saving import Destination
from tfdata_playground.limits import Limits
from tfdata_playground.pipeline.document import Node
from tfdata_playground.views.build.request import PreviewStages, TakeElements
from tfdata_playground.views.doctor.request import Diagnose, Train
from tfdata_playground.views.images.request import WatchBatches, WatchPictures, WatchVariations
from tfdata_playground.views.orders.request import Reordering
from tfdata_playground.views.records.request import Sharding, WriteShards
from tfdata_playground.views.shuffle.request import ReadOrder, WatchBuffer
from tfdata_playground.views.timeline.request import ClimbLadder, RunSettings, Serve, TimeRun, Tune

Kind = TypeVar("Kind", bound=Reordering[Any])
INPUT_SECONDS = 0.4
NO_TRAINING = (
    "Training needs the sample fashion as its source: only that has held-out images for a true accuracy."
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

    def preview(self, follow: int | None = None, epoch: int = 1) -> PreviewStages:
        return PreviewStages(self.target, follow, epoch=epoch)

    def elements(self, count: int) -> TakeElements:
        return TakeElements(self.target, count)

    def order(self, epochs: int = ReadOrder.epochs) -> ReadOrder:
        return ReadOrder(self.target, epochs)

    def buffer(self) -> WatchBuffer:
        return WatchBuffer(self.target)

    def pictures(self, chosen: int | None = None, redraws: int = 0) -> WatchPictures:
        """Each redraw goes on to the epochs after those shown before."""
        first = redraws * WatchPictures.epochs
        return WatchPictures(self.target, first_epoch=first, chosen=chosen, selection=self.selection)

    def variations(
        self, chosen: int | None = None, redraws: int = 0, count: int = WatchVariations.epochs
    ) -> WatchVariations:
        return WatchVariations(
            self.target, count, first_epoch=redraws * count, chosen=chosen, selection=self.selection
        )

    def batches(self, epoch: int = 0) -> WatchBatches:
        return WatchBatches(self.target, epoch)

    def diagnosis(
        self, limits: Limits, shards: bool = False, ignore: Iterable[str] = (), pass_seconds: float = 0
    ) -> Diagnose:
        first, *others = self.targets
        return Diagnose(
            first,
            tuple(others),
            shards=shards and bool(others),
            ignore=frozenset(ignore),
            pass_seconds=pass_seconds,
            time_budget=limits.experiment_seconds,
            document=self.document,
        )

    def reordering(self, kind: type[Kind], limits: Limits, ignore: Iterable[str] = (), **fields: Any) -> Kind:
        first, *others = self.targets
        return kind(
            first, tuple(others), frozenset(ignore), limits.experiment_seconds, self.document, **fields
        )

    def timing(
        self, settings: RunSettings, cores: int | None = None, follows_batches: bool = True
    ) -> TimeRun:
        return TimeRun(self.target, **vars(settings), cores=cores, follows_batches=follows_batches)

    def input_timing(self, device: str) -> TimeRun:
        """A short run with no step, to see how long a batch takes to make."""
        return TimeRun(self.target, device, step_ms=0, seconds=INPUT_SECONDS, detailed=False)

    def tuning(self, settings: RunSettings, limits: Limits) -> Tune:
        return Tune(
            self.target, **vars(settings), document=self.document, time_budget=limits.experiment_seconds
        )

    def ladder(self, settings: RunSettings, limits: Limits) -> ClimbLadder:
        return ClimbLadder(
            self.target, **vars(settings), document=self.document, time_budget=limits.experiment_seconds
        )

    def service(self, workers: int, address: str = "") -> Serve:
        stage = next((node.id for node in self.nodes if node.kind == "service"), None)
        return Serve(self.target, workers=workers, address=address, stage=stage)

    def writing(self, sharding: Sharding, destination: Destination | None = None) -> WriteShards:
        return WriteShards(self.target, sharding, self.parts, destination)

    def training(self) -> Train:
        raise PlaygroundError(NO_TRAINING)
