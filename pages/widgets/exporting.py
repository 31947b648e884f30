"""Making a playable file in the background: its button, its progress and its download."""

from collections.abc import Callable

import streamlit as st

from pages.widgets import polling, text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import server, words
from tfdata_playground.playable.export import Export
from tfdata_playground.playable.runs import Runs


def offer(screen: Screen, label: str, file: str, of: object, make: Callable[[Runs], str]) -> None:
    """`of` is what the file is made of. A finished file is offered while that stays the same."""
    visitor, export = screen.visitor, screen.visitor.exports.get(file)

    def start() -> None:
        scheduler, devices = server.current().scheduler, screen.devices
        runs = Runs(scheduler, visitor_access(), visitor.id, devices.chosen, devices.was_asked_for)
        visitor.exports[file] = Export(of, runs, make)

    if export and not export.done:
        _progress(export)
        st.button("Cancel", key=f"cancel {file}", icon=":material/stop:", on_click=export.cancel)
    elif export and export.html and export.of == of:
        size = words.size(len(export.html))
        content = export.html
        st.download_button(
            f"Download {file}, {size}", lambda: content, file, "text/html", type="primary", on_click="ignore"
        )
    else:
        st.button(label, key=f"export {file}", on_click=start, disabled=screen.devices.chosen is None)
        if export and export.problem and export.of == of:
            text.headline(export.problem, "error")


@polling.every(1)
def _progress(export: Export) -> None:
    st.progress(export.runs.share, "Computing every state…", width=220)
    if export.done:
        st.rerun()
