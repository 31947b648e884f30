"""The pages and their tabs, by the names that links and lesson files use."""

from collections.abc import Sequence
from typing import Literal

Page = Literal["Build", "Orders", "Shuffle", "Images", "Timeline", "Doctor", "TFRecord", "Lessons"]
TABS: dict[Page, tuple[str, ...]] = {
    "Build": (),
    "Orders": (),
    "Shuffle": ("Order", "Watch", "Quality", "Size it"),
    "Images": ("By stage", "Batch", "Variations", "Strength"),
    "Timeline": ("Overlap", "Detail", "What if", "Tune"),
    "Doctor": ("Findings", "What it costs"),
    "TFRecord": ("Look inside", "Parse", "Damage", "Write", "Build an Example"),
    "Lessons": ("Lessons", "Guide", "My demo"),
}
FORMER_TABS = {
    "Stages": "Detail",
    "Look inside": "Detail",
    "Open a profile": "Detail",
    "Ladder": "Tune",
    "Service": "Tune",
}
"""What the Timeline's tabs are called in stored links."""


def open_tab(wanted: str, names: Sequence[str]) -> str:
    """A page that has no such tab shows its first."""
    return wanted if wanted in names else next(iter(names), "")


def stored_tab(page: Page, tab: str) -> str:
    """The setting for a tab that a stored link or lesson names. A page's first tab is set as ""."""
    if tab not in FORMER_TABS:
        return tab
    return FORMER_TABS[tab] if page == "Timeline" else ""
