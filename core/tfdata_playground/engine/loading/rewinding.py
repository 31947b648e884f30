"""Starting a script's generator again as if the script had just been run."""

import copy
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass
class _Call:
    rest: Iterator[Any]
    given: list[Any] = field(default_factory=list)
    error: Exception | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)
    """The prefetching of an earlier pass may still be reading."""


class Rewinding:
    """It keeps what each call of the generator gives. One that reads an open file could not give it twice."""

    def __init__(self, generator: Callable[..., Any]) -> None:
        self._generator = generator
        self._calls: dict[tuple[str, int], _Call] = {}
        self._made = Counter[str]()

    def rewind(self) -> None:
        self._made.clear()

    def __call__(self, *args: Any) -> Iterator[Any]:
        self._made[repr(args)] += 1
        key = repr(args), self._made[repr(args)]
        if key not in self._calls:
            self._calls[key] = _Call(iter(self._generator(*args)))
        return _elements(self._calls[key])


def _elements(call: _Call) -> Iterator[Any]:
    for position in itertools.count():
        with call.lock:
            if position == len(call.given) and call.error is None:
                try:
                    call.given.append(copy.deepcopy(next(call.rest)))  # it may fill one array again and again
                except Exception as error:
                    call.error = error
        if position < len(call.given):
            yield call.given[position]
        elif call.error is None or isinstance(call.error, StopIteration):
            return
        else:
            raise call.error
