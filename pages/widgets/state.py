"""One visitor's workspace: its history, and its copy in the URL."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tfdata_playground.errors import PlaygroundError
from tfdata_playground.pipeline import links
from tfdata_playground.pipeline.document import Pipeline
from tfdata_playground.pipeline.links import View, Workspace
from tfdata_playground.pipeline.presets import LANDING

LINK = "chain"
HISTORY = 100


@dataclass
class Visitor:
    id: str = field(default_factory=secrets.token_hex)
    workspace: Workspace = field(default_factory=lambda: Workspace(pipeline=LANDING))
    past: list[Workspace] = field(default_factory=list)
    future: list[Workspace] = field(default_factory=list)
    notice: str = ""
    """Why the last action changed nothing."""
    gpu: int | None = None
    runs: int = 0
    opened: int = 0
    """How many times their own data has been opened."""
    link: str | None = None
    """What the address bar was last known to hold."""
    changed: bool = False
    """Since the address was last read."""
    damaged_link: bool = False
    last_shown: dict[str, Any] = field(default_factory=dict)

    def replace(self, **changes: Any) -> None:
        """Change the workspace, as one step for undo."""
        workspace = self.workspace.model_copy(update=changes)
        try:
            links.encode(workspace)
        except PlaygroundError as error:
            self.notice = str(error)
            return
        if workspace != self.workspace:
            self.past, self.future = [*self.past[-HISTORY:], self.workspace], []
        self._show(workspace)

    def edit(self, change: Callable[..., Pipeline], *args: Any, **kwargs: Any) -> None:
        """Apply one of `pipeline.edits`. A refusal becomes the notice."""
        try:
            self.replace(pipeline=change(self.workspace.pipeline, *args, **kwargs))
        except PlaygroundError as error:
            self.notice = str(error)

    def open(self, pipeline: Pipeline) -> None:
        self.replace(
            pipeline=pipeline, view=self.workspace.view.model_copy(update={"follow": None, "output": None})
        )

    def pin(self) -> None:
        self.replace(pinned=self.workspace.pipeline)

    def swap(self) -> None:
        if self.workspace.pinned:
            self.replace(pipeline=self.workspace.pinned, pinned=self.workspace.pipeline)

    def look(self, **settings: Any) -> None:
        """Change the view. Undo passes over this."""
        view = View.model_validate({**self.workspace.view.model_dump(), **settings})
        self._show(self.workspace.model_copy(update={"view": view}))

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def read_address(self) -> None:
        """Open the link that the page was loaded with, or that the Back button has returned to."""
        link = st.query_params.get(LINK)
        if link is not None and link != self.link and not self.changed:
            try:
                self.replace(**dict(links.decode(link)))
                self.past = self.past if self.runs else []
            except PlaygroundError as error:
                self.notice, self.damaged_link = f"{error} The chain below is not the link's.", True
            self.link = link
        self.changed = False

    def write_address(self) -> None:
        """A damaged link stays in the address bar, to be repaired, until the first edit."""
        if not self.damaged_link:
            self.link = links.encode(self.workspace)
            if st.query_params.get(LINK) != self.link:
                st.query_params[LINK] = self.link

    def _step(self, source: list[Workspace], destination: list[Workspace]) -> None:
        if source:
            destination.append(self.workspace)
            self._show(source.pop().model_copy(update={"view": self.workspace.view}))

    def _show(self, workspace: Workspace) -> None:
        self.workspace, self.changed, self.notice, self.damaged_link = workspace, True, "", False


def visitor() -> Visitor:
    found: Visitor = st.session_state.setdefault("visitor", Visitor())
    return found
