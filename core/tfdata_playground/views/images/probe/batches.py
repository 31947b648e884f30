"""The first batches of an epoch, as the model gets them."""

import math

from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import above, endless
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.images.probe.dials import written_dials
from tfdata_playground.views.images.probe.shots import picture_stages
from tfdata_playground.views.images.probe.watching import Shutter, Viewer, watched
from tfdata_playground.views.images.request import Batches, Shot, ShotBatch, WatchBatches

ROWS, COLUMNS = 4, 16
MOST_VALUES = 600_000_000
"""No further batch is made once so many values have been decoded: those of 16 photos of 12 megapixels."""
SHOT_BYTES = 4_000
"""What a picture counts for beside its pixels, so that tiny ones reach a limit too."""
MOST_ORIGINAL_BYTES = 64 * 2**20
"""While a shuffle fills, it is not known which pictures will be shown. Originals are kept up to this."""


class _TooSlow(Exception):
    pass


@answer.register
def run(request: WatchBatches, session: Session) -> Batches:
    chain = checked_chain(session)
    stages = picture_stages(chain)
    if not stages or stages[-1] is not chain.stages[-1]:
        return Batches([stage.info for stage in stages], [], {})
    epoch, shortcut = request.epoch, ""
    try:
        sheet = _Sheet(request, session, epoch, whole=True).filled()
    except _TooSlow:
        if _caches_draws(chain):  # a cache that is not read to its end is thrown away
            epoch, shortcut = 0, "A whole epoch takes too long to get to a later one."
        else:
            shortcut = "The earlier epochs take too long, so they were only begun."
        sheet = _Sheet(request, session, epoch, whole=False).filled()
    shown = {example_id for batch in sheet.batches for example_id in batch.ids}
    return Batches(
        [stage.info for stage in stages],
        sheet.batches,
        {example_id: shot for example_id, shot in sheet.originals.items() if example_id in shown},
        epoch=None if endless(chain.end) else epoch,
        shortcut=shortcut,
        dials=written_dials(session),
    )


def _caches_draws(chain: Chain) -> bool:
    return any(
        op.is_a(Kind.SHUFFLE) or op.traced.draws
        for cache in above(chain.end, Kind.CACHE)
        for op in above(cache, Kind.MAP, Kind.SHUFFLE)
    )


class _Sheet(Viewer):
    def __init__(self, request: WatchBatches, session: Session, epoch: int, whole: bool) -> None:
        """Without `whole`, each earlier epoch is left after its first element."""
        self._request, self._session, self._epoch, self._whole = request, session, epoch, whole
        chain = session.chain()
        stages = picture_stages(chain)
        self._stages = list(dict.fromkeys([stages[0], stages[-1]]))
        self._endless = endless(chain.end)
        self._wanted = ROWS if chain.end.batch_dims else ROWS * COLUMNS // 2
        self._deadline = session.elapsed + session.at_most(request.time_budget, 1 / 3)
        self._arrived = False
        self._to_skip = self._wanted * epoch if self._endless else 0
        self._number = self._values = self._original_bytes = 0
        self.batches: list[ShotBatch] = []
        self.originals: dict[int, Shot] = {}

    def filled(self) -> "_Sheet":
        with watched(self._session, self._request.target, self._stages, self) as dataset:
            for _ in range(0 if self._endless else self._epoch):
                for _ in dataset:
                    if not self._whole:
                        break
            self._arrived, self._values = True, 0
            for _ in dataset:
                enough = self._values > MOST_VALUES or self._session.remaining < self._session.elapsed
                if len(self.batches) == self._wanted or (self.batches and enough):
                    break
        return self

    def decoded(self, original: Shot) -> None:
        self._values += math.prod(original.value.shape)
        if self._whole and not self._arrived and self._values > MOST_VALUES:
            raise _TooSlow

    def passing(self, stage: BuiltStage, ids: list[int], shutter: Shutter) -> None:
        if self._whole and not self._arrived and self._session.elapsed > self._deadline:
            raise _TooSlow
        if stage is self._stages[0]:
            self._keep_originals(ids, shutter)
        if stage is self._stages[-1] and self._arrived:
            self._number += 1
            if self._number > self._to_skip and len(self.batches) < self._wanted:
                shots = list(map(shutter, range(min(len(ids), COLUMNS))))
                if all(shots):
                    self.batches.append(
                        ShotBatch(self._number, len(ids), ids[:COLUMNS], list(filter(None, shots)))
                    )

    def _keep_originals(self, ids: list[int], shutter: Shutter) -> None:
        for place, example_id in enumerate(ids):
            wanted = example_id not in self.originals and self._original_bytes < MOST_ORIGINAL_BYTES
            if wanted and (shot := shutter(place)):
                self.originals[example_id] = shot
                self._original_bytes += shot.value.data.nbytes + SHOT_BYTES
