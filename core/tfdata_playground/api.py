"""The Doctor, Build and the Timeline, called from Python. TensorFlow is imported only when one is called."""

import contextlib
import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from tfdata_playground import words
from tfdata_playground.doctor.findings import Diagnosis
from tfdata_playground.engine.plain.requests import FindDevices, R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import Limits
from tfdata_playground.subject import Group, LiveSubject, Subject
from tfdata_playground.subject.base import Shown
from tfdata_playground.views import folders
from tfdata_playground.views.blocks.notebook import Drawing
from tfdata_playground.views.build.epoch import FindWindows
from tfdata_playground.views.build.request import PreviewStages
from tfdata_playground.views.doctor.request import Diagnose
from tfdata_playground.views.images.request import ImagesSettings, WatchBatches
from tfdata_playground.views.timeline.request import MAX_STEP_MS, TimelineSettings, TimeRun


class _DrawnDiagnosis(Diagnosis):
    def _drawing(self) -> Drawing:
        from tfdata_playground.views.doctor.figure import diagnosis_blocks

        return Drawing(diagnosis_blocks(self))

    def _repr_html_(self) -> str:
        return self._drawing().html

    def __repr__(self) -> str:
        """As a notebook's cell and a failed assert show it."""
        return self._drawing().text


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

    It runs in this process, with no limit on its memory. Your functions are called, but shuffles, caches,
    weights and Keras layers' seeds are left as they were, and a generator gets back what was read from it.
    """
    from tfdata_playground.doctor.rules import known_ids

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
    request = Diagnose.about(
        subject, limits, ids, shards=shards, pass_seconds=math.inf if thorough else limits.run_seconds
    )
    return _DrawnDiagnosis(**vars(_answer(subject, request)))


def show(ds: Any) -> Drawing:
    """Each stage's spec and first elements, and a batch of images if there are any. It reads a copy of `ds`."""
    from tfdata_playground.views.build.epoch_figure import series_blocks
    from tfdata_playground.views.build.figure import preview_blocks
    from tfdata_playground.views.images.figure import batches_blocks

    subject, seconds = LiveSubject(ds, "ds"), Limits().run_seconds
    preview = _answer(subject, PreviewStages(subject.target), seconds)
    last = preview.samples.get(preview.stages[-1].key)
    values = (
        value
        for element in (last.elements if last else ())
        for each in element.examples
        for value in each.values
    )
    blocks = preview_blocks(preview, subject)
    if FindWindows.applies(preview.stages):
        with contextlib.suppress(PlaygroundError):  # a later element may fail, and the rows still hold
            blocks += series_blocks(_answer(subject, FindWindows.of(subject), seconds))
    elif any(value.is_image for value in values):
        found = _answer(subject, WatchBatches(subject.target), seconds)
        if found.batches:
            blocks += batches_blocks(Shown(found, subject, preview.stages), ImagesSettings())
    return Drawing(blocks)


def timeline(ds: Any, model: Any = None, step_ms: float | None = None) -> Drawing:
    """How long a training step waits for `ds`, and why, measured for a second or two on this process's device.

    The step is that of a compiled Keras `model`, or else one that sleeps for `step_ms`. It reads a copy of `ds`,
    and afterwards the model's weights and optimizer are as they were.
    """
    from tfdata_playground.engine.timing.borrowing import borrowed
    from tfdata_playground.views.timeline.figure import run_blocks

    _require_model(model)
    if model is not None and step_ms is not None:
        raise PlaygroundError("Give model or step_ms, not both.")
    if model is not None and getattr(model, "optimizer", None) is None:
        raise PlaygroundError("The model is not compiled, so it has no training step.")
    if step_ms is not None and not (isinstance(step_ms, Real) and 0 <= float(step_ms) <= MAX_STEP_MS):
        raise PlaygroundError(f"step_ms should be a number from 0 to {MAX_STEP_MS:,}, but it is {step_ms!r}.")
    settings = TimelineSettings(step="simulated" if model is None else "keras")
    if step_ms is not None:
        settings = settings.model_copy(update={"step_ms": float(step_ms)})
    with borrowed(model) if model is not None else contextlib.nullcontext() as trained:
        subject = LiveSubject(ds, "ds", {"model": trained})
        measured = _answer(subject, TimeRun.of(subject, settings, "CPU:0"), Limits().run_seconds)
    return Drawing(run_blocks(measured, False, _answer(subject, FindDevices()), detail=False))


def _answer(subject: Subject, request: Request[R], seconds: float = math.inf) -> R:
    from tfdata_playground.jobs.worker.logs import without_cache_warnings
    from tfdata_playground.jobs.worker.main import answer_here

    folders.load_probes()
    with without_cache_warnings():
        update = answer_here(request, seconds)
    if update.failure is not None:
        raise PlaygroundError(words.without_flags(subject.locate(update.failure, ())))
    result: R = update.result
    return result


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
