"""Choosing the training step that a timed run feeds."""

import importlib.util
import inspect
import time
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import keras
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.loading.script_failures import script_failure
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.requests import MODELS, Timed
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.engine.scripts.loop_step import loop_step
from tfdata_playground.engine.scripts.surroundings import restore_keras, switch_keras
from tfdata_playground.engine.scripts.taking import running, variable
from tfdata_playground.engine.timing.backends import BackendStep, choose_device, device_in_use
from tfdata_playground.engine.timing.devices import Placement, in_use
from tfdata_playground.engine.timing.fitting import FitStep
from tfdata_playground.engine.timing.models import Fit, fit_to_chain
from tfdata_playground.engine.timing.training_step import TrainingStep, blaming_the_step
from tfdata_playground.errors import PlaygroundError


def step_for(
    request: Timed[Any], session: Session, chain: Chain, samples: Iterable[Any] = ()
) -> TrainingStep:
    """Traced and warmed up, on one of the `samples` if there are any."""
    if request.step_ms is not None:
        return simulated_step(request.step_ms)
    placement, loaded = in_use(request.device) or Placement("/cpu:0", "CPU:0"), session.load()
    run = next(iter(loaded.runs.values()), None) if request.model == "auto" else None
    if request.step:
        step = _own_step(_take_step(request.step, session), request.step.name, placement.scope)
    elif loaded.model is not None and not loaded.runs:  # the caller's own
        step = FitStep(loaded.model, loaded.model.fit, loaded.model.name, whose="your")
    elif run and run.step and run.step.fit and loaded.model is not None:
        step = FitStep(loaded.model, run.step.fit, loaded.model.name, run.step.device)
    elif run and loaded.intake.taken and (found := loop_step(run)):
        step = _function_step(
            f"the script's own step, {found[0]}", found[1], (run.step and run.step.device) or placement.scope
        )
    else:
        note = "The script's own step cannot be called by itself, so a built-in model stands in for it."
        step = _built_in_step(request, session, chain, placement.scope)
        step.note = note if run and run.step and loaded.intake.taken else ""
    if step.backend != "tensorflow":
        step.device = device_in_use()
    if isinstance(step, FitStep):
        step.spec = chain.dataset.element_spec
    for element in samples or session.fresh(chain).take(1):
        step.seconds = step.alone(session, element, 0)[0]
    return step


def _built_in_step(request: Timed[Any], session: Session, chain: Chain, placement: str) -> TrainingStep:
    fit, layers = fit_to_chain(chain, request.model), session.load().model_layers
    if request.backend == "tensorflow":
        restore_keras()
        return keras_step(fit, placement, layers)
    if not importlib.util.find_spec(request.backend):
        raise PlaygroundError(
            f'{request.backend} is not installed. pip install "tfdata-playground[{request.backend}]" adds it.'
        )

    def prepare(*tensors: Any) -> Any:
        inputs, labels = fit.prepared(*tensors)
        return layers(inputs) if layers and fit.channels else inputs, labels

    prepared = tf.function(prepare, autograph=False).get_concrete_function(*fit.specs)
    if request.device_chosen:
        choose_device(request.device)
    switch_keras(request.backend)
    with blaming_the_step():
        train = BackendStep(fit.kind, fit.channels)

    def step(element: Any) -> None:
        with blaming_the_step():
            train(*(tensor.numpy() for tensor in prepared(*fit.tensors(element))))

    description = f"Keras training step on {request.backend}, {MODELS[fit.kind]}"
    return TrainingStep(description, step, is_real=True, backend=request.backend)


def _take_step(script: Script, session: Session) -> Any:
    """The model or the step function that a script defines. A script that has been run is not run again."""
    run = session.load().runs.get(script.path)
    found = variable(run, script.name) if run else None
    try:
        if not callable(found):
            with session.reporting_lines(), running(script, [script.name], False, session.scratch) as run:
                found = variable(run, script.name)
    except (Exception, SystemExit) as error:
        failure = script_failure(error, script)
        place = f"{script.path.name}, line {failure.line}" if failure.line else script.path.name
        raise PlaygroundError(f"the step's script failed: {place}: {failure.message}") from None
    if not callable(found):
        raise PlaygroundError(f"{script.path.name} defines no model or step function called {script.name!r}.")
    return found


def simulated_step(milliseconds: float) -> TrainingStep:
    return TrainingStep(f"simulated {milliseconds:g} ms step", lambda _: time.sleep(milliseconds / 1000))


def keras_step(fit: Fit, placement: str, layers: Any = None) -> TrainingStep:
    """A real step on a built-in model. `layers` are applied to the images first."""
    train = _trainer(fit, placement, layers)
    description = f"Keras training step, {MODELS[fit.kind]}{' with augmentation' if layers else ''}"
    return TrainingStep(description, lambda element: _guarded(train, *fit.tensors(element)), is_real=True)


def _own_step(own: Any, name: str, placement: str) -> TrainingStep:
    if hasattr(own, "train_step") and hasattr(own, "fit"):
        return FitStep(own, own.fit, name)
    parameters = inspect.signature(own).parameters.values()
    spreads = len(parameters) > 1 or any(p.kind is p.VAR_POSITIONAL for p in parameters)

    def call(element: Any) -> Any:
        return own(*element) if spreads and isinstance(element, tuple) else own(element)

    return _function_step(f"step function {name}", call, placement)


def _function_step(description: str, function: Callable[[Any], Any], placement: str) -> TrainingStep:
    def run(element: Any) -> None:
        with tf.device(placement):
            _guarded(function, element)

    return TrainingStep(description, run, is_real=True)


def _guarded(function: Callable[..., Any], *args: Any) -> None:
    with blaming_the_step():
        function(*args)
        tf.test.experimental.sync_devices()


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
