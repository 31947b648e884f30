"""Reading a notebook's generator that runs only once, and then giving back all that was read."""

import contextlib
import copy
import itertools
import sys
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import GeneratorType
from typing import Any

import numpy as np
import tensorflow as tf

from tfdata_playground.engine.source.generators import can_be_used_up
from tfdata_playground.engine.source.reach import reach

Generator = Callable[..., Any]
SHORTEST_SLEEP_SECONDS = 0.001


@dataclass
class _Call:
    rest: Iterator[Any]
    given: deque[Any] = field(default_factory=deque)
    seconds: list[float] = field(default_factory=list)
    """How long each took."""
    ended: bool = False
    error: Exception | None = None


@dataclass
class _Place:
    """How far a pass has come. A new call goes on from there, as the generator's own would."""

    call: int = 0
    element: int = 0


def needs_borrowing(generator: Generator) -> bool:
    return isinstance(generator, _GivenBack) or can_be_used_up(generator)


class Borrowed:
    def __init__(self, generator: Generator, paced: bool) -> None:
        """If it is `paced`, every epoch is the first, and a kept element takes as long to come as it first did."""
        self.nbytes = 0
        self._paced = paced
        self._generator = generator
        self._calls: dict[str, list[_Call]] = defaultdict(list)
        self._places: dict[str, _Place] = defaultdict(_Place)
        self._lock = threading.Lock()
        self._is_back = False

    def rewind(self) -> None:
        self._places = defaultdict(_Place)

    def __call__(self, *args: Any) -> Iterator[Any]:
        calls, place = self._calls[repr(args)], self._places[repr(args)]
        while True:
            with self._lock:
                if self._is_back:  # the prefetching of a copy may outlast its use
                    return
                if place.call == len(calls):
                    calls.append(_Call(iter(self._generator(*args))))
                call = calls[place.call]
                is_kept = place.element < len(call.given)
                if not (is_kept or call.ended):
                    self._read(call)
                if place.element == len(call.given):
                    place.call, place.element = 0 if self._paced else place.call + 1, 0
                    break
                element, seconds = call.given[place.element], call.seconds[place.element]
                place.element += 1
            if is_kept and self._paced:
                _wait(seconds)
            yield _copied(element)  # a map may change its input in place
        if call.error:
            raise call.error

    def give_back(self) -> Generator:
        """A generator that gives what this one would have, had it not been read."""
        with self._lock:
            self._is_back = True
        unread = {args: deque(map(_whole, calls)) for args, calls in self._calls.items()}
        for args, calls in self._calls.items():
            if calls and _rebind(self._generator, calls[0].rest, unread[args][0]):
                return self._generator
        return _GivenBack(self._generator, unread)

    def _read(self, call: _Call) -> None:
        try:
            started = time.perf_counter()
            element = next(call.rest)
        except Exception as error:
            call.ended, call.error = True, None if isinstance(error, StopIteration) else error
            return
        call.seconds.append(time.perf_counter() - started)
        call.given.append(_copied(element))  # the generator may fill one array again and again
        self.nbytes += _bytes_of(element)


@dataclass
class _GivenBack:
    generator: Generator
    unread: dict[str, deque[Iterator[Any]]]

    def __call__(self, *args: Any) -> Iterator[Any]:
        unread = self.unread.get(repr(args))
        for element in unread[0] if unread else self.generator(*args):  # noqa: UP028 (that would close it)
            yield element
        if unread:
            unread.popleft()


def _copied(element: Any) -> Any:
    """Or the element itself, if it holds something that cannot be copied, such as a lock."""
    try:
        return copy.deepcopy(element)
    except Exception:
        return element


def _bytes_of(element: Any) -> int:
    leaves = tf.nest.flatten(element)
    return sum(
        np.asarray(leaf).nbytes if hasattr(leaf, "__array__") else sys.getsizeof(leaf) for leaf in leaves
    )


def _wait(seconds: float) -> None:
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        if left > SHORTEST_SLEEP_SECONDS:
            time.sleep(left)


def _whole(call: _Call) -> Iterator[Any]:
    def given() -> Iterator[Any]:
        while call.given:
            yield call.given.popleft()
        if call.error:
            raise call.error

    return itertools.chain(given(), () if call.ended else call.rest)


def _rebind(generator: Generator, used: Iterator[Any], whole: Iterator[Any]) -> bool:
    """As in `lambda: rows`, where the user may go on to read `rows` itself, or make another Dataset of it.

    It returns whether the generator had a name for `used`.
    """
    if not isinstance(used, GeneratorType | itertools.chain):  # a file, say, has more to it than its elements
        return False
    found = False
    for function in reach(generator).functions:
        for name in function.__code__.co_names:
            if function.__globals__.get(name) is used:
                function.__globals__[name], found = whole, True
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # an empty one
                if cell.cell_contents is used:
                    cell.cell_contents, found = whole, True
    return found
