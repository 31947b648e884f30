"""Plotly figures from plain dicts."""

from typing import Any

import plotly.graph_objects as go


def plain_figure(traces: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    """Plotly's check of every attribute takes longer than a preview, so it is left to the tests."""
    return go.Figure(traces, layout, _validate=False)
