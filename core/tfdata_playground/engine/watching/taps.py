"""Watching elements pass between the stages of one running pipeline.

Taps make every stage's view come from the same run, and cost one pass however many stages there are.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import tensorflow as tf

from tfdata_playground.engine.graph.arrays import PassingElement, assemble
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.ops import Op
from tfdata_playground.engine.graph.values import dense_parts
from tfdata_playground.engine.internals import (
    UNOPTIMIZED,
    from_tensors,
    raw_dataset,
    tensor_specs,
)
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.ops.pairs import numbered, to_variant
from tfdata_playground.engine.replay.replay import Hook
from tfdata_playground.engine.source.origins import Dataset

Observer = Callable[[PassingElement], None]
_observers: dict[int, Observer] = {}
_numbers = itertools.count()


@contextlib.contextmanager
def tapping(
    session: Session, chain: Chain, observers: Mapping[str, Observer], before: Hook | None = None
) -> Iterator[Hook]:
    """Give a replay hook that shows each stage's elements to its observer.

    An observer ends the run by raising; the same exception then leaves this block.
    """
    numbers = {chain.by_key[key].op: next(_numbers) for key in observers}
    raised: list[Exception] = []
    lock = threading.Lock()

    def guarded(observer: Observer) -> Observer:
        def observe(passing: PassingElement) -> None:
            with lock:
                try:
                    session.check()
                    observer(passing)
                except Exception as error:
                    raised.append(error)
                    raise

        return observe

    def hook(op: Op, dataset: Dataset) -> Dataset:
        dataset = before(op, dataset) if before else dataset
        return _tap(dataset, numbers[op]) if op in numbers else dataset

    _observers.update(zip(numbers.values(), map(guarded, observers.values()), strict=True))
    try:
        yield hook
    except tf.errors.OpError:
        if raised:
            raise raised[0] from None
        raise
    finally:
        with lock:  # a background thread that comes later finds no observer, fails, and so stops
            for number in numbers.values():
                del _observers[number]


def _tap(dataset: Dataset, number: int) -> Dataset:
    return raw_dataset(
        tf.raw_ops.MapDataset,
        dataset.element_spec,
        input_dataset=to_variant(numbered(dataset)),
        f=_tap_function(_Signature(dataset.element_spec)),
        other_arguments=[tf.constant(number, tf.int64)],
        use_inter_op_parallelism=False,  # a quarter of the cost of a call on the thread pool
        preserve_cardinality=True,
    )


class _Signature:
    """An element spec as a cache key."""

    def __init__(self, spec: Any) -> None:
        self.spec = spec

    def __hash__(self) -> int:
        return hash(repr(self.spec))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Signature) and repr(self.spec) == repr(other.spec)


@lru_cache(maxsize=128)
def _tap_function(signature: _Signature) -> Any:
    """Traced once for each spec: the tap's number arrives as the last argument."""

    def tap(position: Any, *rest: Any) -> list[Any]:
        *tensors, number = rest
        ids, element = from_tensors(signature.spec, tensors)
        groups = [[ids[0] if ids else tf.constant(-1, tf.int64)], *map(dense_parts, tf.nest.flatten(element))]
        bounds = list(itertools.pairwise([0, *itertools.accumulate(map(len, groups))]))
        has_ids = bool(ids)

        def deliver(number: Any, position: Any, *parts: Any) -> None:
            first, *arrays = (assemble(list(parts[start:end])) for start, end in bounds)
            _observers[int(number)](PassingElement(int(position), first if has_ids else None, arrays))

        tf.numpy_function(deliver, [number, position, *itertools.chain(*groups)], [])
        return tensors

    scalar = tf.TensorSpec([], tf.int64)
    specs = [scalar, *tensor_specs(signature.spec), scalar]
    traced = tf.function(tap, input_signature=specs, autograph=False, experimental_attributes=UNOPTIMIZED)
    return traced.get_concrete_function()
