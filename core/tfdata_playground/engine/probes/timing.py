"""A timed, traced run of the untouched pipeline feeding a step."""

import gc
import math
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import psutil
import tensorflow as tf

from tfdata_playground.analysis.lanes import build_lanes, find_rewrites
from tfdata_playground.engine.buffers import check_buffers
from tfdata_playground.engine.chain import Chain
from tfdata_playground.engine.internals import Dataset
from tfdata_playground.engine.requests import TimeRun
from tfdata_playground.engine.session import Failed, Session
from tfdata_playground.engine.steps import Step, keras_step, simulated_step
from tfdata_playground.engine.tracing import tracing
from tfdata_playground.results import Failure, Timeline

MAX_STEPS = 2_000
MAX_SECONDS = 10
"""A run ends after this many steps, or after the first step that ends this late."""
REPORT_SECONDS = 0.25


@dataclass
class _Run:
    clock: list[tuple[float, float, float]] = field(default_factory=list)
    """For each step: when it asked for a batch, when it had it, and when it was done."""
    epoch_starts: list[int] = field(default_factory=list)
    examples: int = 0
    truncated: bool = False


def run(request: TimeRun, session: Session) -> Timeline:
    chain = session.chain()
    check_buffers(chain, chain.stages, session.memory_bytes)
    batch_dims = chain.batch_dims[chain.ops[-1]]
    if request.step_ms is None:
        sizes = [op.args["batch_size"] for op in chain.ops if "batch_size" in op.args]
        size = min(sizes[-1] if sizes else 1, 256)
        step = keras_step(chain.dataset.element_spec, batch_dims, size, session.placement or "/cpu:0")
    else:
        step = simulated_step(request.step_ms)
    dataset = session.untouched(chain)
    gc.collect()
    others = _other_cpu_seconds()
    with tracing(session.scratch) as trace:
        started = time.perf_counter()
        done = _feed(session, chain, dataset, step, request.epochs, started)
        seconds = time.perf_counter() - started
        others = _other_cpu_seconds() - others
    if not done.clock:
        raise Failed(Failure("it gives no elements, so there is nothing to time.", chain.stages[-1].key))
    clock = np.array(done.clock) - started
    serial = {op.origin.tag for op in chain.ops if op.origin and op.kind == "map" and not op.args}
    return Timeline(
        device=request.device if request.step_ms is None else "CPU:0",  # a sleep runs on no GPU
        step=step.description,
        step_simulated=request.step_ms is not None,
        lanes=build_lanes(trace.events, chain.key_of_tag, chain.infos),
        waits=clock[:, :2],
        steps=clock[:, 1:],
        epoch_starts=done.epoch_starts,
        examples=done.examples,
        batched=batch_dims > 0,
        seconds=seconds,
        truncated=done.truncated,
        lanes_end=trace.cut_at,
        rewrites=find_rewrites(trace.events, chain.key_of_tag, chain.infos, serial),
        other_cores=max(0.0, others / seconds),
    )


def _feed(session: Session, chain: Chain, dataset: Dataset, step: Step, epochs: int, started: float) -> _Run:
    done = _Run()
    last = chain.stages[-1].info
    expected = min(MAX_STEPS, last.cardinality * epochs) if last.cardinality > 0 else MAX_STEPS
    asked = reported = started
    for _ in range(epochs):
        first = len(done.clock)
        for element in dataset:
            if first == len(done.clock):
                done.epoch_starts.append(first)
            received = time.perf_counter()
            step.run(element)
            done.examples += _examples(element, last.batch_dims)
            session.check()
            if received - reported > REPORT_SECONDS:
                reported = received
                session.report(progress=max(len(done.clock) / expected, (received - started) / MAX_SECONDS))
            done.clock.append((asked, received, asked := time.perf_counter()))
            if len(done.clock) >= MAX_STEPS or asked - started > MAX_SECONDS:
                done.truncated = len(done.clock) != last.cardinality * epochs
                return done
    return done


def _examples(element: Any, batch_dims: int) -> int:
    shape = getattr(tf.nest.flatten(element)[0], "shape", ())[:batch_dims] if batch_dims else ()
    return math.prod(size or 1 for size in shape)


def _other_cpu_seconds() -> float:
    machine = psutil.cpu_times()
    return machine.user + machine.system - time.process_time()
