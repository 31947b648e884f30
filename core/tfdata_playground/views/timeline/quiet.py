"""The least that a stage would work on a quiet machine, from a run on a busy one.

Other programs only ever add to a call's time. A short call often gets through undisturbed, so the quicker calls show
its cost. A long one is stretched only for as long as it computes.
"""

import numpy as np

from tfdata_playground.engine.plain.runs import Lane
from tfdata_playground.views.timeline.request import Timeline

TIME_SLICE = 0.002
MOST_STRETCH = 4
QUICKER = 0.25
"""The share of the calls that count as undisturbed."""


def least_work(timeline: Timeline, lane: Lane, start: float, end: float) -> float:
    """Seconds for its calls between these times of the traced run, shared among its parallel calls."""
    lengths, run = np.diff(lane.spans).ravel(), timeline.traced
    calls = np.argsort(lengths)[-lane.calls :]  # the others are the crumbs around a call
    ends = lane.spans[calls, 1]
    inside = calls[(start < ends) & (ends <= end)]
    if not len(inside):
        return 0
    each = float(np.quantile(lengths[inside], QUICKER))
    if each > TIME_SLICE:
        computing = max(0.0, run.cpu_seconds - timeline.alone.step_cpu_seconds * len(run.steps)) / len(calls)
        each = max(each / MOST_STRETCH, each - (MOST_STRETCH - 1) * computing)
    return each * len(inside) / max(1, lane.parallelism)
