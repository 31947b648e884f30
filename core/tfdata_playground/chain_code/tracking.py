"""What reading can no longer vouch for: values that unread code may have changed, and code that runs later."""

import contextlib
from collections.abc import Iterator, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfdata_playground.chain_code.values import Array, Guess, Made, Unknown, Unread, Unreadable

MUTABLE = (list, dict, Array, Made)
SCALARS = {bool, int, float, str, type(None)}
Names = MutableMapping[str, Any]


@dataclass(eq=False)
class DeferredCode:
    """Code that is followed now, although Python runs it later or not at all, as a generator's."""

    line: int
    read: dict[tuple[int, str], object] = field(default_factory=dict)
    """Names and containers from outside it. Each holds its object, so that no other gets that id."""
    own: dict[int, Names] = field(default_factory=dict)
    """The scopes that it has made."""


@dataclass(frozen=True)
class Snapshot:
    outside: int
    unread: int
    held: int


class Tracker:
    def __init__(self) -> None:
        self.outside = 0
        """How often something has been used that the code does not hold, such as a file or an undefined name."""
        self.scanned = 0
        self.waiting: list[DeferredCode] = []
        """What they have read must not change."""
        self._following: list[DeferredCode] = []
        self._unread: list[Unread] = []
        self._held: list[Any] = []
        self._spoiled: dict[int, tuple[Any, Unknown]] = {}
        self._volatile: dict[tuple[int, str], tuple[Names, Unknown]] = {}

    def mark(self) -> Snapshot:
        return Snapshot(self.outside, len(self._unread), len(self._held))

    def judged(self, unknown: Unknown, since: Snapshot, here: Unread) -> Unknown:
        """One that was worked out from nothing but the code's own values is unread, and gets no stand-in."""
        if self.outside > since.outside:
            return replace(unknown, unread=None) if unknown.unread else unknown
        cause = unknown.unread or next(iter(self._unread[since.unread :]), here)
        self._unread.append(cause)
        return replace(unknown, unread=cause, aliases=(*unknown.aliases, *self._held[since.held :][:20]))

    def load(self, names: Names, name: str) -> Any:
        value = self._volatile.get((id(names), name), (names, names[name]))[1]
        outer = [later for later in self._following if id(names) not in later.own]
        for later in outer:
            later.read[id(names), name] = names
        return self.seen(value, outer)

    def missed(self, names: Names, name: str) -> None:
        """A name that is not defined, so far."""
        self.outside += 1
        for later in self._following:
            later.read[id(names), name] = names

    def hold(self, value: Any, everywhere: bool = False) -> None:
        """The innermost code that runs later, or all of it, must not change this."""
        if self._following:
            self.seen(value, self._following if everywhere else self._following[-1:])

    @contextlib.contextmanager
    def unchanged(self, later: DeferredCode) -> Iterator[None]:
        self.waiting.append(later)
        try:
            yield
        finally:
            self.waiting.remove(later)

    def seen(self, value: Any, by: list[DeferredCode] | None = None) -> Any:
        """The value, unless a part of it has been spoiled."""
        for part in self.parts(value):
            if isinstance(part, MUTABLE):
                if unknown := self._spoiling(part):
                    return self.seen(unknown)
                self._held.append(part)
                for later in by or ():
                    later.read[id(part), ""] = part
            if isinstance(part, Unknown) and part.unread:
                self._unread.append(part.unread)
            elif is_from_outside(part):
                self.outside += 1
        return value

    def parts(self, value: Any) -> list[Any]:
        """It, and all in it but numbers and texts."""
        found, known = [value], {id(value)}
        for item in found:
            inside = item.kwargs if isinstance(item, Made) else item
            inside = inside.values() if isinstance(inside, dict) else inside
            if isinstance(item, list | tuple | dict | Made):
                self.scanned += len(inside)
                for each in () if set(map(type, inside)) <= SCALARS else inside:
                    self.scanned += 20
                    if type(each) not in SCALARS and id(each) not in known:
                        known.add(id(each))
                        found.append(each)
        return found

    def write(self, holder: Any, name: str = "") -> None:
        """Before a container, or a name in a scope, is changed."""
        for later in (*self._following, *self.waiting):
            is_outer = bool(name) and later in self._following and id(holder) not in later.own
            if is_outer or (id(holder), name) in later.read:
                raise Unreadable(
                    f"This changes {name or 'a value'}, and the result depends on when the code from line "
                    f"{later.line} runs."
                )

    def spoil(self, value: Any, unknown: Unknown) -> None:
        """From now on, whatever is or holds one of its containers is `unknown`."""
        for part in self.parts(value):
            if isinstance(part, Unknown) and part.aliases and id(part) not in self._spoiled:
                self._spoiled[id(part)] = part, unknown
                self.spoil(part.aliases, unknown)
            elif isinstance(part, MUTABLE) and id(part) not in self._spoiled:
                self.write(part)
                self._spoiled[id(part)] = part, unknown

    def give_up(self, names: Names, name: str, unknown: Unknown) -> None:
        """Code that is not followed may change it at any time."""
        self._volatile[id(names), name] = names, unknown

    def new_scope(self, names: Names) -> None:
        for later in self._following:
            later.own[id(names)] = names

    @contextlib.contextmanager
    def later(self, line: int, given: Any = ()) -> Iterator[DeferredCode]:
        """While this holds, nothing from before may be changed. `given` are its arguments."""
        self._following.append(later := DeferredCode(line))
        self.seen(given, [later])
        try:
            yield later
        finally:
            self._following.remove(later)

    def _spoiling(self, part: Any) -> Unknown | None:
        if not isinstance(part, Array):
            return self._spoiled.get(id(part), (None, None))[1]
        self.scanned += 20 * len(self._spoiled)
        arrays = (each for each in self._spoiled.values() if isinstance(each[0], Array))
        return next((why for array, why in arrays if np.may_share_memory(array.values, part.values)), None)


def is_from_outside(value: Any) -> bool:
    """Whether a stand-in has a part in it, or would have."""
    if isinstance(value, Unknown):
        return value.unread is None
    return isinstance(value, Guess) or (isinstance(value, Array) and bool(value.random))
