"""One run of a script. It has a thread of its own, which is held for good at the first training step.

An exception would run the script's `finally` blocks, and so save an untrained model over a trained one.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, Literal, NoReturn

from tfdata_playground.engine import internals
from tfdata_playground.engine.graph.usage import Adapted
from tfdata_playground.engine.internals import iterators
from tfdata_playground.engine.plain.failures import Site
from tfdata_playground.engine.scripts.reads import Reads
from tfdata_playground.engine.source.frames import all_stacks, held_threads, is_users, stack, user_sites
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.source.source_text import spot_of

STACK_BYTES = 64 * 2**20
"""A new thread's stack is too small for tracing on some systems."""


@dataclass(frozen=True)
class TrainingCall:
    """A call that would train."""

    how: Literal["fit", "loop"]
    frames: Sequence[FrameType]
    """The innermost first."""
    datasets: Sequence[Dataset] = ()
    """Those that it trains on."""
    model: Any = None
    validation: Any = None
    problem: str = ""
    """Why it has no Dataset."""
    fit: Callable[..., Any] | None = None
    """Keras's own `fit` of the model, with the script's settings for its steps."""
    call: tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]] | None = None
    """That of `train_on_batch`, with its arguments."""
    given: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of `fit`, by name."""
    device: str = field(default_factory=internals.device_scope)
    """That of a `tf.device` around it, if there is one."""

    @property
    def site(self) -> Site | None:
        return next(iter(user_sites(self.frames)), None)


@dataclass(frozen=True)
class Scoring:
    """A call that has run a model on a Dataset, without training it."""

    how: Literal["evaluate", "predict"]
    dataset: Dataset
    site: Site | None
    steps: Any


@dataclass(frozen=True)
class Distributed:
    dataset: Dataset | None
    strategy: Any
    function: Callable[[Any], Dataset] | None = None
    """The one that made it, for `distribute_datasets_from_function`."""


@dataclass
class ScriptRun:
    variables: dict[str, Any]
    """The script's own, at its top level."""
    stops_at: Callable[["ScriptRun", TrainingCall], bool]
    reads: Reads = field(default_factory=Reads)
    step: TrainingCall | None = None
    """Where it is held."""
    passed_over: list[tuple[TrainingCall, Site | None]] = field(default_factory=list)
    scorings: list[Scoring] = field(default_factory=list)
    """Those before the training, or all if there is none."""
    adapted: list[Adapted] = field(default_factory=list)
    distributed: list[Distributed] = field(default_factory=list)
    workers: int = 1
    """In the cluster that it was to join."""
    seeds_python: bool = False
    python_shuffle: str = ""
    """Where it has shuffled in Python with no seed, as each worker would in its own way."""
    checkpoints: list[Any] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was done in another way than plain Python would, as sentences."""
    _owner: threading.Thread = field(default_factory=threading.current_thread)
    _thread: threading.Thread | None = None
    _stopped: threading.Event = field(default_factory=threading.Event)

    def call(self, function: Callable[[], Any]) -> Any:
        """Run the user's code until it returns, raises or is held. A held call gives `None`."""
        global _latest
        outcome: dict[str, Any] = {}
        self._stopped = stopped = threading.Event()

        def work() -> None:
            try:
                outcome["result"] = function()
            except BaseException as error:
                outcome["error"] = error
            stopped.set()

        _latest, self._thread = self, threading.Thread(target=work, name="MainThread", daemon=True)
        usual = threading.stack_size(STACK_BYTES)
        self._thread.start()
        threading.stack_size(usual)
        stopped.wait()
        if "error" in outcome:
            raise outcome["error"]
        return outcome.get("result")

    def frames(self) -> list[FrameType]:
        """From here outwards, and on through the script's own thread: a strategy runs its step in another."""
        here = list(stack())
        if self._thread is None or self._thread is threading.current_thread():
            return here
        return here + all_stacks().get(self._thread.ident, [])

    def reach(self, step: TrainingCall) -> None:
        """Returns only if the step is to be passed over."""
        if self.stops_at(self, step):
            self._hold(step)
        self.passed_over.append((step, step.site))

    def note(self, sentence: str) -> None:
        """`{place}` in it stands for the line that the script has reached."""
        site = next(iter(user_sites(self.frames())), None)
        sentence = sentence.replace("{place}", place_of(site), 1)
        if sentence not in self.notes:
            self.notes.append(sentence)

    def scopes(self, step: TrainingCall | None = None) -> list[dict[str, Any]]:
        """The script's own variables, and then those of the user's functions that a step is in."""
        frames = step.frames if step else ()
        return [self.variables, *(f.f_locals for f in reversed(frames) if is_users(f.f_code.co_filename))]

    def _hold(self, step: TrainingCall) -> NoReturn:
        self.step = step
        held_threads.update([threading.get_ident(), self._thread.ident if self._thread else None])
        iterators.release_functions(step.frames)
        self._stopped.set()
        while True:
            threading.Event().wait()


_latest: ScriptRun | None = None


def current() -> ScriptRun | None:
    """The run that this thread belongs to. That of the probes belongs to none, and nor do TensorFlow's own."""
    thread = threading.current_thread()
    if _latest is None or thread is _latest._owner or isinstance(thread, threading._DummyThread):
        return None
    if (
        _latest.step and type(thread).__name__ == "_MirroredReplicaThread"
    ):  # a probe is timing the script's model
        return None
    return _latest


def place_of(site: Site | None) -> str:
    return str(spot_of(site.file, site.line)) if site else "a library"
