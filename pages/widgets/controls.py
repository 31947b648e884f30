"""Streamlit widgets that show a value of the workspace and hold none of their own."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def bound(key: str, value: object, on_change: Callable[[Any], None]) -> dict[str, Any]:
    """Keyword arguments for a widget, so that undo, links and the cards all move it."""
    st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}
