"""How well an order is mixed."""

from dataclasses import dataclass

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.views.claims import Claim, Concern, CouldNotTell
from tfdata_playground.views.shuffle.request import Epoch, Order

GROUP = 8
"""Without batches, runs of this many elements stand in for them."""
WEAK = 0.75
"""A shuffle is weak if it reaches less than this share of what a full one does."""
NEAR, UNRELATED = 0.5, 0.3
"""Rank correlations."""
FEWEST_PAIRS = 3
"""Fewer neighbours often share their batches by chance."""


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


@dataclass(frozen=True)
class ClassMix(Claim):
    found: Mix
    batched: bool

    def is_concern(self) -> bool:
        return self.found.classes_per_batch < WEAK * self.found.classes_if_fully_shuffled

    def sentence(self) -> str:
        found, unit = self.found, "batch" if self.batched else f"run of {GROUP}"
        average = (
            f"A {unit} holds {found.classes_per_batch:.1f} of {found.classes:,} classes on average; "
            f"a full shuffle is predicted to give {found.classes_if_fully_shuffled:.1f}."
        )
        if not (found.one_class_batches and self.batched and self.is_concern()):
            return average
        hold = "holds" if found.one_class_batches == 1 else "hold"
        return f"{found.one_class_batches:,} of {words.count(found.batches, 'batch')} {hold} a single class. {average}"


@dataclass(frozen=True)
class StoredOrder(Claim):
    passes: int

    def sentence(self) -> str:
        again = f", in each of {self.passes:,} passes" if self.passes > 1 else ""
        return f"Elements come out in the order in which they are stored{again}."


class WholeBatches(Concern):
    """Each batch holds neighbours in the stored order, and the batches have changed places."""

    def sentence(self) -> str:
        return "Only whole batches change places: each keeps the members that are stored together."


@dataclass(frozen=True)
class Spread(Claim):
    correlation: float
    gap: float
    """The mean distance, in the stored order, from one example to the next that comes."""
    gap_if_fully_shuffled: float
    well_mixed: bool

    def sentence(self) -> str:
        if self.correlation > NEAR:
            measured = f"the rank correlation with the stored order is {self.correlation:.2f}"
            return f"Elements stay near their stored place: {measured}."
        apart = (
            f"stored {words.number(self.gap)} places apart on average; "
            f"a full shuffle is predicted to give {words.number(self.gap_if_fully_shuffled)}."
        )
        if self.well_mixed:
            return f"Elements are well mixed. Those that follow one another are {apart}"
        return f"Elements that follow one another are {apart}"


@dataclass(frozen=True)
class EpochOrders(Claim):
    alike: tuple[int, ...]
    """For each epoch, the first that has its order. They count from 1."""
    endless: bool

    def is_concern(self) -> bool:
        return len(set(self.alike)) == 1

    def sentence(self) -> str:
        count, plural = len(self.alike), "passes" if self.endless else "epochs"
        if len(set(self.alike)) == count:
            return f"Each of {count} {plural} has a new order."
        first = max(self.alike, key=self.alike.count)
        same = [str(number) for number, like in enumerate(self.alike, 1) if like == first]
        if len(same) == count:
            return f"All {count} {plural} have the same order."
        return f"Of {count} {plural}, {words.listing(same)} have the same order."


def verdict(order: Order) -> list[Claim]:
    first = order.epochs[0]
    found, passes = mix(first, order.batched), _stored_passes(first.positions)
    unmoved = all(_stored_passes(epoch.positions) for epoch in order.epochs)
    claims: list[Claim] = [ClassMix(found, order.batched)] if found.classes > 1 else []
    if order.shuffle and order.batched and not unmoved and all(map(_keeps_neighbours, order.epochs)):
        claims.append(WholeBatches())
    elif not claims:
        claims.append(StoredOrder(passes) if passes else _spread(order, found.correlation))
    if len(order.epochs) > 1 and not unmoved:
        orders = [epoch.positions.tobytes() for epoch in order.epochs]
        claims.append(EpochOrders(tuple(orders.index(each) + 1 for each in orders), order.endless))
    return claims


def _ranks(positions: Ints) -> Ints:
    return np.unique(positions, return_inverse=True)[1]


def _stored_passes(positions: Ints) -> int:
    """How often they go through the stored order, or 0 if they do anything else."""
    ranks = _ranks(positions)
    if np.all(np.diff(ranks) >= 0):
        return 1
    count = int(ranks.max()) + 1
    places = ranks[0] + np.arange(len(ranks))
    goes_round = len(ranks) > count and np.array_equal(ranks, places % count)
    return int(places[-1]) // count + 1 if goes_round else 0


def _keeps_neighbours(epoch: Epoch) -> bool:
    """A batch across the end of a pass goes on from the first example."""
    ranks, together = _ranks(epoch.positions), np.diff(epoch.batches) == 0
    if together.sum() < FEWEST_PAIRS:
        return False
    return bool(np.all(np.diff(ranks)[together] % (ranks.max() + 1) == 1))


def _spread(order: Order, correlation: float) -> Claim:
    if order.shared_places:
        reason = "they are split twice, and the pieces of a piece are not told apart"
        return CouldNotTell("how far elements move", reason)
    ranks = _ranks(order.epochs[0].positions)
    count, gap = int(ranks.max()) + 1, float(np.abs(np.diff(ranks)).mean())
    ideal = (count + 1) / 3
    looks_mixed = gap >= WEAK * ideal and abs(correlation) <= UNRELATED and count >= GROUP
    return Spread(correlation, gap, ideal, looks_mixed and order.buffered_share >= WEAK)
