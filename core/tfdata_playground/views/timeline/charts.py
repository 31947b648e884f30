"""The Timeline's charts: a lane for each stage, buffers and memory over time, and one batch's way."""

from typing import Any

import numpy as np
from markupsafe import Markup, escape

from tfdata_playground import words
from tfdata_playground.engine.plain.ids import Floats
from tfdata_playground.engine.plain.runs import Recording
from tfdata_playground.views.blocks import Chart, palette
from tfdata_playground.views.timeline.request import Timeline
from tfdata_playground.views.timeline.verdict import stepper

MAX_BARS = 1_500
"""For each lane. Beyond that, the bars with the smallest gaps between them are drawn as one."""
MAX_ROWS = 16


def timeline_figure(timeline: Timeline, height: int, seconds: float | None = None) -> Chart:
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
    return Chart(traces, layout, "A run under the profiler. Drag to zoom; double-click to zoom out.")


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


PANEL_PIXELS = 130
ROW_PIXELS = 30
DASHES = ("solid", "dot", "dash", "dashdot")


def series_figure(timeline: Timeline) -> Chart:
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
    return Chart(
        traces,
        {**layout, "showlegend": True},
        "Measured in the traced run, whose own records count as memory.",
    )


def journey_figure(timeline: Timeline) -> Chart:
    run = timeline.traced
    step = slice(timeline.followed, timeline.followed + 1)
    rows = [
        (leg.name, leg.spans, palette.stage_colour(leg.name))
        for leg in timeline.journeys.get(timeline.followed, ())
    ]
    rows += [("wait for input", run.waits[step], palette.WAIT), ("step", run.steps[step], palette.STEP)]
    caption = f"Batch {timeline.followed + 1:,}, from read to step."
    if timeline.followed > 0 and any(stage.name == "shuffle" for stage in timeline.stages):
        caption += " Above a shuffle, these are the elements that took its examples' places."
    return _rows_figure(rows, caption)


def recording_figure(recording: Recording) -> Chart:
    rows = [(lane.name, lane.spans, palette.FAMILIES["transform"]) for lane in recording.lanes]
    if len(recording.waits):
        rows.append(("wait for input", recording.waits, palette.WAIT))
    for lane in recording.device_lanes:
        rows.append(
            (lane.name, lane.spans, palette.STEP if "kernels" in lane.name else palette.FAMILIES["speed"])
        )
    return _rows_figure([(str(escape(name)), spans, colour) for name, spans, colour in rows])


def _rows_figure(rows: list[tuple[str, Floats, str]], caption: str = "") -> Chart:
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
    return Chart(traces, layout, caption)


def _layout(height: int, span: list[float] | None) -> dict[str, Any]:
    axis = {"ticksuffix": " ms", "showgrid": False, **({"range": span} if span else {})}
    return {"height": height, "margin": {"l": 8, "r": 8, "t": 8, "b": 8}, "dragmode": "zoom", "xaxis": axis}
