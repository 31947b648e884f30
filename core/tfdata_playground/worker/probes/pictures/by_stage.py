"""The same few pictures after every stage that can change them, in several epochs."""

import math
from collections import Counter

from tfdata_playground.engine.graph.chain import BuiltStage
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.jobs.requests import WatchPictures, WatchVariations
from tfdata_playground.results.ids import Ints
from tfdata_playground.results.probes import Picture, Pictures
from tfdata_playground.worker.probes.pictures import sample
from tfdata_playground.worker.probes.pictures.dials import written_dials
from tfdata_playground.worker.probes.pictures.shots import picture_stages
from tfdata_playground.worker.probes.pictures.watching import Shutter, Viewer, watched

MAX_WHOLE = 600
"""Whole epochs are run up to this many examples. Beyond that, only the pictures shown."""
MAX_WHOLE_VALUES = 100_000_000
"""Or up to this many decoded values: three photos of 12 megapixels have more."""


class _TooSlow(Exception):
    pass


def run(request: WatchPictures, session: Session) -> Pictures:
    chain = checked_chain(session)
    stages = picture_stages(chain)
    if not stages:
        return Pictures([], [], request.epochs, {}, None, sampled=False)
    found = sample.arrivals(session, request.selection)
    ids = sample.spread(found.ids, request.count)
    if request.chosen is not None and request.chosen in found.ids:
        nearest = min(ids, key=lambda other: abs(other - (request.chosen or 0)))
        ids = [request.chosen, *(other for other in ids if other != nearest)]
    sampled = isinstance(request, WatchVariations) or not found.complete or found.per_epoch > MAX_WHOLE
    company = sample.with_company(chain, ids, found.ids)
    try:
        seen = _Album(request, session, ids, found.per_epoch, company if sampled else None).filled()
    except _TooSlow:
        sampled, seen = True, _Album(request, session, ids, found.per_epoch, company).filled()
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
        self, request: WatchPictures, session: Session, ids: list[int], total: int, only: Ints | None
    ) -> None:
        self._request, self._session, self._ids, self._total, self._only = (
            request,
            session,
            set(ids),
            total,
            only,
        )
        self._stages = picture_stages(session.chain())
        self._endless = endless(session.chain().end)
        self._deadline = session.elapsed + session.at_most(request.time_budget, 1 / 3)
        self._epoch = 0
        self._appearances: Counter[tuple[str, int]] = Counter()
        self._passed: set[tuple[str, int, int]] = set()
        self._seen: dict[tuple[str, int, int], Picture] = {}

    def filled(self) -> dict[tuple[str, int, int], Picture]:
        epochs, last = self._request.first_epoch + self._request.epochs, self._stages[-1].key
        with watched(self._session, self._request.target, self._stages, self, only=self._only) as dataset:
            for epoch in range(1 if self._endless else epochs):
                self._epoch = epoch
                self._session.report(progress=epoch / epochs)
                for _ in dataset:
                    if self._endless and all(self._appearances[last, each] >= epochs for each in self._ids):
                        break
        return self._seen

    def decoded(self, original: Picture) -> None:
        too_large = math.prod(original.value.shape) * self._total > MAX_WHOLE_VALUES
        if self._only is None and (too_large or self._session.elapsed > self._deadline):
            raise _TooSlow

    def passing(self, stage: BuiltStage, ids: list[int], shutter: Shutter) -> None:
        if self._only is None and self._session.elapsed > self._deadline:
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
