"""Pointing the chain at a person's own files, by upload or by path."""

import math

import streamlit as st

from pages.widgets import text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state import Visitor
from tfdata_playground import server, words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.starters import starter


def draw(screen: Screen) -> None:
    access = visitor_access()
    room, idle = words.size(access.limits.upload_bytes), access.limits.upload_idle_seconds
    away = f", or after {words.duration(idle)} away" if math.isfinite(idle) else ""
    # A new key closes the popover, and lets Streamlit drop its own copy of the upload.
    with st.popover("Open your data", width="stretch", key=f"data {screen.visitor.opened}"):
        upload_key, path_key = f"upload {screen.visitor.opened}", f"path {screen.visitor.opened}"
        st.file_uploader("A file, or a zip of a folder", key=upload_key)
        if access.roots or not server.current().settings.shared:
            st.text_input(
                "Or a path on this machine",
                key=path_key,
                on_change=lambda: _open(screen.visitor, st.session_state[path_key]),
            )
        text.note(
            "Images or texts in class folders, images with masks, CSV, JSON Lines, text, NumPy or TFRecord. "
            f"Uploads may take {room} in all, unpacked, and are deleted when the app stops{away}."
        )


def take_upload(visitor: Visitor) -> None:
    """On every run, not in a callback: a run that is cut short would take its callback with it."""
    upload, folder = st.session_state.get(f"upload {visitor.opened}"), visitor_access().uploads
    if upload is None or folder is None:
        return
    try:
        name = uploads.store(folder, upload.name, upload, uploads.allowance(visitor_access()))
    except PlaygroundError as error:
        visitor.notice = f"{upload.name}: {error}"
    else:
        forget_surveys()
        _open(visitor, name)
    visitor.opened += 1


def _open(visitor: Visitor, path: str) -> None:
    if not path.strip():
        return
    pipeline, access = visitor.workspace.pipeline, visitor_access()
    try:
        new = starter(path, access)
        kept = on_new_data(pipeline, new, access)
        visitor.open(kept or new)
        visitor.look_at_records(path="", record=0)
        visitor.opened += 1
        if kept is None and len(pipeline.nodes) > 1:
            visitor.remark = (
                "The earlier chain's stages do not fit this data, so this is a new chain. Undo goes back."
            )
    except PlaygroundError as error:
        visitor.notice = f"That data cannot be opened: {error}"
