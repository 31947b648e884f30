"""The Doctor, called from Python."""

from collections.abc import Iterable
from typing import Any

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results.findings import Diagnosis


def check(train: Any, *evaluation: Any, shards: bool = False, ignore: Iterable[str] = ()) -> Diagnosis:
    """Find what is wrong with a `tf.data.Dataset` and its evaluation Datasets, by running copies of them.

    With `shards`, the Datasets are workers' shares of one. `ignore` holds ids of rules to leave out.

    It runs in this process, with no limit on its time or memory. Shuffles, caches and Keras layers' seeds are
    left as they were, but your functions are called, and a generator that runs only once is used up.
    """
    from tfdata_playground.doctor.rules import known_ids
    from tfdata_playground.limits import FULL_PASS_SHARE, Limits
    from tfdata_playground.subject import Group, LiveSubject
    from tfdata_playground.worker.logs import without_cache_warnings
    from tfdata_playground.worker.main import answer_here

    if shards and not evaluation:
        raise PlaygroundError("shards=True compares workers, so it needs two Datasets or more.")
    datasets = (train, *evaluation)
    subject = Group(tuple(map(LiveSubject, datasets, _names(len(datasets), shards))))
    ids = known_ids([ignore] if isinstance(ignore, str) else ignore)
    with without_cache_warnings():
        update = answer_here(subject.diagnosis(Limits(), shards, ids, FULL_PASS_SHARE))
    if update.failure is not None:
        raise PlaygroundError(subject.locate(update.failure, ()))
    diagnosis: Diagnosis = update.result
    return diagnosis


def _names(count: int, shards: bool) -> list[str]:
    if shards:
        return [f"worker {number}" for number in range(count)]
    if count == 1:
        return ["ds"]
    return ["train", "val", *(f"evaluation {number}" for number in range(2, count))]
