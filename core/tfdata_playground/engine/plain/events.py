"""Profiler events, nested by thread and tied to the stages that they belong to.

A stage's `Iterator::` event holds the events of the stages that it calls. A stage with a background thread is
different: its iterator event is only waiting. Its work is in its `Produce` events, and in the function calls
that those hand to the thread pool.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

Kind = Literal["iterator", "produce", "consume", "dispatch", "run", "call", "op", "setup"]
Keys = tuple[str, ...]
Span = tuple[float, float]
BACKGROUND = re.compile(r"(Root|Prefetch|Parallel\w+|MapAndBatch|LegacyParallel\w+)$")
PYTHON_OPS = ("PyFunc", "PyFuncStateless", "EagerPyFunc")
STATS = (
    "name",
    "id",
    "parent_id",
    "element_id",
    "parallelism",
    "buffer_limit",
    "autotune",
)
KINDS: tuple[tuple[str, Kind], ...] = (
    (r"Iterator::.*", "iterator"),
    (r"MakeIterator::.*", "setup"),
    (r".*Produce", "produce"),
    (r".*Consume", "consume"),
    (r"InstantiatedCapturedFunction::RunAsync", "dispatch"),
    (r"InstantiatedCapturedFunction::Run\w*", "run"),
    (r"ExecutorState::Process", "call"),
    (r"[^: ]+:\w+", "op"),
)


@dataclass(frozen=True, slots=True, eq=False)
class Event:
    kind: Kind
    name: str
    thread: int
    start: float
    end: float
    stats: Mapping[str, str]


def event_kind(name: str) -> Kind | None:
    return next((kind for pattern, kind in KINDS if re.fullmatch(pattern, name)), None)


def keys_in(label: str, key_of_tag: Mapping[str, str]) -> Keys:
    """The stages in a label such as `n3` or `fused(n3,n4)`."""
    return tuple(dict.fromkeys(key_of_tag[tag] for tag in re.findall(r"\w+", label) if tag in key_of_tag))


class Events:
    def __init__(self, events: Sequence[Event], key_of_tag: Mapping[str, str]) -> None:
        self.all = events
        self._labels = {
            label: keys_in(label, key_of_tag) for label in {e.stats.get("name", "") for e in events}
        }
        self._iterators = {e.stats.get("id"): self.keys(e) for e in events if e.kind == "iterator"}
        self.children = _nest(event for event in events if event.kind not in ("call", "op"))
        """The events directly inside each one on its thread."""
        self.calls: dict[str, Span] = {}
        """By id, from the first to the last piece of work of one function call."""
        for event in (event for event in events if event.kind == "call"):
            start, end = self.calls.get(event.stats.get("id", ""), (event.start, event.end))
            self.calls[event.stats.get("id", "")] = min(start, event.start), max(end, event.end)

    def keys(self, event: Event) -> Keys:
        """The stages of an iterator event, or of the one whose thread a `Produce` event is on."""
        if event.kind != "produce":
            return () if event.name.endswith("::Root") else self._labels[event.stats.get("name", "")]
        readers = (c.stats.get("parent_id") for c in self.children[event] if c.kind == "iterator")
        return next(filter(None, map(self._iterators.get, readers)), ())

    def own_work(self, event: Event) -> list[Span]:
        """What is left of an event between those of other stages, or else the calls that it handed off."""
        if not (event.kind == "produce" or (event.kind == "iterator" and not BACKGROUND.search(event.name))):
            return []
        inner = [child for child in self.children[event] if child.kind != "run"]
        ids = (child.stats.get("id", "") for child in inner if child.kind == "dispatch")
        if handed_off := [self.calls[call] for call in ids if call in self.calls]:
            return handed_off
        starts, ends = [event.start, *(c.end for c in inner)], [*(c.start for c in inner), event.end]
        return [(start, end) for start, end in zip(starts, ends, strict=True) if end > start]

    @cached_property
    def ops_by_call(self) -> dict[str, list[Event]]:
        found: dict[str, list[Event]] = {}
        for call, ops in _nest(event for event in self.all if event.kind in ("call", "op")).items():
            if call.kind == "call":
                found.setdefault(call.stats.get("id", ""), []).extend(op for op in ops if op.kind == "op")
        return found


def _nest(events: Iterable[Event]) -> dict[Event, list[Event]]:
    nested: dict[Event, list[Event]] = {}
    for _, thread in groupby(sorted(events, key=lambda e: (e.thread, e.start, -e.end)), lambda e: e.thread):
        open_events: list[Event] = []
        for event in thread:
            while open_events and open_events[-1].end <= event.start:
                open_events.pop()
            if open_events:
                nested[open_events[-1]].append(event)
            open_events.append(event)
            nested[event] = []
    return nested
