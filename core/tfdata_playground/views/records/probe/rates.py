"""Timing ways of reading the same records against each other."""

from collections.abc import Mapping

from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.task import Task
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.stopwatch import lap

BATCH, LAPS, LAP_SECONDS = 128, 3, 0.1


def examples_per_second(task: Task, endless: Mapping[str, Dataset], batch: int = BATCH) -> list[Rung]:
    """Each Dataset gives batches of `batch`. They take turns, so that a busy moment slows them alike."""
    iterators = {name: iter(dataset) for name, dataset in endless.items()}
    rates: dict[str, list[float]] = {name: [] for name in endless}
    for _ in range(LAPS):
        for name, iterator in iterators.items():
            rates[name].append(batch * lap(task, iterator, LAP_SECONDS).rate())
    return [Rung.of(name, each) for name, each in rates.items()]
