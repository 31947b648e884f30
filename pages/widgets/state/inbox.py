"""What the page offers to do, and the gestures that wait to be handled."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tfdata_playground.workspace.commands import Command

Offer = Callable[[Any], Command | None]
"""It turns a control's new value into a command. What is no part of the workspace, it does itself."""
MOST_OFFERS = 400


@dataclass
class Inbox:
    offers: dict[str, Offer] = field(default_factory=dict)
    """By the control's key. They outlast their page, which the browser may still be showing."""
    uploaders: dict[str, Offer] = field(default_factory=dict)
    submitted: list[Callable[[], Command | None]] = field(default_factory=list)
    """What Streamlit's own forms and buttons have asked for."""
    handled: dict[str, int] = field(default_factory=dict)
    """The number of the last gesture from each page that has been loaded."""
    uploads: set[str] = field(default_factory=set)
    """The ids of those that have been taken."""
    has_stages: bool = False
    """Whether the browser has the catalogue of stages."""
    lock: threading.Lock = field(default_factory=threading.Lock)
    """Streamlit starts a run while the one that it replaces is still going."""

    def offer(self, key: str, offer: Offer) -> None:
        self.offers.pop(key, None)
        self.offers[key] = offer
        for oldest in list(self.offers)[:-MOST_OFFERS]:
            self.offers.pop(oldest, None)
