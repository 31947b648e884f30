"""Examples as the pictures of Replicas show them."""

import contextlib
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import summarize
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, main_path
from tfdata_playground.engine.graph.values import spec_of
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.plain.dealing import Stream
from tfdata_playground.engine.plain.identity import are_classes
from tfdata_playground.engine.plain.ids import Ints, positions_among
from tfdata_playground.engine.plain.specs import leaves, looks_like_image
from tfdata_playground.engine.plain.values import Value
from tfdata_playground.errors import Unsettled
from tfdata_playground.views.replicas.request import Cells, Followed
from tfdata_playground.views.shuffle.probe.order import OrderReader

SIDE, PICTURE_SECONDS = 48, 1.0


class Register:
    """It knows an example's position and label by its name."""

    def __init__(self, *streams: Stream) -> None:
        """The first stream's ids count. The others add what it lacks, as when it was cut short."""
        self._names, first = np.unique(np.concatenate([each.names for each in streams]), return_index=True)
        self._ids = np.concatenate([each.ids for each in streams])[first]
        self._positions = positions_among(self._ids, np.unique(self._ids))
        labels = [each.labels for each in streams if each.labels is not None]
        has_classes = len(labels) == len(streams) and len(labels[0]) and are_classes(labels[0])
        self._labels = np.concatenate(labels)[first] if has_classes else None
        self._examples = len(np.unique(streams[0].names))

    def followed(self, session: Session, complete: bool, endless: bool) -> Followed:
        classes = None if self._labels is None else np.unique(self._labels)
        names = {} if classes is None else OrderReader(session).class_names(classes)
        return Followed(self._examples, complete, endless, classes, names)

    def cells(self, names: Ints, most: int, twice: Ints | None = None) -> Cells:
        rows = np.searchsorted(self._names, names[:most])
        marks = np.isin(names[:most], names[:0] if twice is None else twice)
        return Cells(
            self._positions[rows],
            None if self._labels is None else self._labels[rows],
            tuple(marks.tolist()),
            len(names),
        )

    def in_stored_order(self, names: Ints) -> Ints:
        return names[np.argsort(self._positions[np.searchsorted(self._names, names)])]

    def pictures(self, runs: Runs, positions: Collection[int]) -> dict[int, Value]:
        """As they are first decoded. There are none unless all of them come in time."""
        wanted = np.isin(self._positions, list(positions))
        position_of = dict(zip(self._ids[wanted].tolist(), self._positions[wanted].tolist(), strict=True))
        if not (self._names == self._ids).all() or not position_of:
            return {}
        found = {}
        with contextlib.suppress(Unsettled):
            for example, picture in _decoded(runs, list(position_of)):
                found[position_of[example]] = summarize(picture, SIDE)
                if len(found) == len(position_of):
                    return found
        return {}


def _picture_place(op: Op) -> int | None:
    infos = [info for _, info in leaves(spec_of(op.dataset.element_spec))]
    places = (
        n
        for n, info in enumerate(infos)
        if info.kind == "tensor" and looks_like_image(info.shape, info.dtype)
    )
    return None if op.batch_dims else next(places, None)


def _decoded(runs: Runs, ids: list[int]) -> Iterator[tuple[int, Any]]:
    """The others are dropped as soon as they have their ids, and so are never decoded."""
    path = main_path(runs.chain.end)
    last = next((op for op in path if _picture_place(op) is not None), None)
    if last is None:
        return
    path, place = path[: path.index(last) + 1], _picture_place(last)
    if any(op.is_a(Ids.ZIP, Ids.MERGE, Ids.BATCH, Ids.WINDOW) for op in path):
        return
    named = next(op for op in reversed(path) if op.is_a(Ids.START, Ids.RECORDS, Ids.UNBATCH))
    is_wanted = as_written(lambda own, _: tf.reduce_any(own[0] == tf.constant(ids, tf.int64)))
    passed = (Kind.SHUFFLE, Kind.REPEAT, Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.CACHE)
    replay = runs.replay(
        {op: {"left_out": True} for op in path if op.is_a(*passed)},
        after=lambda op, ds: ds.filter(is_wanted) if op is named else ds,
    )
    for own, element in runs.read(replay.finish(replay.build(last)), PICTURE_SECONDS / runs.time_budget):
        yield int(own[0]), tf.nest.flatten(element)[place].numpy()
