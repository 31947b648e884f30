"""The calls that train, and those that read the data for them. Each stops a script, or is passed over."""

import collections
import functools
import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import FrameType, SimpleNamespace
from typing import Any, Literal

import tensorflow as tf

from tfdata_playground.engine.internals import iterators
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.names import name_of
from tfdata_playground.engine.scripts.reads import dataset_of
from tfdata_playground.engine.scripts.run import Scoring, ScriptRun, TrainingCall
from tfdata_playground.engine.source.frames import user_sites
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.splits import is_for_evaluation

Original = Callable[..., Any]
NO_DATASET = "the training step reads no tf.data.Dataset."
PYDATASET = (
    "Model.fit was given a PyDataset ({name}), which loads its batches in Python and has no tf.data pipeline. "
    "To look at its batches, wrap it with tf.data.Dataset.from_generator and pass that."
)


@hooks.before(*hooks.in_keras("Model.fit", "Model.fit_generator"))
def _fit(run: ScriptRun, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    given = inspect.signature(original).bind(model, *args, **kwargs).arguments
    data = given.get("x", given.get("generator"))
    dataset = dataset_of(data)
    problem = f"Model.fit was given a value of type {type(data).__name__}, not a tf.data.Dataset."
    if is_pydataset(data):
        problem = PYDATASET.format(name=type(data).__name__)
    datasets = [] if dataset is None else [dataset]
    settings = {
        name: given[name] for name in ("class_weight", "steps_per_epoch") if given.get(name) is not None
    }
    step = TrainingCall(
        "fit", run.frames(), datasets, model, given.get("validation_data"), "" if datasets else problem
    )
    run.reach(replace(step, fit=functools.partial(original, model, **settings), given=given))
    run.note("The fit at {place} was passed over, and trained nothing.")
    epochs = list(range(given.get("initial_epoch", 0), given.get("epochs", 1)))
    history = collections.defaultdict(lambda: [math.nan] * len(epochs), loss=[math.nan] * len(epochs))
    model.history = SimpleNamespace(
        history=history, epoch=epochs, params={"epochs": len(epochs)}, model=model
    )
    return model.history


def is_pydataset(data: Any) -> bool:
    """Keras 2 calls it Sequence."""
    return any(
        base.__name__ in ("PyDataset", "Sequence") and "keras" in base.__module__
        for base in type(data).__mro__
    )


@hooks.before(*hooks.in_keras("Model.train_on_batch"))
def _train_on_batch(run: ScriptRun, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    _update(run, model, (functools.partial(original, model), args, kwargs))
    return model.test_on_batch(
        *args, **{name: value for name, value in kwargs.items() if name != "class_weight"}
    )


@hooks.before(
    *hooks.in_keras("optimizers.Optimizer.apply_gradients", "optimizers.legacy.Optimizer.apply_gradients"),
    "keras:optimizers.Optimizer.apply",
    "tensorflow:compat.v1.train.Optimizer.apply_gradients",
    "torch:autograd.backward",
)
def _apply(run: ScriptRun, *_: Any, **__: Any) -> None:
    _update(run)


@hooks.before("keras:optimizers.Optimizer.stateless_apply", "optax:apply_updates")
def _apply_to_copies(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    _update(run)
    return original(*args, **kwargs)


@hooks.before("tensorflow:GradientTape.gradient")
def _gradient(
    run: ScriptRun, original: Original, tape: Any, target: Any, sources: Any, *args: Any, **kwargs: Any
) -> Any:
    """A gradient for an input, as in a saliency map, does not train."""
    if any(hasattr(source, "assign_sub") for source in tf.nest.flatten(sources)):
        _differentiate(run)
    return original(tape, target, sources, *args, **kwargs)


@hooks.before("jax:grad", "jax:value_and_grad")
def _jax_gradient(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    def call(run: ScriptRun, gradient: Original, *args: Any, **kwargs: Any) -> Any:
        _differentiate(run)
        return gradient(*args, **kwargs)

    return hooks.hooking(original(*args, **kwargs), call)


def _differentiate(run: ScriptRun) -> None:
    """Outside a loop over a Dataset, a gradient may be a demonstration. Then it is the update that counts."""
    frames = run.frames()
    if not iterators.builds_a_stage(frames) and (loops := run.reads.in_use(frames)):
        run.reach(TrainingCall("loop", frames, _likeliest(run, frames, loops)))


def _update(run: ScriptRun, model: Any = None, call: Any = None) -> None:
    frames = run.frames()
    datasets = _likeliest(run, frames, run.reads.in_use(frames) or run.reads.earlier())
    run.reach(
        TrainingCall("loop", frames, datasets, model, problem="" if datasets else NO_DATASET, call=call)
    )
    run.note("The training step at {place} was passed over, and trained nothing.")


def _likeliest(run: ScriptRun, frames: Sequence[FrameType], loops: list[list[Dataset]]) -> list[Dataset]:
    """A loop may draw a batch of validation data just before its step."""
    scopes = run.scopes(TrainingCall("loop", frames))
    for datasets in loops:
        if others := [dataset for dataset in datasets if not is_for_evaluation(name_of(dataset, scopes))]:
            return others
    return loops[0] if loops else []


@hooks.before(*hooks.in_keras("Model.evaluate"))
def _evaluate(run: ScriptRun, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    return _score("evaluate", run, functools.partial(original, model), args, kwargs)


@hooks.before(*hooks.in_keras("Model.predict"))
def _predict(run: ScriptRun, original: Original, model: Any, *args: Any, **kwargs: Any) -> Any:
    return _score("predict", run, functools.partial(original, model), args, kwargs)


def _score(
    how: Literal["evaluate", "predict"], run: ScriptRun, call: Original, args: Any, kwargs: Any
) -> Any:
    if (dataset := dataset_of(next(iter(args), kwargs.get("x")))) is not None:
        site = next(iter(user_sites(run.frames())), None)
        steps = inspect.signature(call).bind(*args, **kwargs).arguments.get("steps")
        run.scorings.append(Scoring(how, dataset, site, steps))
    return call(*args, **kwargs)


@functools.cache
def watch_reads() -> None:
    for owner, name in iterators.STARTS:
        setattr(owner, name, hooks.hooking(getattr(owner, name), _start))
    for owner, name in iterators.ADVANCES:
        setattr(owner, name, hooks.hooking(getattr(owner, name), _advance))


def _start(run: ScriptRun, original: Original, iterable: Any) -> Any:
    iterator, frames = original(iterable), run.frames()
    if not any(
        "distribute" in frame.f_globals.get("__name__", "") and frame.f_code.co_name == "__iter__"
        for frame in frames
    ):
        run.reads.started(iterable, iterator, frames)
    return iterator


def _advance(run: ScriptRun, original: Original, iterator: Any, *args: Any, **kwargs: Any) -> Any:
    run.reads.advanced(iterator, ended=True)
    element = original(iterator, *args, **kwargs)  # it raises at the end
    run.reads.advanced(iterator, ended=False, element=element)
    return element
