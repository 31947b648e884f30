"""The values that an op gives, for a sample of the examples."""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import Array, PassingElement, digest, nbytes
from tfdata_playground.engine.graph.explain import explain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.labels import label_index, label_origin
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.graph.values import arrays_of, spec_of
from tfdata_playground.engine.internals import Traced
from tfdata_playground.engine.lab.runs import Broken, Changes, Runs, TooSlow, one_pass, unshuffled
from tfdata_playground.engine.ops.buffers import cache_written
from tfdata_playground.engine.ops.pairs import not_rewritten
from tfdata_playground.engine.plain.specs import Spec, TensorInfo, leaves
from tfdata_playground.engine.replay.replay import Hook
from tfdata_playground.engine.scripts.utilities import called_again
from tfdata_playground.engine.source.origins import Dataset, UtilityCall
from tfdata_playground.errors import Unfinished, Unsettled

SMALL_SAMPLE = 16
MOST_BYTES = 60_000_000
SHOWN = (0, 3, 12, 27, 48, 75)
"""The places of the examples whose values are kept to be shown."""


@dataclass(frozen=True)
class Item(PassingElement):
    """An element that has been read."""

    tensors: Any = None


@dataclass
class EpochValues:
    digests: list[str] = field(default_factory=list)
    shown: dict[int | None, list[Array]] = field(default_factory=dict)
    """A few examples, by id."""


@dataclass(frozen=True)
class Losses:
    passed: int
    errors: list[str]
    damaged_files: int
    """The rest of a damaged file is lost with its one error."""
    complete: bool


class Elements:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._functions: dict[Op, Traced] = {}

    def spec(self, op: Op) -> Spec:
        return spec_of(op.dataset.element_spec)

    def tensors(self, op: Op) -> list[TensorInfo]:
        return [info for _, info in leaves(self.spec(op))]

    def first(self, op: Op, count: int = 8) -> list[Item]:
        """Elements that hold at least `count` examples if they can, with no shuffle buffer to fill."""
        return self._runs.once(("first", count), op, lambda: self.changed(op, count, {}, None))

    def function(self, op: Op) -> Traced:
        """An op's function, ready to be called. One inside a reader gets what it needs from the first outer element."""
        if op.as_reader is None or not op.traced.needs_outer_values:
            return op.traced
        if op not in self._functions:
            outer = self.first(op.as_reader.inputs[0], 1)[0].tensors
            self._functions[op] = op.traced.with_outer_values(op.as_reader.traced, outer)
        return self._functions[op]

    def changed(self, op: Op, count: int, changes: Changes, after: Hook | None) -> list[Item]:
        """As `first`, with the replay changed."""
        items, examples, size = list[Item](), 0, 0
        dataset = not_rewritten(
            self._sampled(op, self._runs.sample_size, unshuffled(op), changes, after=after)
        )
        try:
            for item in self._items(dataset, 1 / 2):
                items.append(item)
                examples, size = (
                    examples + (1 if item.ids is None else item.ids.size),
                    size + nbytes(item.arrays),
                )
                if examples >= count or size > MOST_BYTES:
                    break
        except TooSlow:
            if not items:
                raise Unsettled(Unfinished(f"no element came out of {op.name} in time")) from None
            self._runs.doubts.append(
                Unfinished(f"only {words.count(examples, 'example')} came out of {op.name} in time")
            )
        if not items:
            raise Unsettled(f"no element came out of {op.name}")
        return items

    def label(self, op: Op) -> tuple[tuple[Op, int] | None, int | None]:
        """Where its label is made, and the label's place among its tensors."""
        return label_origin(op), label_index(op.dataset.element_spec, op.batch_dims)

    def examples(self, op: Op, count: int = 8) -> list[list[Array]]:
        return [arrays for item in self.first(op, count) for _, arrays in item.examples()][:count]

    def bytes_each(self, op: Op) -> int:
        """From the spec if that says it, which spares a slow map."""
        specs = tf.nest.flatten(op.dataset.element_spec)
        if all(
            isinstance(s, tf.TensorSpec) and s.shape.is_fully_defined() and s.dtype.is_numeric for s in specs
        ):
            return int(sum(spec.shape.num_elements() * spec.dtype.size for spec in specs))
        items = self.first(op)
        return sum(nbytes(item.arrays) for item in items) // len(items)

    def two_epochs(self, op: Op, repeated: bool) -> tuple[EpochValues, EpochValues]:
        """`repeated` runs them in one iterator, as a `repeat` further down would."""
        try:
            return self._two_epochs(op, repeated, self._runs.sample_size)
        except TooSlow:
            return self._two_epochs(op, repeated, SMALL_SAMPLE)

    def losses(self, op: Op, sampled: bool) -> Losses:
        """What happens to the elements above an `ignore_errors` without it."""
        passed, errors, damaged, complete = 0, list[str](), 0, False
        source = op.inputs[0]
        if sampled:
            dataset = self._sampled(
                source, 4 * self._runs.sample_size, unshuffled(op), one_pass(source), serial=True
            )
        else:
            replay = self._runs.replay(one_pass(source), serial=True)
            dataset = replay.finish(replay.build(source))
        with contextlib.suppress(TooSlow):
            for element in self._runs.read(dataset, 1 / 2, errors=True):
                if isinstance(element, tf.errors.OpError):
                    errors.append(explain(element.message))
                    damaged += isinstance(element, tf.errors.DataLossError)
                else:
                    passed += 1
                if len(errors) >= 16 * self._runs.sample_size:
                    break
            else:
                complete = True
        if not passed + len(errors):
            raise Unsettled(f"no element came to {op.name}")
        return Losses(passed, errors, damaged, complete)

    def files_of(self, utility: UtilityCall) -> list[str]:
        """In the order in which a Keras directory utility pairs them with a list of labels."""
        (dataset,) = called_again(utility, {"shuffle": False, "validation_split": None, "subset": None})
        return list(getattr(dataset, "file_paths", ()))

    def written(self, cache: Op) -> bool:
        return cache_written(cache.args["filename"])

    def in_files(self, cache: Op, most: int) -> tuple[list[list[Array]], bool]:
        """As `unsampled`, from a written cache. Files that do not fit its spec count as empty."""
        try:
            return self.unsampled(cache, most, from_files=True)
        except Broken:
            return [], True

    def unsampled(self, op: Op, most: int, from_files: bool = False) -> tuple[list[list[Array]], bool]:
        """The first elements as they are, and whether they are all. `from_files` reads file caches."""
        replay = self._runs.replay(ids=not from_files)
        found = []
        with contextlib.suppress(TooSlow):
            for _, element in self._runs.read(replay.finish(replay.build(op)), 1 / 3):
                found.append(arrays_of(element))
                if len(found) > most or nbytes(found[0]) * len(found) > MOST_BYTES:
                    return found[:most], False
            return found, True
        return found, False

    def _two_epochs(self, op: Op, repeated: bool, size: int) -> tuple[EpochValues, EpochValues]:
        repeats = above(op, Kind.REPEAT)
        twice = {repeat: {"count": 2} for repeat in repeats if repeat.args["count"] not in (0, 1)}
        dataset = self._sampled(
            op, size, twice, last=lambda ds: ds.repeat(2) if repeated and not twice else ds
        )
        epochs, seen = (EpochValues(), EpochValues()), Counter[int | None]()
        for number in range(1 if repeated or twice else 2):
            items = itertools.islice(self._items(dataset, 1 / 2), 8 * self._runs.sample_size)
            for example, arrays in (pair for item in items for pair in item.examples()):
                epoch = epochs[min(1, seen[example]) if repeated or twice else number]
                seen[example] += 1
                epoch.digests.append(digest(arrays))
                if example in epochs[0].shown or (epoch is epochs[0] and len(epoch.digests) - 1 in SHOWN):
                    epoch.shown.setdefault(example, [array.copy() for array in arrays])
        if not all(epoch.digests for epoch in epochs):
            raise Unsettled(f"{op.name} gives no examples in one of its first two epochs")
        return epochs

    def _sampled(
        self,
        op: Op,
        size: int,
        *changes: Changes,
        last: Callable[[Dataset], Dataset] = lambda ds: ds,
        **options: Any,
    ) -> Dataset:
        whole_batches = [
            b.args["batch_size"] for b in above(op, Kind.BATCH, Kind.PADDED_BATCH) if b.args["drop_remainder"]
        ]
        size = max(size, 2 * math.prod(whole_batches))
        sample = self._runs.sampler.plan(self._runs.chain, size, scale=False)
        if sample.stride > 1 or any("most" in change for change in sample.changes.values()):
            where = (
                "spread evenly over the source, or its first million"
                if sample.stride > 1
                else "from the start of each file"
            )
            self._runs.sampling["values"] = (
                f"Values were checked on up to {2 * self._runs.sample_size:,} examples, {where}."
            )
        replay = self._runs.replay(sample.changes, *changes, **options)
        return replay.finish(last(replay.build(op)))

    def _items(self, dataset: Dataset, share: float) -> Iterator[Item]:
        for position, (ids, element) in enumerate(self._runs.read(dataset, share)):
            yield Item(position, np.asarray(ids[0]) if ids else None, arrays_of(element), element)
