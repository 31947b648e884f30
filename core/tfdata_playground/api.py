"""The Doctor, called from Python."""

import math
from collections.abc import Iterable
from typing import Any

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results.findings import Diagnosis


def check(
    train: Any,
    *evaluation: Any,
    model: Any = None,
    steps_per_epoch: int | None = None,
    validation_steps: int | None = None,
    epochs: int = 2,
    shards: bool = False,
    ignore: Iterable[str] = (),
    thorough: bool = False,
) -> Diagnosis:
    """Find what is wrong with a `tf.data.Dataset` and its evaluation Datasets, by running copies of them.

    With a Keras `model`, they are also compared with it, and with the steps and epochs that its `fit` will be
    given. With `shards`, the Datasets are workers' shares of one. `ignore` holds ids of rules to leave out.
    Reading every element stops after two minutes, unless the check is `thorough`.

    It runs in this process, with no limit on its memory. Shuffles, caches, weights and Keras layers' seeds are
    left as they were, but your functions are called, and a generator that runs only once is used up.
    """
    from tfdata_playground.doctor.rules import known_ids
    from tfdata_playground.limits import Limits
    from tfdata_playground.subject import Group, LiveSubject
    from tfdata_playground.worker.logs import without_cache_warnings
    from tfdata_playground.worker.main import answer_here

    if shards and not evaluation:
        raise PlaygroundError("shards=True compares workers, so it needs two Datasets or more.")
    _require_model(model)
    numbers = {"steps_per_epoch": steps_per_epoch, "validation_steps": validation_steps, "epochs": epochs}
    given = {name: None if value is None else _count(name, value) for name, value in numbers.items()}
    fitted = model is not None or steps_per_epoch is not None or validation_steps is not None
    fit = {"model": model, **given} if fitted and not shards else None
    datasets = (train, *evaluation)
    names = _names(len(datasets), shards)
    subject = Group(tuple(LiveSubject(ds, name, fit) for ds, name in zip(datasets, names, strict=True)))
    ids, limits = known_ids([ignore] if isinstance(ignore, str) else ignore), Limits()
    with without_cache_warnings():
        update = answer_here(
            subject.diagnosis(limits, shards, ids, math.inf if thorough else limits.run_seconds)
        )
    if update.failure is not None:
        raise PlaygroundError(subject.locate(update.failure, ()))
    diagnosis: Diagnosis = update.result
    return diagnosis


def _require_model(model: Any) -> None:
    if model is not None and not (hasattr(model, "fit") and hasattr(model, "layers")):
        raise PlaygroundError(f"model is a value of type {type(model).__name__}, not a Keras model.")


def _count(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or value < 1:
        raise PlaygroundError(f"{name} should be a whole number above 0, but it is {value!r}.")
    return int(value)


def _names(count: int, shards: bool) -> list[str]:
    if shards:
        return [f"worker {number}" for number in range(count)]
    if count == 1:
        return ["ds"]
    return ["train", "val", *(f"evaluation {number}" for number in range(2, count))]
