"""Opening a person's own script, by its path or pasted. Only this form ever starts one."""

from functools import partial

import streamlit as st

from pages.widgets import controls, text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground import server
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject.opening import own_script
from tfdata_playground.workspace.commands import OpenScript

FIELDS = ("path", "pasted", "names", "args", "folder", "writes")


def draw(screen: Screen) -> None:
    if server.current().settings.shared:
        return
    # A new key closes the popover.
    with st.popover("Your script", width="stretch", key=f"script {screen.visitor.opened}"):
        if not visitor_access().runs_scripts:
            text.note(f"Running a script {visitor_access().why_no_scripts}")
            return
        with st.form("script", border=False, width=560):
            st.text_input(
                "A Python file or notebook on this machine",
                key="script path",
                placeholder="train.py, train.ipynb or -m trainer.task",
                persist_state="session",
            )
            st.text_area("Or paste it", key="script pasted", height=90, persist_state="session")
            with st.container(horizontal=True):
                st.text_input(
                    "Its Datasets",
                    key="script names",
                    placeholder="what it trains on",
                    persist_state="session",
                )
                st.text_input(
                    "Its arguments", key="script args", placeholder="--epochs 3", persist_state="session"
                )
                st.text_input(
                    "Its working folder",
                    key="script folder",
                    placeholder="the script's own",
                    persist_state="session",
                )
            with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
                st.form_submit_button(
                    "Run it", type="primary", on_click=controls.submitting(partial(_open, screen.visitor))
                )
                st.checkbox(
                    "Allow writes",
                    key="script writes",
                    help="The script changes your real files, and what it writes stays.",
                    persist_state="session",
                )
            text.note(
                "It runs as you, up to its first training step, once for each view and whenever you save it. "
                "What it writes is thrown away, unless you allow writes. Changes made here never touch the file."
            )


def _open(visitor: Visitor) -> OpenScript:
    try:
        script = own_script(visitor_access(), *(st.session_state[f"script {field}"] for field in FIELDS))
    except PlaygroundError as error:
        raise PlaygroundError(f"That script cannot be opened: {error}") from None
    visitor.opened += 1
    return OpenScript(script)
