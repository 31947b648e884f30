"""The one loop that reads elements against the clock."""

import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import psutil

from tfdata_playground.engine.plain.task import Task
from tfdata_playground.platforms import allowed_cores


class Tick(NamedTuple):
    """The seconds from the start at which an element was asked for, had come, and had been used."""

    asked: float
    received: float
    done: float


class Stopwatch:
    """It starts when it is made, and keeps running from one `read` to the next."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self.started = time.perf_counter()
        self.ticks: list[Tick] = []

    def restart(self) -> None:
        self.started = time.perf_counter()

    def now(self) -> float:
        return time.perf_counter() - self.started

    def read(
        self, elements: Iterable[Any], until: Callable[[], bool], step: Callable[[Any], object] | None = None
    ) -> bool:
        """Give each element to `step`. True if `until` ended the reading, and false if the elements did."""
        for element in elements:
            received = self.now()
            if step:
                step(element)
            self.tick(received, self.now())
            if until():
                return True
        return False

    def tick(self, received: float, done: float) -> None:
        """For an element that was asked for when the one before had been used."""
        self._task.check()
        self.ticks.append(Tick(self.ticks[-1].done if self.ticks else 0.0, received, done))

    @property
    def steady_seconds(self) -> float:
        """From the first element to the latest, so without the iterator's start-up."""
        return self.ticks[-1].done - self.ticks[0].done if self.ticks else 0.0

    def rate(self, skipped: int = 0) -> float:
        """Elements a second, from the first one that is not `skipped`. 0 if there are too few to tell."""
        ticks = self.ticks[skipped:]
        return (len(ticks) - 1) / (ticks[-1].done - ticks[0].done) if len(ticks) > 1 else 0.0


def lap(
    task: Task,
    elements: Iterable[Any],
    seconds: float,
    fewest: int = 2,
    step: Callable[[Any], object] | None = None,
) -> Stopwatch:
    """Read for this long after the first element, and at least the `fewest` elements."""
    watch = Stopwatch(task)
    watch.read(elements, lambda: len(watch.ticks) >= fewest and watch.steady_seconds >= seconds, step)
    return watch


def other_cpu_seconds() -> float:
    """A count of the time that other processes have used on the cores that this one may use."""
    cores = psutil.cpu_times(percpu=True)
    usable = allowed_cores()
    used = (core.user + core.system for number, core in enumerate(cores) if number in usable)
    return float(sum(used)) - time.process_time()
