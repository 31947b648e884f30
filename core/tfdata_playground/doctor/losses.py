"""What Keras's losses need of their labels."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tfdata_playground.engine.lab.model import Head

FOR_SHARES = ("binary", "dice", "tversky", "categoricalcrossentropy", "categoricalfocal", "kldiv")
FOR_ANY = ("mean", "huber", "logcosh", "poisson", "cosine", "hinge", "squaredhinge", "categoricalhinge")
BOUNDS = {"sigmoid": (0, 1), "softmax": (0, 1), "tanh": (-1, 1)}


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
