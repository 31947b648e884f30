"""Finding the stage behind an error. TensorFlow's message rarely names it."""

import re
from dataclasses import replace

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import Array, PassingElement, readable
from tfdata_playground.engine.graph.chain import BuiltStage, Chain
from tfdata_playground.engine.graph.explain import explain, is_broken_file
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.failures import Failure
from tfdata_playground.engine.plain.task import Failed
from tfdata_playground.engine.watching.taps import Observer, tapping

SEARCH_SECONDS = 1.0
"""The search may take this long, plus three times as long as the error took to come."""


def blame(
    session: Session, error: tf.errors.OpError, last: str | None = None, chain: Chain | None = None
) -> Failure:
    """Run again, one element at a time, and see which stage took one in and gave none out.

    `chain` is a changed copy of the session's.
    """
    failure = Failure(explain(error.message), broken_file=is_broken_file(error.message))
    chain = chain or session.load().chain
    if chain is None:
        return failure
    if last and chain.by_key[last].info.inside:  # no tap can be put into a reader's function
        return replace(failure, stage=last)
    chain = chain.closed
    end = chain.by_key[last] if last else chain.stages[-1]
    deadline = 4 * session.elapsed + SEARCH_SECONDS
    counts = dict.fromkeys(chain.paths_to(end), 0)
    latest: list[tuple[str, str]] = []

    def observer(key: str) -> Observer:
        def observe(passing: PassingElement) -> None:
            if session.elapsed > deadline:
                raise Failed(failure)
            counts[key] += 1
            latest[:] = [(key, _name(passing.arrays))]

        return observe

    try:
        with tapping(session, chain, {key: observer(key) for key in counts}) as hook:
            replay = session.replay(chain, after=hook, serial=True)
            for _ in replay.finish(replay.build(end.op)):
                pass
    except tf.errors.OpError as again:
        key, name = latest[0] if latest else (None, "")
        stage = _culprit(chain, [chain.by_key[k] for k in counts], key, again.message)
        failure = Failure(explain(again.message), stage.key, broken_file=is_broken_file(again.message))
        element = ""
        if key in stage.info.inputs and not stage.has(Ids.BATCH):
            by_number = not name or re.search(r"(Feature|Key): |parse example", again.message)
            noun = "record" if name else "element"
            element = (
                f"on the {words.ordinal(counts[key] - 1)} {noun} to reach it" if by_number else f"on {name}"
            )
        elif counts[stage.key]:
            element = (
                f"on its {words.ordinal(counts[stage.key])} {'batch' if stage.has(Ids.BATCH) else 'element'}"
            )
        if element and element.removeprefix("on ") not in failure.message:
            return replace(failure, message=f"{failure.message.rstrip('.')}. It failed {element}.")
    except Failed:
        pass
    return failure


def _culprit(chain: Chain, stages: list[BuiltStage], latest: str | None, message: str) -> BuiltStage:
    """The reader of the last element seen, if it can fail like this. Otherwise whatever reads the source."""
    batching = re.search(r"Cannot (batch|add tensor)|pad to a smaller size|larger than maximum", message)
    for stage in stages:
        if latest in stage.info.inputs and stage.has(
            *((Ids.BATCH,) if batching else (Kind.MAP, Ids.UNBATCH))
        ):
            return stage
    for stage in stages:
        if (
            latest in stage.info.inputs
            and stage.has(Kind.FILTER, Kind.TAKE_WHILE)
            and re.search("Filter:|TakeWhile:", message)
        ):
            return stage
    readers = [stage for stage in stages if stage.has(Ids.RECORDS, Kind.OPAQUE)]
    return min(readers or stages, key=chain.stages.index)


def _name(arrays: list[Array]) -> str:
    """What to call an element: its first tensor, if that is a single value such as a file's path."""
    if not arrays or arrays[0].ndim:
        return ""
    value = arrays[0][()]
    return words.shorten(readable(value[:1000]), 200) if isinstance(value, bytes) else str(value)
