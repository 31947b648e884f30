"""Presenter mode: large type, and the controls that a teacher chooses to hide."""

import streamlit as st

from pages.widgets.components import WEB
from pages.widgets.controls import bound
from pages.widgets.screen import Screen
from tfdata_playground.figures.assets import asset
from tfdata_playground.pipeline.links import View

PARTS = {
    "notes": ("Notes on the method", "p.note"),
    "data": ("Your data and your script", ".st-key-own"),
    "settings": ("The page's settings and code", '[class*="st-key-settings"]'),
    "editing": ("Adding and deleting stages", ""),
    "pages": ("The list of pages", '[data-testid="stTopNavLink"]'),
}
"""What can be hidden, and its selector. The cards hide their own controls."""


def style(view: View) -> str:
    if not view.presenter:
        return ""
    hidden = [
        f"[data-testid='stApp'] {PARTS[part][1]}" for part in view.hidden if PARTS.get(part, ("", ""))[1]
    ]
    return asset("presenter.css", folder=WEB) + "".join(
        f"{selector} {{ display: none }}" for selector in hidden
    )


def draw(screen: Screen) -> None:
    view, look = screen.view, screen.visitor.look
    st.toggle("Presenter mode", **bound("presenter", view.presenter, lambda on: look(presenter=on)))
    if view.presenter:
        hidden = bound(
            "hidden", [part for part in view.hidden if part in PARTS], lambda parts: look(hidden=parts)
        )
        st.pills(
            "Hide", list(PARTS), selection_mode="multi", format_func=lambda part: PARTS[part][0], **hidden
        )
