"""What a worker can be asked. Requests are hashable: each is the key of its own cached result.

A request's class also holds its policy: where it waits, which worker answers it, and how its pipeline is loaded.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from tfdata_playground.engine.plain.devices import Devices
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.targets import Script, Target
from tfdata_playground.limits import Limits

R = TypeVar("R")
WorkerRole = Literal["preview", "heavy", "background"]
"""A preview worker warms up before its first job. A background one gives way to other processes."""
MODELS = {"mlp": "small MLP", "cnn": "small CNN", "text": "embedding classifier", "resnet": "ResNet-50"}
BACKENDS = ("tensorflow", "jax", "torch")


class Queue(Enum):
    """Where a job waits. A long job never holds up a short one."""

    SHORT = auto()
    LONG = auto()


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

    def with_way_out(self, way_to: Callable[[Path], Any]) -> Self:
        """For a confined worker. `way_to` opens a place that the user has asked to have written."""
        return self

    def so_far(self, result: R | None, failure: Failure | None) -> R | None:
        """What a job that has ended has to show. One that failed has nothing, unless its request says otherwise."""
        return None if failure else result

    def lacks_only_a_check(self, result: R) -> bool:
        """Whether a page can show this partial result as if it were whole."""
        return False

    def with_overlap(self, result: R, previews: int) -> R:
        """The result, once it is known how many previews ran at the same time."""
        return result


@dataclass(frozen=True)
class FindDevices(Request[Devices]):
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
class Timed(Probe[R]):
    """A request that runs against the clock, on the device's worker."""

    role = "heavy"
    is_timing = True

    device: str = "CPU:0"
    step_ms: float | None = None
    """The length of a simulated step. Without it the step is a real Keras one."""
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
