"""The Shuffle page's picture: order by epoch, input against output, class mix, and other buffer sizes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from tfdata_playground.analysis.shuffle import GROUP, class_counts, groups, mix
from tfdata_playground.figures.colouring import Colouring
from tfdata_playground.figures.palette import RULE
from tfdata_playground.figures.plain import plain_figure
from tfdata_playground.results import Epoch, Ints, Order

MAX_POINTS = 600
MAX_BATCHES = 60
NUMBERED = 40
"""Orders up to this long show their numbers."""
Span = tuple[float, float]


class _Panels:
    def __init__(self) -> None:
        self.traces: list[dict[str, Any]] = []
        self.axes: dict[str, Any] = {}
        self.titles: list[dict[str, Any]] = []

    def add(self, title: str, x: Span, y: Span, traces: list[dict[str, Any]], xaxis: Any, yaxis: Any) -> None:
        n = str(len(self.titles) + 1) if self.titles else ""
        shared = {
            "showgrid": False,
            "zeroline": False,
            "fixedrange": True,
            "linecolor": RULE,
            "automargin": False,
        }
        self.axes[f"xaxis{n}"] = {**shared, "domain": x, "anchor": f"y{n}", **xaxis}
        self.axes[f"yaxis{n}"] = {**shared, "domain": y, "anchor": f"x{n}", **yaxis}
        self.traces += [{**trace, "xaxis": f"x{n}", "yaxis": f"y{n}"} for trace in traces]
        place = {
            "x": x[0],
            "y": y[1],
            "xref": "paper",
            "yref": "paper",
            "xanchor": "left",
            "yanchor": "bottom",
        }
        self.titles.append(
            {"text": title, "showarrow": False, "font": {"size": 13}, "align": "left", **place}
        )


def order_figure(order: Order, classes: Sequence[str], height: int, narrow: bool = False) -> go.Figure:
    colouring, panels, first = Colouring(order.epochs, classes), _Panels(), order.epochs[0]
    middle = (0.38, 0.70) if order.by_buffer_size else (0.06, 0.70)
    axis_title = {"font": {"size": 12}, "standoff": 4}
    spaced = f" ({MAX_POINTS} evenly spaced elements)" if len(first.positions) > MAX_POINTS else ""
    panels.add(
        f"<b>Order by epoch</b>{spaced}",
        (0, 1),
        (0.79, 0.94),
        [_strips(order, colouring)],
        {"visible": False},
        {"autorange": "reversed", "showline": False, "ticks": ""},
    )
    panels.add(
        "<b>Input against output</b>" + ("" if narrow else ", epoch 1"),
        (0, 0.38),
        middle,
        [_scatter(first, colouring, 6)],
        {"title": {"text": "position in the source", **axis_title}, "showline": True},
        {"title": {"text": "position in the output", **axis_title}, "showline": True},
    )
    batches = groups(first, order.batched)
    unit = "batch" if order.batched else f"run of {GROUP}"
    cut = f" (first {MAX_BATCHES})" if batches.max() >= MAX_BATCHES else ""
    panels.add(
        f"<b>{'Classes in' if colouring.by_class else 'Origin of'} each {unit}</b>{cut}",
        (0.46, 1),
        middle,
        _bars(batches, colouring.of(first), colouring),
        {
            "title": {"text": unit, **axis_title},
            "tickformat": "d",
            "dtick": max(1, min(MAX_BATCHES, batches.max()) // 6),
        },
        {"nticks": 4},
    )
    for n, (size, epoch) in enumerate(order.by_buffer_size.items()):
        found, width = mix(epoch, order.batched), 1.03 / max(4, len(order.by_buffer_size))
        quality = (
            f"{found.classes_per_batch:.1f} classes"
            if found.classes > 1
            else f"correlation {found.correlation:.2f}"
        )
        quality += f" a {unit}" if found.classes > 1 and not narrow else ""
        frame = {"showticklabels": False, "showline": True, "mirror": True}
        title = f"<b>Buffer {size:,}</b>{'<br>' if narrow else ': '}{quality}"
        panels.add(
            title,
            (n * width, (n + 1) * width - 0.031),
            (0, 0.2),
            [_scatter(epoch, colouring, 4)],
            frame,
            frame,
        )
    layout = {
        **panels.axes,
        "annotations": panels.titles,
        "barmode": "stack",
        "bargap": 0.15,
        "height": height,
        "margin": {"l": 56, "r": 8, "t": 4, "b": 4, "pad": 0},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "traceorder": "normal",
            "itemclick": False,
        },
    }
    return plain_figure(panels.traces, layout)


def _spread(length: int) -> Ints:
    return np.unique(np.linspace(0, length - 1, min(length, MAX_POINTS)).astype(np.int64))


def _strips(order: Order, colouring: Colouring) -> dict[str, Any]:
    shown = _spread(max(len(epoch.positions) for epoch in order.epochs))

    def row(values: Ints) -> list[int | None]:
        return [int(values[n]) if n < len(values) else None for n in shown]

    return {
        "type": "heatmap",
        "z": [row(colouring.of(epoch)) for epoch in order.epochs],
        "text": [["" if p is None else str(p) for p in row(epoch.positions)] for epoch in order.epochs],
        "y": [f"{'pass' if order.endless else 'epoch'} {n + 1}" for n in range(len(order.epochs))],
        "texttemplate": "%{text}" if len(shown) <= NUMBERED else "",
        "hovertemplate": "source position %{text}<extra></extra>",
        "colorscale": colouring.scale(),
        "zmin": -0.5,
        "zmax": len(colouring.names) - 0.5,
        "showscale": False,
        "xgap": 2 if len(shown) <= NUMBERED else 0,
        "ygap": 3,
    }


def _scatter(epoch: Epoch, colouring: Colouring, size: int) -> dict[str, Any]:
    shown = _spread(len(epoch.positions))
    colours = {"color": colouring.of(epoch)[shown], "colorscale": colouring.scale()}
    scaled = size * (1.7 if len(shown) <= NUMBERED else 1 if len(shown) < 300 else 0.7)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": epoch.positions[shown],
        "y": shown,
        "marker": {**colours, "cmin": -0.5, "cmax": len(colouring.names) - 0.5, "size": scaled},
        "hovertemplate": "stored at %{x}, comes out at %{y}<extra></extra>",
        "showlegend": False,
    }


def _bars(batches: Ints, colours: Ints, colouring: Colouring) -> list[dict[str, Any]]:
    shown = batches < MAX_BATCHES
    batch, colour, count = class_counts(batches[shown], colours[shown])
    return [
        {
            "type": "bar",
            "name": name,
            # A class with no bar would be missing from the legend.
            "x": (batch[colour == n] + 1).tolist() or [1],
            "y": count[colour == n].tolist() or [0],
            "marker": {"color": fill},
        }
        for n, (name, fill) in enumerate(zip(colouring.names, colouring.colours, strict=True))
    ]
