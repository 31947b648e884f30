"""What each replica gets in one epoch."""

from dataclasses import replace

import numpy as np

from tfdata_playground.engine.lab.dealing import Dealer
from tfdata_playground.engine.lab.runs import Broken, Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.ids import Ints
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.replicas.probe.cells import Register
from tfdata_playground.views.replicas.request import DealOut, Dealt, cluster_for

READING_SHARE = 0.8
"""Of the time that is left once the pipeline is built."""
IN_A_ROW, IN_A_BATCH, MOST_PICTURES = 26, 8, 240


@answer.register
def run(request: DealOut, session: Session) -> Dealt:
    chain, strategy = checked_chain(session), session.load().strategy
    runs = Runs(session, chain, READING_SHARE * session.remaining)
    cluster = replace(cluster_for(request.workers, request.replicas, strategy.cluster), policy=request.policy)
    try:
        deal = Dealer(runs, chain.end, strategy, labels=True).deal(cluster)
    except Broken as broken:
        raise broken.error from None
    register, twice = Register(deal.everything, *deal.shares), deal.tally.twice
    shown = {
        step: [
            register.cells(deal.batch(replica, step).names, IN_A_BATCH, twice)
            for replica in range(len(deal.sizes))
        ]
        for step in _telling_steps(deal.sizes)
    }
    dealt = Dealt(
        register.followed(session, deal.complete, deal.endless),
        deal.cluster,
        deal.used,
        deal.sizes,
        deal.worker_steps,
        len(twice),
        register.cells(register.in_stored_order(deal.tally.never), IN_A_ROW),
        deal.cut_off if deal.complete else 0,
        bool(deal.unseeded),
        deal.caveat,
        shown,
    )
    batches = [dealt.never_seen, *(batch for step in shown.values() for batch in step)]
    positions = set(np.concatenate([batch.positions for batch in batches]).tolist())
    return (
        replace(dealt, pictures=register.pictures(runs, positions))
        if len(positions) <= MOST_PICTURES
        else dealt
    )


def _telling_steps(sizes: Ints) -> list[int]:
    """As many as fit in a row: the last, the first with an empty batch, and those at the start."""
    steps = sizes.shape[1]
    room = max(3, IN_A_ROW // (1 + min(IN_A_BATCH, int(sizes.max(initial=0)))))
    with_empty = np.flatnonzero((sizes == 0).any(axis=0))[:1].tolist()
    wanted = dict.fromkeys([steps - 1, *with_empty, *range(min(steps, room))] if steps else [])
    return sorted(list(wanted)[:room])
