"""The untouched pipeline feeding a step: against the clock, each of the two alone, and once more traced.

The profiler slows a pipeline of small ops, which is why the totals do not come from its run.
"""

import contextlib
import gc
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfdata_playground.doctor import proposals
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.graph.values import example_bytes
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.devices import usable_cores
from tfdata_playground.engine.plain.events import Events
from tfdata_playground.engine.plain.lanes import build_lanes, find_rewrites
from tfdata_playground.engine.plain.runs import Lane, Recording, Run
from tfdata_playground.engine.plain.task import Task, answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing import recorded
from tfdata_playground.engine.timing.devices import Placement, in_use
from tfdata_playground.engine.timing.feeding import FEWEST_STEPS, feed, on_cores
from tfdata_playground.engine.timing.stamps import Stamps, is_prefetched, place_for_stamps
from tfdata_playground.engine.timing.steps import step_for
from tfdata_playground.engine.timing.stopwatch import lap, other_cpu_seconds
from tfdata_playground.engine.timing.tracing import tracing
from tfdata_playground.engine.timing.training_step import TrainingStep
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import PlaygroundError, Unsettled
from tfdata_playground.views.timeline.journey import follow
from tfdata_playground.views.timeline.request import Alone, ReadProfile, Timeline, TimeRun

INPUT_SECONDS, STEP_SECONDS = 0.45, 0.15
"""What the input and the step each get alone."""
SIZING_SECONDS = 0.3
TRACED_EXAMPLES = 5_000
"""Reading the trace of more would take longer than the run."""
DRAWING_SECONDS = 0.5
"""The page draws the timed run now, which would disturb the next one."""
REPLAYED = (
    "Its generator runs only once. What was read again is simulated: it came at the pace first measured."
)


@answer.register
def run(request: TimeRun, session: Session) -> Timeline:
    session.switches_of = proposals.switches
    chain = checked_chain(session)
    build_seconds = session.elapsed
    step = step_for(request, session, chain)
    step_seconds = session.elapsed - build_seconds
    stamps = Stamps() if request.follows_batches and place_for_stamps(chain.end) else None
    chain, dataset = _stamped(session, stamps) if stamps else session.unused()
    gc.collect()

    def progress(start: float) -> Callable[[float], None]:
        return lambda share: session.report(progress=start + 0.42 * share)

    with on_cores(request.cores):
        others = other_cpu_seconds()
        timed = feed(
            session, dataset, chain.end, step, request.epochs, request.seconds, progress(0), stamps=stamps
        )
        other_cores = max(0.0, (other_cpu_seconds() - others) / timed.seconds)
        timeline = _of_timed_run(request, session, chain, step, timed, other_cores)
        timeline = replace(timeline, build_seconds=build_seconds, step_build_seconds=step_seconds)
        if not request.detailed:
            return timeline
        if request.follows_batches:
            session.report(timeline)
            session.pause(DRAWING_SECONDS)
        alone = _alone(session, dataset, step)
        del chain, dataset
        chain, dataset = session.unused()
        with tracing(session.scratch, on_gpu=timeline.device.startswith("GPU") and not step.device) as trace:
            readable = max(FEWEST_STEPS, TRACED_EXAMPLES * len(timed.steps) // timed.examples)
            steps = min(readable, len(timed.steps) + (not timed.truncated))
            traced = feed(
                session, dataset, chain.end, step, request.epochs, request.seconds, progress(0.55), steps
            )
    events = Events(trace.events, {tag: key for tag, key in chain.key_of_tag.items() if key in chain.by_key})
    serial = {op.origin.tag for op in chain.ops if op.origin and op.is_a(Kind.MAP) and not op.is_parallel}
    followed = min([*traced.epoch_starts[1:], len(traced.steps)]) // 2
    journey = follow(events, chain.infos, tuple(traced.waits[followed]))
    if not journey or not journey[0].name.startswith(
        chain.infos[0].name
    ):  # by then a buffer held all of the data
        followed, journey = 0, follow(events, chain.infos, tuple(traced.waits[0]))
    return replace(
        timeline,
        detailed=True,
        traced=traced,
        lanes=_sized(session, chain, build_lanes(events, chain.infos, whole=not traced.truncated)),
        lanes_end=trace.cut_at,
        rewrites=find_rewrites(trace.events, chain.key_of_tag, chain.infos, serial),
        alone=alone,
        followed=followed,
        journey=journey,
        device_lanes=trace.device_lanes,
        memory=trace.memory,
        xplane=trace.xplane,
    )


def _stamped(session: Session, stamps: Stamps) -> tuple[Chain, Dataset]:
    def place(chain: Chain) -> tuple[Op, int | None]:
        return place_for_stamps(chain.end) or (chain.end, None)

    chain, made = session.unused(lambda chain: place(chain)[0])
    return chain, stamps.put_in(made, chain.end, place(chain)[1])


def _of_timed_run(
    request: TimeRun, session: Session, chain: Chain, step: TrainingStep, timed: Run, other_cores: float
) -> Timeline:
    placement = in_use(request.device) or Placement("/cpu:0", "CPU:0")
    simulated = request.step_ms is not None
    device, name = ("CPU:0", "") if simulated else step.device or (placement.device, placement.name)
    return Timeline(
        device=device,
        device_name=name,
        step=step.description,
        step_simulated=simulated,
        batched=chain.end.batch_dims > 0,
        timed=timed,
        traced=timed,
        detailed=False,
        lanes=[],
        lanes_end=None,
        rewrites=[],
        other_cores=other_cores,
        stages=chain.infos,
        alone=Alone(step_seconds=step.seconds),
        cores=usable_cores(),
        threads=chain.dataset.options().threading.private_threadpool_size or usable_cores(),
        prefetched=is_prefetched(chain.end),
        epoch_steps=step.epoch_steps or (chain.end.cardinality if chain.end.cardinality > 0 else None),
        notes=tuple(filter(None, [placement.note, step.note, REPLAYED if session.borrowed else ""])),
    )


def _alone(session: Session, dataset: Dataset, step: TrainingStep) -> Alone:
    """On the Dataset as the timed run has left it, so with the caches that that run filled."""
    latest: deque[Any] = deque(maxlen=1)
    reading = lap(session, dataset, INPUT_SECONDS, fewest=3, step=latest.append)
    if not latest:
        raise PlaygroundError(
            "a second pass over it gave nothing. Its generator may run only once: see the Doctor."
        )
    gaps = np.diff([tick.received for tick in reading.ticks])
    return Alone(gaps, *step.alone(session, latest[0], STEP_SECONDS))


def _sized(session: Session, chain: Chain, lanes: Sequence[Lane]) -> list[Lane]:
    """With the size of their elements, and how many of those one batch takes."""
    counts = {key: lane.elements for lane in lanes for key in lane.stages}
    demand = {chain.end.key: 1.0}
    for stage in reversed(chain.stages):
        for source in (chain.by_key[key] for key in stage.info.inputs):
            ratio = 1.0
            if stage.has(Ids.BATCH, Ids.DROP, Trait.MULTIPLIES) and not stage.has(
                Kind.TAKE, Kind.SKIP, Kind.REPEAT
            ):
                known = min(source.op.cardinality, stage.op.cardinality) > 0 and len(stage.info.inputs) == 1
                counted = counts.get(source.key, 1) / max(1, counts.get(stage.key, 1))
                ratio = (
                    source.op.cardinality / stage.op.cardinality
                    if known
                    else stage.op.args.get("batch_size", counted)
                )
            demand[source.key] = demand.get(source.key, 0) + demand[stage.key] * ratio
    elements, deadline = Elements(Runs(session, chain, SIZING_SECONDS)), session.elapsed + SIZING_SECONDS
    rows = demand.get(next((s.key for s in reversed(chain.stages) if not s.info.batch_dims), ""), 1)
    sized = []
    for lane in lanes:
        op = chain.by_key[lane.stages[-1]].op
        size = example_bytes(op.dataset.element_spec, op.batch_dims)
        if size and op.batch_dims:
            size = round(size * rows / demand[op.key])
        if not size and session.elapsed < deadline:
            with contextlib.suppress(Unsettled):
                size = elements.bytes_each(op)
        sized.append(replace(lane, element_bytes=size, per_batch=demand[op.key] or 1))
    return sized


@answer.register
def read_profile(request: ReadProfile, _: Task) -> Recording:
    return recorded.read(request.path)
