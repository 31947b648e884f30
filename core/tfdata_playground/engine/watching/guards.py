"""Refusing, before it runs, a chain that cannot fit in memory or would never give an element."""

import math
from collections.abc import Iterable, Mapping

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import PassingElement
from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import different_among, endless, most_elements
from tfdata_playground.engine.graph.values import fixed_bytes
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.specs import ELEMENT_BYTES, SLOT_BYTES
from tfdata_playground.engine.plain.task import Failed
from tfdata_playground.engine.watching.taps import tapping

FRUITLESS, FRUITLESS_SECONDS = 5_000, 5


def checked_chain(session: Session) -> Chain:
    chain = session.chain()
    check_buffers(chain, chain.stages, session.memory_bytes)
    for stage in chain.stages:
        check_not_stuck(session, chain, stage)
    return chain


def check_not_stuck(session: Session, chain: Chain, stage: BuiltStage) -> None:
    """A filter on an endless input gets a fair number of elements to pass one of."""
    sources = [chain.by_key[key] for key in stage.info.inputs]
    if not (sources and stage.has(Kind.FILTER) and endless(sources[0].op)):
        return
    deadline, read = session.elapsed + FRUITLESS_SECONDS, 0

    def observe(_: PassingElement) -> None:
        nonlocal read
        read += 1
        if read >= FRUITLESS or (read >= 100 and session.elapsed > deadline):
            raise Failed(
                Failure(
                    f"it passed none of the first {read:,} elements of an endless input, so the chain would wait "
                    "for ever. Loosen it, or limit the repeat.",
                    stage.key,
                )
            )

    with tapping(session, chain, {stage.info.inputs[0]: observe}) as hook:
        replay = session.replay(chain, after=hook, serial=True)
        next(iter(replay.finish(replay.build(stage.op))), None)


def check_buffers(
    chain: Chain, stages: Iterable[BuiltStage], limit: int, measured: Mapping[str, int] = {}
) -> None:
    """`measured` gives bytes per element by stage, for elements whose shape is not fixed."""
    for stage in stages:
        for op in (op for op in stage.ops if op.type.buffer):
            source, size = op.inputs[0], op.args[op.type.buffer]
            each = measured.get(source.key) or fixed_bytes(source.dataset.element_spec)
            available = most_elements(source)
            held = 0 if math.isnan(available) else min(size, available)
            slots = size * SLOT_BYTES if op.is_a(Kind.SHUFFLE) else 0
            need = different_among(held, source) * each + held * ELEMENT_BYTES + slots
            if need > limit:
                raise Failed(
                    Failure(
                        f"holding {words.count(size, 'element')} would take about {words.size(need)} (predicted), "
                        f"and a run may use {words.size(limit)}. Lower {op.type.buffer}, or raise --memory.",
                        stage.key,
                    )
                )
