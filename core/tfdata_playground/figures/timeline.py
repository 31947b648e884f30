"""The Timeline page's picture: a lane for each stage, then the wait for input and the step."""

from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tfdata_playground.figures import palette
from tfdata_playground.results import Floats, Lane, Timeline

MAX_BARS = 400
"""For each row. Beyond that, the bars with the smallest gaps between them are drawn as one."""
MAX_ROWS = 16


def timeline_figure(timeline: Timeline, height: int, seconds: float | None = None) -> go.Figure:
    """`seconds` fixes the axis, so that two runs can share one."""
    traces, ticks, top = [], {}, 0.0
    for lane in timeline.lanes:
        rows = min(MAX_ROWS, int(lane.rows.max()) + 1)
        depth = min(3.0, 1 + 0.4 * (rows - 1))
        for row in range(rows):
            spans = lane.spans[np.minimum(lane.rows, MAX_ROWS - 1) == row]
            centre, thickness = top + depth * (row + 0.5) / rows, 0.8 * depth / rows
            traces.append(_bars(_label(lane), spans, centre, thickness, palette.stage_colour(lane.name)))
        ticks[top + depth / 2] = _label(lane)
        top += depth + 0.15
    divide, starts = top + 0.1, np.zeros(len(timeline.waits), bool)
    starts[timeline.epoch_starts] = True
    step = (
        "simulated step" if timeline.step_simulated else f"step on {timeline.device.replace('CPU:0', 'CPU')}"
    )
    traces += [
        _bars("start of an epoch", timeline.waits[starts], divide + 1.1, 1.4, palette.STARTUP, legend=True),
        _bars("waiting for input", timeline.waits[~starts], divide + 1.1, 1.4, palette.WAIT, legend=True),
        _bars(step, timeline.steps, divide + 2.7, 1.4, palette.STEP, legend=True),
    ]
    ticks |= {divide + 1.1: "<b>wait for input</b>", divide + 2.7: f"<b>{step}</b>"}
    epochs = (timeline.waits[starts, 0] * 1000).tolist()
    rule = {"type": "line", "line": {"color": palette.RULE, "width": 1}}
    layout = {
        "barmode": "overlay",
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 24, "b": 8},
        "dragmode": "zoom",
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom", "itemclick": False},
        "xaxis": {"range": [0, (seconds or timeline.seconds) * 1000], "ticksuffix": " ms", "showgrid": False},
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
    return go.Figure(traces, layout)


def merged(spans: Floats, most: int) -> Floats:
    """At most `most` spans that cover the given ones, split at the widest gaps."""
    if len(spans) <= most:
        return spans
    ends = np.maximum.accumulate(spans[:, 1])
    breaks = np.sort(np.argsort(spans[1:, 0] - ends[:-1])[len(spans) - most :])
    return np.stack([spans[np.append(0, breaks + 1), 0], ends[np.append(breaks, -1)]], axis=1)


def _label(lane: Lane) -> str:
    return escape(lane.name)


def _bars(
    name: str, spans: Floats, centre: float, thickness: float, colour: str, legend: bool = False
) -> dict[str, Any]:
    drawn = merged(spans, 10 * MAX_BARS if legend else MAX_BARS) * 1000
    lengths = drawn[:, 1] - drawn[:, 0]
    joined = " (close calls drawn as one)" if len(drawn) < len(spans) else ""
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "base": drawn[:, 0].round(4).tolist(),
        "x": lengths,
        "y": np.full(len(drawn), centre),
        "width": thickness,
        "customdata": lengths,
        "marker": {"color": colour, "line": {"width": 0}},
        "hovertemplate": f"{name}: %{{customdata:.2f}} ms{joined}<extra></extra>",
        "showlegend": legend,
    }
