"""Above every page while a person's own script is open: how it stands to its file, and stopping it."""

import os
from typing import Any

import streamlit as st

from pages.widgets import polling, text
from pages.widgets.asking.answers import Answer
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from tfdata_playground.jobs.requests import Script
from tfdata_playground.subject import ScriptSubject

WATCH_SECONDS = 1


def follow_files(who: Visitor) -> None:
    """Before the page asks: read the script again if it, or a module with one of its stages, has been saved."""
    script = who.workspace.script
    if not (script and script.opened):
        return
    saved = _saved_since(who)
    first_look = str(script.path) not in who.watched
    who.watched |= {file: _stamp(file) for file in (*saved, str(script.path))}
    if saved or first_look:
        who.read_script_again(module_edited=any(file != str(script.path) for file in saved))


def watch(who: Visitor, answer: Answer[Any]) -> None:
    for stage in answer.stages:
        if stage.spot and stage.spot.file not in who.watched:
            who.watched[stage.spot.file] = _stamp(stage.spot.file)


def draw(screen: Screen) -> None:
    answer = screen.answers[-1]
    subject = answer.side.subject
    if not (isinstance(subject, ScriptSubject) and subject.script.opened):
        return
    if screen.busy and not answer.stages:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            text.note(f"Running {subject.script.path.name} as far as its first training step…")
            st.button("Stop the script", icon=":material/stop:", on_click=screen.visitor.stop_script)
    elif subject.script.changes:
        _unsaved(screen, subject.script, answer)
    _await_saving(screen.visitor)


def _unsaved(screen: Screen, script: Script, answer: Answer[Any]) -> None:
    file = "the pasted text" if script.pasted else "your file"
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        text.headline(
            f"This is a changed copy of {script.path.name}: {file} does not have these changes yet.",
            "concern",
        )
        with st.popover("Show the edit"), st.container(width=640):
            if diff := answer.built.diff:
                st.code(diff, "diff")
                st.download_button("Download it", diff, "changes.patch", on_click="ignore")
                text.note(
                    f"In {script.working_folder}, git apply changes.patch makes it. The app then reads the file again."
                )
            else:
                text.note(
                    "These changes cannot be written as a plain edit. The cards show the order to give your code."
                )
        st.button("Discard", on_click=screen.visitor.discard_script_changes)


@polling.every(WATCH_SECONDS)
def _await_saving(who: Visitor) -> None:
    if _saved_since(who):
        st.rerun()


def _saved_since(who: Visitor) -> list[str]:
    return [file for file, stamp in who.watched.items() if _stamp(file) != stamp]


def _stamp(file: str) -> int | None:
    return os.stat(file).st_mtime_ns if os.path.exists(file) else None
