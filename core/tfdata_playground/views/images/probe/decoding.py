"""Decoding each photo once, however many epochs and edits show it.

The map that decodes and the fixed maps below it, such as a resize, give the same for the same input. They run
here as one function, whose results are kept. It stands as late as it can, below a shuffle for instance, so
that only the photos that come out are decoded.
"""

import contextlib
import itertools
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.graph.arrays import Array, assemble, digest, nbytes
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.kinds import Kind
from tfdata_playground.engine.graph.ops import Op, main_path
from tfdata_playground.engine.internals import reusable
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.targets import Generated, Target
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.views.images.probe.shots import camera
from tfdata_playground.views.images.request import Shot

MOST_BYTES = 256 * 2**20
BLIND = (Kind.SHUFFLE, Kind.TAKE, Kind.SKIP, Kind.SHARD, Kind.PREFETCH, Kind.OPTIONS)
"""What these do with an element does not depend on its values."""
Shots = tuple[Shot | None, ...]
Listener = Callable[[int, Shots], None]
"""It is told an example's id, and its picture after each of the maps."""


@dataclass(frozen=True)
class _Decoded:
    arrays: list[Array]
    shots: Shots
    nbytes: int


class _Store:
    """The results that were used last. It outlives the job, as the worker does."""

    def __init__(self) -> None:
        self.room = MOST_BYTES
        self._kept: dict[Hashable, _Decoded] = {}
        self._held = 0
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> _Decoded | None:
        with self._lock:
            if found := self._kept.pop(key, None):
                self._kept[key] = found
            return found

    def put(self, key: Hashable, decoded: _Decoded) -> None:
        with self._lock:
            if self._kept.setdefault(key, decoded) is decoded:
                self._held += decoded.nbytes
            while self._held > self.room:
                self._held -= self._kept.pop(next(iter(self._kept))).nbytes


_store = _Store()
_listeners: dict[int, Listener] = {}
"""By run. A background thread of a run that is over finds none, fails, and so stops."""
_runs = itertools.count()


class Decoding:
    def __init__(self, chain: Chain, target: Target, below_caches: bool) -> None:
        """A cache is then filled with paths. Without `below_caches` it saves the later epochs' work."""
        self.maps: list[Op] = []
        self.passed: dict[Op, int] = {}
        """The ops from the first map on that do not see their own values, with the last map above each."""
        self.place: Op | None = None
        """The op after which the photos are decoded."""
        self._python_is_fixed = isinstance(target, Generated)
        self._find(chain, (*BLIND, Kind.CACHE) if below_caches else BLIND)
        file_state = target.file_state if isinstance(target, Generated) else ""
        self._run = next(_runs)
        self._key = (*(op.traced for op in self.maps), file_state)

    @property
    def changes(self) -> dict[Op, dict[str, bool]]:
        return {op: {"left_out": True} for op in self.maps}

    def hook(self, op: Op, dataset: Dataset) -> Dataset:
        if op is not self.place:
            return dataset
        run = tf.data.Dataset.range(
            self._run, self._run + 1
        ).repeat()  # as data, so that the trace can be used again
        return tf.data.Dataset.zip(run, dataset).map(
            reusable(_remembering(self.maps, self._key), "decoding", self._key)
        )

    @contextlib.contextmanager
    def telling(self, listener: Listener, session: Session) -> Iterator[None]:
        """A listener ends the run by raising; the same exception then leaves this block."""
        raised: list[Exception] = []

        def guarded(example_id: int, shots: Shots) -> None:
            try:
                if raised:  # `ignore_errors` goes on to the next photo, which must fail before it is decoded
                    raise raised[0]
                session.check()
                listener(example_id, shots)
            except Exception as error:
                raised.append(error)
                raise

        _store.room = min(MOST_BYTES, session.memory_bytes // 8)
        _listeners[self._run] = guarded
        try:
            yield
        except tf.errors.OpError:
            if not raised:
                raise
        finally:
            del _listeners[self._run]
        if raised:
            raise raised[0]

    def _find(self, chain: Chain, blind: tuple[Kind, ...]) -> None:
        path = main_path(chain.end)
        start = next((n for n, op in enumerate(path) if self._is_fixed(op) and op.traced.decoded), len(path))
        can_move = True
        for op in path[start:]:
            if self._is_fixed(op):
                self.maps.append(op)
            elif op.is_a(Kind.IGNORE_ERRORS):
                can_move = False
            elif op.is_a(Kind.REPEAT) and op.inputs[0] not in self.maps:
                pass  # TensorFlow joins it to a shuffle just above, so no map may come or go between the two
            elif not op.is_a(*blind):
                return
            self.passed[op] = len(self.maps) - 1
            self.place = op if can_move else self.place
            if sum(other.inputs.count(op) for other in chain.ops) > 1:
                return

    def _is_fixed(self, op: Op) -> bool:
        """A script's Python may draw random numbers of its own."""
        if not op.is_a(Kind.MAP) or op.batch_dims or op.as_reader:
            return False
        specs = tf.nest.flatten([op.traced.input_spec, op.dataset.element_spec])
        plain = all(isinstance(spec, tf.TensorSpec) and spec.dtype != tf.variant for spec in specs)
        varies = op.traced.draws or op.traced.changes_variables
        return plain and not varies and (self._python_is_fixed or not op.traced.runs_python)


def _remembering(maps: Sequence[Op], key: Hashable) -> Callable[..., Any]:
    functions, cameras = [op.traced for op in maps], list(map(camera, maps))
    widths = [len(tf.nest.flatten(op.dataset.element_spec)) for op in maps]
    spec = maps[-1].dataset.element_spec
    leaves = tf.nest.flatten(spec)
    nothing = [np.zeros(0, leaf.dtype.as_numpy_dtype) for leaf in leaves]

    def look_up(run: Any, example_id: Any, *given: Any) -> list[Any]:
        name = digest(assemble([part]) for part in given)
        found = _store.get((key, name))
        _listeners[int(run)](int(example_id), found.shots if found else ())
        return [name.encode(), found is not None, *(found.arrays if found else nothing)]

    def keep(run: Any, example_id: Any, name: bytes, *made: Any) -> None:
        rest = (assemble([part]) for part in made)
        steps = [[next(rest) for _ in range(width)] for width in widths]
        shots = tuple(shoot(arrays) for shoot, arrays in zip(cameras, steps, strict=True))
        arrays = [array.copy() for array in steps[-1]]
        size = nbytes([*arrays, *(shot.value.data for shot in shots if shot)])
        _store.put((key, name.decode()), _Decoded(arrays, shots, size))
        _listeners[int(run)](int(example_id), shots)

    def remembered(run: Any, pair: Any) -> Any:
        ids, element = pair
        types = [tf.string, tf.bool, *(leaf.dtype for leaf in leaves)]
        name, known, *kept = tf.numpy_function(look_up, [run, ids[0], *tf.nest.flatten(element)], types)

        def decode() -> list[Any]:
            made, result = [], element
            for function in functions:
                result = function(result)
                made += tf.nest.flatten(result)
            tf.numpy_function(keep, [run, ids[0], name, *made], [])
            return list(tf.nest.flatten(result))

        tensors = tf.nest.flatten(tf.cond(known, lambda: kept, decode))
        shaped = [tf.ensure_shape(tensor, leaf.shape) for tensor, leaf in zip(tensors, leaves, strict=True)]
        return ids, tf.nest.pack_sequence_as(spec, shaped)

    return remembered
