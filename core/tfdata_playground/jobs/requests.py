"""What a worker can be asked. Requests are hashable: each is the key of its own cached result.

A request's class also holds its policy: where it waits, which worker answers it, and how its pipeline is loaded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

from tfdata_playground.access import Access
from tfdata_playground.changes import Change
from tfdata_playground.codegen.layout import Part
from tfdata_playground.files.saving import Destination
from tfdata_playground.limits import RUN_SECONDS, Limits
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.program import Program
from tfdata_playground.pipeline.record_settings import Sharding
from tfdata_playground.results import orders, probes, timings
from tfdata_playground.results.findings import Diagnosis
from tfdata_playground.results.records import ParseTrial, Written
from tfdata_playground.tfrecord.inspection import Inspection, Mark
from tfdata_playground.tfrecord.paths import RecordFiles
from tfdata_playground.tfrecord.repair import Repaired
from tfdata_playground.tfrecord.viewing import RecordView

R = TypeVar("R")
WorkerRole = Literal["preview", "heavy", "background"]
"""A preview worker warms up before its first job. A background one gives way to other processes."""
MODELS = {"mlp": "small MLP", "cnn": "small CNN", "text": "embedding classifier", "resnet": "ResNet-50"}
BACKENDS = ("tensorflow", "jax", "torch")
FIT_TRAIN, FIT_VAL = "train (fit)", "val (fit)"
"""The names of the Datasets that a script gives to `Model.fit`."""


class Queue(Enum):
    """Where a job waits. A long job never holds up a short one."""

    SHORT = auto()
    LONG = auto()


@dataclass(frozen=True)
class Generated:
    """A document's code."""

    source: str
    output: str | None
    lines: tuple[tuple[int, str], ...]
    names: tuple[tuple[str, str], ...]
    path: tuple[str, ...]
    """The nodes that lead to the output, for when the code fails part of the way."""
    file_state: str
    model_input: int | None = None
    """If the model starts with layers of its own, the place of the image among the element's tensors."""

    @classmethod
    def of(cls, pipeline: Pipeline, program: Program, output: str | None = None) -> "Generated":
        chain = [node.id for node in pipeline.chain(output) if node.id in program.flows]
        roles = [part.role for part in program.flows[chain[-1]].parts] if chain else []
        return cls(
            source=program.source,
            output=pipeline.output(output) if len(pipeline.outputs) > 1 else None,
            lines=tuple(program.lines.items()),
            names=tuple((node.id, node.kind) for node in pipeline.walk() if node.id in program.flows),
            path=tuple(chain),
            file_state=program.file_state,
            model_input=roles.index("image") if "image" in roles and program.in_model & set(chain) else None,
        )


@dataclass(frozen=True)
class Script:
    """A user's file, and the Dataset in it or a function that returns one. No name: what it trains on."""

    path: Path
    name: str
    args: tuple[str, ...] = ()
    source: str | None = None
    """Its text, in place of what is on disk."""
    names: tuple[str, ...] = ()
    """All the Datasets that `changes` may speak of."""
    changes: tuple[Change, ...] = ()
    opened: str = ""
    """Differs each time that the app opens it, because what it imports and reads may have changed."""
    names_typed: bool = False
    """Whether the user gave `names`. Otherwise they were found, and a new text may have others."""
    module: str = ""
    """Its dotted name, if it is run as by `python -m`."""
    folder: Path | None = None
    """The working folder. Without one, the worker stays in its own."""
    pasted: bool = False
    """It has no file. `tf`, `np` and `keras` are defined for it, and what it prints is kept to be shown."""
    allow_writes: bool = False
    """It works on the real files, and what it writes stays."""

    @property
    def how_to_allow(self) -> str:
        switch = "Allow writes, in Your script," if self.opened else "--allow-writes"
        return f"{switch} lets it go on, with your real files."

    @property
    def working_folder(self) -> str:
        """Where the paths in its diffs start."""
        return str(self.folder or self.path.parent)


@dataclass(frozen=True, eq=False)
class Live:
    """A Dataset in this process."""

    dataset: Any
    name: str
    fit: Mapping[str, Any] | None = field(default=None, compare=False)
    """The model that is to be trained on it, and the steps and epochs that its `fit` is given."""


Target = Generated | Script | Live


@dataclass(frozen=True)
class Request(Generic[R]):
    """A request whose answer has type R."""

    role: ClassVar[WorkerRole] = "preview"
    """Of the worker that answers it."""
    is_timing: ClassVar[bool] = False
    """Whether its result is a speed, which other work on the machine would lower."""
    redraw_seconds: ClassVar[float] = 1.5
    """How long a page goes on showing a partial result when there is a newer one."""

    @property
    def queue(self) -> Queue:
        return Queue.SHORT if self.role == "preview" else Queue.LONG

    @property
    def worker_device(self) -> str | None:
        """`None` is a worker that cannot see a GPU."""
        return None

    @property
    def spoils_worker(self) -> bool:
        """Whether it needs a new worker, which is killed afterwards. A script may change anything in its process."""
        return self.runs_script

    @property
    def scripts(self) -> tuple[Script, ...]:
        return ()

    @property
    def runs_script(self) -> bool:
        """Whether its worker must not have started TensorFlow's runtime, which a script may want to set up."""
        return bool(self.scripts)

    @property
    def is_confined(self) -> bool:
        """Whether its worker is kept from changing the real files."""
        return bool(self.scripts) and not any(script.allow_writes for script in self.scripts)

    @property
    def starts_service(self) -> bool:
        """Whether its worker needs a private network. Without one, a script's own service is stopped."""
        return any("DispatchServer(" in (script.source or "") for script in self.scripts)

    def time_limit(self, limits: Limits) -> float:
        return limits.preview_seconds if self.queue is Queue.SHORT else limits.run_seconds

    def with_overlap(self, result: R, previews: int) -> R:
        """The result, once it is known how many previews ran at the same time."""
        return result


@dataclass(frozen=True)
class FindDevices(Request[probes.Devices]):
    role = "heavy"

    @property
    def worker_device(self) -> str:
        return "CPU:0"


@dataclass(frozen=True)
class Probe(Request[R]):
    """A request about a pipeline."""

    shows_model: ClassVar[tuple[type, ...]] = ()
    """The kinds of target for which the layers at the start of the model are loaded as a last stage."""
    keeps_validation: ClassVar[bool] = False
    """A script's evaluation data is loaded beside its training data."""
    looks_inside: ClassVar[tuple[type, ...]] = ()
    """The kinds of target for which the stages inside `interleave` and `flat_map` are loaded too."""
    keeps_all_outputs: ClassVar[bool] = False
    """All of a script's Datasets are loaded, whichever was named."""
    places_on_device: ClassVar[bool] = True
    """On a device's worker, the pipeline is loaded with its copy to the device and its simulated costs."""

    target: Target

    @property
    def targets(self) -> tuple[Target, ...]:
        return (self.target,)

    @property
    def rewinds_generators(self) -> bool:
        """Whether what a script's generator gives is kept for the next pass. A long job would fill the memory."""
        return self.role == "preview"

    @property
    def scripts(self) -> tuple[Script, ...]:
        return tuple(target for target in self.targets if isinstance(target, Script))


@dataclass(frozen=True)
class FindOutputs(Probe[tuple[str, ...]]):
    """The names of a script's training and evaluation data, or else of its likeliest Datasets, training first."""

    keeps_all_outputs = True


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
class SurveyOrders(Reordering[orders.OrderSurvey]):
    redraw_seconds = 0.6
    chosen: tuple[str, ...] = ()
    """Keys of stages. Unless two of them can move, the usual ones are taken."""
    named: tuple[str, ...] = ()
    """In place of that, stages as the command line names them. One that cannot move is refused."""
    infer: bool = True
    """If not, every experiment is run on every order."""


@dataclass(frozen=True)
class ExamineOrder(Reordering[orders.Examined]):
    stages: tuple[str, ...] = ()


@dataclass(frozen=True)
class RepairOrder(Reordering[orders.Repair]):
    pass


@dataclass(frozen=True)
class PreviewStages(Probe[probes.Preview]):
    shows_model = (Generated,)
    looks_inside = (Script,)  # a document has cards for those stages already

    follow: int | None = None
    time_budget: float = 1.5
    """After this many seconds a few elements will do, and the check against the untouched pipeline is left out."""
    epoch: int = 1
    """1 or 2."""


@dataclass(frozen=True)
class TakeElements(Probe[list[Any]]):
    count: int = 10


@dataclass(frozen=True)
class ReadOrder(Probe[probes.Order]):
    epochs: int = 3


@dataclass(frozen=True)
class WatchBuffer(Probe[probes.BufferRun]):
    """What goes into the last shuffle, and what comes out of it."""


@dataclass(frozen=True)
class Train(Probe[probes.Training]):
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


@dataclass(frozen=True)
class WatchPictures(Probe[probes.Pictures]):
    shows_model = (Generated, Script)

    epochs: int = 3
    count: int = 4
    time_budget: float = 2.5
    """If whole epochs take longer than this many seconds, only the pictures shown go through the chain."""
    first_epoch: int = 0
    chosen: int | None = None
    """The id of the picture that comes first, if it reaches the end."""
    selection: str = ""
    """The same for chains that differ only in their augmentations' settings. Empty where that is not known."""


@dataclass(frozen=True)
class WatchVariations(WatchPictures):
    """One picture in many epochs. Whole epochs are never run for it."""

    epochs: int = 24
    count: int = 1


@dataclass(frozen=True)
class WatchBatches(Probe[probes.Batches]):
    shows_model = (Generated, Script)

    epoch: int = 0
    time_budget: float = 2.5
    """For the epochs before it."""


@dataclass(frozen=True)
class Timed(Probe[R]):
    """A request that runs against the clock, on the device's worker."""

    role = "heavy"
    is_timing = True

    device: str = "CPU:0"
    step_ms: float | None = None
    """The length of a simulated step. Without it the step is a real Keras one."""
    epochs: int = 2
    seconds: float = RUN_SECONDS
    """How long one run goes on, if its epochs have not ended."""
    model: str = "auto"
    """A built-in one. "auto" is a script's own, or else one that fits the elements."""
    step: Script | None = None
    """A model or a step function of the user's, in place of that."""
    backend: str = "tensorflow"
    """Keras's, for a built-in model."""
    device_chosen: bool = False
    """Whether the user asked for `device`. Otherwise a script or another backend may choose its own."""

    @property
    def worker_device(self) -> str:
        return self.device

    @property
    def scripts(self) -> tuple[Script, ...]:
        return super().scripts + ((self.step,) if self.step else ())

    @property
    def runs_script(self) -> bool:
        """Another backend needs such a worker too, so that TensorFlow does not take its GPU."""
        return self.backend != "tensorflow" or super().runs_script


@dataclass(frozen=True)
class TimeRun(Timed[timings.Timeline]):
    cores: int | None = None
    follows_batches: bool = False
    """Note when each batch is made, and report the timed run before it is traced."""
    detailed: bool = True
    """If not, there is only the timed run."""

    def with_overlap(self, result: timings.Timeline, previews: int) -> timings.Timeline:
        return replace(result, other_jobs=previews)


@dataclass(frozen=True)
class Comparison(Timed[R]):
    """It times changed copies of the pipeline."""

    document: tuple[str, Access] | None = None
    time_budget: float = 6
    """As for `Diagnose`."""


@dataclass(frozen=True)
class Tune(Comparison[timings.Tuning]):
    pass


@dataclass(frozen=True)
class ClimbLadder(Comparison[timings.Ladder]):
    pass


@dataclass(frozen=True)
class Serve(Timed[timings.Served]):
    places_on_device = False  # a simulated cost is Python, and cannot be served

    workers: int = 2
    address: str = ""
    """That of a running dispatcher. Without it, a service is started on this machine."""
    stage: str | None = None
    """The last stage that the service runs, if not the chain's last."""

    @property
    def spoils_worker(self) -> bool:
        """A dispatcher lives as long as its process does."""
        return True

    @property
    def starts_service(self) -> bool:
        return not self.address


@dataclass(frozen=True)
class ReadProfile(Request[timings.Recording]):
    role = "background"
    path: Path
    """An `.xplane.pb`, or a folder that holds some."""
    saved_at: float


@dataclass(frozen=True)
class PeekRecords(Request[Inspection]):
    files: RecordFiles


@dataclass(frozen=True)
class CheckRecords(Request[Inspection]):
    role = "background"

    files: RecordFiles


@dataclass(frozen=True)
class ViewRecord(Request[RecordView]):
    mark: Mark
    number: int
    max_pixels: int
    file_state: str


@dataclass(frozen=True)
class RepairRecords(Request[Repaired]):
    role = "background"

    source: Path
    destination: Destination


@dataclass(frozen=True)
class WriteExample(Request[bytes]):
    """The file that the code from `pipeline.example_builder` writes."""

    source: str


@dataclass(frozen=True)
class TryParsing(Request[ParseTrial]):
    starts: tuple[Mark, ...]
    file_state: str
    key: str
    type: str
    length: int


@dataclass(frozen=True)
class RaceParsing(Request[list[timings.Rung]]):
    """Parse, then batch, against batch, then parse."""

    role = "background"
    is_timing = True

    starts: tuple[Mark, ...]
    file_state: str
    features: str


@dataclass(frozen=True)
class WriteShards(Probe[Written]):
    role = "background"

    sharding: Sharding
    parts: tuple[Part, ...] = ()
    """What each tensor of an element means, where that is known."""
    destination: Destination | None = None
    """Without one this is a trial on the first examples, and nothing is kept."""
