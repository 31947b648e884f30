"""One batch followed back through the trace, from the step that took it to the reads that began it."""

from collections import defaultdict
from collections.abc import Sequence

from tfdata_playground.engine.plain.events import Event, Events, Span
from tfdata_playground.engine.plain.specs import StageInfo
from tfdata_playground.views.timeline.request import Leg


def follow(events: Events, stages: Sequence[StageInfo], wait: Span) -> list[Leg]:
    """`wait` is when the step asked for the batch and when it had it. Stages come in the chain's order."""
    roots = (e for e in events.children if e.kind == "iterator" and e.name.endswith("::Root"))
    pending = [max(roots, key=lambda e: min(e.end, wait[1]) - max(e.start, wait[0]), default=None)]
    produced: dict[str | None, list[Event]] = defaultdict(list)
    for event in (event for event in events.children if event.kind == "produce"):
        produced[event.stats.get("element_id")].append(event)
    work: dict[tuple[str, ...], list[Span]] = defaultdict(list)
    while pending and (current := pending.pop()):
        work[events.keys(current)] += events.own_work(current)
        for child in events.children[current]:
            if child.kind == "iterator":
                pending.append(child)
            elif child.kind == "consume":  # it was made earlier, on another thread
                pending += produced.pop(child.stats.get("element_id"), [])
    names, order = {stage.key: stage.name for stage in stages}, [stage.key for stage in stages]
    known = [keys for keys in work if keys and work[keys] and set(keys) <= names.keys()]
    return [
        Leg(" + ".join(names[key] for key in keys), tuple(sorted(work[keys])))
        for keys in sorted(known, key=lambda keys: order.index(keys[0]))
    ]
