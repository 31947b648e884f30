"""The Doctor, called from Python."""

from collections.abc import Iterable
from typing import Any

from tfdata_playground import words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results.findings import Diagnosis


def check(train: Any, *evaluation: Any, shards: bool = False, ignore: Iterable[str] = ()) -> Diagnosis:
    """Find what is wrong with a `tf.data.Dataset` and its evaluation Datasets, by running copies of them.

    With `shards`, the Datasets are workers' shares of one. `ignore` holds ids of rules to leave out.

    It runs in this process, with no limit on its time or memory. Shuffles, caches and Keras layers' seeds are
    left as they were, but your functions are called, and a generator that runs only once is used up.
    """
    from tfdata_playground.doctor.rules import known_ids
    from tfdata_playground.jobs.requests import Diagnose, Live
    from tfdata_playground.limits import Limits
    from tfdata_playground.worker.main import answer_here

    if shards and not evaluation:
        raise PlaygroundError("shards=True compares workers, so it needs two Datasets or more.")
    datasets = (train, *evaluation)
    names = [f"worker {number}" for number in range(len(datasets))]
    if not shards:
        names = (
            ["train", "val", *(f"evaluation {n}" for n in range(2, len(datasets)))] if evaluation else ["ds"]
        )
    first, *others = map(Live, datasets, names)
    ids = known_ids([ignore] if isinstance(ignore, str) else ignore)
    update = answer_here(Diagnose(first, tuple(others), shards, ids, Limits().experiment_seconds))
    if update.failure is not None:
        raise PlaygroundError(words.capitalized(update.failure.message))
    diagnosis: Diagnosis = update.result
    return diagnosis
