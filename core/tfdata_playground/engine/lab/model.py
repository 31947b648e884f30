"""Giving a model some of the pipeline's examples, and watching what it makes of them. Nothing is trained."""

import contextlib
import functools
import re
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.graph.usage import Usage
from tfdata_playground.engine.graph.values import arrays_of, part_places
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.ops.pairs import with_spec
from tfdata_playground.engine.scripts.model_start import leading_layers
from tfdata_playground.engine.timing.borrowing import unbuilt_copy, values_kept
from tfdata_playground.errors import Unsettled

TRIED = 4
"""This many examples of a batch are enough, and quick on a large model."""


@dataclass(frozen=True)
class Lookup:
    """One call of an Embedding."""

    name: str
    rows: int
    ids: Array
    vocabulary: int
    """The size of that of the layer which made the ids, if one did."""

    @property
    def is_exceeded(self) -> bool:
        return bool(((self.ids < 0) | (self.ids >= self.rows)).any())


@dataclass
class ModelTrial:
    given: list[Array]
    error: str = ""
    outputs: Any = None
    before: list[str] = field(default_factory=list)
    """The layers that ran before the first one that learns."""
    received: Array | None = None
    """What that one was given."""
    activations: dict[int, str] = field(default_factory=dict)
    """By the identity of an output."""
    lookups: list[Lookup] = field(default_factory=list)

    @property
    def gives_finite(self) -> bool:
        """A ReLU can turn NaN into 0, so what the first layer gets counts too."""
        values = [self.received, *map(_array, tf.nest.flatten(self.outputs))]
        return not self.error and all(each is not None and np.isfinite(each).all() for each in values)


@dataclass(frozen=True)
class Head:
    """One of the model's outputs, with its label and its loss."""

    place: int
    """The label's, among the element's tensors."""
    shape: tuple[int, ...]
    label_shape: tuple[int, ...]
    """Both are without the batch's axis."""
    activation: str
    loss_name: str
    ignored_class: int | None

    @property
    def loss(self) -> str:
        """The same for Keras's function and its class."""
        return self.loss_name.lower().replace("_", "")


class Model:
    def __init__(self, runs: Runs, elements: Elements, usage: Usage) -> None:
        self._runs, self._elements, self._usage = runs, elements, usage
        self._trials: dict[Op, ModelTrial] = {}
        self._copy: Any = None

    @property
    def keras(self) -> Any:
        """The package that the model is of."""
        names = (base.__module__.partition(".")[0] for base in type(self._usage.model).__mro__)
        return sys.modules[next(name for name in names if name in ("keras", "tf_keras"))]

    @property
    def has_loss(self) -> bool:
        return getattr(self._usage.model, "loss", None) is not None

    @property
    def needs_labels(self) -> bool:
        return self.has_loss and self._inherits("compute_loss") and not self._usage.model.losses

    @property
    def has_embedding(self) -> bool:
        return any(
            isinstance(layer, self.keras.layers.Embedding) for layer in self._usage.model._flatten_layers()
        )

    @property
    def has_own_step(self) -> bool:
        return not self._inherits("train_step")

    @property
    def has_own_prediction(self) -> bool:
        return not self._inherits("predict_step")

    @property
    def input_shapes(self) -> list[tuple[int | None, ...]]:
        """Empty where the model declares none."""
        return [tuple(each.shape) for each in getattr(self._usage.model, "inputs", None) or ()]

    @property
    def input_names(self) -> list[str]:
        inputs = getattr(self._usage.model, "_inputs_struct", None)
        if inputs is None or isinstance(inputs, dict):
            return list(inputs or ())
        return [each.name for each in tf.nest.flatten(inputs)]

    def trial(self, end: Op) -> ModelTrial:
        """On the first batch, as `fit` would be given it."""
        if end not in self._trials:
            self._trials[end] = self.trial_on(end, self._elements.first(end)[0].tensors)
        return self._trials[end]

    def trial_on(self, end: Op, element: Any, whole: bool = False) -> ModelTrial:
        self._require_plain("train_step")
        model, inputs = self._model(), self._parts(end, element, whole)[0]
        trial = ModelTrial(arrays_of(inputs))
        call = functools.partial(model, training=False)
        with self._left_as_it_is(model):
            try:
                if not model.built:  # Keras makes the weights by a call on tensors that have no values
                    with contextlib.suppress(
                        tf.errors.InvalidArgumentError
                    ):  # it comes again, and is watched
                        call(self._for_backend(inputs))
                with patch.object(self.keras.layers.Layer, "__call__", self._spy(trial)):
                    trial.outputs = call(self._for_backend(inputs))
            except Exception as error:  # whatever the model's own code raises is the result
                trial.error = _cause(error)
        return trial

    def heads(self, end: Op) -> list[Head]:
        """Those whose loss is one of Keras's. None if the output has no labels."""
        spec, trial = end.dataset.element_spec, self.trial(end)
        if not (self.has_loss and part_places(spec, 1)):
            return []
        self._require_plain("compute_loss")
        if trial.error:
            raise Unsettled(
                "the model cannot take the inputs, so its outputs could not be compared with the labels"
            )
        element = self._elements.first(end)[0].tensors
        labels = dict(zip(part_places(spec, 1), tf.nest.flatten(self._parts(end, element)[1]), strict=True))
        places = tf.nest.pack_sequence_as(spec, range(len(tf.nest.flatten(spec))))[1]
        outputs = trial.outputs if isinstance(trial.outputs, dict) else tf.nest.flatten(trial.outputs)
        names = list(
            outputs if isinstance(outputs, dict) else getattr(self._usage.model, "output_names", None) or ()
        )
        heads = []
        for number, output in enumerate(outputs.values() if isinstance(outputs, dict) else outputs):
            name = names[number] if number < len(names) else ""
            given, place = (_for_output(each, number, name) for each in (self._usage.model.loss, places))
            if given is None:
                continue
            loss = self.keras.losses.get(given)
            if not isinstance(place, int):
                raise Unsettled("the labels could not be matched with the model's outputs")
            if not getattr(loss, "__module__", "").startswith(("keras.", "tf_keras.")):
                self._runs.doubts.append(
                    "the loss is the script's own, so what it needs of the labels is not known"
                )
            elif isinstance(labels[place], tf.Tensor):
                heads.append(
                    Head(
                        place,
                        tuple(output.shape[1:]),
                        tuple(labels[place].shape[1:]),
                        trial.activations.get(id(output), ""),
                        getattr(loss, "__name__", type(loss).__name__),
                        getattr(loss, "_fn_kwargs", {}).get("ignore_class"),
                    )
                )
        return heads

    def error_with_spec(self, end: Op, class_weight: Any, afresh: bool) -> str:
        """What Keras says when it runs its step for the output's spec. Empty if that works.

        `afresh` tries a copy of the model that has yet to make its weights.
        """
        model = functools.partial(unbuilt_copy, self._usage.model) if afresh else self._model
        element = self._elements.first(end)[0].tensors
        batch = tf.data.Dataset.from_tensors(element)
        error = self._error_on(model(), with_spec(batch, end.dataset.element_spec), class_weight)
        if (
            error
            and not re.search("unknown (rank|TensorShape)", error)
            and self._error_on(model(), batch, class_weight)
        ):
            raise Unsettled("Keras fails on a batch even when its shapes are known")
        return error

    def _error_on(self, model: Any, batches: Any, class_weight: Any) -> str:
        scored = self.has_loss and part_places(batches.element_spec, 1)
        with self._left_as_it_is(model), warnings.catch_warnings(action="ignore"):
            try:
                if class_weight:
                    model.fit(batches, class_weight=class_weight, epochs=0, verbose=0)
                (model.evaluate if scored else model.predict)(batches, verbose=0)
            except Exception as error:
                return _cause(error)
            finally:
                model.test_function = model.predict_function = None  # they were traced for this spec
        return ""

    def spoiled_by_empty_batch(self, end: Op) -> str:
        """What is not finite after a training call on no examples, as a clause. Empty if the model copes."""
        self._require_plain("train_step")
        if self.keras.backend.backend() != "tensorflow" or self.trial(end).error:
            raise Unsettled("the model could not be run on TensorFlow")
        model, element = self._model(), self._elements.first(end)[0].tensors
        parts = tf.nest.map_structure(lambda each: each[:0], self._parts(end, element))
        inputs, labels, weights = self.keras.utils.unpack_x_y_sample_weight(parts)
        with values_kept(model, list(model.non_trainable_variables)):
            try:
                with tf.GradientTape() as tape:
                    loss = model.compute_loss(inputs, labels, model(inputs, training=True), weights)
                gradients = tape.gradient(loss, model.trainable_variables)
            except Exception as error:  # the model's own code runs here
                return f"the model fails: {_cause(error)}"
            results = {
                "the loss is": [loss],
                "a gradient is": gradients,
                "a layer's statistics are": model.non_trainable_variables,
            }
            for name, values in results.items():
                if not all(
                    np.isfinite(_array(getattr(each, "values", each))).all()
                    for each in values
                    if each is not None
                ):
                    return f"{name} NaN"
        return ""

    def loop_spoiled_by_empty_batch(self, end: Op) -> str:
        """As `spoiled_by_empty_batch`, by what a loop's step returns."""
        step, batch = self._usage.strategy.step_on_empty_batch, self._elements.first(end)[0].tensors
        try:
            results = [each for each in tf.nest.flatten(step and step(batch)) if tf.is_tensor(each)]
        except Exception as error:  # the script's own code runs here
            raise Unsettled(f"the step could not be called by itself: {_cause(error)}") from None
        if not results:
            raise Unsettled("no model is fitted, and no step returns its loss")
        return "" if all(np.isfinite(_array(each)).all() for each in results) else "the step's loss is NaN"

    def augmented(self, pictures: Array) -> Array:
        """After the random layers that the model starts with."""
        batch: Any = pictures
        with self._left_as_it_is(self._usage.model):
            for layer in self.random_layers:
                batch = layer(batch, training=True)
        return _array(batch)

    @property
    def random_layers(self) -> list[Any]:
        return leading_layers(self._usage.model)

    def _inherits(self, method: str) -> bool:
        return bool(getattr(type(self._usage.model), method).__module__.startswith(("keras.", "tf_keras.")))

    def _require_plain(self, method: str) -> None:
        if not self._inherits(method):
            raise Unsettled(f"the model has a {method} of its own, so what it does with a batch is not known")

    def _model(self) -> Any:
        """The first call makes a model's weights, so one that is borrowed and has none yet is copied."""
        model = self._usage.model
        if model.built or not self._usage.borrowed:
            return model
        if self._copy is None:
            self._copy = unbuilt_copy(model)
        return self._copy

    def _parts(self, end: Op, element: Any, whole: bool = False) -> tuple[Any, ...]:
        as_rows = any(
            feed.as_rows and self._runs.chain.ends.get(feed.output) is end for feed in self._usage.feeds
        )
        fixed = any(shape[0] for shape in self.input_shapes)
        dense = all(isinstance(each, tf.Tensor) and each.shape.rank for each in tf.nest.flatten(element))
        if as_rows:
            rows = next((shape[0] for shape in self.input_shapes if shape[0]), TRIED)
            element = tf.nest.map_structure(lambda each: tf.stack([each] * rows), element)
        elif end.batch_dims and dense and not (fixed or whole):
            element = tf.nest.map_structure(lambda each: each[:TRIED], element)
        return element if isinstance(element, tuple) else (element,)

    def _for_backend(self, inputs: Any) -> Any:
        if self.keras.backend.backend() == "tensorflow":
            return inputs
        return tf.nest.map_structure(lambda each: self.keras.ops.convert_to_tensor(np.asarray(each)), inputs)

    def _left_as_it_is(self, model: Any) -> contextlib.AbstractContextManager[None]:
        """Seeds, states and metrics change even when nothing is trained."""
        if self._usage.borrowed and model.built:
            return values_kept(model, list(model.non_trainable_variables))
        return contextlib.nullcontext()

    def _spy(self, trial: ModelTrial) -> Any:
        original, learning = self.keras.layers.Layer.__call__, list[Any]()

        looked_up: list[tuple[Any, int]] = []

        def call(layer: Any, *args: Any, **kwargs: Any) -> Any:
            given = next(iter(tf.nest.flatten(args)), None)
            if isinstance(layer, self.keras.layers.Embedding) and not kwargs.get("reverse"):
                vocabulary = next((size for ids, size in looked_up if ids is given), 0)
                with contextlib.suppress(Exception):  # a ragged or traced tensor has no plain values
                    trial.lookups.append(Lookup(layer.name, layer.input_dim, _array(given), vocabulary))
            result = original(layer, *args, **kwargs)
            if hasattr(layer, "get_vocabulary") and hasattr(layer, "vocabulary_size"):
                looked_up.append((result, int(layer.vocabulary_size())))
            if hasattr(layer, "layers") or "KerasTensor" in type(given).__name__:
                return result
            if activation := getattr(getattr(layer, "activation", None), "__name__", None):
                trial.activations[id(result)] = activation
            else:
                trial.activations.pop(id(result), None)
            if not learning and layer.weights and ".preprocessing." not in type(layer).__module__:
                learning.append(layer)
                with contextlib.suppress(Exception):  # a ragged or traced tensor has no plain values
                    trial.received = _array(given)
            elif not learning:
                trial.before.append(type(layer).__name__)
            return result

        return call


def _for_output(given: Any, number: int, name: str) -> Any:
    """Keras takes one for all outputs, a list, or a dict by name."""
    if isinstance(given, dict):
        return given.get(name, next(iter(given.values())) if len(given) == 1 and not name else None)
    if isinstance(given, list | tuple):
        return given[number] if number < len(given) else None
    return given


def _array(tensor: Any) -> Array:
    return np.asarray(tensor.detach().cpu() if hasattr(tensor, "detach") else tensor, np.float64)


def _cause(error: Exception) -> str:
    """Keras wraps the cause in the calls that led to it, and sets it in bold."""
    lines = (
        str(error).replace("\x1b[1m", "").replace("\x1b[0m", "").split("Arguments received")[0].splitlines()
    )
    telling = [
        line for line in lines if line.strip() and not line.strip().startswith("Exception encountered")
    ]
    return last_line("\n".join(telling)).rstrip(".")
