"""A pipeline on the bench: its outputs, the experiments that can be run on it, and changed copies of it."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import psutil

from tfdata_playground.changes import Change
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Selector
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.lab import races
from tfdata_playground.engine.lab.calls import Calls
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.orders import Orders
from tfdata_playground.engine.lab.pixels import Pixels
from tfdata_playground.engine.lab.runs import Runs

Changer = Callable[[tuple[Change, ...]], Chain]


class Lab:
    def __init__(self, runs: Runs, shards: bool, change: Changer) -> None:
        self._runs, self._change = runs, change
        self._variants: dict[tuple[Change, ...], Lab] = {}
        self.chain, self.shards = runs.chain, shards
        ends = list(self.chain.ends.items())
        self.outputs = dict(ends)
        self.training = dict(ends if shards else ends[:1])
        self.evaluation = dict([] if shards else ends[1:])
        self.memory_bytes = psutil.virtual_memory().total
        self.orders, self.elements = Orders(runs), Elements(runs)
        self.calls, self.pixels = Calls(runs, self.elements), Pixels(self.elements)

    def each(self, *selectors: Selector, among: dict[str, Op] | None = None) -> Iterator[tuple[str, Op]]:
        """The selected ops, each once, with the first of the outputs that it leads to."""
        seen: set[Op] = set()
        for name, end in (self.outputs if among is None else among).items():
            for op in above(end, *selectors):
                if op not in seen:
                    seen.add(op)
                    yield name, op

    def changed(self, changes: tuple[Change, ...]) -> "Lab":
        """Raises `PlaygroundError` if the changes do not fit this pipeline."""
        if changes not in self._variants:
            runs = replace(self._runs, chain=self._change(changes), sampling={})
            self._variants[changes] = Lab(runs, self.shards, lambda more: self._change(changes + more))
        return self._variants[changes]

    def race(self, changes: tuple[Change, ...], output: str, step_seconds: float = 0) -> races.Race:
        return races.race(self._runs, self.changed(changes)._runs, output, step_seconds)

    def rate(self, output: str) -> float:
        """Elements a second, with nothing consuming them."""
        return races.rate(self._runs, output)
