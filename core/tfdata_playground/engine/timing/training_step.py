"""What a timed run needs of a training step."""

import contextlib
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import tensorflow as tf

from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.plain.task import Failed, Task
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.stopwatch import Stopwatch, lap
from tfdata_playground.errors import PlaygroundError

OUT_OF_MEMORY = ("Dst tensor is not initialized", "out of memory", "RESOURCE_EXHAUSTED")
"""A failed copy to the device is an InternalError, and the other backends have errors of their own."""


class Feeding(Protocol):
    """The run that a step reports to."""

    watch: Stopwatch
    waits_inferred: bool

    def begin_epoch(self) -> None: ...

    def took(self, element: Any) -> None:
        """Before its tick."""

    def is_over(self) -> bool:
        """After each tick."""

    def ends_between_epochs(self) -> bool:
        """After each epoch that has run to its end."""


@dataclass
class TrainingStep:
    description: str
    run: Callable[[Any], object]
    """Returns only when the device has finished."""
    is_real: bool = False
    """A model's step can be traced, compiled or tuned again for each new shape. A sleep cannot."""
    backend: str = "tensorflow"
    seconds: float = 0
    """The least that it took while it was warmed up."""
    epoch_steps: int | None = None
    """Where a script ends its epochs by a count."""
    device: tuple[str, str] | None = None
    """Its kind and number, and its name, if the script or a backend other than TensorFlow has chosen it."""
    note: str = ""
    at_once: int = 1
    """How many steps one call makes."""

    def train(self, dataset: Dataset, epochs: int, feeding: Feeding) -> bool:
        """True if `feeding` ended the run, and false if the epochs did."""

        def use(element: Any) -> None:
            self.run(element)
            feeding.took(element)

        for _ in range(epochs):
            feeding.begin_epoch()
            if feeding.watch.read(dataset, feeding.is_over, use) or feeding.ends_between_epochs():
                return True
        return False

    def alone(self, task: Task, element: Any, seconds: float) -> tuple[float, float]:
        """The time and the processor time of one step on a batch that is already there."""
        cpu = time.process_time()
        ticks = lap(task, itertools.repeat(element), seconds, fewest=3, step=self.run).ticks
        return statistics.median(tick.done - tick.asked for tick in ticks), (time.process_time() - cpu) / len(
            ticks
        )


@contextlib.contextmanager
def blaming_the_step() -> Iterator[None]:
    """An error here is the step's and not a stage's, unless it came out of the iterator."""
    try:
        yield
    except (Failed, PlaygroundError):
        raise
    except Exception as error:
        message = error.message if isinstance(error, tf.errors.OpError) else str(error)
        if isinstance(error, tf.errors.ResourceExhaustedError | MemoryError) or any(
            text in message for text in OUT_OF_MEMORY
        ):
            raise PlaygroundError(
                "the device ran out of memory in the step. Use a smaller batch or model."
            ) from None
        if isinstance(error, tf.errors.OpError) and "IteratorGetNext" in message:
            raise
        raise PlaygroundError(f"the step cannot take the data: {last_line(message)}") from None
