"""Which examples two outputs have in common, at their full size."""

import contextlib
import hashlib
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op, above, between, id_paths
from tfdata_playground.engine.graph.values import dense_parts, example_bytes
from tfdata_playground.engine.internals import inline_map
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.orders import MOST_MEMBERS, Orders, content_of, in_stored_order
from tfdata_playground.engine.lab.runs import Runs, TooSlow, one_pass
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.identity import Examples, Flags, also_in, why_twins_say_nothing
from tfdata_playground.engine.plain.ids import RECORD_BITS, SOURCE_SHIFT, Ints
from tfdata_playground.errors import Unfinished

LAST_SOURCE = 127
SHARE = 2
"""Of an experiment's time, for reading one side."""
CHUNK, CHUNK_BYTES = 2_048, 8_000_000
FILE_READERS = ("TFRecordDataset", "TextLineDataset", "CSVDataset", "FixedLengthRecordDataset")
CUTS = frozenset([Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.FILTER, Kind.OPAQUE])
KEEPING_ALL = ("map", "shuffle", "prefetch", "cache", "repeat", "with_options")
"""The stages inside a reader's function that drop no record."""


@dataclass(frozen=True)
class Overlap:
    examples: Examples
    """Of the second output."""
    shared: Flags
    doubt: str = ""
    """Why there may be more."""


@dataclass(frozen=True)
class _Form:
    """What two sides are compared by."""

    first_only: bool
    """Only the features, where the labels differ in kind or one side has none."""
    as_floats: bool


class Census:
    def __init__(self, runs: Runs, orders: Orders, elements: Elements) -> None:
        self._runs, self._orders, self._elements = runs, orders, elements

    def files(self, first: Op, second: Op) -> tuple[list[str], Flags]:
        """The files of which `second` gives every record, and which of them `first` also reads whole."""
        lists = [_file_lists(end) for end in (first, second)]
        if not all(lists):
            return [], np.zeros(0, bool)
        replay = self._runs.replay(*(one_pass(op) for side in lists for op in side))
        found = [
            list(dict.fromkeys(os.path.realpath(path) for op in side for path in self._paths(op, replay)[1]))
            for side in lists
        ]
        theirs = set(found[0])
        return found[1], np.array([path in theirs for path in found[1]], bool)

    def overlap(self, first: Op, second: Op, stored_compared: bool, same_code: bool = False) -> Overlap:
        """`stored_compared` says that whole epochs of both have been compared already, as they are stored."""
        paths = [id_paths(end) for end in (first, second)]
        if (
            {path[0] for path in paths[0]} == {path[0] for path in paths[1]}
            and len(paths[0]) == 1
            and all(map(in_stored_order, (first, second)))
        ):
            return _NONE if stored_compared else self._by_ids(first, second)
        doubts = []
        for overlap in self._by_values(first, second, stored_compared, same_code):
            if overlap.shared.any():
                return overlap
            doubts.append(overlap.doubt)
        if not doubts:
            return replace(
                _NONE, doubt="the two are stored in different forms, and are never alike enough to compare"
            )
        return replace(_NONE, doubt=next(filter(None, doubts), ""))

    def _by_ids(self, first: Op, second: Op) -> Overlap:
        (theirs, all_theirs), (own, all_own) = (self._orders.members(end, SHARE) for end in (first, second))
        doubt = "" if all_theirs and all_own else _too_many(len(theirs), len(own))
        return Overlap(_examples(own, None), np.isin(own, theirs), doubt)

    def _by_values(self, first: Op, second: Op, stored_compared: bool, same_code: bool) -> Iterator[Overlap]:
        ends = (first, second)
        stored = [[_stored(path) for path in id_paths(end)] for end in ends]
        prepared = [[_prepared(path) for path in id_paths(end)] for end in ends]
        form = _form(stored)
        if form and all(self._holds_paths(op) for side in stored for op in side):
            yield self._compared(ends, self._by_content(stored), same_code)
        elif form:
            in_readers = any(op.inside for side in stored for op in side)
            known = stored_compared and not in_readers and form == _Form(False, False)
            if known and any(
                op.is_a(Ids.RECORDS) and op.traced.runs_generator for side in stored for op in side
            ):
                yield _NONE  # a generator may have nothing left
            else:
                yield self._compared(ends, self._all_digests(stored, ends, form), same_code)
        one_is_prepared = (stored[0] == prepared[0]) != (stored[1] == prepared[1])
        if (one_is_prepared or not form) and (form := _form(prepared)):
            yield self._compared(ends, self._all_digests(prepared, ends, form), same_code)

    def _compared(self, ends: Sequence[Op], sides: Sequence["_Side"], same_code: bool) -> Overlap:
        found, complete = [], all(side.complete for side in sides)
        for end, side in zip(ends, sides, strict=True):
            examples = side.examples
            if any(between(op, end, Ids.DROP) for op in side.ops):
                if not all(_keeps_ids(op, end) for op in side.ops):
                    return replace(
                        _NONE, doubt="its examples cannot be followed from their source through the split"
                    )
                members, all_members = self._orders.members(end, SHARE)
                examples, complete = examples.part(np.isin(examples.ids, members)), complete and all_members
            found.append(examples)
        theirs, own = found
        if not (len(theirs) and len(own)):
            return replace(_NONE, doubt=Unfinished("one of the two gave no examples in time"))
        doubt = why_twins_say_nothing(own, theirs) if complete else _too_many(len(theirs), len(own))
        return Overlap(own, also_in(own, theirs, theirs, same_code), doubt)

    def _all_digests(self, sides: Sequence[Sequence[Op]], ends: Sequence[Op], form: _Form) -> list["_Side"]:
        return [self._digests(ops, ends[place], form, place) for place, ops in enumerate(sides)]

    def _digests(self, ops: Sequence[Op], end: Op, form: _Form, place: int) -> "_Side":
        """Ids are needed only to follow examples through a split, and would treble the time for records."""
        followed = any(between(op, end, Ids.DROP) for op in ops)
        chunks, complete = [np.zeros((0, 2), np.int64)], True
        for op in ops:
            replay = self._runs.replay(
                one_pass(op, main_side=True), ids=followed, quick=not above(op, Kind.MAP)
            )
            dataset, rank = replay.build(op), op.batch_dims
            size = example_bytes(op.dataset.element_spec, 0) or _string_bytes(op)
            if not rank and size:
                dataset, rank = dataset.batch(max(1, min(CHUNK, CHUNK_BYTES // size))), 1
            tables = inline_map(
                dataset, as_written(lambda ids, x, rank=rank: _digest_rows(ids, x, rank, form))
            )
            complete &= self._read_into(chunks, replay.finish(tables, op))
        ids, digests = np.concatenate(chunks).T
        if not followed:  # in the order read, under a source's number that no other side has
            number = LAST_SOURCE - place
            ids = (number << SOURCE_SHIFT) + (np.arange(len(ids)) << RECORD_BITS)
        return _Side(ops, _examples(ids, digests), complete)

    def _read_into(self, chunks: list[Any], dataset: Any) -> bool:
        count = 0
        with contextlib.suppress(TooSlow):
            for chunk in self._runs.read(dataset, SHARE):
                chunks.append(chunk.numpy())
                if (count := count + len(chunk)) > MOST_MEMBERS:
                    return False
            return True
        return False

    def _holds_paths(self, op: Op) -> bool:
        spec = tf.nest.flatten(op.dataset.element_spec)[0]
        if not op.is_a(Kind.SOURCE) or spec != tf.TensorSpec([], tf.string):
            return False
        value = self._elements.first(op, 1)[0].arrays[0].item()
        return b"\0" not in value and os.path.isfile(value)

    def _paths(self, op: Op, replay: Any) -> tuple[list[int], list[str], bool]:
        dataset = (
            replay.build(op).map(as_written(lambda ids, x: (ids[0], tf.nest.flatten(x)[0]))).batch(CHUNK)
        )
        ids, paths = list[int](), list[str]()
        with contextlib.suppress(TooSlow):
            for some_ids, some_paths in self._runs.read(replay.finish(dataset, op), SHARE):
                ids += some_ids.numpy().tolist()
                paths += map(os.fsdecode, some_paths.numpy())
                if len(ids) > MOST_MEMBERS:
                    return ids, paths, False
            return ids, paths, True
        return ids, paths, False

    def _by_content(self, stored: Sequence[Sequence[Op]]) -> list["_Side"]:
        """A copy of a file is the same example. Only files of a size that another has too are read."""
        deadline = time.monotonic() + 2 * SHARE * self._runs.time_budget
        listed = [[self._paths(op, self._runs.replay()) for op in ops] for ops in stored]
        paths = dict.fromkeys(path for side in listed for _, some, _ in side for path in some)
        sizes = {
            path: os.path.getsize(path)
            for path in paths
            if time.monotonic() < deadline and os.path.isfile(path)
        }
        counts, keys = Counter(sizes.values()), {}
        for path in paths:
            self._runs.session.check()
            if counts[sizes.get(path, -1)] > 1 and time.monotonic() < deadline:
                with open(path, "rb") as file:
                    keys[path] = hash(hashlib.file_digest(file, "sha1").digest())
        sides = []
        for ops, side in zip(stored, listed, strict=True):
            ids = np.array([each for some, _, _ in side for each in some], np.int64)
            digests = np.array([keys.get(path, hash(path)) for _, some, _ in side for path in some], np.int64)
            complete = all(done for _, _, done in side) and time.monotonic() < deadline
            sides.append(_Side(ops, _examples(ids, digests), complete))
        return sides


@dataclass(frozen=True)
class _Side:
    ops: Sequence[Op]
    """Where its examples were read."""
    examples: Examples
    complete: bool


def _examples(ids: Ints, digests: Ints | None) -> Examples:
    return Examples(ids, ids, np.zeros_like(ids), np.zeros_like(ids), None, digests)


_NONE = Overlap(_examples(np.zeros(0, np.int64), None), np.zeros(0, bool))


def _too_many(theirs: int, own: int) -> str:
    return Unfinished(
        f"only {own:,} and {theirs:,} examples of the two were compared in time. --seconds gives it longer"
    )


def _file_lists(end: Op) -> list[Op]:
    """The ops that give the names of files whose records all reach `end`."""
    lists = []
    for path in id_paths(end):
        reader = next(
            (op for op in reversed(path) if op.is_a(Ids.RECORDS) and not op.inside and reads_files(op)), None
        )
        if reader and not reader.hidden & CUTS and not between(reader, end, Ids.DROP):
            lists.append((reader.as_reader or reader).inputs[0])
    return [op for op in lists if tf.nest.flatten(op.dataset.element_spec)[0] == tf.TensorSpec([], tf.string)]


def reads_files(reader: Op) -> bool:
    return any(name.startswith(FILE_READERS) for name in reader.traced.dataset_ops)


def _stored(path: list[Op]) -> Op:
    """The op that gives the examples as they are stored. In a reader's function, that is above its first map."""
    content = content_of(path) or path[0]
    inner = [op for op in path if op.inside == content.key]
    maps = [number for number, op in enumerate(inner) if op.is_a(Kind.MAP)]
    if maps and all(op.name in KEEPING_ALL or op.is_a(Kind.MAP) for op in inner[maps[0] :]):
        return inner[maps[0] - 1]
    return content


def _prepared(path: list[Op]) -> Op:
    """The last map of the examples before anything random is done to them, or else `_stored`."""
    last = _stored(path)
    for op in path[path.index(last) + 1 :]:
        if (op.is_a(Kind.MAP) and op.traced.draws) or op.is_a(Ids.MERGE, Trait.PADS) or op.batch_dims > 1:
            break
        last = op if op.is_a(Kind.MAP) else last
    return last


def _keeps_ids(op: Op, end: Op) -> bool:
    """Whether an example has the id at `end` that it has at `op`, in every pass."""
    renumbering = between(op, end, Ids.RECORDS, Ids.WINDOW)
    return in_stored_order(end) and all(op.inside and each.key == op.inside for each in renumbering)


def _form(sides: Sequence[Sequence[Op]]) -> _Form | None:
    """`None` if not even their features are of one shape and kind."""
    specs = [
        [leaf for leaf in tf.nest.flatten(op.dataset.element_spec) if leaf is not None]
        for side in sides
        for op in side
    ]
    ranks = [op.batch_dims for side in sides for op in side]
    shapes = [[leaf.shape[rank:] for leaf in leaves] for leaves, rank in zip(specs, ranks, strict=True)]

    def alike(place: int) -> bool:
        kinds = {leaves[place].dtype == tf.string for leaves in specs}
        return len(kinds) == 1 and all(each[place].is_compatible_with(shapes[0][place]) for each in shapes)

    if not alike(0):
        return None
    whole = len(set(map(len, specs))) == 1 and all(map(alike, range(len(specs[0]))))
    dtypes = {tuple(leaf.dtype for leaf in (leaves if whole else leaves[:1])) for leaves in specs}
    return _Form(not whole, len(dtypes) > 1)


def _string_bytes(op: Op) -> int:
    """A guess for elements of a fixed shape that hold text, such as records. 0 if a shape is not fixed."""
    specs = tf.nest.flatten(op.dataset.element_spec)
    fixed = all(isinstance(spec, tf.TensorSpec) and spec.shape.is_fully_defined() for spec in specs)
    return CHUNK_BYTES // 256 if fixed else 0


def _digest_rows(ids: Any, element: Any, rank: int, form: _Form) -> Any:
    """A row for each example: its id and its digest."""
    leaves = [leaf for leaf in tf.nest.flatten(element) if leaf is not None]
    first = leaves[0].row_lengths() if rank and isinstance(leaves[0], tf.RaggedTensor) else leaves[0]
    rows = tf.shape(first)[0] if rank else 1
    prints = []
    for leaf in leaves[:1] if form.first_only else leaves:
        for part in [leaf.to_tensor()] if rank and isinstance(leaf, tf.RaggedTensor) else dense_parts(leaf):
            if form.as_floats and part.dtype != tf.string:
                part = tf.cast(tf.cast(part, tf.float32) if part.dtype.is_floating else part, tf.float64)
            prints.append(tf.fingerprint(tf.reshape(part, [rows, -1])))
    digests = tf.bitcast(tf.fingerprint(tf.concat(prints, 1)), tf.int64)
    if not ids:
        return tf.stack([digests, digests], axis=1)
    places = (
        tf.range(rows) * tf.size(ids[0]) // tf.maximum(rows, 1)
    )  # a map may have changed the number of rows
    return tf.stack([tf.gather(tf.reshape(ids[0], [-1]), places), digests], axis=1)
