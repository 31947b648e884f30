"""Inside a timed or a recorded run: buffers, AUTOTUNE and memory over time, and one batch's way."""

from typing import Any

import numpy as np
import plotly.graph_objects as go
from markupsafe import escape

from tfdata_playground.figures import palette
from tfdata_playground.figures.plain import plain_figure
from tfdata_playground.figures.timeline import bars
from tfdata_playground.results.ids import Floats
from tfdata_playground.results.timings import Recording, Timeline

PANEL_PIXELS = 130
ROW_PIXELS = 30
DASHES = ("solid", "dot", "dash", "dashdot")


def series_figure(timeline: Timeline) -> go.Figure:
    """A panel for each thing that was recorded, on one time axis."""
    panels: dict[str, list[tuple[str, str, Floats]]] = {"In the buffer": [], "Chosen by AUTOTUNE": []}
    for lane in timeline.lanes:
        for name, rows in lane.series.items():
            what = {"parallelism": ", parallel calls", "buffer_limit": ", buffer size"}.get(name, "")
            panel = panels["Chosen by AUTOTUNE" if what else "In the buffer"]
            panel.append((lane.name + what, palette.stage_colour(lane.name), rows))
    panels["Memory, MB"] = [(name, palette.STEP, rows / [1, 1e6]) for name, rows in timeline.memory.items()]
    panels = {title: lines for title, lines in panels.items() if lines}
    traces: list[dict[str, Any]] = []
    layout = _layout(PANEL_PIXELS * len(panels) + 50, [0, timeline.traced.seconds * 1000])
    for number, (title, lines) in enumerate(panels.items()):
        axis = str(number + 1).removeprefix("1")
        top = 1 - number / len(panels)
        wide = title == "In the buffer" and max(rows[:, 1].max() for _, _, rows in lines) > 20
        scale = {"type": "log", "dtick": 1} if wide else {"rangemode": "tozero"}
        layout[f"yaxis{axis}"] = {
            "domain": [top - 0.86 / len(panels), top],
            "title": {"text": title, "font": {"size": 12}},
            "fixedrange": True,
            **scale,
        }
        layout[f"legend{axis}"] = {"y": top, "yanchor": "top"}
        for order, (name, colour, rows) in enumerate(lines):
            values = np.maximum(rows[:, 1], 0.5) if wide else rows[:, 1]  # empty is the floor
            line = {"color": colour, "shape": "hv", "dash": DASHES[order % len(DASHES)], "width": 1.5}
            trace = {
                "type": "scatter",
                "mode": "lines",
                "name": name,
                "x": rows[:, 0] * 1000,
                "y": values,
            }
            hover = {"customdata": rows[:, 1], "hovertemplate": "%{customdata:,.0f}"}
            traces.append({**trace, **hover, "line": line, "yaxis": f"y{axis}", "legend": f"legend{axis}"})
    layout["xaxis"]["anchor"] = f"y{str(len(panels)).removeprefix('1')}"
    return plain_figure(traces, {**layout, "showlegend": True})


def journey_figure(timeline: Timeline) -> go.Figure:
    run = timeline.traced
    step = slice(timeline.followed, timeline.followed + 1)
    rows = [(leg.name, np.array(leg.spans), palette.stage_colour(leg.name)) for leg in timeline.journey]
    return _rows_figure(
        [*rows, ("wait for input", run.waits[step], palette.WAIT), ("step", run.steps[step], palette.STEP)]
    )


def recording_figure(recording: Recording) -> go.Figure:
    rows = [(lane.name, lane.spans, palette.FAMILIES["transform"]) for lane in recording.lanes]
    if len(recording.waits):
        rows.append(("wait for input", recording.waits, palette.WAIT))
    for lane in recording.device_lanes:
        rows.append(
            (lane.name, lane.spans, palette.STEP if "kernels" in lane.name else palette.FAMILIES["speed"])
        )
    return _rows_figure([(str(escape(name)), spans, colour) for name, spans, colour in rows])


def _rows_figure(rows: list[tuple[str, Floats, str]]) -> go.Figure:
    traces = [bars(name, [spans], top, 1, colour) for top, (name, spans, colour) in enumerate(rows)]
    layout = _layout(ROW_PIXELS * len(rows) + 50, None)
    layout["yaxis"] = {
        "range": [len(rows), 0],
        "tickvals": [top + 0.5 for top in range(len(rows))],
        "ticktext": [name for name, _, _ in rows],
        "fixedrange": True,
        "showgrid": False,
        "zeroline": False,
    }
    for trace in traces:  # a call that is too short to have a width still has a place
        trace["line"]["width"] = 0.5
    return plain_figure(traces, layout)


def _layout(height: int, span: list[float] | None) -> dict[str, Any]:
    axis = {"ticksuffix": " ms", "showgrid": False, **({"range": span} if span else {})}
    return {"height": height, "margin": {"l": 8, "r": 8, "t": 8, "b": 8}, "dragmode": "zoom", "xaxis": axis}
