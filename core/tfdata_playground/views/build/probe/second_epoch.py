"""A preview's rows again in epoch 2: which stages a cache spares, and what has come out the same."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import PassingElement, digest
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import above, between, endless
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.watching.taps import tapping
from tfdata_playground.views.build.probe.watcher import EXAMPLES_SHOWN, Lengths, Watcher
from tfdata_playground.views.build.request import Example, Preview, StageSample

FIRST_EPOCH_SECONDS = 6
FEWEST_FOR_AN_ORDER = 6
"""Fewer examples come in the same order by chance more than once in 700 times."""

Pull = Callable[[tf.data.Dataset, dict[str, Watcher]], None]


class _Stage:
    """It notes digests in epoch 1, and is watched in epoch 2."""

    def __init__(self, chain: Chain, key: str, preview: Preview, lengths: Lengths) -> None:
        self.watcher, self.op = Watcher(chain, key, preview, lengths), chain.by_key[key].op
        self.is_random = any(chain.by_key[other].info.augments for other in chain.paths_to(chain.by_key[key]))
        self.epoch = 1
        self.first: set[tuple[int | None, str]] = set()
        self.repeated: set[int | None] = set()

    def observe(self, passing: PassingElement) -> None:
        if self.epoch == 1:
            if self.is_random:
                self.first.update((example, digest(arrays)) for example, arrays in passing.examples())
            return
        if self.is_random and not self.watcher.full:
            shown = itertools.islice(passing.examples(), EXAMPLES_SHOWN)
            self.repeated.update(
                example for example, arrays in shown if (example, digest(arrays)) in self.first
            )
        self.watcher.observe(passing)

    def sample(self, earlier: StageSample, chain: Chain) -> StageSample:
        if not self.watcher.seen and between(self.op, chain.end, Kind.CACHE):
            return replace(earlier, skipped=True)

        def stamped(example: Example) -> Example:
            return replace(example, repeated=example.id in self.repeated)

        sample = self.watcher.sample
        elements = [replace(each, examples=tuple(map(stamped, each.examples))) for each in sample.elements]
        ids = _ids(sample)
        same = len(ids) >= FEWEST_FOR_AN_ORDER and None not in ids and ids == _ids(earlier)
        return replace(sample, elements=elements, same_order=same and bool(above(self.op, Kind.SHUFFLE)))


def second_epoch(session: Session, chain: Chain, first: Preview, pull: Pull) -> Preview:
    """`pull` reads until the watchers' samples are full."""
    if endless(chain.end):
        return replace(first, no_second_epoch="the chain is endless, so that epoch never ends")
    second, lengths = replace(first, samples={}, epoch=2), Lengths()
    paths = chain.paths_to(chain.by_key[chain.end.key])
    stages = {key: _Stage(chain, key, second, lengths) for key in first.samples if paths.get(key) == 1}
    seconds = session.at_most(FIRST_EPOCH_SECONDS, 0.6)
    deadline = session.elapsed + seconds
    with tapping(session, chain, {key: stage.observe for key, stage in stages.items()}) as hook:
        replay = session.replay(chain, after=hook)
        dataset = replay.finish(replay.build(chain.end))
        for _ in dataset:
            if session.elapsed > deadline:
                return replace(first, no_second_epoch=f"it did not end within {words.duration(seconds)}")
        for stage in stages.values():
            stage.epoch = 2
        pull(dataset, {key: stage.watcher for key, stage in stages.items()})
    second.samples = {key: stage.sample(first.samples[key], chain) for key, stage in stages.items()}
    return second


def _ids(sample: StageSample) -> list[int | None]:
    return [example.id for element in sample.elements for example in element.examples]
