"""The same few pictures after every stage that can change them, in several epochs."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.chain import BuiltStage
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.internals import bookkeeping, inline_map
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.images.probe import sample
from tfdata_playground.views.images.probe.dials import written_dials
from tfdata_playground.views.images.probe.shots import picture_stages
from tfdata_playground.views.images.probe.watching import Shutter, Viewer, watched
from tfdata_playground.views.images.request import Pictures, Shot, WatchPictures, WatchVariations

MAX_WHOLE = 600
"""Whole epochs are run up to this many examples. Beyond that, only the pictures shown."""
MAX_WHOLE_VALUES = 100_000_000
"""Or up to this many decoded values: three photos of 12 megapixels have more."""


class _TooSlow(Exception):
    pass


@answer.register
def run(request: WatchPictures, session: Session) -> Pictures:
    chain = checked_chain(session)
    stages = picture_stages(chain)
    if not stages:
        return Pictures([], [], request.epochs, {}, None, sampled=False)
    found = sample.arrivals(session, request.selection)
    ids = sample.spread(found.ids, max(request.count, WatchPictures.count))[: request.count]
    if request.chosen is not None and request.chosen in found.ids:
        nearest = min(ids, key=lambda other: abs(other - (request.chosen or 0)))
        ids = [request.chosen, *(other for other in ids if other != nearest)]
    small = found.complete and found.per_epoch <= MAX_WHOLE and not found.too_slow
    sampled = isinstance(request, WatchVariations) or not small
    try:
        seen = _Album(request, session, ids, found, sampled).filled()
    except _TooSlow:
        sampled = found.too_slow = True
        seen = _Album(request, session, ids, found, sampled).filled()
    return Pictures(
        [stage.info for stage in stages],
        ids,
        request.epochs,
        seen,
        total=len(found.ids) if found.complete else None,
        sampled=sampled,
        first_epoch=request.first_epoch,
        choices=found.ids,
        dials=written_dials(session),
    )


class _Album(Viewer):
    def __init__(
        self, request: WatchPictures, session: Session, ids: list[int], found: sample.Arrivals, sampled: bool
    ) -> None:
        self._request, self._session, self._found, self._sampled = request, session, found, sampled
        self._ids = set(ids)
        self._stages = picture_stages(session.chain())
        self._endless = endless(session.chain().end)
        self._deadline = session.elapsed + session.at_most(request.time_budget, 1 / 3)
        self._epoch = 0
        self._appearances: Counter[tuple[str, int]] = Counter()
        self._passed: set[tuple[str, int, int]] = set()
        self._seen: dict[tuple[str, int, int], Shot] = {}

    def filled(self) -> dict[tuple[str, int, int], Shot]:
        session, epochs = self._session, self._request.first_epoch + self._request.epochs
        wanted = np.array(sorted(self._ids), np.int64)
        if self._sampled:
            wanted = sample.with_company(session.chain(), wanted.tolist(), self._found.ids)
        with watched(
            session, self._request.target, self._stages, self, wanted=wanted, sampled=self._sampled
        ) as ds:
            if self._endless:
                self._read_until(ds, epochs)
            else:
                for _ in _ends_of_epochs(ds, epochs, anew=sample.draws_may_restart(session.chain())):
                    self._epoch += 1
                    session.report(progress=self._epoch / epochs)
        return self._seen

    def _read_until(self, dataset: Dataset, appearances: int) -> None:
        last = self._stages[-1].key
        for _ in dataset:
            if all(self._appearances[last, each] >= appearances for each in self._ids):
                return

    def decoded(self, original: Shot) -> None:
        too_large = math.prod(original.value.shape) * self._found.per_epoch > MAX_WHOLE_VALUES
        if not self._sampled and (too_large or self._session.elapsed > self._deadline):
            raise _TooSlow

    def passing(self, stage: BuiltStage, ids: list[int], shutter: Shutter) -> None:
        if not self._sampled and self._session.elapsed > self._deadline:
            raise _TooSlow
        for place, example_id in enumerate(ids):
            if example_id not in self._ids:
                continue
            # An endless chain has no epochs: a picture's second appearance stands for epoch 2.
            epoch = self._appearances[stage.key, example_id] if self._endless else self._epoch
            self._appearances[stage.key, example_id] += 1
            shown, first_time = (
                epoch - self._request.first_epoch,
                (stage.key, epoch, example_id) not in self._passed,
            )
            self._passed.add((stage.key, epoch, example_id))
            if stage is self._stages[-1]:
                wanted = 0 <= shown < self._request.epochs and first_time
            else:  # above a cache it passes in epoch 1 only, so the latest that has passed is kept
                wanted = shown <= 0 and first_time
            if wanted and (picture := shutter(place)):
                self._seen[stage.key, max(0, shown), example_id] = picture


def _ends_of_epochs(dataset: Dataset, epochs: int, anew: bool) -> Iterator[None]:
    """Making an iterator takes longer than a sample's epoch. So one reads them all, unless each must be `anew`."""
    zeros = inline_map(dataset, bookkeeping(lambda *_: tf.constant(0, tf.int64)))
    one_epoch = zeros.concatenate(tf.data.Dataset.range(1, 2))
    for passes in [one_epoch] * epochs if anew else [one_epoch.repeat(epochs)]:
        yield from (None for is_end in passes if is_end)
