"""A file's features, inferred from its records: types, lengths, what is missing, and value statistics."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfdata_playground.limits import MAX_FEATURES
from tfdata_playground.tfrecord.contents import Content, recognise
from tfdata_playground.tfrecord.protos import Decoded, Values, ValueType, decode_example

RECOGNISED, DISTINCT, PENDING, LONGEST_COUNTED = 12, 200, 20_000, 80


@dataclass
class Span:
    low: Any = math.inf
    high: Any = -math.inf

    def add(self, low: Any, high: Any) -> None:
        self.low, self.high = min(self.low, low), max(self.high, high)

    @property
    def known(self) -> bool:
        return bool(self.low <= self.high)


@dataclass
class Feature:
    key: str
    is_list: bool = False
    """A SequenceExample's feature list. Its lengths are then those of each step."""
    types: set[ValueType] = field(default_factory=set)
    present: int = 0
    """The records in which it has a type. One that is there but unset counts as missing, as in TensorFlow."""
    lengths: Span = field(default_factory=Span)
    steps: Span = field(default_factory=Span)
    values: Span = field(default_factory=Span)
    """The finite numbers, or the sizes of the byte strings."""
    total: float = 0
    finite: int = 0
    not_finite: int = 0
    counts: Counter[Any] | None = field(default_factory=Counter)
    """Of each value, until there are too many or they are too long."""
    contents: list[Content] = field(default_factory=list)
    """What its first byte strings are."""
    _pending: dict[ValueType, list[Any]] = field(default_factory=dict)
    _lengths: set[int] = field(default_factory=set)

    @property
    def type(self) -> ValueType | None:
        """`None` if it never has one, or has several."""
        return next(iter(self.types)) if len(self.types) == 1 else None

    @property
    def fixed(self) -> bool:
        return bool(self.lengths.low == self.lengths.high > 0)

    @property
    def mean(self) -> float | None:
        return self.total / self.finite if self.finite else None

    @property
    def content(self) -> Content | None:
        """The commonest kind, with the shape that it had first."""
        kinds = Counter((content.kind, content.type) for content in self.contents).most_common(1)
        return next(
            (content for content in self.contents if (content.kind, content.type) == kinds[0][0]), None
        )

    def add(self, kind: ValueType, values: Any, record: Decoded) -> None:
        self._lengths.add(len(values))
        pending = self._pending.setdefault(kind, [])
        if kind == "string":
            if len(self.contents) < RECOGNISED and values and values[0]:
                self.contents.append(recognise(self.key, values[0], record.features))
            pending += [value if len(value) <= LONGEST_COUNTED else len(value) for value in values]
        else:
            pending += values
        if len(pending) * len(record.features) > 10 * PENDING or len(pending) > PENDING:
            self.settle()

    def settle(self) -> None:
        """Work what has been added into the statistics. Doing so for each record would be slow."""
        for length in self._lengths:
            self.lengths.add(length, length)
        for kind, pending in self._pending.items():
            self.types.add(kind)
            if self.counts is not None:
                self.counts.update(pending)
                long = kind == "string" and any(isinstance(value, int) for value in self.counts)
                self.counts = (
                    None if long or kind == "float32" or len(self.counts) > DISTINCT else self.counts
                )
            sizes = (value if isinstance(value, int) else len(value) for value in pending)
            numbers = np.fromiter(sizes, np.int64) if kind == "string" else np.array(pending, kind)
            finite = numbers[np.isfinite(numbers)]
            self.finite, self.not_finite = (
                self.finite + len(finite),
                self.not_finite + len(numbers) - len(finite),
            )
            if len(finite):
                self.values.add(finite.min().item(), finite.max().item())
                self.total += float(finite.sum(dtype=np.float64))
        self._pending, self._lengths = {}, set()


@dataclass
class Schema:
    described: int = 0
    kinds: Counter[str] = field(default_factory=Counter)
    """How many records are an Example, a SequenceExample or other bytes."""
    too_many_keys: bool = False
    _features: dict[tuple[bool, str], Feature] = field(default_factory=dict)

    @property
    def features(self) -> list[Feature]:
        return [self._features[key] for key in sorted(self._features)]

    @property
    def kind(self) -> str:
        if 2 * self.kinds["other"] > self.described:
            return "other"
        return "SequenceExample" if self.kinds["SequenceExample"] else "Example"

    def missing(self, feature: Feature) -> int:
        return self.described - self.kinds["other"] - feature.present

    def add(self, data: bytes) -> None:
        record = decode_example(data)
        self.described += 1
        self.kinds[record.kind if record else "other"] += 1
        if record is None:
            return
        for key, (kind, values) in record.features.items():
            if (feature := self._features.get((False, key)) or self._new(False, key)) and kind:
                feature.present += 1
                feature.add(kind, values, record)
        for key, steps in (record.lists or {}).items():
            if feature := self._features.get((True, key)) or self._new(True, key):
                self._add_steps(feature, steps, record)

    def settle(self) -> None:
        for feature in self._features.values():
            feature.settle()

    @staticmethod
    def _add_steps(feature: Feature, steps: Sequence[Values], record: Decoded) -> None:
        feature.present += 1
        feature.steps.add(len(steps), len(steps))
        for kind, values in steps:
            if kind:
                feature.add(kind, values, record)
            else:
                feature.lengths.add(0, 0)

    def _new(self, is_list: bool, key: str) -> Feature | None:
        if len(self._features) >= MAX_FEATURES:
            self.too_many_keys = True
            return None
        return self._features.setdefault((is_list, key), Feature(key, is_list))
