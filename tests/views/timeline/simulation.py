"""A small event simulation of a chain with simulated costs, and what is true of it.

It is a source, a map, perhaps a cache, a shuffle and a second map, then a batch and perhaps a prefetch.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfdata_playground.engine.plain.lanes import lane_of
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.specs import StageInfo, TensorInfo
from tfdata_playground.pipeline.document import straight
from tfdata_playground.views.timeline import causes, reasons
from tfdata_playground.views.timeline.request import Alone, Timeline
from tfdata_playground.views.timeline.verdict import arithmetic

HANDOVER, ITERATOR = 0.0001, 0.008


@dataclass(frozen=True)
class Model:
    """Times are in seconds."""

    batches: int
    batch_size: int
    load: float
    calls: int
    cache: bool
    buffer: int
    augment: float
    prefetch: int
    step: float

    @classmethod
    def drawn(cls, rng):
        size, batches = rng.choice([1, 2, 4]), rng.choice([8, 10, 12])
        return cls(
            batches,
            size,
            load=rng.choice([2, 5, 10, 20, 40]) / 1000 / math.sqrt(size),
            calls=rng.choice([0, 0, 2, 4]),
            cache=rng.random() < 0.3,
            buffer=rng.choice([0, 0, 3, size * batches]),
            augment=rng.choice([0, 0, 3, 12]) / 1000,
            prefetch=rng.choice([0, 1, 2]),
            step=rng.choice([3, 10, 25, 50]) / 1000,
        )

    @property
    def stages(self):
        """By the name that the claims' oracle knows each by."""
        cards = {
            "source": ("range", {"stop": self.batches * self.batch_size}),
            "load": ("map", {"cost_ms": 1000 * self.load, "num_parallel_calls": self.calls or None}),
            "cache": self.cache and ("cache", {}),
            "shuffle": self.buffer and ("shuffle", {"buffer_size": self.buffer}),
            "augment": self.augment and ("map", {"cost_ms": 1000 * self.augment}),
            "batch": ("batch", {"batch_size": self.batch_size}),
            "prefetch": self.prefetch and ("prefetch", {"buffer_size": self.prefetch}),
        }
        return {name: card for name, card in cards.items() if card}

    @property
    def keys(self):
        return {name: f"s{number}" for number, name in enumerate(self.stages, 1)}

    @property
    def pipeline(self):
        return straight(*self.stages.values())


class Epoch:
    """Each method takes the time at which its stage is asked, and gives the time at which it answers."""

    def __init__(self, model, cached, work):
        self.model, self.cached, self.work = model, cached, work
        self.left, self.filled = model.batches * model.batch_size, False
        self.loads_taken, self.loads_done, self.batches_taken, self.made = [], [], [], 0

    def load(self, asked):
        model = self.model
        self.left -= 1
        if self.cached:
            return asked
        self.loads_taken.append(asked)
        number, start = len(self.loads_done), asked
        if model.calls:
            earlier = number - model.calls
            start = (
                self.loads_taken[0]
                if earlier < 0
                else max(self.loads_taken[earlier], self.loads_done[earlier])
            )
        self.loads_done.append(start + model.load)
        self.work["load"].append((start, start + model.load))
        return max(asked, start + model.load)

    def example(self, asked):
        for _ in range(min(self.left, 1 if self.filled else max(1, self.model.buffer))):
            asked = self.load(asked)
        self.filled = True
        self.work["augment"].append((asked, asked + self.model.augment))
        return asked + self.model.augment

    def batch(self, asked):
        for _ in range(self.model.batch_size):
            asked = self.example(asked)
        return asked

    def next(self, asked):
        depth, taken = self.model.prefetch, self.batches_taken
        if not depth:
            return self.batch(asked) + HANDOVER
        room = taken[-depth] if len(taken) >= depth else 0
        self.made = self.batch(max(self.made, room) if taken else asked)
        taken.append(max(asked, self.made))
        return taken[-1] + HANDOVER


def simulate(model):
    """Two epochs, and each map's calls."""
    work, ticks, now = {"load": [], "augment": []}, [], 0.0
    for number in range(2):
        epoch = Epoch(model, model.cache and number > 0, work)
        for batch in range(model.batches):
            received = epoch.next(now if batch else now + ITERATOR)
            ticks.append((now, received, now := received + model.step))
    times = np.array(ticks)
    run = Run(times[:, :2], times[:, 1:], [0, model.batches], len(ticks) * model.batch_size, now, False)
    return run, work


def made_up(model):
    """The result that a worker would give."""
    (run, work), keys, stages, lanes = simulate(model), model.keys, [], []
    for name, (kind, params) in model.stages.items():
        inputs = tuple(stage.key for stage in stages[-1:])
        spec, settings = TensorInfo("int64", ()), tuple(params.items())
        stages.append(StageInfo(keys[name], kind, None, spec, model.batches, 0, inputs, settings=settings))
        spans = work.get(name) or [(start, start + 1e-7) for start in run.waits[:, 0]]
        threads = {"load": {"parallelism": model.calls}, "prefetch": {"buffer": model.prefetch}}.get(name, {})
        counts = {"calls": len(spans), "elements": len(spans), "per_batch": model.batch_size}
        lanes.append(replace(lane_of(kind, spans), stages=(keys[name],), **counts, **threads))
    return Timeline(
        "CPU:0", "step", True, True, run, run, lanes, None, [], 0, 0, stages, Alone(step_seconds=model.step),
        cores=2, threads=8, prefetched=bool(model.prefetch), epoch_steps=model.batches,
    )  # fmt: skip


def waits(model, epoch=1):
    """That epoch's wait for its first batch, and its other waits added up."""
    lengths = np.diff(simulate(model)[0].waits).reshape(2, -1)[epoch]
    return lengths[0], lengths[1:].sum()


def hold(model, timeline, slack=0.0):
    """Each claim, against what the simulation gives with its cause taken away. `slack` is a real run's error."""
    (start, later), stepping = waits(model), model.step * model.batches
    said, found, claim = arithmetic(timeline), causes.verdict(timeline), reasons.reasons(timeline)[0]
    if not timeline.is_busy and said.now.epoch:
        assert abs(said.busy - stepping / (start + later + stepping)) <= 0.02 + slack, said
    loads_ahead = model.calls and not (model.cache and said.now.epoch)
    assert said.take_turns == (not model.prefetch and not loads_ahead), said
    blamed = next((name for name, key in model.keys.items() if found.lane and key in found.lane.stages), None)
    without = replace(model, **{blamed: 0}) if blamed in ("load", "augment") else model
    match claim:
        case reasons.SlowStage():
            assert waits(without)[1] < (0.75 + slack) * later or hidden_by_other(model, blamed), claim
        case reasons.Stall():
            assert waits(without)[0] < 0.75 * start, claim
            assert bool(claim.buffer) == (blamed == "load" and model.buffer > 0), claim
        case reasons.FirstEpoch():
            assert (model.cache, blamed) == (True, "load"), claim
            assert sum(waits(model, 0)) > start + later, claim
        case reasons.NoOverlap():
            assert not model.prefetch, claim
            assert (
                waits(replace(model, prefetch=8))[1] <= (0.4 + slack) * later + 2 * HANDOVER * model.batches
            ), claim
        case reasons.KeepsUp() if not timeline.is_busy:
            assert later <= max((0.06 + slack) * (later + stepping), 0.003 * model.batches), claim
    return claim


def hidden_by_other(model, blamed):
    """Two stages that run side by side can be nearly as slow as each other. The slower one is to blame."""
    each = {"load": model.load / max(1, model.calls), "augment": model.augment}
    return blamed in each and each[blamed] >= 0.8 * max(each.values())
