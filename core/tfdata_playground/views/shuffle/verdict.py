"""How well an order is mixed."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.views.shuffle.request import Epoch, Order

GROUP = 8
"""Without batches, runs of this many elements stand in for them."""


@dataclass(frozen=True)
class Mix:
    correlation: float
    """Of output position with source position, by rank: 1 is unshuffled, 0 is fully mixed."""
    classes: int
    classes_per_batch: float
    classes_if_fully_shuffled: float
    """Predicted: the expectation for batches of these sizes drawn at random from the same labels."""
    one_class_batches: int
    batches: int


def groups(epoch: Epoch, batched: bool) -> Ints:
    """Each example's batch, numbered from 0."""
    return epoch.batches - epoch.batches[:1] if batched else np.arange(len(epoch.positions)) // GROUP


def class_counts(batches: Ints, labels: Ints) -> tuple[Ints, Ints, Ints]:
    """For each class in each batch: the batch, the label and the count."""
    pairs, counts = np.unique(np.stack([batches, labels], axis=1), axis=0, return_counts=True)
    return pairs[:, 0], pairs[:, 1], counts


def rank_correlation(positions: Ints) -> float:
    if len(positions) < 2 or np.ptp(positions) == 0:
        return 1.0
    _, inverse, counts = np.unique(positions, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[inverse]
    return float(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1])


def expected_classes(class_sizes: Ints, batch_size: int) -> float:
    """The mean number of classes among `batch_size` examples drawn without replacement."""
    total, drawn = class_sizes.sum(), np.arange(batch_size)
    sizes, repeats = np.unique(class_sizes, return_counts=True)
    missed: Floats = np.prod(np.maximum(0, total - sizes[:, None] - drawn) / (total - drawn), axis=1)
    return float(((1 - missed) * repeats).sum())


def mix(epoch: Epoch, batched: bool) -> Mix:
    correlation = rank_correlation(epoch.positions)
    if epoch.labels is None or not len(epoch.labels):
        return Mix(correlation, 0, 0, 0, 0, 0)
    batches = groups(epoch, batched)
    _, distinct = np.unique(class_counts(batches, epoch.labels)[0], return_counts=True)
    _, class_sizes = np.unique(epoch.labels, return_counts=True)
    sizes, repeats = np.unique(np.unique(batches, return_counts=True)[1], return_counts=True)
    ideal = np.average([expected_classes(class_sizes, size) for size in sizes], weights=repeats)
    return Mix(
        correlation,
        len(class_sizes),
        float(distinct.mean()),
        float(ideal),
        int((distinct == 1).sum()),
        len(distinct),
    )


def order_repeats(order: Order) -> bool:
    first, *later = order.epochs
    return bool(later) and all(np.array_equal(first.positions, epoch.positions) for epoch in later)


def verdict(order: Order) -> tuple[str, bool]:
    """What happened, and whether it is a cause for concern."""
    first = order.epochs[0]
    found, unit = mix(first, order.batched), "batch" if order.batched else f"run of {GROUP}"
    unmoved = all(np.all(np.diff(epoch.positions) >= 0) for epoch in order.epochs)
    weak = found.classes > 1 and found.classes_per_batch < 0.75 * found.classes_if_fully_shuffled
    if found.classes > 1:
        alone = f"{found.one_class_batches:,} of {words.count(found.batches, 'batch')} hold a single class. "
        sentence = alone if found.one_class_batches and order.batched and weak else ""
        sentence += (
            f"A {unit} holds {found.classes_per_batch:.1f} of {found.classes:,} classes on average; "
            f"a full shuffle is predicted to give {found.classes_if_fully_shuffled:.1f}."
        )
    elif unmoved:
        sentence = "Elements come out in the order in which they are stored."
    else:
        how = "stay near their stored place" if found.correlation > 0.5 else "are well mixed"
        sentence = f"Elements {how}: the rank correlation with the stored order is {found.correlation:.2f}."
    frozen = order_repeats(order) and not unmoved
    if len(order.epochs) > 1 and not unmoved:
        sentence += " Every epoch has the same order." if frozen else " Each epoch has a new order."
    return sentence, weak or frozen
