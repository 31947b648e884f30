"""Batches followed back through the trace, from the step that took each to the reads that began it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from tfdata_playground.engine.plain.events import Event, Events, Span
from tfdata_playground.engine.plain.runs import Run
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.views.timeline.request import Leg

CLOCK_ERROR = 0.0005


def follow(
    events: Events, stages: Sequence[StageInfo], run: Run, steps: Iterable[int]
) -> dict[int, list[Leg]]:
    """By the step's number. Stages come in the chain's order."""
    roots = [e for e in events.children if e.kind == "iterator" and e.name.endswith("::Root")]
    starts, ends = np.array([(root.start, root.end) for root in roots]).reshape(-1, 2).T
    produced: dict[str | None, list[Event]] = defaultdict(list)
    for event in (event for event in events.children if event.kind == "produce"):
        produced[event.stats.get("element_id")].append(event)
    found = {}
    for step in steps:
        asked, received = run.waits[step]
        shared = np.minimum(ends, received) - np.maximum(starts, asked)
        if len(roots) and shared.max() > -CLOCK_ERROR:
            found[step] = _legs(_work(events, roots[int(shared.argmax())], produced), stages)
    return found


def _work(
    events: Events, root: Event, produced: dict[str | None, list[Event]]
) -> dict[tuple[str, ...], list[Span]]:
    work: dict[tuple[str, ...], list[Span]] = defaultdict(list)
    pending = [root]
    while pending:
        current = pending.pop()
        work[events.keys(current)] += events.own_work(current)
        for child in events.children[current]:
            if child.kind == "iterator":
                pending.append(child)
            elif child.kind == "consume":  # it was made earlier, on another thread
                pending += produced.pop(child.stats.get("element_id"), [])
    return work


def _legs(work: dict[tuple[str, ...], list[Span]], stages: Sequence[StageInfo]) -> list[Leg]:
    names, order = {stage.key: stage.name for stage in stages}, [stage.key for stage in stages]
    known = [keys for keys in work if keys and work[keys] and set(keys) <= names.keys()]
    return [
        Leg(" + ".join(names[key] for key in keys), np.array(sorted(work[keys])), keys)
        for keys in sorted(known, key=lambda keys: order.index(keys[0]))
    ]
