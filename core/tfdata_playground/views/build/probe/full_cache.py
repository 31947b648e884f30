"""A cache that one preview has filled serves the next, so that an edit below it runs nothing above it."""

from dataclasses import dataclass

from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.plain.targets import Generated
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.views.build.probe.watcher import MOST_WANTED, Watcher
from tfdata_playground.views.build.request import Preview, PreviewStages, StageSample

MOST_BYTES = 100_000_000


@dataclass(frozen=True)
class _Filled:
    identity: object
    dataset: Dataset
    samples: dict[str, StageSample]
    follow: int | None


_latest: list[_Filled] = []


class FullCache:
    """For one preview. It does nothing unless the chain has a cache that can be kept."""

    def __init__(self, request: PreviewStages, chain: Chain, preview: Preview, may_keep: bool) -> None:
        """If its cache was kept, `preview` is given the rows above it. One that `may_keep` drops any other."""
        self._preview, self._may_keep = preview, may_keep
        self._dataset: Dataset = None
        self._stage = self._identity = None
        self._rows: list[str] = []
        target = request.target
        if isinstance(target, Generated) and request.epoch == 1 and (stage := _keepable(chain)):
            self._stage = stage
            self._rows = list(chain.paths_to(stage))
            if not any(stage.key in other.info.inputs and other.has(Kind.SHUFFLE) for other in chain.stages):
                self._rows.remove(stage.key)  # what the next stage drops is known only by watching this one
            code = target.code_up_to(stage.key), target.file_state, chain.dataset.options()
            self._identity = code, self._rows, request.follow, request.forms
        self.reused = next((filled for filled in _latest if filled.identity == self._identity), None)
        if self.reused:
            preview.samples |= self.reused.samples
            preview.follow = self.reused.follow
        elif may_keep:
            _latest.clear()

    def hook(self, op: Op, dataset: Dataset) -> Dataset:
        if self._stage is None or op is not self._stage.working:
            return dataset
        self._dataset = self.reused.dataset if self.reused else dataset
        return self._dataset

    def keep(self, watchers: dict[str, Watcher]) -> None:
        """After a pass that did not fail. A cache is full once it has given as many elements as its cardinality."""
        if self.reused or not self._may_keep or self._stage is None:
            return
        if not {self._stage.key, *self._rows} <= watchers.keys():
            return
        watcher, count = watchers[self._stage.key], int(self._dataset.cardinality())
        each = max((element.nbytes for element in watcher.sample.elements), default=0)
        if MOST_WANTED < count == watcher.furthest and count * each <= MOST_BYTES:
            samples = {key: self._preview.samples[key] for key in self._rows}
            _latest[:] = [_Filled(self._identity, self._dataset, samples, self._preview.follow)]


def _keepable(chain: Chain) -> BuiltStage | None:
    """The first cache, if all of the data passes it once. The rows below a padding need lengths from above it."""
    paths = chain.paths_to(chain.by_key[chain.end.key])
    if sum(op.is_a(Ids.START) for op in chain.ops) > 1 or set(paths.values()) != {1}:
        return None
    for stage in chain.stages:
        if stage.has(Trait.PADS):
            break
        if stage.working.is_a(Kind.CACHE):
            return stage
    return None
