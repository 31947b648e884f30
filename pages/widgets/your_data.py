"""Pointing the chain at a person's own files, by upload or by path."""

import math
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.widgets import controls, text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from pages.widgets.state.visitor import Visitor
from tfdata_playground import server, words
from tfdata_playground.access import Access
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.files import uploads
from tfdata_playground.files.surveys import forget_surveys
from tfdata_playground.pipeline.own_data import on_new_data
from tfdata_playground.pipeline.starters import starter
from tfdata_playground.workspace.commands import Open


def draw(screen: Screen) -> None:
    access = visitor_access()
    room, idle = words.size(access.limits.upload_bytes), access.limits.upload_idle_seconds
    away = f", or after {words.duration(idle)} away" if math.isfinite(idle) else ""
    # A new key closes the popover, and lets Streamlit drop its own copy of the upload.
    with st.popover("Open your data", width="stretch", key=f"data {screen.visitor.opened}"):
        visitor = screen.visitor
        controls.uploader(
            "A file, or a zip of a folder", f"upload {visitor.opened}", partial(_upload, visitor)
        )
        if access.roots or not server.current().settings.shared:
            controls.text("Or a path on this machine", visitor.data_path, partial(_typed_path, visitor))
        text.note(
            "Pictures with class folders, a sheet, masks or boxes; texts or WAV sounds in class folders; "
            "CSV, JSON Lines, Parquet, text, NumPy or TFRecord. "
            f"Uploads may take {room} in all, unpacked, and are deleted when the app stops{away}."
        )


def _upload(visitor: Visitor, upload: UploadedFile) -> Open | None:
    access = visitor_access()
    if access.uploads is None:
        return None
    visitor.opened += 1
    try:
        name = uploads.store(access.uploads, upload.name, upload, uploads.allowance(access))
    except PlaygroundError as error:
        raise PlaygroundError(f"{upload.name}: {error}") from None
    forget_surveys()
    return _open(visitor, name, access)


def _typed_path(visitor: Visitor, path: str) -> Open | None:
    visitor.data_path = path
    return _open(visitor, path, visitor_access()) if path.strip() else None


def read_as(visitor: Visitor, reading: str) -> Open:
    """The folder that is open, in another of its readings."""
    return _open(
        visitor, str(visitor.history.desk.pipeline.nodes[0].params.get("path")), visitor_access(), reading
    )


def _open(visitor: Visitor, path: str, access: Access, reading: str = "") -> Open:
    pipeline = visitor.history.desk.pipeline
    try:
        new = starter(path, access, reading)
        kept = on_new_data(pipeline, new, access)
    except PlaygroundError as error:
        raise PlaygroundError(f"That data cannot be opened: {error}") from None
    visitor.opened += 1
    visitor.data_path = ""
    if kept is None and len(pipeline.nodes) > 1:
        visitor.remark = (
            "The earlier chain's stages do not fit this data, so this is a new chain. Undo goes back."
        )
    return Open(kept or new, settings={"records.path": "", "records.record": 0})
