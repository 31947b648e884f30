"""What Keras's losses need of their labels."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfdata_playground.doctor import elements

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.model import Head

FOR_SHARES = ("binary", "dice", "tversky", "categoricalcrossentropy", "categoricalfocal", "kldiv")
FOR_ANY = ("mean", "huber", "logcosh", "poisson", "cosine", "hinge", "squaredhinge", "categoricalhinge")
BOUNDS = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1)}


@dataclass(frozen=True)
class Fault:
    evidence: str
    given: str
    wanted: str
    advice: str
    template: str = ""
    """Code that mends the labels, which `{}` stands for."""


def is_sparse(head: "Head") -> bool:
    return head.loss.startswith("sparse")


def takes_shares(head: "Head") -> bool:
    """Whether its labels must lie between 0 and 1."""
    return head.loss.startswith(FOR_SHARES)


def is_known(head: "Head") -> bool:
    return is_sparse(head) or head.loss.startswith(FOR_SHARES + FOR_ANY)


def shapes_fit(head: "Head") -> bool:
    """Keras adds or drops a last axis of 1. Any other difference fails, or is broadcast."""
    wanted = head.shape[:-1] if is_sparse(head) else head.shape
    return head.label_shape in (wanted, (*wanted, 1)) or (
        not is_sparse(head) and (*head.label_shape, 1) == wanted
    )


def of_shapes(head: "Head") -> Fault:
    given, output = (elements.shape_text((None, *shape)) for shape in (head.label_shape, head.shape))
    evidence = f"The labels have the shape {given}, and the model's output has {output}."
    if is_sparse(head):
        wanted = elements.shape_text((None, *head.shape[:-1]))
        if head.label_shape == head.shape:
            advice = "Give it class numbers, or use categorical_crossentropy for one-hot labels."
            return Fault(evidence, given, wanted, advice, "tf.argmax({}, -1)")
        return Fault(evidence, given, wanted, "Give it one class number for each set of outputs.")
    if "categorical" in head.loss and head.label_shape in (head.shape[:-1], (*head.shape[:-1], 1)):
        numbers = "{}" if head.label_shape == head.shape[:-1] else "{}[..., 0]"
        advice = "Give it one-hot labels, or use sparse_categorical_crossentropy for class numbers."
        return Fault(
            evidence, given, output, advice, f"tf.one_hot(tf.cast({numbers}, tf.int32), {head.shape[-1]})"
        )
    advice = "Give the model's output and the labels one shape. Otherwise the loss fails, or is broadcast."
    return Fault(evidence, given, output, advice)
