"""An order's measures beside those of a full shuffle."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.views.shuffle.request import Epoch, Order
from tfdata_playground.views.shuffle.verdict import GROUP, groups, mix


@dataclass(frozen=True)
class Metric:
    name: str
    meaning: str
    measured: float
    ideal: float
    """Predicted, for a full shuffle of the same examples into batches of the same sizes."""
    form: str
    most: float


def furthest_ahead(epoch: Epoch) -> int:
    """The most places by which an example came before its stored turn."""
    turns = np.argsort(np.argsort(epoch.positions, kind="stable"))
    return int((turns - np.arange(len(turns))).max(initial=0))


def mates_kept(first: Epoch, second: Epoch, batched: bool) -> float | None:
    """The share of the pairs that shared a batch in `first` and do so again in `second`."""
    _, here, there = np.intersect1d(first.positions, second.positions, return_indices=True)
    before, after = groups(first, batched)[here], groups(second, batched)[there]
    pairs = _pairs(before)
    return _pairs(before * (after.max(initial=0) + 1) + after) / pairs if pairs else None


def measures(order: Order) -> list[Metric]:
    first, unit = order.epochs[0], "batch" if order.batched else f"run of {GROUP}"
    found, count = mix(first, order.batched), len(first.positions)
    listed = (
        [
            Metric(
                f"Classes in a {unit}",
                f"Of {found.classes:,}. With few, each step pulls the model towards those alone.",
                found.classes_per_batch,
                found.classes_if_fully_shuffled,
                ".1f",
                found.classes_if_fully_shuffled,
            )
        ]
        if found.classes > 1
        else []
    )
    listed += [
        Metric(
            "Rank correlation with the stored order",
            "At 1, what is stored first is learnt first. At 0, the stored order is gone.",
            found.correlation,
            0,
            ".2f",
            1,
        ),
        Metric(
            "Most places by which an example came early",
            f"Of {count:,}. A buffer cannot give what it has not yet read.",
            furthest_ahead(first),
            max(0, count - np.sqrt(np.pi * count / 2)),  # the expected maximum in a random permutation
            ",.0f",
            count,
        ),
    ]
    if len(order.epochs) > 1 and (kept := mates_kept(first, order.epochs[1], order.batched)) is not None:
        listed.append(
            Metric(
                f"Pairs that share a {unit} again in epoch 2",
                "At 100%, the model gets the same groups in every epoch.",
                kept,
                _pairs(groups(first, order.batched)) / (count * (count - 1) / 2),
                ".1%",
                1,
            )
        )
    return listed


def _pairs(keys: Ints) -> int:
    counts = np.unique(keys, return_counts=True)[1]
    return int((counts * (counts - 1) // 2).sum())
