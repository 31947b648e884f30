"""The order in which examples come out, epoch by epoch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.labels import class_number, class_of, label_origin
from tfdata_playground.engine.graph.ops import (
    Op,
    carries_data,
    endless,
    main_path,
    most_elements,
    room,
    splits_elements,
)
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.identity import are_classes
from tfdata_playground.engine.plain.ids import Ints, positions_among
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.replay.id_replay import CHUNK, IdReplay, Tag
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.shuffle.request import Epoch, Order, ReadOrder

MAX_EXAMPLES = 50_000
EPOCH_SECONDS = 2.0
MOST_NAMES = 100
"""No picture names more classes than this."""


@dataclass(frozen=True)
class IdRows:
    """One row for each example that came out: its element's number, its id and its label."""

    table: Ints
    complete: bool

    @property
    def ids(self) -> Ints:
        return self.table[:, 1]


class OrderReader:
    def __init__(self, session: Session) -> None:
        self.session, self.epoch_seconds = session, session.at_most(EPOCH_SECONDS, 1 / 7)
        self.chain = session.chain()
        self.endless = endless(self.chain.end)
        self.label = label_origin(self.chain.end)

    def dataset(self, buffer_size: int | None = None, above_end: int = 0) -> Dataset:
        """Chunks of rows, from so many ops above the end. `buffer_size` replaces that of the last shuffle."""
        chain = self.chain = self.session.chain()
        end = main_path(chain.end)[-1 - above_end]
        label, shuffle = label_origin(end), last_shuffle(chain)
        replay = self.session.replay(
            chain,
            IdReplay,
            ends=[end],
            notes=[(label[0], Tag("label", label[1]))] if label else [],
            changes={shuffle: {"buffer_size": buffer_size}} if shuffle and buffer_size else {},
        )
        replay.build(end)
        lanes = replay.lanes[end]
        return replay.rows(end, [0, lanes.index("label") if "label" in lanes else 0])

    def read(self, dataset: Dataset, limit: int = MAX_EXAMPLES) -> IdRows:
        chunks, deadline = [np.zeros((0, 3), np.int64)], self.session.elapsed + self.epoch_seconds
        count = 0
        for chunk in dataset:
            self.session.check()
            chunks.append(chunk.numpy())
            count += len(chunk)
            if count > limit or (self.session.elapsed > deadline and len(chunk) == CHUNK):
                return IdRows(np.concatenate(chunks)[:limit], complete=False)
        return IdRows(np.concatenate(chunks), complete=True)

    def class_names(self, numbers: Ints) -> dict[int, str]:
        """The texts behind these class numbers, if the labels are text."""
        chain = self.session.chain()
        found = label_origin(chain.end)
        if found is None or len(numbers) > MOST_NAMES:
            return {}
        op, index = found
        if tf.nest.flatten(op.dataset.element_spec)[index].dtype != tf.string:
            return {}
        replay = self.session.replay(chain, IdReplay, ends=[op], notes=[(op, Tag("text", index))])
        texts = replay.build(op).map(as_written(lambda ids, _: tf.reshape(ids[-1], [-1]))).unbatch()
        names: dict[int, str] = {}
        deadline = self.session.elapsed + self.epoch_seconds
        for chunk in replay.finish(texts.batch(CHUNK)):
            distinct = tf.unique(chunk).y
            for number, text in zip(
                class_number(distinct, 1).numpy().tolist(), distinct.numpy(), strict=True
            ):
                names[number] = str(class_of(text))
            if names.keys() >= set(numbers.tolist()) or self.session.elapsed > deadline:
                break
        return names

    def epochs(self, count: int, buffer_size: int | None = None) -> list[IdRows]:
        """An endless chain has no epochs, so it is cut into runs as long as one pass over its data."""
        dataset = self.dataset(buffer_size)
        if self.endless:
            source = most_elements(next(op for op in self.chain.ops if carries_data(op)))
            rows = self.read(
                dataset, int(min(MAX_EXAMPLES, (count + 3) * source if source > 1 else math.inf))
            )
            length = len(np.unique(rows.ids))
            if not 0 < length * 2 <= len(rows.ids):
                return [rows]
            whole = min(count, len(rows.ids) // length)
            return [IdRows(table, True) for table in np.split(rows.table[: whole * length], whole)]
        epochs = [self.read(dataset)]
        while len(epochs) < count and epochs[-1].complete:  # an unfinished pass would not fill a cache
            epochs.append(self.read(dataset))
        return epochs[:1] + [rows for rows in epochs[1:] if rows.complete]


@answer.register
def run(request: ReadOrder, session: Session) -> Order:
    chain, reader = checked_chain(session), OrderReader(session)
    if not carries_data(chain.end):
        return Order([], False, reader.endless, False, None, None, {})
    epochs = reader.epochs(request.epochs)
    shuffle, varied = last_shuffle(chain), {}
    if shuffle and len(epochs[0].ids):
        available = most_elements(shuffle.inputs[0])
        for size in _buffer_sizes(int(available) if available <= MAX_EXAMPLES else len(epochs[0].ids)):
            if session.elapsed < 3 * reader.epoch_seconds:
                varied[size] = reader.epochs(1, size)[0]
    found = as_epochs([*epochs, *varied.values()], reader, reader.label is not None)
    return Order(
        epochs=found[: len(epochs)],
        batched=chain.end.batch_dims > 0,
        endless=reader.endless,
        truncated=not epochs[0].complete,
        shuffle=shuffle.key if shuffle else None,
        buffer_size=shuffle.args["buffer_size"] if shuffle else None,
        by_buffer_size=dict(zip(varied, found[len(epochs) :], strict=True)),
        buffered_share=_buffered_share(
            chain, len(np.unique(epochs[0].ids)) if epochs[0].complete else math.inf
        ),
        shared_places=sum(map(splits_elements, main_path(chain.end))) > 1
        and len(np.unique(epochs[0].ids)) < len(epochs[0].ids),
    )


def as_epochs(passes: Sequence[IdRows], reader: OrderReader, has_label: bool) -> list[Epoch]:
    """With positions that mean the same in all of them."""
    known = np.unique(np.concatenate([rows.ids for rows in passes]))
    labelled = has_label and are_classes(passes[0].table[:, 2])
    names = reader.class_names(np.unique(passes[0].table[:, 2])) if labelled else {}
    return [
        Epoch(
            positions_among(rows.ids, known), rows.table[:, 0], rows.table[:, 2] if labelled else None, names
        )
        for rows in passes
    ]


def last_shuffle(chain: Chain) -> Op | None:
    return next((op for op in reversed(main_path(chain.end)) if op.is_a(Kind.SHUFFLE)), None)


def _buffered_share(chain: Chain, examples: float) -> float:
    """`examples` stands in for a shuffle's input where that has no known count."""
    shares = [0.0]
    for op in main_path(chain.end):
        if splits_elements(op) or op.is_a(Ids.WINDOW, Kind.GROUP_BY_WINDOW):
            shares = [0.0]  # what was shuffled above now comes in groups
        elif op.is_a(Kind.SHUFFLE) and not op.batch_dims:
            given = most_elements(op.inputs[0])
            size = room(op)
            shares.append(
                1 if size == math.inf else size / max(1, given if math.isfinite(given) else examples)
            )
    return min(1, max(shares))


def _buffer_sizes(elements: int) -> list[int]:
    return sorted({max(2, round(elements / share)) for share in (30, 8, 3, 1)})
