"""Pointing the chain at a person's own files, by upload or by path."""

import streamlit as st

from pages.widgets import text
from pages.widgets.hosting import visitor_access
from pages.widgets.screen import Screen
from tfdata_playground import uploads, words
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.limits import MAX_UPLOAD_BYTES
from tfdata_playground.pipeline.starters import pointed_at
from tfdata_playground.stages.surveys import forget_surveys


def draw(screen: Screen) -> None:
    # A new key closes the popover, and lets Streamlit drop its own copy of the upload.
    with st.popover("Open your data", width="stretch", key=f"data {screen.visitor.opened}"):
        upload_key, path_key = f"upload {screen.visitor.opened}", f"path {screen.visitor.opened}"
        st.file_uploader(
            "A file, or a zip of a folder", key=upload_key, on_change=_upload, args=(screen, upload_key)
        )
        st.text_input(
            "Or a path on this machine",
            key=path_key,
            on_change=lambda: _open(screen, st.session_state[path_key]),
        )
        text.note(
            "Images in class folders, images with masks, CSV, TSV, text, NumPy or TFRecord. "
            f"Uploads may take {words.size(MAX_UPLOAD_BYTES)} in all, unpacked, and are deleted when the app stops."
        )


def _upload(screen: Screen, key: str) -> None:
    upload, folder = st.session_state[key], visitor_access().uploads
    if upload is not None and folder is not None:
        try:
            name = uploads.store(folder, upload.name, upload)
        except PlaygroundError as error:
            screen.visitor.notice = f"{upload.name}: {error}"
        else:
            forget_surveys()
            _open(screen, name)


def _open(screen: Screen, path: str) -> None:
    if not path.strip():
        return
    pipeline = screen.visitor.workspace.pipeline
    try:
        screen.visitor.open(pointed_at(pipeline, pipeline.output(screen.view.output), path, visitor_access()))
        screen.visitor.opened += 1
    except PlaygroundError as error:
        screen.visitor.notice = f"That data cannot be opened: {error}"
