"""Plotly figures from plain dicts."""

from typing import Any

import plotly.graph_objects as go
from markupsafe import escape


def plain_figure(traces: list[dict[str, Any]], layout: dict[str, Any]) -> go.Figure:
    """Plotly reads tags in its labels, so every string is escaped. Give a `Markup` where tags are meant.

    Plotly's check of every attribute takes longer than a preview, so it is left to the tests.
    """
    return go.Figure(_escaped(traces), _escaped(layout), _validate=False)


def _escaped(value: Any) -> Any:
    if isinstance(value, str):
        # MarkupSafe writes quotes as numbered entities, which Plotly reads. It would show "&quot;" as it stands.
        return str(escape(value))
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_escaped(item) for item in value]
    return value
