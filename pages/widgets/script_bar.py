"""Above every page while a person's own script is open: how it stands to its file, and stopping it."""

import os
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets import controls, polling, text
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import ScriptFiles, Visitor
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.subject import ScriptSubject
from tfdata_playground.subject.opening import read_again
from tfdata_playground.workspace.answers import Answer
from tfdata_playground.workspace.commands import DiscardChanges, ReadAgain

WATCH_SECONDS = 1


def saved_again(who: Visitor) -> ReadAgain | None:
    """Saving the script, or a module with one of its stages, is a gesture too: it is made in the person's editor."""
    script, files = who.history.desk.script, who.script_files
    if not (script and script.opened):
        who.script_files = ScriptFiles()
        return None
    if str(script.path) not in files.saved:
        files = who.script_files = ScriptFiles()
    elif not _saved_since(who):
        return None
    edited_modules = [file for file in _saved_since(who) if file != str(script.path)]
    files.saved = {file: _stamp(file) for file in (*files.saved, str(script.path))}
    try:
        again = read_again(script, bool(edited_modules))
    except PlaygroundError as error:
        files.problem = f"{error} This is the script as it was last read."
        return None
    files.problem = ""
    return ReadAgain(again) if edited_modules or again.source != script.source else None


def watch(who: Visitor, answer: Answer[Any]) -> None:
    saved = who.script_files.saved
    for stage in answer.stages:
        if stage.spot and stage.spot.file not in saved:
            saved[stage.spot.file] = _stamp(stage.spot.file)


def draw(screen: Screen) -> None:
    answer = screen.answers[-1]
    subject = answer.side.subject
    if not (isinstance(subject, ScriptSubject) and subject.script.opened):
        return
    if problem := screen.visitor.script_files.problem:
        text.headline(problem, "error")
    if screen.busy and not answer.stages:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            text.note(f"Running {subject.script.path.name} as far as its first training step…")
            stop = partial(screen.work.stop_script, screen.desk.script)
            st.button("Stop the script", icon=":material/stop:", on_click=stop)
    elif subject.script.changes:
        _unsaved(screen, subject.script, answer)
    if answer.thrown_away:
        text.note(answer.thrown_away)
    elif subject.script.allow_writes:
        text.note(
            f"Writes are allowed: {subject.script.path.name} changes your real files, once for each view."
        )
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
        controls.button("Discard", DiscardChanges())


@polling.every(WATCH_SECONDS)
def _await_saving(who: Visitor) -> None:
    if _saved_since(who):
        st.rerun()


def _saved_since(who: Visitor) -> list[str]:
    return [file for file, stamp in list(who.script_files.saved.items()) if _stamp(file) != stamp]


def _stamp(file: str) -> int | None:
    return os.stat(file).st_mtime_ns if os.path.exists(file) else None
