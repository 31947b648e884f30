"""The untouched pipeline feeding a step: traced, again without the profiler, and each of the two alone.

The profiler slows a pipeline of small ops, so the figures come from its run only where the other agrees.
"""

import contextlib
import gc
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfdata_playground.doctor import proposals
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import last_working
from tfdata_playground.engine.graph.values import example_bytes
from tfdata_playground.engine.lab.elements import Elements
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.events import Events
from tfdata_playground.engine.plain.lanes import build_lanes, find_rewrites
from tfdata_playground.engine.plain.runs import Lane, Recording, Run
from tfdata_playground.engine.plain.targets import Generated
from tfdata_playground.engine.plain.task import Task, answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing import recorded
from tfdata_playground.engine.timing.devices import Placement, in_use
from tfdata_playground.engine.timing.feeding import FEWEST_STEPS, NothingToTime, feed, on_cores
from tfdata_playground.engine.timing.steps import step_for
from tfdata_playground.engine.timing.stopwatch import other_cpu_seconds
from tfdata_playground.engine.timing.tracing import tracing
from tfdata_playground.engine.timing.training_step import TrainingStep
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import PlaygroundError, Unsettled
from tfdata_playground.platforms import usable_cores
from tfdata_playground.views.timeline.journey import follow
from tfdata_playground.views.timeline.pace import agree, pace, paces, seconds_alone
from tfdata_playground.views.timeline.probe.remedies import remedies
from tfdata_playground.views.timeline.request import Alone, ReadProfile, Timeline, TimeRun
from tfdata_playground.views.timeline.windows import MOST_DRAWN

INPUT_SECONDS, STEP_SECONDS = 0.45, 0.15
"""What the input and the step each get alone."""
SIZING_SECONDS = 0.3
TRACED_EXAMPLES = 5_000
"""Reading the trace of more would take longer than the run."""
DRAWING_SECONDS = 0.5
"""The page draws the traced run now, which would disturb the next one."""
STEPS_NEEDED = 2 * FEWEST_STEPS + 5
SHORTEST_LOAD_SECONDS = 0.1
"""The system counts processor time in hundredths of a second."""
REPLAYED = (
    "Its generator runs only once. What was read again is simulated: it came at the pace first measured."
)


@answer.register
def run(request: TimeRun, session: Session) -> Timeline:
    session.switches_of = proposals.switches
    chain = checked_chain(session)
    build_seconds, stepless, samples = session.elapsed, None, deque[Any](maxlen=1)
    if request.step_ms is None and (request.scripts or request.model == "resnet"):
        stepless = _input_alone(request, session, samples)
        session.report(replace(stepless, pending=True))
    before = session.elapsed
    step = step_for(request, session, chain, samples)
    step_seconds = session.elapsed - before
    if stepless and STEPS_NEEDED * step.seconds > session.remaining:
        return replace(
            stepless, step=step.description, alone=replace(stepless.alone, step_seconds=step.seconds)
        )
    del chain
    with on_cores(request.cores):
        timeline = _traced(request, session, step)
        timeline = replace(timeline, build_seconds=build_seconds, step_build_seconds=step_seconds)
        if request.once:
            return timeline
        if request.reports_early and timeline.traced.examples < TRACED_EXAMPLES:
            session.report(replace(timeline, pending=True))
            session.pause(DRAWING_SECONDS)
        timeline = _with_untraced(request, session, step, timeline)
    return replace(timeline, remedies=remedies(session, timeline, isinstance(request.target, Generated)))


def _input_alone(request: TimeRun, session: Session, samples: deque[Any]) -> Timeline:
    alone = replace(request, epochs=1, seconds=INPUT_SECONDS, step_ms=0)
    found = _traced(alone, session, TrainingStep("no step", samples.append))
    seconds = seconds_alone(found.traced, found.epoch_steps)
    return replace(found, stepless=True, step_simulated=False, alone=Alone(input_seconds=seconds))


def _traced(request: TimeRun, session: Session, step: TrainingStep) -> Timeline:
    chain, dataset = session.unused()
    placement = in_use(request.device) or Placement("/cpu:0", "CPU:0")
    simulated = request.step_ms is not None
    device, name = ("CPU:0", "") if simulated else step.device or (placement.device, placement.name)
    gc.collect()
    with tracing(session.scratch, step.backend if device.startswith("GPU") else None) as trace:
        run, other_cores = _fed(request, session, (chain, dataset), step, 0, TRACED_EXAMPLES)
        trace.started = run.started
    events = Events(trace.events, {tag: key for tag, key in chain.key_of_tag.items() if key in chain.by_key})
    serial = {op.origin.tag for op in chain.ops if op.origin and op.is_a(Kind.MAP) and not op.is_parallel}
    middle = paces(run)[0].count // 2
    drawn = [
        each.first + n for each in (paces(run)[0], pace(run)) for n in range(min(each.count, MOST_DRAWN))
    ]
    journeys = follow(events, chain.infos, run, sorted({middle, *drawn}))
    # By the middle of the epoch, a buffer may have held all of the data.
    from_source = any(leg.stages[0] == chain.infos[0].key for leg in journeys.get(middle, ()))
    rewrites = find_rewrites(trace.events, chain.key_of_tag, chain.infos, serial)
    return Timeline(
        device=device,
        device_name=name,
        step=step.description,
        step_simulated=simulated,
        batched=chain.end.batch_dims > 0,
        timed=run,
        traced=run,
        lanes=_sized(session, chain, build_lanes(events, chain.infos, whole=not run.truncated)),
        lanes_end=trace.cut_at,
        rewrites=rewrites,
        other_cores=other_cores,
        stages=chain.infos,
        alone=Alone(step_seconds=step.seconds),
        cores=usable_cores(),
        threads=chain.dataset.options().threading.private_threadpool_size or usable_cores(),
        followed=middle if from_source else 0,
        journeys=journeys,
        device_lanes=trace.device_lanes,
        memory=trace.memory,
        xplane=trace.xplane,
        prefetched=last_working(chain.end).is_a(Kind.PREFETCH) or "added a prefetch" in rewrites,
        epoch_steps=step.epoch_steps or (chain.end.cardinality if chain.end.cardinality > 0 else None),
        notes=tuple(filter(None, [placement.note, step.note, REPLAYED if session.borrowed else ""])),
    )


def _with_untraced(request: TimeRun, session: Session, step: TrainingStep, timeline: Timeline) -> Timeline:
    """The input is then timed alone, with the caches that this run has filled."""
    (chain, dataset), latest = session.unused(), deque[Any](maxlen=1)
    gc.collect()
    try:
        run, other_cores = _fed(request, session, (chain, dataset), step, 0.5)
        alone = feed(session, dataset, chain.end, TrainingStep("no step", latest.append), 1, INPUT_SECONDS)
    except NothingToTime:
        raise PlaygroundError(
            "a second pass over it gave nothing. Its generator may run only once: see the Doctor."
        ) from None
    gaps, seconds = np.diff(alone.waits[:, 1]), seconds_alone(alone, timeline.epoch_steps)
    timeline = replace(
        timeline, untraced=run, alone=Alone(gaps, *step.alone(session, latest[0], STEP_SECONDS), seconds)
    )
    if agree(timeline.traced, run):  # then a load during that run has made no difference
        return replace(timeline, other_cores=min(other_cores, timeline.other_cores))
    return replace(timeline, timed=run, other_cores=other_cores)


def _fed(
    request: TimeRun,
    session: Session,
    built: tuple[Chain, Dataset],
    step: TrainingStep,
    progress: float,
    most_examples: float = math.inf,
) -> tuple[Run, float]:
    """With the cores that other programs kept busy meanwhile. `progress` is that at its start."""

    def advance(share: float) -> None:
        session.report(progress=progress + 0.42 * share)

    (chain, dataset), others = built, other_cpu_seconds()
    began = session.elapsed
    run = feed(session, dataset, chain.end, step, request.epochs, request.seconds, advance, most_examples)
    return run, max(0.0, (other_cpu_seconds() - others) / max(SHORTEST_LOAD_SECONDS, session.elapsed - began))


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
