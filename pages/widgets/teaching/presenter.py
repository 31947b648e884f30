"""Presenter mode: large type, and the controls that a teacher chooses to hide."""

from pages.widgets import controls
from pages.widgets.components import WEB
from pages.widgets.screen import Screen
from tfdata_playground.views.blocks.assets import asset
from tfdata_playground.views.links import View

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
    view = screen.view
    controls.switch("Presenter mode", view.presenter, controls.setting("presenter"))
    if view.presenter:
        parts = {part: label for part, (label, _) in PARTS.items()}
        controls.ticks("Hide", view.hidden, parts, controls.setting("hidden"))
