"""Which examples each output gives, in what order and in which batches, over two epochs."""

import contextlib
import itertools
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.labels import label_origin
from tfdata_playground.engine.graph.ops import (
    Op,
    above,
    carries_data,
    endless,
    id_paths,
    main_path,
    most_elements,
    splits_elements,
    zip_sides,
)
from tfdata_playground.engine.internals import inline_map
from tfdata_playground.engine.lab.overtaking import with_threads
from tfdata_playground.engine.lab.runs import Runs, TooSlow, one_pass
from tfdata_playground.engine.lab.sampling import SamplePlan
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.identity import Examples
from tfdata_playground.engine.plain.ids import LAST_PASS, PASS_SHIFT, SOURCE_SHIFT, Ints
from tfdata_playground.engine.plain.specs import UNKNOWN
from tfdata_playground.engine.replay.id_replay import IdReplay, Tag
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.errors import Unfinished, Unsettled

MOST_EXAMPLES = 60_000
SAMPLE, SMALLEST_SAMPLE = 2_000, 25
FEWEST_PAIRS = 500
MOST_MEMBERS = 5_000_000
"""Comparing two lists of this many ids takes about 500 MB."""
LONGEST_WAIT = 250_000
"""An output that reads more elements than this before its first is not read at full size."""


@dataclass(frozen=True)
class OrderReading:
    """All outputs, read in turn and then in turn again, as training does."""

    epochs: Mapping[str, list[Examples]]
    """The passes of a `repeat` count as epochs."""
    everything: Mapping[str, Examples]
    rounds: Mapping[str, list[int]]
    """How many examples each reading gave."""
    cache_reads: Mapping[Op, list[int]]
    """For each cache and each round, how many elements it took from the stages above it."""
    complete: bool
    """If not, it holds only the start of the first round."""
    rate: float
    sample: SamplePlan | None = None

    def readings(self, output: str) -> list[Examples]:
        """What each round gave, with all the passes of a `repeat` in it."""
        edges = itertools.pairwise(itertools.accumulate(self.rounds[output], initial=0))
        return [self.everything[output].part(slice(start, end)) for start, end in edges]

    def two(self, output: str) -> tuple[Examples, Examples]:
        epochs = self.epochs[output]
        if len(epochs) < 2 or not all(map(len, epochs[:2])):
            raise Unsettled(f"{output} gives no examples in one of its first two epochs")
        return epochs[0], epochs[1]


class Orders:
    def __init__(self, runs: Runs, labels: bool = True) -> None:
        self._runs, self._ends, self._labels = runs, runs.chain.ends, labels

    @cached_property
    def real(self) -> OrderReading:
        """Of the pipeline at its full size, as far as there is time for."""
        reading = self._read(None)
        if not reading.complete and (most := max(map(len, reading.everything.values()))):
            self._runs.sampling["start"] = f"The order at full size was read for the first {most:,} examples."
        return reading

    @cached_property
    def whole(self) -> OrderReading:
        """With whole epochs: those of the pipeline if there is time for them, or else those of a sample."""
        return self.real if self.real.complete else self.sampled()

    def sources(self, zipped: Op) -> list[tuple[Op, Ints]]:
        """Each side of a zip, with the ids that it paired up over three epochs. One Dataset can be two sides."""
        sides = [side for side in zip_sides(zipped) if carries_data(side)]
        # Where whole batches change places, a short one meets a full one. The first id then stands for its batch.
        by_batch = any(op.batch_dims for op in above(zipped, Kind.SHUFFLE))
        first_ids = as_written(lambda ids, x: (tuple(each[:1] for each in ids), x))
        replay = self._runs.replay(
            kind=IdReplay,
            ends=[zipped],
            after=lambda op, ds: ds.map(first_ids) if by_batch and op in sides and op.batch_dims else ds,
        )
        replay.build(zipped)
        starts = np.cumsum([0, *(len(replay.lanes[side]) for side in sides[:-1])]).tolist()
        rows = replay.rows(zipped, starts)
        read = [self._table(rows, len(sides), MOST_EXAMPLES // 6, 1 / 3) for _ in range(3)]
        if not len(table := np.concatenate([rows for rows, _ in read])):
            raise Unsettled(Unfinished("no pair came out of the zip in time"))
        if not all(complete for _, complete in read):
            self._runs.sampling["pairs"] = (
                f"Pairs were compared at the start of each epoch: {len(table):,} in all."
            )
            if len(table) < FEWEST_PAIRS:
                self._runs.doubts.append(Unfinished(f"only {len(table):,} pairs came out of the zip in time"))
        return list(zip(sides, table.T[1:], strict=True))

    def fresh(self, end: Op, most: int, whole: bool = False) -> Ints:
        """The ids of the first examples, in a run of their own with the same seeds. `whole` insists on all."""
        replay = self._runs.replay(
            kind=IdReplay, ends=[end], after=lambda op, ds: with_threads(ds) if op is end else ds
        )
        table, complete = self._table(replay.rows(end, [0]), 1, most, 1 / 4)
        if whole and not complete:
            raise Unsettled(Unfinished(f"{end.name} did not come to an end in time"))
        return table[:, 1]

    def members(self, end: Op, share: float) -> tuple[Ints, bool]:
        """The ids that it gives at full size, and whether they are all. A new order above a cut is read twice."""
        changes = one_pass(end, main_side=True)
        replay = self._runs.replay(changes, kind=IdReplay, ends=[end])
        drawn_anew = any(
            op not in changes and op.args["reshuffle_each_iteration"] for op in above(end, Kind.SHUFFLE)
        )
        rows = replay.rows(end, [0])
        read = [self._table(rows, 1, MOST_MEMBERS, share) for _ in range(2 if drawn_anew else 1)]
        return np.unique(np.concatenate([table[:, 1] for table, _ in read])), all(done for _, done in read)

    def count(self, op: Op, most: int = MOST_EXAMPLES) -> tuple[int, bool]:
        """How many elements an op gives, and whether that is all of them."""
        if op.cardinality >= 0:
            return op.cardinality, True
        rows = self._runs.replay(kind=IdReplay, ends=[op]).rows(op, [0])
        table, complete = self._table(rows, 1, most, 1 / 2)
        return (int(table[-1, 0]) + 1 if len(table) else 0), complete

    def label_maker(self, end: Op) -> Op | None:
        found = label_origin(end)
        return found[0] if found else None

    def sampled(self) -> OrderReading:
        if self._sampled is None:
            raise Unsettled(Unfinished("not even a small sample got through two epochs in time"))
        return self._sampled

    @cached_property
    def _sampled(self) -> OrderReading | None:
        chain = self._runs.chain
        batch = max((op.args["batch_size"] for op in chain.ops if "batch_size" in op.args), default=1)
        size = min(max(SAMPLE, 20 * batch), MOST_EXAMPLES // 8)
        reading = self._read(self._runs.sampler.plan(chain, size, scale=True))
        if not reading.complete:
            size = max(SMALLEST_SAMPLE, min(size // 4, int(reading.rate * self._runs.time_budget / 16)))
            reading = self._read(self._runs.sampler.plan(chain, size, scale=True))
        if not reading.complete or reading.sample is None:
            return None
        which = (
            f"one example in {reading.sample.stride:,}" if reading.sample.stride > 1 else "the first records"
        )
        counts = "scaled to match" if reading.sample.scaled else "left out"
        self._runs.sampling["epochs"] = f"Whole epochs were run on {which}, with take and skip {counts}."
        return reading

    def _read(self, sample: SamplePlan | None) -> OrderReading:
        ends = list(self._ends.values())
        if not all(map(carries_data, ends)):
            raise Unsettled("it holds no examples, only random numbers")
        if sum(op.is_a(Ids.START) for op in self._runs.chain.ops) > 1 << (PASS_SHIFT - SOURCE_SHIFT):
            raise Unsettled("it has more sources than can be told apart")
        with tf.device("/cpu:0"):
            counters = {op: tf.Variable(0, dtype=tf.int64) for end in ends for op in above(end, Kind.CACHE)}
        feeding = {cache.inputs[0]: counter for cache, counter in counters.items()}
        replay = self._runs.replay(
            sample.changes if sample else {},
            kind=IdReplay,
            after=lambda op, ds: counted(ds, feeding[op]) if op in feeding else ds,
            ends=ends,
            notes=[note for note in _notes(ends) if self._labels or note[1].lane != "label"],
            mark_passes=True,
        )
        lanes, datasets = {}, {}
        for name, end in self._ends.items():
            replay.build(end)
            lanes[name] = [lane for lane in ("id", "label", "digest") if lane in replay.lanes[end]]
            datasets[name] = replay.rows(end, list(map(replay.lanes[end].index, lanes[name])))
        rounds: dict[str, list[Examples]] = {name: [] for name in self._ends}
        reads: dict[Op, list[int]] = {cache: [] for cache in counters}
        started, complete = time.perf_counter(), True
        for _ in range(2):
            for name, dataset in datasets.items() if complete else ():
                # A sample is of no use once one part of it is too slow.
                skipped = not complete if sample else _wait(self._ends[name]) > LONGEST_WAIT
                table, finished = self._table(
                    dataset, len(lanes[name]), 0 if skipped else MOST_EXAMPLES, 1 / 2
                )
                columns = dict(zip(["batch", *lanes[name]], table.T, strict=True))
                rounds[name].append(Examples.of(columns, in_stored_order(self._ends[name])))
                complete &= finished
            for cache in counters:
                reads[cache].append(int(feeding[cache.inputs[0]]) - sum(reads[cache]))
        sizes = {name: list(map(len, read)) for name, read in rounds.items()}
        return OrderReading(
            epochs={name: _epochs(read, self._ends[name]) for name, read in rounds.items()},
            everything={name: Examples.joined(read) for name, read in rounds.items()},
            rounds=sizes,
            cache_reads=reads,
            complete=complete,
            rate=sum(map(sum, sizes.values())) / (time.perf_counter() - started),
            sample=sample,
        )

    def _table(self, rows: Dataset, lanes: int, most: int, share: float) -> tuple[Ints, bool]:
        """Also says whether the end was reached, or the last pass that a `repeat` marks."""
        chunks, size = [np.zeros((0, 1 + lanes), np.int64)], 0
        with contextlib.suppress(TooSlow), contextlib.closing(self._runs.read(rows, share)) as reading:
            for chunk in reading if most else ():
                chunks.append(chunk.numpy())
                if (chunks[-1][:, 1] >> PASS_SHIFT).min() == LAST_PASS:
                    return np.concatenate(chunks), True
                if (size := size + len(chunk)) > most:
                    return np.concatenate(chunks)[:most], False
            return np.concatenate(chunks), most > 0
        return np.concatenate(chunks), False


def _wait(end: Op) -> float:
    """The most elements that one op is known to read before it gives its first."""
    known = [op for op in above(end, Kind.SHUFFLE, Kind.SKIP) if op.inputs[0].cardinality != UNKNOWN]
    sizes = (
        min(op.args.get("count", op.args.get("buffer_size", 0)), most_elements(op.inputs[0])) for op in known
    )
    return max(sizes, default=0)


def _epochs(rounds: Sequence[Examples], end: Op) -> list[Examples]:
    first = rounds[0]
    if first.passes.any() and (endless(end) or first.passes.max() > 1):
        return [first.part(first.passes == number) for number in range(2)]
    return list(rounds)


def counted(ds: Dataset, counter: Any) -> Dataset:
    def count(ids: Any, x: Any) -> Any:
        counter.assign_add(1, use_locking=True)
        return ids, x

    return inline_map(ds, as_written(count))


def _notes(ends: Sequence[Op]) -> list[tuple[Op, Tag]]:
    """Labels; and digests, where ids alone cannot say whether two examples are one."""
    notes = [(found[0], Tag("label", found[1])) for end in ends if (found := label_origin(end))]
    paths = [id_paths(end) for end in ends]
    if len({frozenset(path[0] for path in own) for own in paths}) > 1 or not all(map(in_stored_order, ends)):
        notes += [(op, Tag("digest")) for own in paths for path in own if (op := content_of(path))]
    return notes


def labels_are_slow(chain: Chain) -> bool:
    """Whether a label comes out of Python, or out of a map below one that reads files."""
    for maker, _ in filter(None, map(label_origin, chain.ends.values())):
        for op in above(maker, Kind.MAP):
            if op.traced.runs_python or (op is not maker and op.traced.uses("ReadFile")):
                return True
    return False


def in_stored_order(end: Op) -> bool:
    """Whether an id stands for the same example in every pass. A generator may shuffle for itself."""
    readers = above(end, Ids.RECORDS)
    return not above(end, Kind.OPAQUE) and not any(
        op.traced.runs_generator or op.traced.shuffles for op in readers
    )


def content_of(path: Sequence[Op]) -> Op | None:
    """The first op whose elements are the examples themselves, and not files of them or indices."""
    making = [op for op in path[1:] if splits_elements(op)]
    start = making[-1] if making else path[0]
    single = [op for op in path[path.index(start) :] if op is start or op.is_a(Kind.MAP)]
    candidates = [op for op in single if not op.batch_dims and not _holds_datasets(op)]
    telling = (op for op in candidates if not _only_indices(op) and (op.cardinality != 1 or op is not start))
    return next(telling, candidates[-1] if candidates else None)


def _holds_datasets(op: Op) -> bool:
    return any(isinstance(spec, tf.data.DatasetSpec) for spec in tf.nest.flatten(op.dataset.element_spec))


def _only_indices(op: Op) -> bool:
    specs = [spec for spec in tf.nest.flatten(op.dataset.element_spec) if spec is not None]
    counted = main_path(op)[0].dataset.element_spec == tf.TensorSpec([], tf.int64)
    whole = all(getattr(spec, "dtype", tf.string).is_integer for spec in specs)
    return whole and (counted or all(spec.shape.rank == 0 for spec in specs))
