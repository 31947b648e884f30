"""One visitor: their workspace, their lessons, their running work, and what they are to be told."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import streamlit as st

from pages.widgets.state.inbox import Inbox
from pages.widgets.state.teaching import Teaching
from pages.widgets.state.work import Lanes, Work
from tfdata_playground.chain_code.reading import Reading
from tfdata_playground.chain_code.values import Unreadable
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.pipeline.presets import LANDING
from tfdata_playground.playable.export import Export
from tfdata_playground.workspace.desk import Desk
from tfdata_playground.workspace.history import History

FIRST_DESK = Desk(pipeline=LANDING).viewed({"step": "auto", "welcome": True})


@dataclass(frozen=True)
class Typed:
    event: int
    """The browser's number for it."""
    outcome: Reading | Unreadable | Script


@dataclass
class Address:
    """How the address bar stands to the workspace."""

    read: bool = False
    damaged: int | None = None
    """The revision at which a link could not be opened. It stays in the address bar until the next."""
    linked: int | None = None
    """The revision that a link has brought."""


@dataclass
class ScriptFiles:
    """The open script's files."""

    saved: dict[str, int | None] = field(default_factory=dict)
    """By path, the time at which each was saved."""
    problem: str = ""
    """Why the script cannot be read at present."""


@dataclass
class Visitor:
    id: str = field(default_factory=secrets.token_hex)
    history: History = field(default_factory=lambda: History(FIRST_DESK))
    teaching: Teaching = field(default_factory=Teaching)
    inbox: Inbox = field(default_factory=Inbox)
    address: Address = field(default_factory=Address)
    script_files: ScriptFiles = field(default_factory=ScriptFiles)
    notice: str = ""
    """Why the last gesture changed nothing."""
    remark: str = ""
    """What the last gesture did that may not have been expected."""
    page: str | None = None
    """The page to go to."""
    sent_to: tuple[str, int] | None = None
    """The last page that a command has led to, and that command's revision."""
    runs: int = 0
    opened: int = 0
    """How many times their own data has been opened."""
    data_path: str = ""
    """What they have typed for it, while that cannot be opened."""
    added: tuple[int, str] | None = None
    """The gesture that last added a card, and that card."""
    typed: Typed | None = None
    """The code that was last given to be read."""
    exports: dict[str, Export] = field(default_factory=dict)
    """The latest of each kind, by the name of its file."""

    @cached_property
    def work(self) -> Work:
        return Work(Lanes.of(self.id))

    @property
    def desk(self) -> Desk:
        return self.history.desk

    @property
    def stamp(self) -> dict[str, Any]:
        """It goes with all that is drawn, so that a gesture can say what it was made on."""
        return {"visit": self.id, "revision": self.history.revision, "handled": dict(self.inbox.handled)}


def visitor() -> Visitor:
    if "visitor" not in st.session_state:
        st.session_state["visitor"] = Visitor()
    found: Visitor = st.session_state["visitor"]
    return found
