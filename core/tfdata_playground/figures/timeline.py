"""The Timeline page's picture: a lane for each stage, then the wait for input and the step."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import Markup

from tfdata_playground import words
from tfdata_playground.figures import palette
from tfdata_playground.figures.plain import plain_figure
from tfdata_playground.reports.verdicts import stepper
from tfdata_playground.results.ids import Floats
from tfdata_playground.results.timings import Timeline

MAX_BARS = 1_500
"""For each lane. Beyond that, the bars with the smallest gaps between them are drawn as one."""
MAX_ROWS = 16


def timeline_figure(timeline: Timeline, height: int, seconds: float | None = None) -> go.Figure:
    """`seconds` fixes the axis, so that two runs can share one."""
    traces = []
    ticks = {}
    top = 0.0
    for lane in [*timeline.lanes, *timeline.device_lanes]:
        rows = min(MAX_ROWS, int(lane.rows.max()) + 1)
        depth = min(3.0, 1 + 0.4 * (rows - 1))
        by_row = [lane.spans[np.minimum(lane.rows, MAX_ROWS - 1) == row] for row in range(rows)]
        colour = palette.stage_colour(lane.name) if lane.stages else palette.STEP
        traces.append(bars(lane.name, by_row, top, depth, colour))
        traces[-1]["meta"] = list(lane.stages)  # pointing at a line of code lights its lane
        ticks[top + depth / 2] = f"{lane.name} · {words.duration(lane.work)}"
        top += depth + 0.15
    divide = top + 0.1
    starts = np.zeros(len(timeline.traced.waits), bool)
    starts[timeline.traced.epoch_starts] = True
    step = stepper(timeline)
    traces += [
        bars(
            "start of an epoch",
            [timeline.traced.waits[starts]],
            divide + 0.3,
            1.6,
            palette.STARTUP,
            legend=True,
        ),
        bars(
            "waiting for input",
            [timeline.traced.waits[~starts]],
            divide + 0.3,
            1.6,
            palette.WAIT,
            legend=True,
        ),
        bars(step, [timeline.traced.steps], divide + 1.9, 1.6, palette.STEP, legend=True),
    ]
    ticks[divide + 1.1] = Markup("<b>wait for input</b>")
    ticks[divide + 2.7] = Markup("<b>{}</b>").format(step)
    epochs = (timeline.traced.waits[starts, 0] * 1000).tolist()
    rule = {"type": "line", "line": {"color": palette.RULE, "width": 1}}
    layout = {
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "dragmode": "zoom",
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom", "itemclick": False},
        "xaxis": {
            "range": [0, (seconds or timeline.traced.seconds) * 1000],
            "ticksuffix": " ms",
            "showgrid": False,
        },
        "yaxis": {
            "range": [divide + 3.6, -0.1],
            "tickvals": list(ticks),
            "ticktext": list(ticks.values()),
            "fixedrange": True,
            "showgrid": False,
            "zeroline": False,
        },
        "shapes": [
            {**rule, "xref": "paper", "x0": 0, "x1": 1, "y0": divide, "y1": divide},
            *({**rule, "yref": "paper", "x0": x, "x1": x, "y0": 0, "y1": 1} for x in epochs),
        ],
        "annotations": [
            {
                "text": f"epoch {n}",
                "x": x,
                "y": 1,
                "yref": "paper",
                "xanchor": "left",
                "yanchor": "bottom",
                "showarrow": False,
            }
            for n, x in enumerate(epochs, 1)
        ],
    }
    return plain_figure(traces, layout)


def merged(spans: Floats, most: int) -> Floats:
    """At most `most` spans that cover the given ones, split at the widest gaps."""
    if len(spans) <= most:
        return spans
    ends = np.maximum.accumulate(spans[:, 1])
    breaks = np.sort(np.argsort(spans[1:, 0] - ends[:-1])[len(spans) - most :])
    return np.stack([spans[np.append(0, breaks + 1), 0], ends[np.append(breaks, -1)]], axis=1)


def bars(
    name: str, rows: list[Floats], top: float, depth: float, colour: str, legend: bool = False
) -> dict[str, Any]:
    """Filled outlines, not a bar trace: Plotly widens every bar to a pixel, and idle lanes would look busy."""
    drawn = [merged(spans, 2 * MAX_BARS if legend else MAX_BARS // len(rows)) for spans in rows]
    start, end = np.concatenate(drawn).T * 1000
    row = np.repeat(np.arange(len(rows)), [len(spans) for spans in drawn])
    upper, lower = (top + depth * (row + edge) / len(rows) for edge in (0.08, 0.92))
    gap = np.full(len(start), np.nan)
    joined = " (close calls drawn as one)" if len(start) < sum(map(len, rows)) else ""
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": np.stack([start, end, end, start, gap], axis=1).ravel(),
        "y": np.stack([upper, upper, lower, lower, gap], axis=1).ravel().astype(np.float32),
        "customdata": np.repeat(end - start, 5).astype(np.float32),
        "fill": "toself",
        "fillcolor": colour,
        "line": {"width": 0, "color": colour, "simplify": False},
        "hoveron": "points",
        "hovertemplate": Markup("{}: %{{customdata:.2f}} ms{}<extra></extra>").format(name, joined),
        "showlegend": legend,
    }
