"""Accuracy by epoch: the mean of the seeds, inside a band from the worst to the best."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from tfdata_playground import words
from tfdata_playground.views.blocks import Block, Chart, Headline, Note
from tfdata_playground.views.blocks.palette import RULE, SIDES
from tfdata_playground.views.doctor.costs import Curves, Spread, verdict
from tfdata_playground.views.doctor.request import Training


def training_blocks(trainings: Mapping[str, Training], height: int) -> list[Block]:
    """For trainings that have all finished."""
    first = next(iter(trainings.values()))
    seconds = sum(each.seconds for each in trainings.values())
    spreads = "; ".join(f"{name} {Spread.of(each.true)}".strip() for name, each in trainings.items())
    method = Note(
        f"Measured on the CPU in {words.duration(seconds)}: a Keras model with one hidden layer, {first.seeds} seeds "
        f"for its weights and for the chain. Bands run from the worst seed to the best: {spreads}. True accuracy is "
        "on 1,000 other Fashion-MNIST images, put through the chain's image stages that are not random."
    )
    return [Headline.of(verdict(list(trainings.values()))), training_figure(trainings, height), method]


def training_figure(trainings: Mapping[str, Training], height: int) -> Chart:
    """By the side's name, which is empty for a single chain."""
    traces = []
    for name, training in trainings.items():
        colour = SIDES[1] if name == "B" else SIDES[0]
        prefix = f"{name}: " if name else ""
        traces += _curve(f"{prefix}true, on held-out images", training.epochs, training.true, colour, "solid")
        if training.reported:
            label = f"{prefix}reported by its validation"
            traces += _curve(label, training.epochs, training.reported, colour, "dash")
    last = max(training.epochs[-1] for training in trainings.values())
    axis = {"fixedrange": True, "gridcolor": RULE, "zeroline": False}
    layout = {
        "height": height,
        "margin": {"l": 56, "r": 16, "t": 30, "b": 44},
        "xaxis": {
            **axis,
            "title": {"text": "epoch"},
            "range": [0.9, last + 0.1],
            "showgrid": False,
            "dtick": -(-last // 10),
        },
        "yaxis": {**axis, "title": {"text": "accuracy"}, "tickformat": ".0%"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "itemclick": False},
        "hovermode": "x unified",
    }
    return Chart(traces, layout)


def _curve(name: str, epochs: Sequence[int], curves: Curves, colour: str, dash: str) -> list[dict[str, Any]]:
    points = [[score for score in scores if score is not None] for scores in zip_longest(*curves)]
    x = list(epochs[: len(points)])
    band = {
        "type": "scatter",
        "x": x + x[::-1],
        "y": [*map(max, points), *map(min, points[::-1])],
        "mode": "none",
        "fill": "toself",
        "fillcolor": colour,
        "opacity": 0.22,
        "hoverinfo": "skip",
        "showlegend": False,
    }
    mean = {
        "type": "scatter",
        "name": name,
        "x": x,
        "y": [sum(scores) / len(scores) for scores in points],
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash, "width": 3},
        "marker": {"symbol": "square" if colour == SIDES[1] else "circle", "size": 7},
        "hovertemplate": "%{y:.1%}",
    }
    return [band, mean]
