"""Fitting a built-in model to a chain's elements. It is there to be timed, and takes any element of its kind."""

from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.labels import class_number, label_index
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.plain.requests import MODELS
from tfdata_playground.engine.plain.specs import looks_like_image, spec_text
from tfdata_playground.engine.timing.backends import CLASSES, FEATURES, TOKENS, build
from tfdata_playground.errors import PlaygroundError


@dataclass(frozen=True)
class Fit:
    """A kind of model, and the places of its input and its label among an element's tensors."""

    kind: str
    places: tuple[int, ...]
    specs: tuple[Any, ...]
    batch_dims: int

    def tensors(self, element: Any) -> list[Any]:
        leaves = tf.nest.flatten(element)
        return [
            t.to_tensor() if isinstance(t, tf.RaggedTensor) else t for t in (leaves[n] for n in self.places)
        ]

    def prepared(self, features: Any = 0.0, label: Any = None) -> tuple[Any, Any]:
        """As one batch of what the model takes."""
        inputs = {"mlp": _vectors, "text": _tokens}.get(self.kind, _images)(features, self.batch_dims)
        numbers = 0 if label is None else class_number(label, self.batch_dims)
        labels = tf.cast(tf.reshape(tf.cast(numbers, tf.int64), [-1]) % CLASSES, tf.int32)
        return inputs, tf.broadcast_to(labels, tf.shape(inputs)[:1])

    @property
    def channels(self) -> int | None:
        return self.specs[0].shape[-1] if self.kind in ("cnn", "resnet") else None

    def model(self) -> Any:
        return build(self.kind, self.channels)


def fit_to_chain(chain: Chain, kind: str) -> Fit:
    has_tokens = any(stage.vocabulary for stage in chain.infos)
    return fit_to(chain.dataset.element_spec, chain.end.batch_dims, kind, has_tokens)


def fit_to(spec: Any, batch_dims: int, kind: str, has_tokens: bool = False) -> Fit:
    """`kind` may be "auto". A model that cannot take the elements is refused."""
    specs = [
        tf.TensorSpec(leaf.shape, leaf.dtype) if isinstance(leaf, tf.RaggedTensorSpec) else leaf
        for leaf in tf.nest.flatten(spec)
    ]
    usable = [n for n, leaf in enumerate(specs) if isinstance(leaf, tf.TensorSpec)]
    label = label_index(spec, batch_dims)
    images = [n for n in usable if _is_image(specs[n], batch_dims)]
    tokens = [n for n in usable if specs[n].dtype.is_integer and specs[n].shape.rank == batch_dims + 1]
    if kind == "auto":
        kind = "cnn" if images else "text" if tokens and has_tokens else "mlp"
    inputs = {"mlp": [n for n in usable if n != label] or usable, "text": tokens}.get(kind, images)
    if not inputs and kind != "mlp":
        wanted = (
            "a sequence of whole numbers" if kind == "text" else "an image with a known number of channels"
        )
        raise PlaygroundError(
            f"the {MODELS[kind]} needs {wanted} in each example, but the elements are {spec_text(spec_of(spec))}. "
            "Pick another step."
        )
    places = (*inputs[:1], *([] if label is None else [label]))
    return Fit(kind, places, tuple(specs[n] for n in places), batch_dims)


def _is_image(spec: Any, batch_dims: int) -> bool:
    known = (
        isinstance(spec, tf.TensorSpec) and spec.shape.rank == batch_dims + 3 and spec.shape[-1] is not None
    )
    return known and looks_like_image(tuple(spec.shape[batch_dims:]), spec.dtype.name)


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


def _tokens(tensor: Any, batch_dims: int) -> Any:
    rows = tf.reshape(tensor, [tf.reduce_prod(tf.shape(tensor)[:batch_dims]), tf.shape(tensor)[-1]])
    return tf.pad(tf.cast(rows, tf.int32) % TOKENS, [[0, 0], [0, 1]])  # so that no sequence is empty
