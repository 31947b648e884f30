"""Where the page writes, and taking away what it wrote."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

import streamlit as st

from pages.widgets import controls, runs, text
from pages.widgets.asking.asker import Asker
from pages.widgets.hosting import visitor_access
from pages.widgets.records.opening import opening
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.access import unquoted
from tfdata_playground.engine.plain.requests import R, Request
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.files.saving import Destination
from tfdata_playground.workspace.answers import Reply


@dataclass(frozen=True)
class Saving(Generic[R]):
    """A button that writes to a new place: among the visitor's own files, or at a path that they type."""

    label: str
    reply: Reply[R]
    refusal: str
    """Why the typed path cannot be used."""
    start: Callable[[], Request[R]]


def ask(
    asker: Asker, label: str, name: str, work: object, request: Callable[[Destination], Request[R]]
) -> Saving[R]:
    """Its result is given for as long as `work` and the typed path stay the same."""
    access = asker.access
    started: dict[object, Destination] = st.session_state.setdefault("saved to", {})

    def read_field() -> str:
        return st.session_state.get(f"save {label}", "") if access.runs_scripts else ""

    def place(path: str) -> Destination | None:
        return Destination(access.resolve(unquoted(path))) if path.strip() else None

    def start() -> Request[R]:
        """The field is read again: the click may be what ended the typing."""
        path = read_field()
        started.clear()
        started[work, path] = place(path) or uploads.own_destination(access, name)
        return request(started[work, path])

    typed, chosen, refusal = read_field(), None, ""
    try:
        chosen = place(typed)
    except PlaygroundError as error:
        refusal = words.capitalized(str(error))
    destination = started.get((work, typed), chosen or Destination(Path(name)))
    return Saving(label, asker.on_demand(request(destination)), refusal, start)


def draw(screen: Screen, saving: Saving[Any]) -> None:
    if visitor_access().runs_scripts:
        st.text_input(
            "Save as",
            key=f"save {saving.label}",
            label_visibility="collapsed",
            placeholder="A new path on this machine, or empty to download",
            width=340,
        )
    hint = "That path cannot be used." if saving.refusal else ""
    runs.start_button(screen, saving.label, saving.reply, hint, saving.start)
    if saving.refusal:
        text.note(saving.refusal)


def take_away(path: Path) -> None:
    own = visitor_access().uploads
    if path.parent == own:
        name = f"{path.name}.zip" if path.is_dir() else path.name
        st.download_button("Download", lambda: uploads.packed(path), name, on_click="ignore")
    controls.button(
        "Look inside it", opening(f"upload:{path.name}" if path.parent == own else str(path), tab="")
    )
