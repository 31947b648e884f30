"""From profiler events to each stage's own work.

A stage's `Iterator::` event holds the events of the stages that it calls, so its own work is what is left
between them. A stage with a background thread is different: its iterator event is only waiting. Its work
is in its `Produce` events, and in the function calls that those hand to the thread pool.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from tfdata_playground import words
from tfdata_playground.results import Floats, Ints, Lane, StageInfo

Kind = Literal["iterator", "produce", "dispatch", "call", "setup"]
Keys = tuple[str, ...]
BACKGROUND = re.compile(r"(Root|Prefetch|Parallel\w+|MapAndBatch|LegacyParallel\w+)$")


@dataclass(frozen=True, slots=True)
class Event:
    kind: Kind
    name: str
    thread: int
    start: float
    end: float
    stats: Mapping[str, str]


def event_kind(name: str) -> Kind | None:
    if name.startswith("Iterator::"):
        return "iterator"
    if name.startswith("MakeIterator::"):
        return "setup"
    if name.endswith("Produce"):
        return "produce"
    if name == "InstantiatedCapturedFunction::RunAsync":
        return "dispatch"
    return "call" if name == "ExecutorState::Process" else None


def build_lanes(
    events: Sequence[Event], key_of_tag: Mapping[str, str], stages: Sequence[StageInfo]
) -> list[Lane]:
    """A lane for each stage that did work, in the chain's order."""
    by_key = {stage.key: stage for stage in stages}
    order = list(by_key)
    work = _own_work(events, {tag: key for tag, key in key_of_tag.items() if key in by_key})
    lanes = []
    for keys in sorted(work, key=lambda keys: order.index(keys[0])):
        spans = np.array(sorted(work[keys]))
        name = " + ".join(by_key[key].name for key in keys)
        lanes.append(Lane(keys, name, by_key[keys[0]].line, spans, _rows(spans), covered(spans)))
    return lanes


def find_rewrites(
    events: Iterable[Event], key_of_tag: Mapping[str, str], stages: Sequence[StageInfo], serial_maps: set[str]
) -> list[str]:
    """What TensorFlow changed. `serial_maps` are the tags of maps written without parallel calls."""
    names = {stage.key: stage.name for stage in stages}
    found: dict[str, None] = {}
    for path, label in dict.fromkeys(
        (e.name, e.stats.get("name", "")) for e in events if e.kind == "iterator"
    ):
        fused = [names[key] for key in _keys(label, key_of_tag) if key in names]
        if path.endswith("::Root"):
            continue
        if len(fused) > 1:
            found[f"fused {words.listing(fused)}"] = None
        elif path.endswith("::Prefetch") and label not in key_of_tag:
            found["added a prefetch"] = None
        elif "ParallelMap" in path.rsplit("::", 1)[-1] and label in serial_maps:
            found[f"made {fused[0]} parallel"] = None
    return list(found)


def covered(spans: Floats) -> float:
    """The time inside at least one of the spans, which are sorted by start."""
    reached = np.maximum.accumulate(np.concatenate([spans[:1, 0], spans[:-1, 1]]))
    return float(np.maximum(0, spans[:, 1] - np.maximum(spans[:, 0], reached)).sum())


def _keys(label: str, key_of_tag: Mapping[str, str]) -> Keys:
    """The stages in a label such as `n3` or `fused(n3,n4)`."""
    return tuple(dict.fromkeys(key_of_tag[tag] for tag in re.findall(r"\w+", label) if tag in key_of_tag))


def _own_work(
    events: Sequence[Event], key_of_tag: Mapping[str, str]
) -> dict[Keys, list[tuple[float, float]]]:
    labels = {label: _keys(label, key_of_tag) for label in {event.stats.get("name", "") for event in events}}
    iterators = {e.stats.get("id"): labels[e.stats.get("name", "")] for e in events if e.kind == "iterator"}
    calls: dict[str, tuple[float, float]] = {}
    for event in (event for event in events if event.kind == "call"):
        start, end = calls.get(event.stats.get("id", ""), (event.start, event.end))
        calls[event.stats.get("id", "")] = min(start, event.start), max(end, event.end)

    work: dict[Keys, list[tuple[float, float]]] = defaultdict(list)
    for event, children in _nest(event for event in events if event.kind != "call"):
        keys: Keys = ()
        if event.kind == "iterator" and not BACKGROUND.search(event.name):
            keys = labels[event.stats.get("name", "")]
        elif event.kind == "produce":
            readers = (iterators.get(c.stats.get("parent_id")) for c in children if c.kind == "iterator")
            keys = next(filter(None, readers), ())
        if not keys:
            continue
        handed_off = [
            calls[c.stats["id"]] for c in children if c.kind == "dispatch" and c.stats.get("id") in calls
        ]
        starts, ends = [event.start, *(c.end for c in children)], [*(c.start for c in children), event.end]
        work[keys] += handed_off or [
            (start, end) for start, end in zip(starts, ends, strict=True) if end > start
        ]
    return {keys: spans for keys, spans in work.items() if spans}


def _nest(events: Iterable[Event]) -> list[tuple[Event, list[Event]]]:
    """Each event with the events directly inside it on its thread."""
    nested: list[tuple[Event, list[Event]]] = []
    for _, thread in groupby(sorted(events, key=lambda e: (e.thread, e.start, -e.end)), lambda e: e.thread):
        open_events: list[tuple[Event, list[Event]]] = []
        for event in thread:
            while open_events and open_events[-1][0].end <= event.start:
                open_events.pop()
            if open_events:
                open_events[-1][1].append(event)
            open_events.append((event, []))
            nested.append(open_events[-1])
    return nested


def _rows(spans: Floats) -> Ints:
    """Put each span in the lowest row that is free."""
    rows = np.zeros(len(spans), np.int64)
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for number, (start, end) in enumerate(spans.tolist()):
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        rows[number] = row = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (end, row))
    return rows
