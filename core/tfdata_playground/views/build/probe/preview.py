"""The first elements after every stage, and one example followed through all of them."""

import itertools
import time
from collections.abc import Callable
from dataclasses import replace

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import PassingElement, digest
from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Ids, Kind, Trait
from tfdata_playground.engine.graph.ops import gives_up_order, most_elements
from tfdata_playground.engine.graph.values import arrays_of
from tfdata_playground.engine.internals.iterators import passes_of
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.task import Failed, answer
from tfdata_playground.engine.replay.replay import Hook
from tfdata_playground.engine.watching.blame import blame
from tfdata_playground.engine.watching.guards import check_buffers, check_not_stuck
from tfdata_playground.engine.watching.taps import tapping
from tfdata_playground.views.build.probe.batch_sizes import batch_sizes
from tfdata_playground.views.build.probe.full_cache import FullCache
from tfdata_playground.views.build.probe.second_epoch import second_epoch
from tfdata_playground.views.build.probe.watcher import Lengths, Watcher
from tfdata_playground.views.build.request import Preview, PreviewStages, StageSample

FLOOD, WINDOWS_READ = 300, 32
"""A stage that swallows more elements than this gets a pass of its own, free of the taps above it."""
FOLLOW_CPU_SECONDS, FOLLOW_SECONDS = 0.25, 1.0
"""How long to keep reading for the followed example. A busy machine stretches the second, and not the first."""
QUICK_SECONDS = 0.08
"""The check takes about as long again. After a slower pass than this, the rows are shown first."""
DRAWING_SECONDS = 0.1
"""The check waits for this long, and leaves the cores to the page."""


@answer.register
def run(request: PreviewStages, session: Session) -> Preview:
    loaded = session.load()
    if loaded.chain is None:
        raise Failed(loaded.failure or Failure("the chain has no stage that can run."))
    chain, failure = loaded.chain, loaded.failure
    preview = Preview(
        chain.infos, follow=request.follow, batch_sizes=batch_sizes(chain.end), forms=dict(request.forms)
    )
    time_budget = request.time_budget
    cache = FullCache(request, chain, preview, may_keep=session.is_drawn)
    pending = [stage.key for stage in chain.stages if stage.key not in preview.samples]
    digests: list[str] = []
    while pending and not (failure and failure.kind != "error"):
        last = _next_end(chain, pending)
        paths, lengths = chain.paths_to(last), Lengths()
        watchers = {key: Watcher(chain, key, preview, lengths) for key in pending if paths.get(key) == 1}
        session.report(preview, stage=next(iter(watchers)))
        if problem := _watch(session, chain, last, watchers, preview, time_budget, cache.hook):
            failure = problem
            culprit = failure.stage or last.key
            pending = [key for key in pending if culprit not in chain.paths_to(chain.by_key[key])]
        _mark_dropped(watchers)
        for key, watcher in watchers.items():
            earlier = preview.samples.get(key, StageSample())
            if watcher.sample.elements or watcher.full:
                preview.samples[key] = replace(
                    watcher.sample, followed=watcher.sample.followed or earlier.followed
                )
            enough = watcher.full or (watcher.seen and session.elapsed > time_budget)
            if key in pending and (enough or (key == last.key and not problem)):
                pending.remove(key)
            digests = watcher.digests or digests
        if not problem:
            cache.keep(watchers)
    if failure:
        session.report(preview)
        raise Failed(failure)
    if request.epoch == 1:
        if session.is_drawn and (cache.reused or session.elapsed > QUICK_SECONDS):
            session.report(replace(preview, is_being_checked=True))
            session.pause(DRAWING_SECONDS)
        _check(session, preview, digests, time_budget)
        return preview

    def pull(dataset: tf.data.Dataset, watchers: dict[str, Watcher]) -> None:
        if _pull(session, dataset, watchers, watchers[chain.end.key], session.elapsed + time_budget):
            _mark_ended(chain.by_key[chain.end.key], watchers)

    later = second_epoch(session, chain, preview, pull)
    later.check_note = "epoch 2 was asked for"
    return later


def _next_end(chain: Chain, pending: list[str]) -> BuiltStage:
    """Where the next pass ends: above the first flood that still has work above it, or at the very end."""
    for stage in chain.stages:
        if stage.key in pending and _floods(stage):
            above = chain.paths_to(stage).keys() - {stage.key}
            if waiting := [key for key in pending if key in above]:
                return chain.by_key[waiting[-1]]
    return chain.by_key[pending[-1]]


def _floods(stage: BuiltStage) -> bool:
    for op in stage.ops:
        if op.is_a(Kind.WINDOW) and op.args["size"] + WINDOWS_READ * op.args["shift"] > FLOOD:
            return True
        argument = op.type.lookahead or op.type.buffer
        if not argument or most_elements(op.inputs[0]) <= FLOOD:
            continue
        size = op.args[argument]
        everything = size < 0 and not op.is_a(Kind.PREFETCH)  # for a prefetch, it means AUTOTUNE
        if size > FLOOD or everything:
            return True
    return False


def _watch(
    session: Session,
    chain: Chain,
    last: BuiltStage,
    watchers: dict[str, Watcher],
    preview: Preview,
    time_budget: float,
    hook: Hook,
) -> Failure | None:
    """One pass that ends at `last`."""
    next_report = session.elapsed + 0.5

    def observe(watcher: Watcher, passing: PassingElement) -> None:
        nonlocal next_report
        watcher.observe(passing)
        if session.elapsed > next_report:
            next_report = session.elapsed + 0.5
            so_far = {key: w.sample for key, w in watchers.items() if w.sample.elements}
            session.report(replace(preview, samples=preview.samples | so_far), _waiting(watchers).stage.key)

    observers = {key: lambda passing, w=watcher: observe(w, passing) for key, watcher in watchers.items()}
    try:
        measured = {key: s.elements[0].nbytes for key, s in preview.samples.items() if s.elements}
        above = chain.paths_to(last)
        check_buffers(chain, [s for s in chain.stages if s.key in above], session.memory_bytes, measured)
        for watcher in watchers.values():
            check_not_stuck(session, chain, watcher.stage)
        with tapping(session, chain, observers, hook) as tapped:
            replay = session.replay(chain, after=tapped)
            dataset = replay.finish(replay.build(chain.by_key[last.key].op))
            if _pull(session, dataset, watchers, watchers[last.key], time_budget):
                _mark_ended(last, watchers)
    except tf.errors.OpError as error:
        return blame(session, error, last.key)
    except Failed as failed:
        if failed.failure.kind != "limit":
            return failed.failure
        stuck = _waiting(watchers)
        taken = sum(watchers[source].seen for source in stuck.stage.info.inputs if source in watchers)
        tally = f"it had read {words.count(taken, 'element')} and given {stuck.seen:,} when " if taken else ""
        return replace(failed.failure, message=tally + failed.failure.message, stage=stuck.stage.key)
    return None


def _pull(
    session: Session,
    dataset: tf.data.Dataset,
    watchers: dict[str, Watcher],
    last: Watcher,
    time_budget: float,
) -> bool:
    """Read until the samples are full and the followed example has arrived. True if the data ended."""
    reading = searching = None
    for pulled, _ in enumerate(dataset, 1):
        reading = reading or _allowance(session)
        if pulled > last.wanted and last.full:
            searching = searching or _allowance(session)
            lacking = next((w for w in watchers.values() if w.sample.followed is None), None)
            if lacking is None or lacking.stage.has(Ids.DROP) or not searching():
                return False
        elif session.elapsed > time_budget and not reading():
            return False
    return True


def _allowance(session: Session) -> Callable[[], bool]:
    """The function says whether there is still time to follow an example."""
    cpu_end, end = time.process_time() + FOLLOW_CPU_SECONDS, session.elapsed + FOLLOW_SECONDS
    return lambda: time.process_time() < cpu_end and session.elapsed < end


def _waiting(watchers: dict[str, Watcher]) -> Watcher:
    return next((w for w in watchers.values() if not w.full), list(watchers.values())[-1])


def _mark_ended(stage: BuiltStage, watchers: dict[str, Watcher]) -> None:
    """`stage` has ended, and so has each stage above it that is always read to its end."""
    watcher = watchers[stage.key]
    if watcher.sample.count is None:
        watcher.sample.count = watcher.seen
    if len(stage.info.inputs) == 1 and not stage.has(Kind.TAKE, Kind.TAKE_WHILE, Kind.OPAQUE):
        source = watchers.get(stage.info.inputs[0])
        if source and source.seen:
            _mark_ended(source.stage, watchers)


def _mark_dropped(watchers: dict[str, Watcher]) -> None:
    """A stage dropped the followed example if it has ended, or holds nothing back and has moved on."""
    for watcher in watchers.values():
        source = watchers.get(next(iter(watcher.stage.info.inputs), ""))
        if source and source.sample.followed and watcher.sample.followed is None:
            moved_on = watcher.stage.has(Ids.DROP) and source.seen > source.sample.followed[0] + 1
            ended = watcher.sample.count is not None and not watcher.stage.has(Trait.MULTIPLIES)
            watcher.sample.dropped = moved_on or ended


def _check(session: Session, preview: Preview, digests: list[str], time_budget: float) -> None:
    """Compare with the pipeline as it was built, so that following elements is known not to change them."""
    chain = session.chain()
    if any(
        op.is_a(Kind.SHUFFLE, Kind.RANDOM) and op.args["seed"] == op.args["seed2"] == 0 for op in chain.ops
    ):
        preview.check_note = "a stage has no seed, so no two runs agree"
    elif passes_of(chain.dataset) or any(op.is_a(Kind.SHUFFLE) and passes_of(op.dataset) for op in chain.ops):
        preview.check_note = "the script has begun to read it, so it is past its first epoch"
    elif session.elapsed > time_budget:
        preview.check_note = "a second run would be slow"
    elif [digest(arrays_of(x)) for x in itertools.islice(session.untouched(chain), len(digests))] == digests:
        preview.check = "same"
    elif any(gives_up_order(op, chain.end) or (op.function and op.function.stateful) for op in chain.ops):
        preview.check_note = "a stage is random without a seed or gives up its order, so no two runs agree"
    else:
        preview.check = "differs"
