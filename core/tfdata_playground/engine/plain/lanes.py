"""From profiler events to each stage's own work, its calls and its buffer."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tfdata_playground import words
from tfdata_playground.engine.plain.events import Event, Events, Keys, Span, keys_in
from tfdata_playground.engine.plain.ids import Floats, Ints
from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.engine.plain.specs import StageInfo

MOST_POINTS = 2_000
HANDOVER = 0.02
"""The profiler can close a call just after the next one starts. An overlap within this share of it is none."""


def build_lanes(events: Events, stages: Sequence[StageInfo], whole: bool = False) -> list[Lane]:
    """A lane for each stage that did work, in the chain's order. `whole` says that the run ended by itself."""
    by_key = {stage.key: stage for stage in stages}
    order = list(by_key)
    own: dict[Keys, list[Event]] = defaultdict(list)
    for event in (event for event in events.children if event.kind in ("iterator", "produce")):
        own[events.keys(event)].append(event)
    lanes = []
    for keys in sorted(filter(None, own), key=lambda keys: order.index(keys[0])):
        if spans := [span for event in own[keys] for span in events.own_work(event)]:
            lane = lane_of(" + ".join(by_key[key].name for key in keys), spans)
            lane = _with_details(replace(lane, stages=keys, line=by_key[keys[0]].line), events, own[keys])
            # A stage is also asked for the element after its last.
            count = by_key[keys[-1]].cardinality
            if whole and 0 < count <= lane.elements:
                elements = lane.elements // count * count
                lane = replace(
                    lane, elements=elements, calls=lane.calls if lane.calls != lane.elements else elements
                )
            lanes.append(lane)
    return lanes


def lane_of(name: str, spans: Iterable[Span]) -> Lane:
    ordered = np.array(sorted(spans))
    return Lane((), name, None, ordered, rows_of(ordered), covered(ordered))


def _with_details(lane: Lane, events: Events, own: Sequence[Event]) -> Lane:
    iterators = [event for event in own if event.kind == "iterator"]
    outermost = min((event.name for event in iterators), key=len, default="")
    gets = sorted((event for event in iterators if event.name == outermost), key=lambda event: event.end)
    calls = [c.stats.get("id", "") for e in own for c in events.children[e] if c.kind in ("dispatch", "run")]
    ops = Counter[str]()
    for op in (op for call in calls for op in events.ops_by_call.get(call, ())):
        ops[op.name.rpartition(":")[2]] += op.end - op.start  # type: ignore[assignment]
    tuned = [event for event in gets if event.stats.get("autotune") == "true"]
    series = {name: _stat(tuned, name) for name in ("parallelism", "buffer_limit")}
    if re.search(r"::(Prefetch|ParallelMap\w*)$", outermost):
        series["fill"] = _fill([event for event in own if event.kind == "produce"], gets)
    elif re.search(r"::Shuffle\w*$", outermost):
        series["fill"] = _fill(
            [c for get in gets for c in events.children[get] if c.kind == "iterator"], gets
        )
    last = {name: _stat(gets, name)[-1:, 1].sum() for name in ("parallelism", "buffer_limit")}
    return replace(
        lane,
        calls=len(calls) or len(gets),
        elements=len(gets),
        ops=tuple(ops.most_common()),
        parallelism=int(last["parallelism"]),
        buffer=int(last["buffer_limit"]),
        series={name: rows[:: 1 + len(rows) // MOST_POINTS] for name, rows in series.items() if len(rows)},
    )


def _stat(events: Sequence[Event], name: str) -> Floats:
    rows = [
        (event.end, float(event.stats[name])) for event in events if event.stats.get(name, "").isdecimal()
    ]
    return np.array(rows).reshape(-1, 2)


def _fill(puts: Sequence[Event], gets: Sequence[Event]) -> Floats:
    """Up for each element put in, down for each taken. The end of an epoch counts as one."""
    moves = sorted([*((e.end, 1) for e in puts), *((e.end, -1) for e in gets)])
    rows, fill = [], 0
    for time, move in moves:
        rows.append((time, fill := max(0, fill + move)))
    return np.array(rows, float).reshape(-1, 2)


def find_rewrites(
    events: Iterable[Event], key_of_tag: Mapping[str, str], stages: Sequence[StageInfo], serial_maps: set[str]
) -> list[str]:
    """What TensorFlow changed. `serial_maps` are the tags of maps written without parallel calls."""
    names = {stage.key: stage.name for stage in stages}
    found: dict[str, None] = {}
    for path, label in dict.fromkeys(
        (e.name, e.stats.get("name", "")) for e in events if e.kind == "iterator"
    ):
        fused = [names[key] for key in keys_in(label, key_of_tag) if key in names]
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


def rows_of(spans: Floats) -> Ints:
    """Put each span in the lowest row that is free."""
    rows = np.zeros(len(spans), np.int64)
    busy: list[tuple[float, int]] = []
    free: list[int] = []
    for number, (start, end) in enumerate(spans.tolist()):
        while busy and busy[0][0] <= start:
            heapq.heappush(free, heapq.heappop(busy)[1])
        rows[number] = row = heapq.heappop(free) if free else len(busy)
        heapq.heappush(busy, (end - HANDOVER * (end - start), row))
    return rows
