"""Timing changed copies of a pipeline, each from a fresh start."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tfdata_playground.changes import Change
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.loading.variants import changed
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.feeding import feed
from tfdata_playground.engine.timing.steps import step_for
from tfdata_playground.engine.watching.guards import check_buffers, checked_chain
from tfdata_playground.views.timeline.request import Comparison

Changes = tuple[Change, ...]


class Laps:
    def __init__(self, request: Comparison[Any], session: Session) -> None:
        self.request, self.session, self.chain = request, session, checked_chain(session)
        self.step = step_for(request, session, self.chain)
        change = functools.partial(changed, self.chain, request.targets, request.document)
        self._timed = functools.cache(functools.partial(change, session.purpose))
        self.previewed: Callable[[Changes], Chain] = functools.partial(
            change, replace(session.purpose, placement=None)
        )
        """Without simulated costs, for looking at its data."""

    def lab(self, changes: Changes = ()) -> Lab:
        """For experiments on the data of a changed copy."""
        runs = Runs(self.session, self.previewed(changes), self.request.time_budget)
        return Lab(runs, False, lambda more: self.previewed(changes + more))

    def run(self, changes: Changes, finish: Callable[[Dataset], Dataset] = lambda ds: ds) -> Run:
        """With empty caches. Raises `PlaygroundError` if the changes do not fit."""
        chain = self._timed(changes)
        check_buffers(chain, chain.stages, self.session.memory_bytes)
        dataset = finish(self.session.fresh(chain))
        return feed(self.session, dataset, chain.end, self.step, self.request.epochs, self.request.seconds)
