"""The session's pipeline in other orders: all of them, one in detail, or the nearest that is right."""

import contextlib
import functools
import itertools
import math
import time
from dataclasses import replace
from typing import Any

from tfdata_playground.doctor import examination
from tfdata_playground.doctor.rules import RULES
from tfdata_playground.engine.graph.ops import endless
from tfdata_playground.engine.lab.lab import Lab
from tfdata_playground.engine.lab.runs import Runs
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.loading.variants import changed
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.errors import Unsettled
from tfdata_playground.views.build.epoch_verdict import memory_verdict
from tfdata_playground.views.build.probe.buffers import measure_buffers
from tfdata_playground.views.examining import Examining
from tfdata_playground.views.orders.moves import permuted
from tfdata_playground.views.orders.probe.judge import Judge
from tfdata_playground.views.orders.probe.repair import repair
from tfdata_playground.views.orders.request import (
    Examined,
    ExamineOrder,
    Judged,
    Keys,
    OrderSurvey,
    Repair,
    RepairOrder,
    SurveyOrders,
)

SAMPLE_SIZE = 16
"""A flip leaves this many examples alike by chance once in 65,000 times."""
REPORT_SECONDS = 0.4
REPAIR_SECONDS = 20


@answer.register
def survey(request: SurveyOrders, session: Session) -> OrderSurvey:
    judge, started = _judge(request, session, request.infer), session.elapsed
    lineup = judge.lineup
    chosen = lineup.chosen(lineup.named(request.named) if request.named else request.chosen)
    empty = OrderSurvey(lineup.chain, chosen, summaries={rule.id: rule.summary for rule in judge.rules})
    orders, judged = list(permuted(lineup.keys, chosen)), dict[Keys, Judged]()
    reported = -math.inf

    def so_far() -> OrderSurvey:
        done = tuple(judged[stages] for stages in orders if stages in judged)
        sampling = tuple(judge.sampling.values())
        return replace(empty, judged=done, sampling=sampling, seconds=session.elapsed - started)

    # Those that fail are found first, which gives the page something to show at once.
    for stages in itertools.chain(filter(judge.fails_at_once, reversed(orders)), orders):
        judged[stages] = judged.get(stages) or judge.judge(stages)
        if session.elapsed > reported + REPORT_SECONDS:
            reported = session.elapsed
            session.report(so_far(), progress=len(judged) / empty.total)
    return so_far()


@answer.register
def examine(request: ExamineOrder, session: Session) -> Examined:
    judge = _judge(request, session)
    judged = judge.judge(request.stages)
    if judged.outcome == "fails":
        return Examined(failure=judged.failure)
    lab = judge.build(request.stages)
    rules = [RULES[name] for name in judged.rules]
    findings = [
        examination.finding(rule, fault) for rule in rules for fault in examination.outcome(rule, lab)[0]
    ]
    return Examined("", tuple(findings), _second_epoch(lab), _buffer_bytes(lab))


@answer.register
def mend(request: RepairOrder, session: Session) -> Repair:
    judge = _judge(request, session)
    deadline = session.elapsed + session.at_most(REPAIR_SECONDS, 0.5)
    return repair(judge, lambda: session.elapsed > deadline)


def _judge(request: Examining[Any], session: Session, infer: bool = True) -> Judge:
    chain = session.chain()
    # With a deadline that has passed, a rule that reads every element gets the least time for it.
    runs = Runs(session, chain, request.time_budget, SAMPLE_SIZE, pass_deadline=0)
    change = functools.partial(changed, chain, request.targets, request.document, session.purpose)
    return Judge(Lab(runs, False, change), request.ignore, infer)


def _second_epoch(lab: Lab) -> float | None:
    """Of all the data, with no step."""
    if endless(lab.chain.end):
        return None
    replay = lab.runs.replay(ids=False, quick=True)
    dataset = replay.finish(replay.build(lab.chain.end))
    with contextlib.suppress(Unsettled):
        for _ in range(2):
            started = time.perf_counter()
            for _element in lab.runs.read(dataset, 1 / 2):
                pass
        return time.perf_counter() - started
    return None


def _buffer_bytes(lab: Lab) -> float | None:
    try:
        memory = measure_buffers(lab.runs)
    except Unsettled:
        return None
    if memory is None:
        return 0
    total = memory_verdict(memory, None).total
    return total if memory.counted or total == math.inf else None
