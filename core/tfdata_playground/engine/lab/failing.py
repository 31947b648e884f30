"""Every element that fails, by the name of its file or record."""

import contextlib
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import readable
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, above, id_paths
from tfdata_playground.engine.lab.brake import braked
from tfdata_playground.engine.lab.census import reads_files
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.full_pass import in_parallel
from tfdata_playground.engine.lab.runs import Broken, Runs, TooSlow, one_pass
from tfdata_playground.engine.ops.pairs import as_written, numbered
from tfdata_playground.engine.plain.ids import RECORD_MASK, SOURCE_SHIFT, source_index
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.limits import MOST_LISTED_FAILURES

UNEVEN = re.compile(r"Cannot (batch|add tensor)")
CHUNK = 256
MOST_ROWS_TRIED = 2_048
LONGEST_NAME = 300
Shape = tuple[int, ...]


@dataclass
class Failing:
    op: Op
    count: int = 0
    total: int = 0
    in_batches: bool = False
    """The counts are of batches."""
    complete: bool = False
    errors: dict[str, str] = field(default_factory=dict)
    """By name: TensorFlow's message, for an element that fails."""
    shapes: dict[str, Shape] = field(default_factory=dict)
    """By name: its shape, for one that cannot be batched with the rest."""
    usual_shape: Shape = ()


class Failures:
    def __init__(self, runs: Runs, elements: Elements, share: float) -> None:
        self._runs, self._elements, self._share = runs, elements, share

    def behind(self, error: tf.errors.OpError, end: Op) -> Failing | None:
        """Those at the first op that has any. `None` if the error cannot be pinned on elements."""
        if UNEVEN.search(error.message):
            searches = (self._odd_shapes(op) for op in above(end, Kind.BATCH) if not op.inside)
        else:
            ops = [op for op in above(end, Kind.MAP, Ids.RECORDS) if not _is_forgiven(op, end)]
            searches = (self._errors(op, work) for op in ops if (work := self._work(op)))
        with contextlib.suppress(Broken):
            return next((found for found in searches if found.count), None)
        return None

    def _work(self, op: Op) -> Callable[[Any], Any] | None:
        if op.is_a(Kind.MAP):
            return self._elements.function(op)
        reader = op.as_reader or op
        if not reads_files(reader) or any(name.startswith("Repeat") for name in reader.traced.dataset_ops):
            return None
        if any(other.inside == op.key for other in op.inputs):  # the ops inside it have been tried
            return None
        return lambda file: reader.traced(file).reduce(0, as_written(lambda count, _: count + 1))

    def _errors(self, op: Op, work: Callable[[Any], Any]) -> Failing:
        source = op.inputs[0] if op.is_a(Kind.MAP) else (op.as_reader or op).inputs[0]
        calls = None if op.traced.runs_python else tf.data.AUTOTUNE
        worked = numbered(self._given(source)).map(as_written(lambda n, pair: (n, work(pair[1]))), calls)
        found, missing = Failing(op, in_batches=bool(source.batch_dims)), list[int]()
        places = worked.ignore_errors().map(as_written(lambda n, _: n))
        for chunk in self._chunks(places.batch(CHUNK), found):
            gaps = np.setdiff1d(np.arange(found.total, chunk.numpy().max() + 1), chunk.numpy())
            missing += gaps[: MOST_LISTED_FAILURES - len(missing)].tolist()
            found.count, found.total = found.count + len(gaps), int(chunk.numpy().max()) + 1
        if found.complete:  # the last ones leave no gap
            total = sum(map(len, self._chunks(_counted(self._given(source)), found)))
            missing += range(found.total, min(total, found.total + MOST_LISTED_FAILURES - len(missing)))
            found.count, found.total = found.count + max(0, total - found.total), max(total, found.total)
        elements = list(self._picked(source, missing))
        rows = _failing_rows(elements, work) if source.batch_dims == 1 else []
        names = self._names(source, [ids for ids, _ in rows or elements], as_batches=not rows)
        for name, (_, element) in zip(names, rows or elements, strict=True):
            if message := _error_of(work, element):
                found.errors[name] = message
        return found if found.errors else Failing(op)

    def _odd_shapes(self, batch: Op) -> Failing:
        def shapes(ids: Any, element: Any) -> Any:
            dense = [tensor for tensor in tf.nest.flatten(element) if isinstance(tensor, tf.Tensor)]
            return ids, tuple(tf.shape(tensor) for tensor in dense)

        found, counts = Failing(batch), Counter[tuple[Shape, ...]]()
        members: dict[tuple[Shape, ...], list[Any]] = {}
        for ids, each in self._chunks(self._given(batch.inputs[0]).map(as_written(shapes)), found):
            form = tuple(tuple(shape.numpy().tolist()) for shape in each)
            counts[form] += 1
            if counts[form] <= MOST_LISTED_FAILURES:
                members.setdefault(form, []).append(ids)
        if not counts:
            return found
        usual, alike = counts.most_common(1)[0]
        found.total, found.count = counts.total(), counts.total() - alike
        odd = [(ids, form) for form in members if form != usual for ids in members[form]][
            :MOST_LISTED_FAILURES
        ]
        for name, (_, form) in zip(self._names(batch.inputs[0], [ids for ids, _ in odd]), odd, strict=True):
            found.shapes[name], found.usual_shape = next(
                pair for pair in zip(form, usual, strict=True) if pair[0] != pair[1]
            )
        return found

    def _given(self, op: Op) -> Dataset:
        replay = self._runs.replay(in_parallel(op), one_pass(op))
        return replay.finish(braked(replay.build(op)), op)

    def _chunks(self, dataset: Dataset, found: Failing) -> Iterator[Any]:
        found.complete = False
        with contextlib.suppress(TooSlow):
            yield from self._runs.read(dataset, self._share)
            found.complete = True

    def _picked(self, op: Op, places: list[int]) -> Iterator[Any]:
        if places:
            wanted = tf.constant(places, tf.int64)
            pairs = numbered(self._given(op)).take(max(places) + 1)
            picked = pairs.filter(as_written(lambda n, _: tf.reduce_any(n == wanted)))
            yield from (pair for _, pair in self._chunks(picked, Failing(op)))

    def _names(self, op: Op, lanes: list[Any], as_batches: bool = True) -> list[str]:
        """An element goes by the text that its source gave, such as a path, and by its place in that file."""
        ids = [int(np.ravel(each[0])[0]) if each else -1 for each in lanes]
        sources = [other for other in self._runs.chain.ops if other.is_a(Ids.START)]
        texts: dict[int, str] = {}
        for source in dict.fromkeys(path[0] for path in id_paths(op)):
            own = sorted(
                {source_index(each) for each in ids if each >> SOURCE_SHIFT == sources.index(source)}
            )
            texts |= {int(each[0]): _text(element) for each, element in self._picked(source, own) if each}
        names = []
        for each in ids:
            text, record = texts.get(each & ~RECORD_MASK, ""), each & RECORD_MASK
            name = text or f"element {source_index(each) + 1:,}"
            if record:
                name = f"record {record:,} of {name}" if text or source_index(each) else f"element {record:,}"
            names.append(f"the batch that starts with {name}" if op.batch_dims and as_batches else name)
        return names


def _error_of(work: Callable[[Any], Any], element: Any) -> str:
    try:
        work(element)
    except tf.errors.OpError as error:
        return str(error.message)
    return ""


def _failing_rows(batches: list[Any], work: Callable[[Any], Any]) -> list[Any]:
    """Each with its ids, as a batch of one. None unless each batch's fault can be pinned on some of its rows."""
    found, tried = [], 0
    for batch in batches:
        tensors = tf.nest.flatten(batch)
        if not batch[0] or not all(isinstance(each, tf.Tensor) and each.shape.rank for each in tensors):
            return []
        sizes = {len(each) for each in tensors}
        tried += max(sizes)
        if len(sizes) > 1 or tried > MOST_ROWS_TRIED:
            return []
        rows = [tf.nest.pack_sequence_as(batch, [each[n : n + 1] for each in tensors]) for n in range(*sizes)]
        try:
            failing = [row for row in rows if _error_of(work, row[1])]
        except (TypeError, ValueError):  # the function was traced for one size of batch
            return []
        if not failing or len(failing) == len(rows) > 1:
            return []
        found += failing
    return found[:MOST_LISTED_FAILURES]


def _is_forgiven(op: Op, end: Op) -> bool:
    return any(op in above(other, Kind.MAP, Ids.RECORDS) for other in above(end, Kind.IGNORE_ERRORS))


def _counted(dataset: Dataset) -> Dataset:
    return dataset.map(as_written(lambda *_: 0)).batch(CHUNK)


def _text(element: Any) -> str:
    values = [each.numpy() for each in tf.nest.flatten(element) if isinstance(each, tf.Tensor)]
    if len(values) == 1 and isinstance(values[0], np.integer):
        return str(values[0])
    texts = [readable(value) for value in values if isinstance(value, bytes) and len(value) <= LONGEST_NAME]
    texts = [text for text in texts if not text.startswith("·")]
    paths = [text for text in texts if re.search(r"\.\w{2,8}$", text)]
    return " with ".join(paths or [f'"{text}"' if " " in text else text for text in texts[:1]])
