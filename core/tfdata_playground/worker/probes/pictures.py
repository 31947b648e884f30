"""The same few pictures after every stage that can change them, in several epochs."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Passing, digest, summarize
from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.labels import class_of, label_index
from tfdata_playground.engine.graph.ops import Op, carries_data, endless
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import as_written
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.engine.watching.taps import Observer, tapping
from tfdata_playground.jobs.requests import WatchPictures
from tfdata_playground.results.ids import RECORD_MASK, SOURCE_SHIFT
from tfdata_playground.results.probes import Picture, Pictures
from tfdata_playground.results.specs import leaves, looks_like_image
from tfdata_playground.worker.probes.order import OrderReader

MAX_WHOLE = 600
"""Whole epochs are run up to this many examples. Beyond that, only the pictures shown."""
CANDIDATES = 20_000
PICTURE_SIDE = 160
Seen = dict[tuple[str, int, int], Picture]


class _TooSlow(Exception):
    pass


def run(request: WatchPictures, session: Session) -> Pictures:
    chain = checked_chain(session)
    stages = _picture_stages(chain)
    if not stages:
        return Pictures([], [], request.epochs, {}, None, sampled=False)
    reader = OrderReader(session)
    first = reader.epochs(1)[0] if reader.endless else reader.read(reader.dataset(), CANDIDATES)
    arrivals = np.unique(first.ids)
    middles = (np.arange(request.count) + 0.5) * len(arrivals) // request.count
    ids = sorted(set(arrivals[middles.astype(int)].tolist())) if len(arrivals) else []
    sampled = not first.complete or len(first.ids) > MAX_WHOLE
    try:
        seen = _watch(session, request, ids, reader.endless, sampled)
    except _TooSlow:
        sampled, seen = True, _watch(session, request, ids, reader.endless, sampled=True)
    total = len(arrivals) if first.complete else None
    return Pictures([stage.info for stage in stages], ids, request.epochs, seen, total, sampled)


def _picture_stages(chain: Chain) -> list[BuiltStage]:
    def holds_image(stage: BuiltStage) -> bool:
        dims = stage.info.batch_dims
        return any(
            t.shape is None or looks_like_image(t.shape[dims:], t.dtype) for _, t in leaves(stage.info.spec)
        )

    holding = [stage for stage in chain.stages if holds_image(stage) and carries_data(stage.op)]
    changing = (Ids.START, Kind.MAP, Ids.RECORDS)
    return [stage for stage in holding if stage.has(*changing) or stage is holding[-1]]


def _watch(session: Session, request: WatchPictures, ids: list[int], endless: bool, sampled: bool) -> Seen:
    chain, epochs = session.chain(), request.epochs
    stages, seen, wanted = _picture_stages(chain), Seen(), np.array(ids, np.int64)
    wanted_set = set(ids)
    appearances: Counter[tuple[str, int]] = Counter()
    deadline, epoch = session.elapsed + session.at_most(request.time_budget, 1 / 3), 0

    def observer(stage: BuiltStage) -> Observer:
        label = label_index(stage.op.dataset.element_spec, stage.info.batch_dims)

        def observe(passing: Passing) -> None:
            if not sampled and session.elapsed > deadline:
                raise _TooSlow
            if passing.ids is None or wanted_set.isdisjoint(passing.ids.ravel().tolist()):
                return
            for index in map(tuple, np.argwhere((passing.ids[..., None] == wanted).any(-1))):
                example_id = int(passing.ids[index])
                # An endless chain has no epochs: a picture's second appearance stands for epoch 2.
                key = (stage.key, appearances[stage.key, example_id] if endless else epoch, example_id)
                appearances[stage.key, example_id] += 1
                if (
                    key not in seen
                    and key[1] < epochs
                    and (picture := _picture(passing.example(index), label))
                ):
                    seen[key] = picture

        return observe

    observers = {stage.key: observer(stage) for stage in stages}
    with tapping(session, chain, observers, _only(chain, wanted) if sampled else None) as hook:
        replay = session.replay(chain, after=hook, changes=_keep_all(chain) if sampled else {})
        dataset = replay.finish(replay.build(chain.end))
        for epoch in range(1 if endless else epochs):
            session.report(progress=epoch / epochs)
            for _ in dataset:
                if endless and all(appearances[stages[-1].key, example_id] >= epochs for example_id in ids):
                    break
    return seen


def _picture(arrays: list[Any], label: int | None) -> Picture | None:
    """The first image. A second one, with one channel, is taken for its mask."""
    images = [(array, value) for array in arrays if (value := summarize(array, PICTURE_SIDE)).is_image]
    if not images:
        return None
    mask = next((value for _, value in images[1:] if value.data.shape[2] == 1), None)
    return Picture(
        images[0][1], digest([images[0][0]]), None if label is None else class_of(arrays[label]), mask
    )


def _only(chain: Chain, wanted: np.ndarray) -> Any:
    """A replay hook that lets only the wanted examples, and the files that hold them, leave their source."""
    main_sources = set((wanted >> SOURCE_SHIFT).tolist())
    sources = [op for op in chain.ops if op.is_a(Ids.START)]
    parents = np.unique(wanted & ~RECORD_MASK)

    def keep(ds: Dataset, ids: np.ndarray) -> Dataset:
        return ds.filter(as_written(lambda found, _: tf.reduce_any(found[0] == ids)))

    def hook(op: Op, ds: Dataset) -> Dataset:
        if op in sources and sources.index(op) in main_sources:
            return keep(ds, parents).take(int((parents >> SOURCE_SHIFT == sources.index(op)).sum())).cache()
        if op.is_a(Ids.RECORDS) and (wanted & RECORD_MASK).any() and carries_data(op):
            return keep(ds, wanted).take(len(wanted))
        return ds

    return hook


def _keep_all(chain: Chain) -> dict[Op, Mapping[str, Any]]:
    """The sample is drawn from what reaches the end, so stages that count elements must not drop any."""
    kept = {op: op.type.keep_all for op in chain.ops if op.type.keep_all and carries_data(op)}
    return {op: change for op, change in kept.items() if not op.is_a(Kind.TAKE) or not endless(op.inputs[0])}
