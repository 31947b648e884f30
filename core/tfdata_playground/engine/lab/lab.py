"""A pipeline on the bench: its outputs, the experiments that can be run on it, and changed copies of it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import psutil
import tensorflow as tf

from tfdata_playground.changes import Change
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Selector
from tfdata_playground.engine.graph.ops import Op, above
from tfdata_playground.engine.graph.usage import Usage
from tfdata_playground.engine.lab import races, saving
from tfdata_playground.engine.lab.calls import Calls
from tfdata_playground.engine.lab.census import Census
from tfdata_playground.engine.lab.checksums import Checksums, checksums
from tfdata_playground.engine.lab.dealing import Dealer
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.model import Model
from tfdata_playground.engine.lab.orders import Orders, labels_are_slow
from tfdata_playground.engine.lab.pixels import Pixels
from tfdata_playground.engine.lab.rows import Rows
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.lab.survey import ValueSurvey
from tfdata_playground.engine.plain.dealing import Deal
from tfdata_playground.engine.plain.intake import DataRole

Changer = Callable[[tuple[Change, ...]], Chain]


class Lab:
    def __init__(
        self,
        runs: Runs,
        shards: bool,
        change: Changer,
        roles: Sequence[DataRole] = (),
        usage: Usage | None = None,
    ) -> None:
        """`roles` are those of the outputs. Without them, the first is for training and the rest for evaluation."""
        self.runs, self._change, self._roles = runs, change, roles
        self._variants: dict[tuple[Change, ...], Lab] = {}
        self.chain, self.shards = runs.chain, shards
        self.outputs = dict(self.chain.ends)
        role_of = dict.fromkeys(self.outputs, "evaluation")
        role_of.update(zip(self.outputs, roles or ["training"], strict=False))
        self.training = {
            name: end for name, end in self.outputs.items() if shards or role_of[name] == "training"
        }
        self.evaluation = {
            name: end for name, end in self.outputs.items() if not shards and role_of[name] == "evaluation"
        }
        self.memory_bytes = psutil.virtual_memory().total
        self.orders, self.elements = Orders(runs), Elements(runs)
        self.ids = Orders(runs, labels=False) if labels_are_slow(self.chain) else self.orders
        """As `orders`, for a question that needs no labels."""
        self.census = Census(runs, self.orders, self.elements)
        self.calls, self.pixels = Calls(runs, self.elements), Pixels(runs, self.elements)
        self.usage = usage or Usage()
        self.survey, self.rows = ValueSurvey(runs, self.calls), Rows(runs)
        self.model = Model(runs, self.elements, self.usage)

    def each(self, *selectors: Selector, among: dict[str, Op] | None = None) -> Iterator[tuple[str, Op]]:
        """The selected ops, each once, with the first of the outputs that it leads to."""
        seen: set[Op] = set()
        for name, end in (self.outputs if among is None else among).items():
            for op in above(end, *selectors):
                if op not in seen:
                    seen.add(op)
                    yield name, op

    def doubt(self, reason: str) -> None:
        """The rule that is running goes on, but if it finds nothing, it was not checked."""
        self.runs.doubts.append(reason)

    def take_doubts(self) -> list[str]:
        doubts = list(self.runs.doubts)
        self.runs.doubts.clear()
        return doubts

    @property
    def seeded(self) -> bool:
        """Whether the pipeline or its script sets a seed, and so wants runs that repeat."""
        own = any(op.args.get("seed") or op.args.get("seed2") for op in self.chain.ops if not op.utility)
        return own or tf.compat.v1.get_seed(None)[0] is not None

    def changed(self, changes: tuple[Change, ...]) -> "Lab":
        """Raises `PlaygroundError` if the changes do not fit this pipeline."""
        if changes not in self._variants:
            self._variants[changes] = self.variant(changes)
        return self._variants[changes]

    def variant(self, changes: tuple[Change, ...], sharing: bool = False) -> "Lab":
        """As `changed`, for one that is not kept. One that is only reordered may be `sharing` what is measured."""
        runs = replace(self.runs, chain=self._change(changes), sampling={}, doubts=[], errors=[])
        if not sharing:
            runs.measured, runs.in_any_order = {}, False
        usage = self.usage.changed(changes)
        return Lab(runs, self.shards, lambda more: self._change(changes + more), self._roles, usage)

    def with_more_time(self, times: float) -> "Lab":
        """The same pipeline, with nothing measured yet."""
        runs = replace(self.runs, time_budget=times * self.runs.time_budget, measured={})
        return Lab(runs, self.shards, self._change, self._roles, self.usage)

    def race(self, other: "Lab", output: str, step_seconds: float = 0, later: bool = False) -> races.Race:
        """Whether `other` is faster. `later` is as in an epoch after the first."""
        return races.race(self.runs, other.runs, output, step_seconds, later)

    @cached_property
    def deal(self) -> Deal:
        """One epoch of the first output, as its strategy divides it."""
        strategy = self.usage.strategy
        return Dealer(self.runs, self.chain.end, strategy).deal(strategy.cluster)

    def obstacle_to_saving(self, output: str) -> tuple[Op, str] | None:
        return saving.obstacle(self.chain.closed.ends[output], self.runs.session.scratch)

    def checksums(self) -> Checksums:
        """Of the first output."""
        return checksums(self.runs, self.chain.end)

    def rate(self, output: str, later: bool = False) -> float:
        """Elements a second, with nothing consuming them."""
        return races.rate(self.runs, output, later)
