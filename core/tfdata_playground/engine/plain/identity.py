"""Whether examples in two outputs are the same ones. Equal values alone do not say so."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfdata_playground.engine.plain.ids import (
    NO_CLASS,
    PASS_SHIFT,
    RECORD_MASK,
    SOURCE_SHIFT,
    Ints,
    source_index,
)

Flags = NDArray[np.bool_]
COINCIDENCE = 1e-4
"""What is less likely than this by chance is taken not to be chance."""


@dataclass(frozen=True)
class Examples:
    """In the order in which they came out."""

    ids: Ints
    names: Ints
    """What tells one from another in every epoch: its id or, if its source reorders itself, its digest."""
    batches: Ints
    passes: Ints
    labels: Ints | None
    digests: Ints | None
    """Of the values as they were stored. Taken only where ids alone will not do."""

    @classmethod
    def of(cls, columns: Mapping[str, Ints], stable_ids: bool) -> "Examples":
        passes, ids = np.divmod(columns["id"], 1 << PASS_SHIFT)
        names = ids if stable_ids else columns.get("digest", ids)
        return cls(ids, names, columns["batch"], passes, columns.get("label"), columns.get("digest"))

    @classmethod
    def joined(cls, parts: Sequence["Examples"]) -> "Examples":
        columns: list[list[Any]] = [[getattr(part, field.name) for part in parts] for field in fields(cls)]
        return cls(*(None if column[0] is None else np.concatenate(column) for column in columns))  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.ids)

    def part(self, chosen: Flags | Ints | slice) -> "Examples":
        return Examples(*(None if column is None else column[chosen] for column in vars(self).values()))  # type: ignore[arg-type]

    def distinct(self) -> "Examples":
        return self.part(np.sort(np.unique(self.names, return_index=True)[1]))

    @property
    def classes(self) -> Ints | None:
        """The labels, if they are classes."""
        return self.labels if self.labels is not None and are_classes(self.labels) else None

    def positions(self) -> Ints:
        """Each example's index in its source, or its record's in its file."""
        records = self.ids & RECORD_MASK
        indices: Ints = source_index(self.ids)
        if records.max(initial=0) <= 1:  # one record for each, as when windows are made tensors
            return indices
        positions: Ints = np.where(records > 0, records - 1, indices)
        return positions


def are_classes(labels: Ints) -> bool:
    """Numbers that hardly ever repeat are ids or measurements."""
    return not (labels == NO_CLASS).any() and len(np.unique(labels)) <= max(2, len(labels) // 2)


def also_in(examples: Examples, others: Examples, one_epoch: Examples, same_code: bool = False) -> Flags:
    """Which of `examples` are among `others`, of which `one_epoch` is a single pass.

    `same_code` says that both were built alike, as workers are, so that equal sources are one source.
    """
    if examples.digests is None or others.digests is None or one_epoch.digests is None:
        return np.isin(examples.ids, others.ids)
    found = np.isin(_mixed(examples.ids, examples.digests), _mixed(others.ids, others.digests))
    for source in np.unique(examples.ids >> SOURCE_SHIFT):
        own = examples.ids >> SOURCE_SHIFT == source
        for other in np.unique(others.ids >> SOURCE_SHIFT):
            copies = others.part(others.ids >> SOURCE_SHIFT == other)
            found[own] |= _same_places(examples.part(own), copies, same_code)
    twins = np.isin(examples.digests, others.digests)
    stored = one_epoch.digests[np.unique(one_epoch.ids, return_index=True)[1]]
    return found | twins if _more_than_chance(twins, examples.digests, stored) else found


def _mixed(ids: Ints, digests: Ints) -> Ints:
    mixed: Ints = ids * np.int64(0x2545F4914F6CDD1D) ^ digests
    return mixed


def _same_places(first: Examples, second: Examples, same_code: bool) -> Flags:
    """Two sources that hold equal values at every position seen in both are one source, built twice."""
    assert first.digests is not None
    assert second.digests is not None
    places = [examples.ids % (1 << SOURCE_SHIFT) for examples in (first, second)]
    common, at_first, at_second = np.intersect1d(places[0], places[1], return_indices=True)
    values = first.digests[at_first]
    telling = len(np.unique(values)) >= max(4, 0 if same_code else len(values) / 2)
    return np.isin(places[0], common) & (telling and np.array_equal(values, second.digests[at_second]))


def _more_than_chance(twins: Flags, own: Ints, stored: Ints) -> bool:
    """A table with few distinct rows has twins everywhere, so the measure is how many it has within itself."""
    chance, hits = _chance_of_a_twin(own, stored), int(twins.sum())
    return hits > 2 * chance * len(twins) and at_least(hits, len(twins), chance) < COINCIDENCE


def _chance_of_a_twin(own: Ints, stored: Ints) -> float:
    larger = own if len(own) > len(stored) else stored
    counts = np.unique(larger, return_counts=True)[1]
    return (int(counts[counts > 1].sum()) + 2) / (len(larger) + 2)


def why_twins_say_nothing(examples: Examples, others: Examples) -> str:
    """For two sources in which `also_in` finds nothing. Empty if that shows them to have nothing in common."""
    assert examples.digests is not None
    assert others.digests is not None
    twins = int(np.isin(examples.digests, others.digests).sum())
    if twins and _chance_of_a_twin(examples.digests, others.digests) >= 0.5:
        return "the two have separate sources, whose rows repeat so often that an equal row says nothing"
    if twins and len(np.unique(others.digests)) == len(others):
        return f"{twins:,} of {len(examples):,} examples are in the other source too, which could be chance"
    return ""


def at_least(hits: int, tries: int, chance: float) -> float:
    """An upper bound on the probability of this many hits or more (Chernoff's)."""
    share = hits / tries if tries else 0
    if share <= chance:
        return 1
    misses = (1 - share) * math.log((1 - share) / (1 - chance)) if share < 1 else 0
    return math.exp(-tries * (share * math.log(share / chance) + misses))
