"""The training step that a timed run feeds."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import keras
import tensorflow as tf

from tfdata_playground.engine.explain import last_line
from tfdata_playground.engine.labels import label_index
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.results import looks_like_image

CLASSES = 16
"""The models are there to be timed, not to learn, so labels are folded into this many classes."""
FEATURES = 64


@dataclass(frozen=True)
class Step:
    description: str
    run: Callable[[Any], None]
    """Returns only when the device has finished."""


def simulated_step(milliseconds: float) -> Step:
    return Step(f"simulated {milliseconds:g} ms step", lambda _: time.sleep(milliseconds / 1000))


def keras_step(spec: Any, batch_dims: int, batch_size: int, placement: str, layers: Any = None) -> Step:
    """A real step on a small model that fits the elements, traced and warmed up on made-up data.

    `layers` are applied to the images first, on the device.
    """
    specs = [
        tf.TensorSpec(leaf.shape, leaf.dtype) if isinstance(leaf, tf.RaggedTensorSpec) else leaf
        for leaf in tf.nest.flatten(spec)
    ]
    usable = [n for n, leaf in enumerate(specs) if isinstance(leaf, tf.TensorSpec)]
    label = label_index(spec, batch_dims)
    images = [n for n in usable if _is_image(specs[n], batch_dims)]
    chosen = [
        *(images or [n for n in usable if n != label] or usable)[:1],
        *([] if label is None else [label]),
    ]
    description, train = _trainer(tuple(specs[n] for n in chosen), batch_dims, placement, layers)

    def run(element: Any) -> None:
        tensors = tf.nest.flatten(element)
        train(*(t.to_tensor() if isinstance(t, tf.RaggedTensor) else t for t in (tensors[n] for n in chosen)))
        tf.test.experimental.sync_devices()

    made_up = [_zeros(leaf, batch_dims, batch_size) if n in chosen else None for n, leaf in enumerate(specs)]
    for _ in range(3):
        run(made_up)
    return Step(description, run)


def model_step(model: Any, element: Any, placement: str) -> Step:
    """The training step of the model that a script was about to fit, warmed up on one of its elements."""
    if getattr(model, "optimizer", None) is None:
        raise PlaygroundError("the model given to fit is not compiled, so it has no step. Use --step-ms.")
    train = tf.function(model.train_step, jit_compile=bool(model.jit_compile), reduce_retracing=True)

    def run(batch: Any) -> None:
        with tf.device(placement):
            train(batch)
        tf.test.experimental.sync_devices()

    try:
        for _ in range(3):
            run(element)
    except Exception as error:
        raise PlaygroundError(f"the model's step cannot take the data: {last_line(str(error))}") from None
    return Step(f"training step of the script's model, {model.name}", run)


def _is_image(spec: Any, batch_dims: int) -> bool:
    known = (
        isinstance(spec, tf.TensorSpec) and spec.shape.rank == batch_dims + 3 and spec.shape[-1] is not None
    )
    return known and looks_like_image(tuple(spec.shape[batch_dims:]), spec.dtype.name)


@lru_cache(maxsize=8)
def _trainer(specs: tuple[Any, ...], batch_dims: int, placement: str, layers: Any) -> tuple[str, Any]:
    image = bool(specs) and _is_image(specs[0], batch_dims)
    with tf.device(placement):
        model = _cnn(specs[0].shape[-1]) if image else _mlp()
        optimizer = keras.optimizers.SGD(1e-7)
        optimizer.build(model.trainable_variables)

    def train(features: Any = 0.0, label: Any = 0) -> Any:
        inputs = _images(features, batch_dims) if image else _vectors(features, batch_dims)
        with tf.device(placement):
            labels = tf.broadcast_to(
                tf.reshape(tf.cast(label, tf.int32), [-1]) % CLASSES, tf.shape(inputs)[:1]
            )
            inputs = layers(inputs) if layers and image else inputs
            with tf.GradientTape() as tape:
                logits = model(inputs, training=True)
                loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(labels, logits, True))
            optimizer.apply(tape.gradient(loss, model.trainable_variables), model.trainable_variables)
            return loss

    traced = tf.function(train, autograph=False).get_concrete_function(*specs)
    return (
        f"Keras training step, small {'CNN' if image else 'MLP'}{' with augmentation' if layers else ''}",
        traced,
    )


def _cnn(channels: int) -> Any:
    convolutions = [
        keras.layers.Conv2D(n, 3, strides=2, padding="same", activation="relu") for n in (16, 32, 64)
    ]
    head = [keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(CLASSES)]
    return keras.Sequential([keras.Input((None, None, channels)), *convolutions, *head])


def _mlp() -> Any:
    hidden = [keras.layers.Dense(128, activation="relu") for _ in range(2)]
    return keras.Sequential([keras.Input((FEATURES,)), *hidden, keras.layers.Dense(CLASSES)])


def _images(tensor: Any, batch_dims: int) -> Any:
    images = tf.reshape(tensor, tf.concat([[-1], tf.shape(tensor)[batch_dims:]], 0))
    return tf.ensure_shape(tf.cast(images, tf.float32), [None, *tensor.shape[batch_dims:]])


def _vectors(tensor: Any, batch_dims: int) -> Any:
    """Any tensor as one row of FEATURES numbers for each example."""
    tensor = tf.convert_to_tensor(tensor)
    numbers = tf.cast(tf.strings.length(tensor) if tensor.dtype == tf.string else tensor, tf.float32)
    shape = tf.shape(numbers)
    rows = tf.reshape(numbers, [tf.reduce_prod(shape[:batch_dims]), tf.reduce_prod(shape[batch_dims:])])
    return tf.ensure_shape(tf.pad(rows, [[0, 0], [0, FEATURES]])[:, :FEATURES], [None, FEATURES])


def _zeros(spec: Any, batch_dims: int, batch_size: int) -> Any:
    dims = [None] * batch_dims if spec.shape.rank is None else spec.shape.as_list()
    guesses = [batch_size if axis == batch_dims - 1 else 8 for axis in range(len(dims))]
    return tf.zeros(
        [guess if size is None else size for size, guess in zip(dims, guesses, strict=True)], spec.dtype
    )
