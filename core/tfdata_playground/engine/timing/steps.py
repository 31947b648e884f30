"""The training step that a timed run feeds."""

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import keras
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.loading.script_failures import script_failure
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.scripts.surroundings import restore_keras
from tfdata_playground.engine.scripts.taking import running, variable
from tfdata_playground.engine.timing.models import Fit, fit_to_chain
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.jobs.requests import MODELS, Script, Timed

WARM_UP = 3


@dataclass(frozen=True)
class TrainingStep:
    description: str
    run: Callable[[Any], None]
    """Returns only when the device has finished."""


def step_for(request: Timed[Any], session: Session, chain: Chain) -> TrainingStep:
    """Traced and warmed up."""
    placement, loaded = session.placement or "/cpu:0", session.load()
    if request.step_ms is not None:
        return simulated_step(request.step_ms)
    own = _take_step(request.step, session) if request.step else None
    if own is None and request.model == "auto" and _is_tensorflow_model(loaded.model):
        own = loaded.model
    if own is None:
        restore_keras()
        sizes = [op.args["batch_size"] for op in chain.ops if "batch_size" in op.args]
        fit = fit_to_chain(chain, request.model)
        return keras_step(fit, min(sizes[-1] if sizes else 1, 256), placement, loaded.model_layers)
    name = request.step.name if request.step else own.name
    step = _own_step(own, name, placement)
    for element in session.fresh(chain).take(1):
        for _ in range(WARM_UP):
            step.run(element)
    return step


def _take_step(script: Script, session: Session) -> Any:
    """The model or the step function that a script defines. A script that has been run is not run again."""
    run = session.load().runs.get(script.path)
    found = variable(run, script.name) if run else None
    try:
        if not callable(found):
            with running(script, [script.name], False, session.scratch) as run:
                found = variable(run, script.name)
    except (Exception, SystemExit) as error:
        failure = script_failure(error, script)
        place = f"{script.path.name}, line {failure.line}" if failure.line else script.path.name
        raise PlaygroundError(f"the step's script failed: {place}: {failure.message}") from None
    if not callable(found):
        raise PlaygroundError(f"{script.path.name} defines no model or step function called {script.name!r}.")
    return found


def _is_tensorflow_model(value: Any) -> bool:
    """One of Keras 2, or of Keras 3 on TensorFlow's backend."""
    return (
        isinstance(value, tf.Module | keras.Model)
        and hasattr(value, "train_step")
        and hasattr(value, "compile")
    )


def simulated_step(milliseconds: float) -> TrainingStep:
    return TrainingStep(f"simulated {milliseconds:g} ms step", lambda _: time.sleep(milliseconds / 1000))


def keras_step(fit: Fit, batch_size: int, placement: str, layers: Any = None) -> TrainingStep:
    """A real step on a built-in model, warmed up on made-up data. `layers` are applied to the images first."""
    train = _trainer(fit, placement, layers)
    for _ in range(WARM_UP):
        _guarded(train, *(_zeros(spec, fit.batch_dims, batch_size) for spec in fit.specs))
    description = f"Keras training step, {MODELS[fit.kind]}{' with augmentation' if layers else ''}"
    return TrainingStep(description, lambda element: _guarded(train, *fit.tensors(element)))


def _own_step(own: Any, name: str, placement: str) -> TrainingStep:
    if not _is_tensorflow_model(own):
        parameters = inspect.signature(own).parameters.values()
        spreads = len(parameters) > 1 or any(p.kind is p.VAR_POSITIONAL for p in parameters)
        function, description = own, f"step function {name}"
    elif getattr(own, "optimizer", None) is None:
        raise PlaygroundError(f"the model {name} is not compiled, so it has no training step.")
    else:
        function = tf.function(own.train_step, jit_compile=bool(own.jit_compile), reduce_retracing=True)
        spreads, description = False, f"training step of the script's model, {name}"

    def run(element: Any) -> None:
        with tf.device(placement):
            _guarded(function, *(element if spreads and isinstance(element, tuple) else [element]))

    return TrainingStep(description, run)


def _guarded(function: Callable[..., Any], *args: Any) -> None:
    """An error here is the step's, and must not be blamed on a stage."""
    try:
        function(*args)
        tf.test.experimental.sync_devices()
    except (tf.errors.ResourceExhaustedError, MemoryError):
        raise PlaygroundError(
            "the device ran out of memory in the step. Use a smaller batch or model."
        ) from None
    except Exception as error:
        cause = last_line(error.message if isinstance(error, tf.errors.OpError) else str(error))
        raise PlaygroundError(f"the step cannot take the data: {cause}") from None


@lru_cache(maxsize=4)
def _trainer(fit: Fit, placement: str, layers: Any) -> Any:
    with tf.device(placement):
        model, optimizer = fit.model(), keras.optimizers.SGD(1e-7)
        optimizer.build(model.trainable_variables)

    def train(*tensors: Any) -> Any:
        inputs, labels = fit.prepared(*tensors)
        with tf.device(placement):
            inputs = layers(inputs) if layers and fit.kind in ("cnn", "resnet") else inputs
            with tf.GradientTape() as tape:
                logits = model(inputs, training=True)
                loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(labels, logits, True))
            optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
            return loss

    return tf.function(train, autograph=False).get_concrete_function(*fit.specs)


def _zeros(spec: Any, batch_dims: int, batch_size: int) -> Any:
    dims = [None] * batch_dims if spec.shape.rank is None else spec.shape.as_list()
    guesses = [batch_size if axis == batch_dims - 1 else 8 for axis in range(len(dims))]
    return tf.zeros(
        [guess if size is None else size for size, guess in zip(dims, guesses, strict=True)], spec.dtype
    )
