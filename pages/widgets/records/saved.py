"""Where the page writes, and taking away what it wrote."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from pages.widgets import text
from pages.widgets.hosting import visitor_access
from pages.widgets.on_demand import on_demand
from pages.widgets.screen import Screen
from tfdata_playground import words
from tfdata_playground.access import unquoted
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.files.saving import Destination
from tfdata_playground.jobs.requests import R, Request


def save(
    screen: Screen, label: str, name: str, work: object, request: Callable[[Destination], Request[R]]
) -> R | None:
    """A button that writes to a new place: among the visitor's own files, or at a path that they type.

    Its result is shown for as long as `work` stays the same.
    """
    access, refusal, typed = visitor_access(), "", ""
    if access.runs_scripts:
        typed = st.text_input(
            "Save as",
            key=f"save {label}",
            label_visibility="collapsed",
            placeholder="A new path on this machine, or empty to download",
            width=340,
        )
    try:
        chosen = Destination(access.resolve(unquoted(typed))) if typed.strip() else None
    except PlaygroundError as error:
        chosen, refusal = None, words.capitalized(str(error))
    started: dict[object, Destination] = st.session_state.setdefault("saved to", {})

    def start() -> Request[R]:
        started.clear()
        started[work, typed] = chosen or uploads.own_destination(access, name)
        return request(started[work, typed])

    result = on_demand(
        screen,
        label,
        request(started.get((work, typed), chosen or Destination(Path(name)))),
        "That path cannot be used." * bool(refusal),
        start,
    )
    if refusal:
        text.note(refusal)
    return result


def take_away(screen: Screen, path: Path) -> None:
    own = visitor_access().uploads

    def look_inside() -> None:
        screen.visitor.look_at_records(
            path=f"upload:{path.name}" if path.parent == own else str(path), record=0
        )
        screen.visitor.look(tab="Look inside")

    if path.parent == own:
        name = path.name + ".zip" * path.is_dir()
        st.download_button("Download", lambda: uploads.packed(path), name, on_click="ignore")
    st.button("Look inside it", on_click=look_inside)
