"""The untouched pipeline feeding a step: once against the clock alone, and once traced.

The profiler slows a pipeline of small ops by a tenth or so, which is why the totals do not come from its run.
"""

import gc
import math
import time
from typing import Any

import numpy as np
import psutil
import tensorflow as tf

from tfdata_playground.analysis.lanes import build_lanes, find_rewrites
from tfdata_playground.engine.chain import Chain
from tfdata_playground.engine.guards import checked_chain
from tfdata_playground.engine.ops import Dataset
from tfdata_playground.engine.requests import TimeRun
from tfdata_playground.engine.session import Failed, Session
from tfdata_playground.engine.steps import Step, keras_step, model_step, simulated_step
from tfdata_playground.engine.tracing import tracing
from tfdata_playground.results import Failure, Run, Timeline

MAX_STEPS = 2_000
MAX_SECONDS = 5
"""A run ends after this many steps, or after the first step that ends this late."""
REPORT_SECONDS = 0.25


def run(request: TimeRun, session: Session) -> Timeline:
    chain = checked_chain(session)
    step = _step(request, session, chain)
    chain = session.chain()  # warming up may have started a generator
    dataset = session.untouched(chain)
    gc.collect()
    others = _other_cpu_seconds()
    timed = _feed(session, chain, dataset, step, request.epochs, half=0)
    others = _other_cpu_seconds() - others

    del chain, dataset
    session.discard()  # its caches are full now
    chain = session.chain()
    dataset = session.untouched(chain)
    with tracing(session.scratch) as trace:
        traced = _feed(session, chain, dataset, step, request.epochs, half=1)
    serial = {op.origin.tag for op in chain.ops if op.origin and op.kind == "map" and not op.args}
    return Timeline(
        device=request.device if request.step_ms is None else "CPU:0",  # a sleep runs on no GPU
        step=step.description,
        step_simulated=request.step_ms is not None,
        batched=chain.stages[-1].info.batch_dims > 0,
        timed=timed,
        traced=traced,
        lanes=build_lanes(trace.events, chain.key_of_tag, chain.infos),
        lanes_end=trace.cut_at,
        rewrites=find_rewrites(trace.events, chain.key_of_tag, chain.infos, serial),
        other_cores=max(0.0, others / timed.seconds),
    )


def _step(request: TimeRun, session: Session, chain: Chain) -> Step:
    if request.step_ms is not None:
        return simulated_step(request.step_ms)
    if (model := session.load().model) is not None:
        replay = session.replay(chain, ids=False)
        for _, element in replay.finish(replay.build(chain.end)).take(1):
            return model_step(model, element, session.placement or "/cpu:0")
    sizes = [op.args["batch_size"] for op in chain.ops if "batch_size" in op.args]
    size, batch_dims = min(sizes[-1] if sizes else 1, 256), chain.stages[-1].info.batch_dims
    return keras_step(
        chain.dataset.element_spec,
        batch_dims,
        size,
        session.placement or "/cpu:0",
        session.load().model_layers,
    )


def _feed(session: Session, chain: Chain, dataset: Dataset, step: Step, epochs: int, half: int) -> Run:
    last = chain.stages[-1].info
    expected = min(MAX_STEPS, last.cardinality * epochs) if last.cardinality > 0 else MAX_STEPS
    clock: list[tuple[float, float, float]] = []  # when each step asked for a batch, had it, and was done
    epoch_starts, examples, stopped = [], 0, False
    started = asked = reported = time.perf_counter()
    for _ in range(epochs):
        for number, element in enumerate(() if stopped else dataset):
            received = time.perf_counter()
            step.run(element)
            epoch_starts += [len(clock)] if number == 0 else []
            examples += _examples(element, last.batch_dims)
            session.check()
            if received - reported > REPORT_SECONDS:
                reported, done = received, max(len(clock) / expected, (received - started) / MAX_SECONDS)
                session.report(progress=(half + done) / 2)
            clock.append((asked, received, asked := time.perf_counter()))
            if stopped := len(clock) >= MAX_STEPS or asked - started > MAX_SECONDS:
                break
    seconds = (asked if stopped else time.perf_counter()) - started
    if not clock:
        raise Failed(Failure("it gives no elements, so there is nothing to time.", last.key))
    times, truncated = np.array(clock) - started, stopped and len(clock) != last.cardinality * epochs
    return Run(times[:, :2], times[:, 1:], epoch_starts, examples, seconds, truncated)


def _examples(element: Any, batch_dims: int) -> int:
    shape = getattr(tf.nest.flatten(element)[0], "shape", ())[:batch_dims] if batch_dims else ()
    return math.prod(size or 1 for size in shape)


def _other_cpu_seconds() -> float:
    machine = psutil.cpu_times()
    return machine.user + machine.system - time.process_time()
