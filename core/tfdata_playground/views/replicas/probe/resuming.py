"""Stopping in mid-epoch, and three ways to go on in a new process."""

import math
from dataclasses import replace

import tensorflow as tf

from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.graph.usage import Strategy
from tfdata_playground.engine.lab import saving
from tfdata_playground.engine.lab.brake import braking
from tfdata_playground.engine.lab.dealing import Dealer, in_chunks
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.dealing import Stream, Tally
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.views.replicas.probe.cells import Register
from tfdata_playground.views.replicas.request import Restart, Restarted, Resume, Resumed

READING_SHARE, SIZING_SECONDS = 0.7, 2
IN_A_ROW = 60


@answer.register
def run(request: Resume, session: Session) -> Resumed:
    try:
        resumed = _by_ids(request, session)
    except Broken as broken:
        raise broken.error from None
    if resumed.obstacle:
        return resumed
    session.report(resumed)
    iterator, deadline, step = (
        iter(saving.whatever_its_state(session.fresh(session.chain()))),
        session.elapsed + SIZING_SECONDS,
        0,
    )
    while step < resumed.stopped_after and (not step or session.elapsed < deadline):
        session.check()
        next(iterator, None)
        step += 1
    try:
        return replace(resumed, checkpoint=(saving.size_of(saving.save(iterator, session.scratch)), step))
    except tf.errors.UnimplementedError as error:
        others: dict[Restart, Restarted] = {
            way: each for way, each in resumed.restarts.items() if way != "checkpoint"
        }
        return replace(
            resumed, restarts=others, obstacle=f"its source: {last_line(error.message).rstrip('.')}"
        )


def _by_ids(request: Resume, session: Session) -> Resumed:
    chain = checked_chain(session)
    dealer = Dealer(
        Runs(session, chain, READING_SHARE * session.remaining), chain.end, Strategy(), labels=True
    )
    epoch, _ = dealer.epoch(share=1 / 5)
    if (steps := len(epoch.sizes)) < 2:
        reason = "has fewer than two steps" if epoch.complete else "was too slow to give two steps"
        raise PlaygroundError(f"the epoch {reason}, so there is no place to stop in it.")
    stop = min(steps - 1, request.stop_after or max(1, round(0.4 * steps)))
    before, left = epoch.part(0, stop), steps - stop
    after: dict[Restart, Stream] = {
        "plain": dealer.read(dealer.in_process(1), 1 / 4, left),
        "skip": dealer.read(dealer.in_process(1).skip(stop), 1 / 3, left),
    }
    obstacle = saving.obstacle(chain.end, session.scratch)
    if not obstacle:
        after["checkpoint"] = _restored(dealer, stop, steps, session.scratch)
    register, restarts = Register(epoch, *after.values()), {}
    for way, stream in after.items():
        tally = Tally.of([before, stream], epoch, epoch)
        never = register.cells(register.in_stored_order(tally.never), IN_A_ROW)
        restarts[way] = Restarted(
            register.cells(stream.names, IN_A_ROW, tally.twice), len(tally.twice), never
        )
    complete = all(stream.complete for stream in (epoch, *after.values()))
    return Resumed(
        register.followed(session, complete, endless(chain.end)),
        steps,
        stop,
        register.cells(before.names, IN_A_ROW),
        restarts,
        f"{obstacle[0].name}: {obstacle[1]}" if obstacle else "",
    )


def _restored(dealer: Dealer, stop: int, steps: int, scratch: str) -> Stream:
    """One chunk holds all the steps before the stop."""

    def chunks(process: int) -> Dataset:
        return saving.whatever_its_state(in_chunks(dealer.in_process(process).take(steps), stop))

    first, second = chunks(0), chunks(1)
    with braking(math.inf):
        stopped, resumed = iter(first), iter(second)
        next(stopped)
        tf.train.Checkpoint(iterator=resumed).read(saving.save(stopped, scratch))
        return dealer.gather(resumed)
