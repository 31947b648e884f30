"""A replay in which the pictures of chosen stages are seen as they pass."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tfdata_playground.engine.graph.arrays import PassingElement
from tfdata_playground.engine.graph.chain import BuiltStage
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import not_rewritten
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.targets import Target
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.taps import Observer, tapping
from tfdata_playground.views.images.probe import sample
from tfdata_playground.views.images.probe.decoding import Decoding, Shots
from tfdata_playground.views.images.probe.shots import camera
from tfdata_playground.views.images.request import Shot

Shutter = Callable[[int], Shot | None]
"""It takes the picture at a place in an element. Most are not wanted, and taking one costs a copy."""


class Viewer:
    """What a probe does with the pictures that pass. Either method can end the run by raising."""

    def passing(self, stage: BuiltStage, ids: list[int], shutter: Shutter) -> None:
        """One element, with the ids of its examples."""
        raise NotImplementedError

    def decoded(self, original: Shot) -> None:
        """A photo has been decoded, or was remembered."""


@contextlib.contextmanager
def watched(
    session: Session,
    target: Target,
    stages: Sequence[BuiltStage],
    viewer: Viewer,
    *,
    wanted: Ints | None = None,
    sampled: bool = False,
) -> Iterator[Dataset]:
    """With `sampled`, only the `wanted` examples leave the source. If none are named, nothing works ahead."""
    lazy = wanted is None
    chain = session.chain()
    decoding = Decoding(chain, target, below_caches=lazy)
    remembered = [stage for stage in stages[:-1] if stage.op in decoding.passed]

    def listen(example_id: int, shots: Shots) -> None:
        if original := next(filter(None, shots), None):
            viewer.decoded(original)
        for stage in remembered if shots else ():
            shot = shots[decoding.passed[stage.op]]
            viewer.passing(stage, [example_id], [shot].__getitem__)

    def observer(stage: BuiltStage) -> Observer:
        shoot = camera(stage.op)

        def observe(passing: PassingElement) -> None:
            if (ids := passing.ids) is not None:
                viewer.passing(
                    stage, ids.ravel().tolist(), lambda n: shoot(passing.example(_index(n, ids.shape)))
                )

        return observe

    def before(op: Op, dataset: Dataset) -> Dataset:
        dataset = decoding.hook(op, dataset)
        return narrow(op, dataset) if narrow else dataset

    narrow = None
    if wanted is not None:
        narrow = sample.only(chain, wanted) if sampled else sample.at_the_end(chain, wanted, decoding.place)
    changes = sample.keeping_all(session, chain) if sampled else {}
    observers = {stage.key: observer(stage) for stage in stages if stage not in remembered}
    with decoding.telling(listen, session), tapping(session, chain, observers, before) as hook:
        replay = session.replay(chain, after=hook, changes={**changes, **decoding.changes}, serial=lazy)
        dataset = replay.finish(replay.build(chain.end))
        yield not_rewritten(dataset) if sampled else dataset


def _index(place: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(place, shape))) if shape else ()
